# The shipped `ppo` for classic rules is last.safetensors of `battleship train ppo-classic`.
version: 2
algorithm: ppo
rules: classic
total_timesteps: 3_000_000
network_kwargs: {channels: 24, layers: 4}
eval_interval: 500_000
curve_games: 1000
save_interval: 100_000

# Count shots to the end of the game. The label for every cell only steadies the policy.
objective: shots
gamma: 1
gae_lambda: 0.9
n_steps: 32
batch_size: 256
learning_rate: 0.004
vf_coef: 0.25
occupancy_coef: 50
expected_reward_coef: 10
length_power: 1
threads: 1
