# The shipped `ppo` for named-hits rules is last.safetensors of `battleship train ppo-named-hits`.
version: 2
algorithm: ppo
rules: named-hits
total_timesteps: 400_000
eval_interval: 200_000
