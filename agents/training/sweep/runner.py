"""Sending runs to workers, and bringing their folders back. No shared disk is assumed."""

import dataclasses
import json
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager
from pathlib import Path

from battleship_env.errors import InputError
from battleship_env.files import write_atomically

from ...support.terminal import progress_bar, say
from ..config import Config
from ..config_files import RUN_CONFIG, config_to_yaml
from ..ingredients import Ingredients, gather
from ..run_folder import (
    LOCK,
    RESUME,
    changes_on_resume,
    folder_of,
    is_unused,
    locked,
    stored_config,
)
from ..state import read_history
from .grid import Point

_MARKER = "sweep.json"
_INCOMING = ".incoming"
# Torch's generator and thread count belong to the process, so threads must take turns.
_ONE_RUN_AT_A_TIME = threading.Lock()

Trainer = Callable[[Ingredients], object]


@contextmanager
def claim_sweep(root: Path) -> Iterator[None]:
    """Hold a folder that is new, or that an earlier sweep made."""
    if not ((root / _MARKER).is_file() or (is_unused(root) and not root.is_file())):
        raise InputError(f"{root} is in use and is not a sweep's folder; choose another run_dir")
    with locked(root):
        write_atomically(root / _MARKER, json.dumps({"format": "battleship-sweep", "version": 1}))
        yield


def pending_runs(points: Sequence[Point], trust: bool) -> list[Ingredients]:
    """Gather the runs still to do. A folder that holds anything but its finished run is refused."""
    pending = []
    for point in points:
        shared = gather(point.configs[0], trust=trust)
        for config in point.configs:
            own = shared.config.model_copy(update={"seed": config.seed, "run_dir": config.run_dir})
            if folder_of(own).exists():
                _check_finished(own)
            else:
                pending.append(dataclasses.replace(shared, config=own))
    return pending


def _check_finished(config: Config) -> None:
    folder = folder_of(config)
    stored = stored_config(folder, resume=True)
    changes = changes_on_resume(stored, config) if stored else ["it holds no run"]
    if not changes and read_history(folder / RESUME).steps < config.total_timesteps:
        changes = ["it is unfinished"]
    if changes:
        raise InputError(f"{folder} is not this sweep's run ({changes[0]}); choose another run_dir")


def _train_remotely(trainer: Trainer, ingredients: Ingredients) -> dict[str, bytes]:
    """Train in a scratch folder on the worker, and return its files by relative path."""
    with _ONE_RUN_AT_A_TIME, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, folder_of(ingredients.config).name)
        config = ingredients.config.model_copy(update={"run_dir": str(folder)})
        trainer(dataclasses.replace(ingredients, config=config))
        files = (path for path in folder.rglob("*") if path.is_file() and path.name != LOCK)
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _store(config: Config, files: dict[str, bytes]) -> None:
    """Write a run's folder, which appears whole or not at all."""
    folder = folder_of(config)
    incoming = folder.with_name(_INCOMING)
    shutil.rmtree(incoming, ignore_errors=True)
    for name, content in (files | {RUN_CONFIG: config_to_yaml(config).encode()}).items():
        (incoming / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(incoming / name, content)
    incoming.rename(folder)


def run_all(runs: Sequence[Ingredients], trainer: Trainer, executor: Executor) -> int:
    """Do the runs, storing each as it ends, and return how many failed."""
    futures = {executor.submit(_train_remotely, trainer, run): run.config for run in runs}
    failures = 0
    with progress_bar("Sweep", len(runs)) as progress:
        for future in as_completed(futures):
            config = futures.pop(future)
            name = folder_of(config).name
            progress(1)
            if error := "it was cancelled" if future.cancelled() else future.exception():
                failures += 1
                say(f"{name} failed: {str(error) or type(error).__name__}")
            else:
                _store(config, future.result())
                progress.note(f"{name} is done")
    return failures
