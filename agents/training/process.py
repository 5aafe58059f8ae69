"""Setting the process up for a run, and leaving it as it was found."""

import ctypes
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from battleship_env import InputError

from ..networks.options import FUSED_TRUNKS
from ..networks.out_of_memory import explain_out_of_memory
from ..support.threads import limit_threads, usable_threads
from .config import Config

MAX_DEFAULT_THREADS = 4  # a minibatch is too small to share among more
_OUT_OF_MEMORY = "training ran out of memory; lower batch_size or n_envs, or shrink the network"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # the options of glibc's mallopt


def choose_device(config: Config) -> str:
    """Return `cpu` or `cuda`. With `auto`, a network that our CPU kernels run stays on the CPU."""
    if config.device == "cpu" or (config.device == "auto" and config.network in FUSED_TRUNKS):
        return "cpu"
    if config.device == "cuda" and not torch.cuda.is_available():
        raise InputError("device is cuda, but torch finds no GPU on the machine that trains")
    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def torch_session(threads: int | None) -> Iterator[None]:
    """Tune torch and the allocator for the length of a run."""
    threads = threads or min(usable_threads(), MAX_DEFAULT_THREADS)
    with ExitStack() as undo, limit_threads(threads), explain_out_of_memory(_OUT_OF_MEMORY):
        undo.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)
        # Start torch's threads now. Started later, they would inherit our denormal mode for good.
        torch.zeros(1 << 20).add_(1)

        # A confident softmax makes denormal numbers, which many CPUs multiply very slowly.
        undo.callback(torch.set_flush_denormal, sys.float_info.min / 2 == 0)  # torch cannot say
        torch.set_flush_denormal(True)

        # Keep freed memory, or every minibatch would fault its activations' pages in again.
        if platform.libc_ver()[0] == "glibc":
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_M_MMAP_THRESHOLD, 30 << 20)
            mallopt(_M_TRIM_THRESHOLD, 60 << 20)
            if (own := os.environ.get("MALLOC_TRIM_THRESHOLD_", "")).isdecimal():  # Dask sets it
                undo.callback(mallopt, _M_TRIM_THRESHOLD, int(own))
        yield
