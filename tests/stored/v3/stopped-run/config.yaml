# Trained with battleship-rl 0.2.0, torch 2.13.0+cpu, numpy 2.4.6
version: 2
algorithm: ppo
rules:
  rows: 4
  cols: 4
  fleet:
  - name: "Ship 1"
    length: 3
  - name: "Ship 2"
    length: 2
  touching: true
  named_hits: false
  extra_shot: false
  salvo: false
total_timesteps: 512
seed: 0
run_dir: stopped-run
init_from: null
device: auto
threads: null
network: placement
network_kwargs:
  channels: 8
  layers: 1
placement: null
opponent: null
pool_size: 4
observation_view: board
n_envs: 16
batch_size: 128
eval_interval: 512
eval_games: 20
curve_games: 128
save_interval: 20000
checkpoint_interval: null
learning_rate: 0.005
warmup_fraction: 0.02
max_grad_norm: 1.0
exploration_temperature: 0.1
occupancy_coef: 30.0
soft_labels: true
objective: hits
gamma: 0.3
expected_reward_coef: 100.0
anchor_coef: null
hit_reward: 1.0
miss_reward: 0.0
sink_reward: 0.0
length_power: 1.5
colour_bonus: 0.25
find_bonus: 3.0
repeat_share: 1.0
win_reward: 1.0
n_steps: 16
n_epochs: 1
gae_lambda: 0.5
clip_range: 0.2
ent_coef: 0.01
vf_coef: 0.5
