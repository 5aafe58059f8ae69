version: 1
algorithm: ppo
rules:
  rows: 4
  cols: 4
  fleet:
  - name: Cruiser
    length: 3
  - name: Destroyer
    length: 2
  touching: true
  named_hits: false
  extra_shot: false
  salvo: false
total_timesteps: 512
seed: 0
run_dir: "sweep/gamma=0.1,seed=0"
init_from: null
device: auto
threads: 1
network: placement
network_kwargs:
  channels: 4
  layers: 1
placement: null
opponent: null
n_envs: 16
batch_size: 128
learning_rate: 0.005
warmup_fraction: 0.02
max_grad_norm: 1.0
gamma: 0.1
occupancy_coef: 30.0
exploration_temperature: 0.1
hit_reward: 1.0
miss_reward: 0.0
colour_bonus: 0.25
find_bonus: 3.0
win_reward: 1.0
eval_interval: 512
eval_games: 20
save_interval: 20000
checkpoint_interval: null
n_steps: 16
n_epochs: 1
gae_lambda: 0.5
clip_range: 0.2
ent_coef: 0.01
vf_coef: 0.5
