# Masked double DQN with the placement network. Every key is optional; docs/training.md lists them all.
version: 1
algorithm: dqn
rules: classic
total_timesteps: 500_000
seed: 0

network: placement
n_envs: 128
batch_size: 128
buffer_size: 100_000
learning_rate: 0.005
gamma: 0.3
target_update_interval: 2048
occupancy_coef: 5
