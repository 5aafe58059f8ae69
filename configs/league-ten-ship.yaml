# The shipped `league` for ten-ship rules is last.safetensors of `battleship train league-ten-ship`.
version: 1
algorithm: league
rules: ten-ship
init_from: ppo
network: adaptive
total_timesteps: 1_500_000
learning_rate: 0.002
occupancy_coef: 20
eval_games: 200
rounds: 5
naive_share: 0.7
