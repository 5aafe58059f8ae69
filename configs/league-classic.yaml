# The shipped `league` for classic rules is last.safetensors of `battleship train league-classic`.
version: 2
algorithm: league
rules: classic
init_from: student
network: adaptive
total_timesteps: 3_200_000
batch_size: 256
learning_rate: 0.002
anchor_coef: 20
occupancy_coef: 200
length_power: 1
eval_games: 200
rounds: 8
averaged_rounds: 4
random_placer_share: 0.3
naive_share: 0.5
threads: 1
