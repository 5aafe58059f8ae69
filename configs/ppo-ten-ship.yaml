# The shipped `ppo` for ten-ship rules is last.safetensors of `battleship train ppo-ten-ship`.
version: 1
algorithm: ppo
rules: ten-ship
total_timesteps: 400_000
eval_interval: 200_000

# These weights were trained on the true fleet and on the shot taken, with every hit paid alike.
soft_labels: false
worth_coef: 0
length_power: 0
