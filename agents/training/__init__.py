"""Training networks with PPO and DQN, from a config to a run folder."""
