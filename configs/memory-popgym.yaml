# POPGym's Battleship, without the mask. `task=popgym-medium` and `task=popgym-hard` work too.
version: 2
algorithm: recurrent-ppo
task: popgym-easy  # it also sets total_timesteps
seed: 0

network: linear
network_kwargs: {channels: 256, encoder: token, blocks: 1}
n_steps: null  # whole games
n_envs: 256
batch_size: 1536
learning_rate: 0.005
gamma: 0
ent_coef: 0.015
hit_reward: 1
miss_reward: 0
temperature: 0.1
curve_games: 128
eval_games: 512
save_interval: 500_000
