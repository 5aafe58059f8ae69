"""Training, from a config to a run folder. `run.train` is the entry, and `loop.learn` the run."""
