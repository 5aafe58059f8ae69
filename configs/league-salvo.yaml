# The shipped `league` for salvo rules is last.safetensors of `battleship train league-salvo`.
# Run `battleship train duel-salvo` first.
version: 2
algorithm: league
rules: salvo
init_from: runs/duel-salvo/last.safetensors
network: adaptive
opponent: density
score: wins
total_timesteps: 1_200_000
eval_games: 200
rounds: 4
search_games: 12_000
table_games: 1500
placer_step: 0.35
uniform_share: 0.5
naive_share: 0.6
temperature: 0.01

# The rewards are those that `duel-salvo` learned from.
n_envs: 512
n_steps: 8
batch_size: 256
learning_rate: 0.001
exploration_temperature: 0.05
anchor_coef: 10
occupancy_coef: 200
length_power: 0.9
sink_reward: 0.4
repeat_share: 0.15
find_bonus: 0.1
colour_bonus: 0.2
