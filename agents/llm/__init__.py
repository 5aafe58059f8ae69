"""Language models as players: a benchmark for them, and positions to train them on."""
