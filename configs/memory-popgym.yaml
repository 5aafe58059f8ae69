# POPGym's easiest Battleship task, without the mask. Score it with `evaluate RUN --task popgym-easy`.
version: 2
algorithm: recurrent-ppo
rules: {rows: 8, cols: 8, fleet: [2, 3, 3, 4]}
total_timesteps: 4_000_000
seed: 0

observation_view: hit-only
use_mask: false
hit_reward: 1
miss_reward: -0.2308  # the task's own rewards, times 12
network: gru
network_kwargs: {channels: 128}
n_steps: 16
batch_size: 512
learning_rate: 0.005
curve_games: 512
