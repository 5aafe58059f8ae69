"""A run's folder: what is in it, and who may write to it."""

import itertools
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import filelock

from battleship_env import InputError
from battleship_env.internal import (
    PARTIAL_SUFFIX,
    describe_rules,
    read_text,
    same_game,
    write_atomically,
)

from ..registry import RUN_CHECKPOINTS
from ..support.terminal import shell_command
from .config import Config, OwnConfig
from .config.settings import RUN_CONFIG, config_to_yaml, read_settings

BEST, LAST = RUN_CHECKPOINTS
RESUME = "resume.safetensors"
CURVE = "learning_curve.png"
POOL = "pool"
LOCK = ".lock"
_WAITING, _TRAINED_WITH = "new-", "# Trained with "
_FIXED_KEYS = ("algorithm", "rules", "network", "network_kwargs", "observation_view", "objective")


def default_folder(name: str, *, latest: bool) -> Path:
    """Return the first unused of `runs/NAME`, `runs/NAME-2`, ..., or the one started last.

    Deleting a run frees its number, so the latest is told by when its config was written.
    """
    pattern = re.compile(f"{re.escape(name)}(-[0-9]+)?")
    configs = [p for p in Path("runs").glob(f"*/{RUN_CONFIG}") if pattern.fullmatch(p.parent.name)]
    if latest and configs:
        return max(configs, key=lambda p: (p.stat().st_mtime_ns, len(p.parent.name), p)).parent
    folders = (Path("runs", f"{name}-{n}" if n > 1 else name) for n in itertools.count(1))
    return next(folder for folder in folders if latest or not folder.exists())


def step_name(steps: int) -> str:
    """Return the file name of a numbered checkpoint."""
    return f"step-{steps:012}.safetensors"


def folder_of(config: Config) -> Path:
    """Return the folder that a config names."""
    assert config.run_dir is not None
    return Path(config.run_dir).expanduser()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out of a folder. The system frees the lock however this one ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / LOCK, blocking=False).acquire()
    except filelock.Timeout:
        raise InputError(f"another process is using {folder}") from None
    with lock:
        for partial in folder.glob(f".*{PARTIAL_SUFFIX}"):
            partial.unlink()
        yield


def is_unused(folder: Path) -> bool:
    """Return whether a folder is missing, or holds nothing that could be lost."""
    return all(path.name == LOCK or path.suffix == PARTIAL_SUFFIX for path in folder.glob("*"))


def stored_config(folder: Path, *, resume: bool) -> Config | None:
    """Return the config of the run to resume, or None for a new run. Refuse any other case."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"run_dir {folder} is a file, not a folder")
    is_run = (folder / RUN_CONFIG).is_file()
    if resume and is_run:
        return read_settings(str(folder / RUN_CONFIG)).validate()  # a folder may be called `ppo`
    if resume and not (folder.exists() and is_unused(folder)):
        raise InputError(f"there is no run to resume in {folder}")
    if is_run:
        with locked(folder):
            raise InputError(
                f"{folder} already holds a run; pass --resume to carry it on, "
                "or choose another run_dir"
            )
    if not is_unused(folder):
        raise InputError(f"{folder} is not empty; choose another run_dir")
    return None


def changes_on_resume(stored: Config, config: Config) -> list[str]:
    """Describe what a resumed run does differently, refusing changes that it cannot take."""
    old, new = stored.model_dump(), config.model_dump()
    old["rules"], new["rules"] = describe_rules(stored.rules), describe_rules(config.rules)
    refused = {key: old.get(key) != new.get(key) for key in _FIXED_KEYS}
    refused["rules"] = not same_game(stored.rules, config.rules)
    # Only a run that began with an anchor has stored one.
    refused["anchor_coef"] = (old.get("anchor_coef") is None) != (new.get("anchor_coef") is None)
    if isinstance(stored, OwnConfig):  # the learner's restored state was built from these
        own = ("n_envs", *(stored.model_extra or {}).keys() & new.keys())
        refused |= {key: old[key] != new[key] for key in own}
    if key := next(filter(refused.get, refused), None):
        raise InputError(
            f"cannot resume {config.run_dir} with {key} {new[key]}: it began with {old[key]}"
        )
    changed = [key for key in new if old.get(key) != new[key] and key != "run_dir"]
    return [f"{key} changes from {old.get(key)} to {new[key]}" for key in changed]


@contextmanager
def claim(config: Config, *, resume: bool) -> Iterator[Path]:
    """Hold the config's folder for one run, and store the config in it."""
    folder = folder_of(config)
    stored_config(folder, resume=resume)
    with locked(folder):
        if not (resume or is_unused(folder)):  # another process came and went since the check
            raise InputError(f"{folder} already holds a run")
        _move_in_waiting(folder)
        if (folder / BEST).exists() and not (folder / RESUME).exists():
            raise InputError(
                f"cannot resume {folder}: {RESUME} is missing. "
                f"To start a new run from its weights, pass {shell_command(f'init_from={folder}')}"
            )
        write_atomically(folder / RUN_CONFIG, _versions(folder) + config_to_yaml(config))
        try:
            yield folder
        finally:
            for path in _move_in_waiting(folder):
                warnings.warn(
                    f"another program holds {path.name.removeprefix(_WAITING)} open, so its newest "
                    f"version is {path}; resuming the run moves it into place",
                    stacklevel=1,
                )


def _versions(folder: Path) -> str:
    """Return the comment that heads a run's config: a line for each set of versions that ran it."""
    names = ("battleship-rl", "torch", "numpy")
    line = f"{_TRAINED_WITH}{', '.join(f'{name} {version(name)}' for name in names)}\n"
    before = read_text(path) if (path := folder / RUN_CONFIG).exists() else ""
    lines = [each for each in before.splitlines(keepends=True) if each.startswith(_TRAINED_WITH)]
    return "".join(dict.fromkeys([*lines, line]))


def save_or_defer(path: Path, save: Callable[[Path], object]) -> None:
    """Save a file of a claimed folder. If a reader holds it open, the new version waits beside it.

    Windows cannot replace a file that is open.
    """
    waiting = path.with_name(_WAITING + path.name)
    save(waiting)
    with suppress(PermissionError):
        waiting.replace(path)


def _move_in_waiting(folder: Path) -> list[Path]:
    """Put waiting files in their places, and return those that must wait longer."""
    waiting = [folder / (_WAITING + name) for name in (BEST, LAST, RESUME, CURVE)]
    for path in waiting:
        with suppress(FileNotFoundError, PermissionError):
            path.replace(folder / path.name.removeprefix(_WAITING))
    return [path for path in waiting if path.exists()]
