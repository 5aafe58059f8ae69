# The shipped `dqn` for ten-ship rules is last.safetensors of `battleship train dqn-ten-ship`.
version: 2
algorithm: dqn
rules: ten-ship
total_timesteps: 400_000
eval_interval: 200_000
