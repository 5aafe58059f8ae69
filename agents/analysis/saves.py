"""Where games and favourite fleets are kept, and which games were played last."""

import hashlib
import json
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path
from pydantic import BaseModel, field_validator

from battleship_env import Game, InputError, Rules
from battleship_env.internal import read_stored, read_text, record_of, write_atomically

from .notes import people, winner_of

_RECENT, _MOST_ELSEWHERE, _MOST_FORGOTTEN = 20, 1000, 10_000
_STAMP_FORMAT = "%Y-%m-%d-%H%M%S-%f"
_STAMP = re.compile(r"\d{4}-\d\d-\d\d-\d{6}")


class Saved(NamedTuple):
    """A record's file, after a time stamp that sorts it among the others."""

    stamp: str
    file: Path


class _Forgotten(BaseModel):
    """`forgotten.json`. It names the games, since a clock can be set back.

    Attributes:
        games: The `_identity` of each forgotten game.
        until: A stamp up to which all games are forgotten. Version 1 has nothing else.
    """

    games: list[str] | None = None
    until: str | None = None

    @field_validator("until")
    @classmethod
    def _is_stamp(cls, until: str | None) -> str | None:
        return until if until is None else stamp(datetime.strptime(until, _STAMP_FORMAT))


def data_folder() -> Path:
    """Return where this platform keeps a user's data for the game."""
    return user_data_path("battleship-rl", appauthor=False)


def stamp(moment: datetime | None = None) -> str:
    """Write a moment, by default the present, so that text order is time order."""
    return (moment or datetime.now()).strftime(_STAMP_FORMAT)


def stamp_of(file: Path) -> str:
    """Date a file by its name, which for a game is when it began, or else by its last change."""
    if _STAMP.match(file.name):
        return file.stem
    return stamp(datetime.fromtimestamp(file.stat().st_mtime))


def new_game_path() -> Path:
    """Return an unused name in the user's data folder."""
    return _games_folder() / f"{stamp()}.json"


