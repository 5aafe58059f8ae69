# The shipped `dqn` for classic rules is last.safetensors of `battleship train dqn-classic`.
version: 1
algorithm: dqn
rules: classic
total_timesteps: 1_000_000
network_kwargs: {channels: 24, layers: 4}
learning_rate: 0.004
eval_interval: 500_000
