"""Where games and favourite fleets are kept, and which games were played last."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from battleship_env import Game, Rules
from battleship_env.errors import InputError
from battleship_env.files import read_text, write_atomically
from battleship_env.game import record_of

from .notes import people, winner_of

_RECENT, _MOST_ELSEWHERE = 20, 1000
_STAMP = re.compile(r"\d{4}-\d\d-\d\d-\d{6}")


class Saved(NamedTuple):
    """A record's file, after a time stamp that sorts it among the others."""

    stamp: str
    file: Path


def data_folder() -> Path:
    """Return where this platform keeps a user's data for the game."""
    return user_data_path("battleship-rl", appauthor=False)


def stamp(moment: datetime | None = None) -> str:
    """Write a moment, by default the present, so that text order is time order."""
    return f"{moment or datetime.now():%Y-%m-%d-%H%M%S-%f}"


def stamp_of(file: Path) -> str:
    """Date a file by its name, which for a game is when it began, or else by its last change."""
    if _STAMP.match(file.name):
        return file.stem
    return stamp(datetime.fromtimestamp(file.stat().st_mtime))


def new_game_path() -> Path:
    """Return an unused name in the user's data folder."""
    return _games_folder() / f"{stamp()}.json"


def remember(path: Path) -> None:
    """Put a saved game, wherever it lies, first among the recent ones.

    A game outside the data folder stays on the list, which is the only way to find it again.
    """
    if not is_last(path):
        names = list(dict.fromkeys([str(path.absolute()), *_recent_names()]))
        names[_RECENT:] = _elsewhere(names[_RECENT:])[:_MOST_ELSEWHERE]
        data_folder().mkdir(parents=True, exist_ok=True)
        write_atomically(data_folder() / "recent.json", json.dumps(names, indent=2))


def is_last(path: Path) -> bool:
    """Return whether `path` is the game in which the latest move was made."""
    return _recent_names()[:1] == [str(path.absolute())]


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
    return data_folder().absolute() / "games"


def _favourite_path(rules: Rules) -> Path:
    ships = "-".join(map(str, rules.lengths)) + ("" if rules.touching else "-apart")
    return data_folder() / "favourites" / f"{rules.rows}x{rules.cols}-{ships}.json"


def _elsewhere(names: list[str]) -> list[str]:
    folder = _games_folder()
    return [name for name in names if (path := Path(name)).parent != folder and _is_file(path)]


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
