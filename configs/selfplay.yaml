# PPO on the duel, against the run's own past checkpoints. It is tuned for `rules=salvo`, where
# winning and needing few shots part ways. See docs/training.md.
version: 2
algorithm: ppo
rules: classic
opponent: self
observation_view: duel
total_timesteps: 1_200_000
eval_interval: 150_000
eval_games: 2000
curve_games: 400

n_envs: 512
n_steps: 8
batch_size: 128
learning_rate: 0.005
exploration_temperature: 0.05
gamma: 0.3
occupancy_coef: 100
expected_reward_coef: 300

# Each enemy ship afloat is a shot in every enemy volley, and the short ones sink soonest.
length_power: 0.9
sink_reward: 0.4
repeat_share: 0.15
find_bonus: 0.2
colour_bonus: 0.2
