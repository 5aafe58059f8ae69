# League self-play: a shooter and a placer learn against each other. See docs/league.md.
version: 2
algorithm: league
rules: classic
total_timesteps: 1_800_000
seed: 0
network: adaptive

# To start from a shipped shooter, see league-classic.yaml.
rounds: 6
search_games: 4000
variety: 1.5
placer_step: 0.25
random_placer_share: 0.2
uniform_share: 0.35
style_share: 0.1
newest_share: 0.25
smoothing: 0.5
naive_share: 0.5
table_games: 1000
