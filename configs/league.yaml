# League self-play: a shooter and a placer learn against each other. See docs/league.md.
version: 1
algorithm: league
rules: classic
total_timesteps: 1_800_000
seed: 0

# Add `init_from: ppo` to start from the shipped shooter, for the four presets.
rounds: 6
uniform_share: 0.35
smoothing: 0.5
search_games: 8000
variety: 1.0
table_games: 1000
