"""Packing a job for a worker, and running it there.

Jobs travel as bytes that only `run_job` opens. So a Dask scheduler needs neither this package nor
the user's modules, and whatever a worker lacks comes back as one clear error.
"""

import hashlib
import pickle
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle

import battleship_env
from battleship_env import InputError

from .importing import working_folder_on_path
from .threads import limit_threads


class WorkerError(InputError):
    """Workers cannot do a job, because of how they are set up or because they are out of reach."""


@cache
def release() -> str:
    """Name this installation by its version and, to tell commits apart, a digest of its source."""
    digest = hashlib.sha256()
    for package in (Path(battleship_env.__file__).parent, Path(__file__).parents[1]):
        for path in sorted(package.rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"{version('battleship-rl')} (source {digest.hexdigest()[:8]})"


def pack(job: object, name: str = "an agent or placer") -> bytes:
    """Serialise a job. Classes and functions from a notebook or a script travel with their code."""
    try:
        return bytes(cloudpickle.dumps(job))
    except Exception as error:  # a user's `__reduce__` or `__getstate__` may raise anything
        reason = f"{type(error).__name__}: {error}"
        raise InputError(f"{name} cannot be sent to workers: {reason}") from error


def check_sendable(name: str, thing: object) -> None:
    """Refuse, by its name, an agent or a placer that cannot be sent to workers."""
    pack(thing, name)


def run_job(packed: bytes, sender_release: str | None = None) -> Any:
    """Run a packed job on one thread, unless it comes from another release than this worker's."""
    if sender_release not in (None, release()):
        raise WorkerError(
            f"a worker has battleship-rl {release()}, but this program has {sender_release}; "
            "install the same on every machine, and restart the workers"
        )
    with working_folder_on_path(), limit_threads(1):
        return _unpack(packed)()


def _unpack(packed: bytes) -> Callable[[], Any]:
    try:
        return pickle.loads(packed)  # type: ignore[no-any-return]
    except ModuleNotFoundError as error:
        raise WorkerError(
            f"a worker cannot import the module {error.name}; install it wherever workers run"
        ) from error
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        raise WorkerError(f"a worker cannot rebuild an agent or placer: {reason}") from error
