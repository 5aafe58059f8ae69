# Run `battleship train examples/pqn.yaml` from the folder that holds examples/, since a module is
# looked for in the working folder. PQN.defaults lists the algorithm's own keys.
version: 2
algorithm: examples.pqn:PQN
rules: classic
total_timesteps: 100_000

n_envs: 128
n_steps: 8
learning_rate: 0.005
gamma: 0.3
q_lambda: 0.5
