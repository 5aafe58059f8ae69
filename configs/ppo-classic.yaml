# The shipped `ppo` for classic rules is last.safetensors of `battleship train ppo-classic`.
version: 1
algorithm: ppo
rules: classic
total_timesteps: 2_000_000
network_kwargs: {channels: 24, layers: 4}
learning_rate: 0.004
occupancy_coef: 20
eval_interval: 500_000
