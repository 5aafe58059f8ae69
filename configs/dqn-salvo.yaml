# The shipped `dqn` for salvo rules is last.safetensors of `battleship train dqn-salvo`.
version: 1
algorithm: dqn
rules: salvo
total_timesteps: 700_000
eval_interval: 350_000