def autosave(write: Callable[[Path], None], path: Path, spare: Path) -> Path:
    """Write to `path` or, with a warning, to `spare` if it has changed on disk. Return which."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        write(path)
    except FileExistsError as error:
        spare.parent.mkdir(parents=True, exist_ok=True)
        write(path := spare)
        warnings.warn(f"{error}, so this game goes on in {spare}", stacklevel=1)
    return path


def remember(path: Path) -> None:
    """Put a saved game, wherever it lies, first among the recent ones.

    A game outside the data folder stays on the list, which is the only way to find it again.
    """
    if not is_last(path):
        names = list(dict.fromkeys([os.path.realpath(path), *_recent_names()]))
        names[_RECENT:] = _elsewhere(names[_RECENT:])[:_MOST_ELSEWHERE]
        data_folder().mkdir(parents=True, exist_ok=True)
        write_atomically(data_folder() / "recent.json", json.dumps(names, indent=2))


def is_last(path: Path) -> bool:
    """Return whether `path` is the game in which the latest move was made."""
    return _recent_names()[:1] == [os.path.realpath(path)]


def last_played() -> Path | None:
    """Return the most recent game in which a shot was answered."""
    return next((path for path in _recent_files() if Game.load(path).reports), None)


def last_unfinished() -> tuple[Path | None, list[str]]:
    """Return the most recent game still to be won, and why any later file could not be read."""
    damage: list[str] = []
    for path in _recent_files():
        try:
            game = Game.load(path)
            if people(game) and winner_of(game) is None:
                return path, damage
        except (InputError, OSError) as error:
            damage.append(str(error))
    return None, damage


def saved_games(newest: int | None = None) -> list[Saved]:
    """List the saved games or only the `newest` of them, oldest first, without opening any."""
    folder, names = _games_folder(), list[str]()
    with suppress(OSError):
        names = [name for name in os.listdir(folder) if name.endswith(".json")]  # noqa: PTH208
    # Most are dated by their names, which spares thousands of paths and calls of `stat`.
    dated = sorted(filter(_STAMP.match, names))[-newest if newest else None :]
    files = [folder / name for name in (*dated, *filterfalse(_STAMP.match, names))]
    found = []
    for file in filter(_is_file, (*files, *map(Path, _elsewhere(_recent_names())))):
        with suppress(OSError):
            found.append(Saved(stamp_of(file), file))
    return sorted(found)[-newest if newest else None :]


def forget() -> None:
    """Keep all games so far from opponents that learn. The games themselves stay."""
    saved = saved_games()
    listed, older = saved[-_MOST_FORGOTTEN:], saved[:-_MOST_FORGOTTEN]
    until = f"{older[-1].stamp[:17]}-999999" if older else None
    forgotten = _Forgotten(games=[_identity(file) for _, file in listed], until=until)
    data = {"format": "battleship-forgotten", "version": 2, **forgotten.model_dump()}
    data_folder().mkdir(parents=True, exist_ok=True)
    write_atomically(data_folder() / "forgotten.json", json.dumps(data, indent=2) + "\n")


def games_to_learn_from(newest: int) -> list[Saved]:
    """List the `newest` saved games, oldest first, less those that `forget` has hidden."""
    path = data_folder() / "forgotten.json"
    if not _is_file(path):
        return saved_games(newest)
    try:
        kind = "list of forgotten games"
        forgotten = read_stored(read_text(path), _Forgotten, "battleship-forgotten", 2, kind)
        if forgotten.games is None and forgotten.until is None:
            raise InputError("games is missing")
    except InputError as error:  # it still says that the person wanted to be forgotten
        advice = "Opponents learn nothing until you delete it, or use --forget again."
        warnings.warn(f"cannot open {path}: {error}. {advice}", stacklevel=2)
        return []
    hidden, until = set(forgotten.games or ()), forgotten.until or ""
    saved = saved_games(newest + len(hidden))
    return [s for s in saved if s.stamp > until and _identity(s.file) not in hidden][-newest:]


def keep_favourite(layout: list[str], rules: Rules) -> None:
    """Keep a fleet, as the record of a game in which nothing else has happened."""
    game, path = Game(rules, first=0), _favourite_path(rules)
    game.place(0, layout)
    path.parent.mkdir(parents=True, exist_ok=True)
    game.save(path, overwrite=True)


def favourite(rules: Rules) -> list[str]:
    """Return the fleet that was kept for a board and ships like these."""
    path = _favourite_path(rules)
    if not (path.is_file() and (layout := record_of(Game.load(path)).layouts[0])):
        raise InputError("you have kept no favourite fleet for this board yet")
    return layout


def _games_folder() -> Path:
    return Path(os.path.realpath(data_folder() / "games"))


def _identity(file: Path) -> str:
    """Identify a game by its dated name or, since any other name may be used again, its bytes."""
    if not _STAMP.match(file.name):
        with suppress(OSError), file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()[:24]
    return file.stem


def _favourite_path(rules: Rules) -> Path:
    ships = "-".join(map(str, rules.lengths)) + ("" if rules.touching else "-apart")
    return data_folder() / "favourites" / f"{rules.rows}x{rules.cols}-{ships}.json"


def _elsewhere(names: list[str]) -> list[str]:
    """Keep the files outside the games' folder, each under the first of its names."""
    folder, files = _games_folder(), dict[tuple[int, int], str]()
    for name in names:
        with suppress(OSError, ValueError):
            if (path := Path(os.path.realpath(name))).parent != folder and path.is_file():
                status = path.stat()  # a file system may also ignore the case of a name
                files.setdefault((status.st_dev, status.st_ino), str(path))
    return list(files.values())


def _recent_files() -> Iterator[Path]:
    return filter(_is_file, map(Path, _recent_names()[:_RECENT]))


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises where a folder is forbidden)


def _recent_names() -> list[str]:
    # The list is only a convenience, so a damaged one is started afresh.
    try:
        names = json.loads(read_text(data_folder() / "recent.json"))
    except (OSError, ValueError, RecursionError):
        return []
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
