# Masked double DQN, set for a good agent soon. `dqn-classic` trains for longer and is stronger.
# Every key is optional; docs/training.md and docs/algorithms.md describe them all.
version: 2
algorithm: dqn
rules: classic
total_timesteps: 200_000
seed: 0

n_envs: 128
batch_size: 128
buffer_size: 25_000
learning_rate: 0.005
gamma: 0.3
target_update_interval: 2048
occupancy_coef: 5
expected_reward_coef: 20
