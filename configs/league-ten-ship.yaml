# The shipped `league` for ten-ship rules is last.safetensors of `battleship train league-ten-ship`.
version: 2
algorithm: league
rules: ten-ship
init_from: student
network: adaptive
total_timesteps: 1_200_000
batch_size: 256
learning_rate: 0.002
anchor_coef: 20
occupancy_coef: 200
eval_games: 200
rounds: 4
naive_share: 0.45
