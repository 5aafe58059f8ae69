version: 1
algorithm: ppo
rules: {rows: 4, cols: 4, fleet: {Cruiser: 3, Destroyer: 2}}
total_timesteps: 512
network_kwargs: {channels: 4, layers: 1}
n_envs: 16
eval_games: 20
eval_interval: 512
