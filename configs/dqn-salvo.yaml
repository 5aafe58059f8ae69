# The shipped `dqn` for salvo rules is last.safetensors of `battleship train dqn-salvo`.
version: 2
algorithm: dqn
rules: salvo
total_timesteps: 700_000
eval_interval: 350_000
