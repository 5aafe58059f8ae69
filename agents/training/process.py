"""Setting the process up for a run, and leaving it as it was found."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from battleship_env.errors import InputError

from ..networks.out_of_memory import memory_explained
from ..support.threads import limit_threads, usable_threads
from .config import Config

MAX_DEFAULT_THREADS = 4  # a minibatch is too small to share among more
_OUT_OF_MEMORY = "training ran out of memory; lower batch_size or n_envs, or shrink the network"


def check_device(config: Config) -> bool:
    """Return whether a run in this process uses a GPU. Refuse `cuda` where there is none."""
    on_gpu = config.device != "cpu" and torch.cuda.is_available()
    if config.device == "cuda" and not on_gpu:
        raise InputError("device is cuda, but torch finds no GPU on the machine that trains")
    return on_gpu


@contextmanager
def torch_session(threads: int | None, seed: int, *, on_gpu: bool = False) -> Iterator[None]:
    """Seed and tune torch for the length of a run. Off the GPU, CUDA is never touched."""
    # glibc hands freed memory back to the system until it has seen one large block come and go.
    # Without this, every minibatch would fault its activations' pages in again.
    np.empty(30 << 20, np.uint8)
    with (
        _threads(threads or min(usable_threads(), MAX_DEFAULT_THREADS)),
        _denormals_flushed(),
        memory_explained(_OUT_OF_MEMORY),
        torch.random.fork_rng(devices=[torch.cuda.current_device()] if on_gpu else []),
    ):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.manual_seed(seed)
        yield


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    # Start torch's threads now. Started later, they would inherit our denormal mode and keep it.
    torch.zeros(1 << 20).add_(1)
    try:
        with limit_threads(count):
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _denormals_flushed() -> Iterator[None]:
    """A confident softmax makes denormal numbers, which many CPUs multiply very slowly."""
    before = sys.float_info.min / 2 == 0  # torch has no way to ask
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(before)
