# The shipped `dqn` for named-hits rules is last.safetensors of `battleship train dqn-named-hits`.
version: 2
algorithm: dqn
rules: named-hits
total_timesteps: 400_000
eval_interval: 200_000
