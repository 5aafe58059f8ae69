# The shipped `league` for salvo rules is last.safetensors of `battleship train league-salvo`.
version: 1
algorithm: league
rules: salvo
init_from: ppo
network: adaptive
total_timesteps: 1_500_000
learning_rate: 0.002
occupancy_coef: 4
exploration_temperature: 0.25
eval_games: 200
rounds: 5
naive_share: 0.7
