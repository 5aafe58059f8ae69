# A network that learns to fire as a teacher does. docs/algorithms.md describes every key.
version: 1
algorithm: imitation
teacher: expert
rules: classic
seed: 0
