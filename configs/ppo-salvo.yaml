# The shipped `ppo` for salvo rules is last.safetensors of `battleship train ppo-salvo`.
version: 1
algorithm: ppo
rules: salvo
total_timesteps: 1_000_000
occupancy_coef: 4
exploration_temperature: 0.25
eval_interval: 500_000
