# The shipped `ppo` for salvo rules is last.safetensors of `battleship train ppo-salvo`.
version: 1
algorithm: ppo
rules: salvo
total_timesteps: 1_000_000
occupancy_coef: 4
exploration_temperature: 0.25
eval_interval: 500_000

# These weights were trained on the true fleet and on the shot taken, with every hit paid alike.
soft_labels: false
worth_coef: 0
length_power: 0
