"""Building torch modules, which draw their first weights from torch's one global generator."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

_GLOBAL_GENERATOR = threading.RLock()


@contextmanager
def isolated_rng(seed: int | None = None, devices: Sequence[int] = ()) -> Iterator[None]:
    """Borrow the global generator, one thread at a time, and leave it as it was found."""
    with _GLOBAL_GENERATOR, torch.random.fork_rng(devices=list(devices)):
        if seed is not None:
            torch.default_generator.manual_seed(seed)
        yield
