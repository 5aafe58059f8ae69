# The shipped `league` for classic rules is last.safetensors of `battleship train league-classic`.
version: 1
algorithm: league
rules: classic
init_from: ppo
network: adaptive
total_timesteps: 4_800_000
learning_rate: 0.002
occupancy_coef: 20
eval_games: 200
rounds: 12
averaged_rounds: 6
naive_share: 0.7
