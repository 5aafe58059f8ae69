# The shipped `dqn` for classic rules is last.safetensors of `battleship train dqn-classic`.
version: 2
algorithm: dqn
rules: classic
total_timesteps: 2_000_000
network_kwargs: {channels: 24, layers: 4}
eval_interval: 500_000
curve_games: 1000
save_interval: 100_000

# Count the shots of the next steps. The label for every cell steadies those noisy targets.
objective: shots
gamma: 0.88
return_steps: 16
train_freq: 2
batch_size: 256
learning_rate: 0.004
exploration_fraction: 0.01
exploration_final_eps: 0
occupancy_coef: 15
expected_reward_coef: 10
threads: 1
