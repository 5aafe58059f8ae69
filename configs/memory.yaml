# Masked recurrent PPO that sees only its last shot. docs/recurrent.md lists every key.
# The board is small so that a run takes under a minute. `network=none` is the control.
version: 2
algorithm: recurrent-ppo
rules: {rows: 5, cols: 5, fleet: [3, 2]}
total_timesteps: 1_000_000
seed: 0

observation_view: hit-only
use_mask: true
network: gru
network_kwargs: {channels: 64}
n_envs: 128
n_steps: 8
batch_size: 256
learning_rate: 0.01
gamma: 0.3
gae_lambda: 0.5
ent_coef: 0.05
occupancy_coef: 0
