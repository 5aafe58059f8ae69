# The baseline for a paper: masked PPO on the environment's own reward of -1 a shot, with no shaping
# and no label from the hidden fleet.
version: 2
algorithm: ppo
rules: classic
total_timesteps: 500_000
seed: 0

hit_reward: -1
miss_reward: -1
length_power: 0
colour_bonus: 0
find_bonus: 0
soft_labels: false
occupancy_coef: 0
expected_reward_coef: 0

n_envs: 128
n_steps: 32
batch_size: 256
learning_rate: 0.003
exploration_temperature: 0.3
gamma: 0.9
gae_lambda: 0.5
