# The shipped `dqn` for salvo rules is last.safetensors of `battleship train dqn-salvo`.
version: 1
algorithm: dqn
rules: salvo
total_timesteps: 700_000
eval_interval: 350_000

# These weights were trained on the true fleet and on the shot taken, with every hit paid alike.
soft_labels: false
worth_coef: 0
length_power: 0
buffer_size: 100_000
