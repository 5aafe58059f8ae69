version: 1
algorithm: recurrent-ppo
rules:
  rows: 4
  cols: 4
  fleet:
  - name: "Ship 1"
    length: 3
  touching: true
  named_hits: false
  extra_shot: false
  salvo: false
total_timesteps: 512
seed: 0
run_dir: memory-run
init_from: null
device: auto
threads: 1
network: gru
network_kwargs:
  channels: 8
placement: null
opponent: null
pool_size: 4
observation_view: hit-only
n_envs: 16
batch_size: 64
eval_interval: 1000000
eval_games: 20
curve_games: 128
save_interval: 100000
checkpoint_interval: null
learning_rate: 0.01
warmup_fraction: 0.02
max_grad_norm: 1.0
n_steps: 8
n_epochs: 1
use_mask: true
gamma: 0.3
gae_lambda: 0.5
clip_range: 0.2
ent_coef: 0.05
vf_coef: 0.5
occupancy_coef: 0.0
hit_reward: 1.0
miss_reward: 0.0
win_reward: 0.0
