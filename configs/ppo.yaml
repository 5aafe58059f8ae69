# Masked PPO, set for a good agent soon. `ppo-classic` trains for longer and is stronger.
# Every key is optional; docs/training.md and docs/algorithms.md describe them all.
version: 2
algorithm: ppo
rules: classic
total_timesteps: 200_000
seed: 0

n_envs: 128
n_steps: 16
batch_size: 128
learning_rate: 0.005
gamma: 0.3
gae_lambda: 0.5
ent_coef: 0.01
occupancy_coef: 30
expected_reward_coef: 100
