"""A sweep's folder: which of its runs are finished, and how a new one is stored."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from battleship_env import InputError
from battleship_env.internal import read_text, rename_patiently, write_atomically

from ...evaluation.seed_groups import SWEEP_MARKER
from ...support.jobs import release
from ..config import Config
from ..config.settings import RUN_CONFIG, config_to_yaml, read_settings
from ..resume_state import read_history
from ..run_config import continued
from ..run_folder import RESUME, changes_on_resume, folder_of, is_unused, locked
from .grid import Point

VERSION = 1
_INCOMING = ".incoming-"


@contextmanager
def claim_sweep(root: Path) -> Iterator[None]:
    """Hold a folder that is new, or that an earlier sweep made, and move in its waiting runs."""
    is_new = not (root / SWEEP_MARKER).is_file()
    if is_new and (root.is_file() or not is_unused(root)):
        raise InputError(f"{root} is in use and is not a sweep's folder; choose another run_dir")
    with locked(root):
        if is_new:
            marker = {"format": "battleship-sweep", "version": VERSION, "release": release()}
            write_atomically(root / SWEEP_MARKER, json.dumps(marker))
        for incoming in root.glob(f"{_INCOMING}*"):
            if (incoming / RUN_CONFIG).is_file():
                _move_in(incoming)
            else:
                shutil.rmtree(incoming, ignore_errors=True)  # a kill or a full disk left part of it
        yield


def with_stored_settings(root: Path, points: Sequence[Point]) -> list[Point]:
    """Give a sweep that another release began its own values for the keys that the user left out.

    Defaults and shipped configs change between releases, and a sweep's runs must stay comparable.
    """
    if not _begun_by_another_release(root):
        return list(points)
    firsts = [(p, next(filter(None, map(_stored, p.folders.values())), None)) for p in points]
    finished = [(point, stored) for point, stored in firsts if stored]
    kept = []
    for point in points:
        # The point's own run comes first. Another's serves once the swept values are put right.
        for other, stored in sorted(finished, key=lambda pair: pair[0] is not point):
            algorithms = {stored.algorithm, other.config.algorithm, point.config.algorithm}
            if len(algorithms) == 1 and stored.rules == other.config.rules:
                swept = {k: v for k, v in point.config if v != getattr(other.config, k)}
                config = continued(point.settings, stored.model_copy(update=swept))
                kept.append(replace(point, config=config))
                break
        else:
            kept.append(point)
    return kept


def is_finished(config: Config) -> bool:
    """Return whether a run is done. A folder that holds anything else is refused."""
    folder = folder_of(config)
    if not folder.exists():
        return False
    stored = _stored(folder)
    changes = changes_on_resume(stored, config) if stored else ["it holds no run"]
    if not changes and read_history(folder / RESUME).steps < config.total_timesteps:
        changes = ["it is unfinished"]
    if changes:
        raise InputError(f"{folder} is not this sweep's run ({changes[0]}); choose another run_dir")
    return True


def store_run(config: Config, files: dict[str, bytes]) -> None:
    """Write a run's folder, which appears whole or not at all.

    It is written under another name, its config last. If the rename is then refused, the run waits
    there for `claim_sweep`.
    """
    folder = folder_of(config)
    incoming = folder.with_name(_INCOMING + folder.name)
    contents = {name: content for name, content in files.items() if name != RUN_CONFIG}
    for name, content in (contents | {RUN_CONFIG: config_to_yaml(config).encode()}).items():
        (incoming / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(incoming / name, content)
    _move_in(incoming)


def _move_in(incoming: Path) -> None:
    try:
        rename_patiently(incoming, incoming.with_name(incoming.name.removeprefix(_INCOMING)))
    except OSError as error:
        raise InputError(
            f"cannot rename {incoming}: {error.strerror}. It holds a finished run, which the "
            "same sweep again moves into place"
        ) from error


def _begun_by_another_release(root: Path) -> bool:
    path = root / SWEEP_MARKER
    if not path.is_file():
        return False
    try:
        marker = json.loads(read_text(path))
        version = marker["version"]
    except (json.JSONDecodeError, KeyError, TypeError):
        raise InputError(f"{path} is damaged; choose another run_dir") from None
    if version != VERSION:
        raise InputError(f"{path} has format version {version}, and this release reads {VERSION}")
    return bool(marker.get("release") != release())


def _stored(folder: Path) -> Config | None:
    return read_settings(folder).validate() if (folder / RUN_CONFIG).is_file() else None
