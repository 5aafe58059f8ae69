# The shipped `ppo` for ten-ship rules is last.safetensors of `battleship train ppo-ten-ship`.
version: 2
algorithm: ppo
rules: ten-ship
total_timesteps: 400_000
eval_interval: 200_000
