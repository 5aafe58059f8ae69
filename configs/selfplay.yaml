# PPO on the duel, against the run's own past checkpoints. It is tuned for `rules=salvo`, where
# winning and needing few shots part ways. See docs/training.md.
version: 1
algorithm: ppo
rules: classic
opponent: self
observation_view: duel
total_timesteps: 1_000_000
n_envs: 512
n_steps: 8
eval_games: 2000
curve_games: 400

# Each enemy ship afloat is a shot in every enemy volley, and the short ones sink soonest.
length_power: 0.9
sink_reward: 0.4
repeat_share: 0.15
find_bonus: 0.1
colour_bonus: 0.1
worth_coef: 30
