"""The agent contract, and the one runner that asks an agent."""
