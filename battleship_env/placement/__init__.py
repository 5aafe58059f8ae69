"""Hiding fleets: uniform and biased dealing, placers, and masks for placing."""
