"""Measuring agents: alone against fleets, and against each other."""
