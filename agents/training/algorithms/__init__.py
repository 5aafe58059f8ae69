"""PPO, DQN, imitation and recurrent PPO, and the parts that they share."""
