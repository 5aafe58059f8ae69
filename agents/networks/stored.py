"""The path by which pickled agents name their weights."""

from .checkpoints import Checkpoint

StoredNetwork = Checkpoint
