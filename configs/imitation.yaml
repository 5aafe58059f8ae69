# A network that learns to fire as its teacher does. docs/algorithms.md describes every key.
# Each shipped `student` is last.safetensors of `battleship train imitation rules=RULES`.
version: 2
algorithm: imitation
teacher: expert
rules: classic
total_timesteps: 160_000
seed: 0

network_kwargs: {channels: 24, layers: 4}
n_envs: 64
n_steps: 64
n_epochs: 6
batch_size: 128
learning_rate: 0.005
