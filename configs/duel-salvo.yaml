# The shooter that salvo's `league` starts from is last.safetensors of `battleship train duel-salvo`.
# It keeps to the board view, so that it plays the one-player game of a league's rounds as well.
version: 2
algorithm: ppo
rules: salvo
opponent: density
total_timesteps: 700_000
eval_interval: 350_000
eval_games: 400

network_kwargs: {channels: 24, layers: 4}
n_envs: 512
n_steps: 8
batch_size: 128
learning_rate: 0.005
exploration_temperature: 0.05
gamma: 0.3
occupancy_coef: 100
expected_reward_coef: 300

length_power: 0.9
sink_reward: 0.4
repeat_share: 0.15
find_bonus: 0.1
colour_bonus: 0.2
