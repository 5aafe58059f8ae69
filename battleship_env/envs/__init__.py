"""The Gymnasium and PettingZoo adapters over the engine."""
