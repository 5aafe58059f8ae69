# The shipped `ppo` for salvo rules is last.safetensors of `battleship train ppo-salvo`.
version: 2
algorithm: ppo
rules: salvo
total_timesteps: 700_000
eval_interval: 350_000
