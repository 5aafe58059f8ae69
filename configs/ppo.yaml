# Masked PPO with the placement network. Every key is optional; docs/training.md lists them all.
version: 1
algorithm: ppo
rules: classic
total_timesteps: 500_000
seed: 0

network: placement
n_envs: 128
n_steps: 16
batch_size: 128
learning_rate: 0.005
gamma: 0.3
gae_lambda: 0.5
ent_coef: 0.01
occupancy_coef: 30
