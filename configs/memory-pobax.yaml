# POBAX's Battleship, with the mask. Its own reward comes only at the end, so hits are paid.
version: 2
algorithm: recurrent-ppo
task: pobax
total_timesteps: 4_000_000
seed: 0

network: linear
network_kwargs: {channels: 192, encoder: token, blocks: 1}
n_steps: null  # whole games
n_envs: 256
batch_size: 1536
learning_rate: 0.005
gamma: 0
ent_coef: 0.02
hit_reward: 1
miss_reward: 0
win_reward: 0
curve_games: 128
eval_games: 512
save_interval: 500_000
