"""Advice, reviews, statistics and replays, as library functions with no screen in them."""
