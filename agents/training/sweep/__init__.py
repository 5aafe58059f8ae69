"""Sweeps: a grid of configs times seeds, run side by side."""
