"""Where games are kept, and which were played last."""

import json
import secrets
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from platformdirs import user_data_path

from battleship_env import Game
from battleship_env.files import read_text, write_atomically

_REMEMBERED = 20


def data_folder() -> Path:
    """Return where this platform keeps a user's data for the game."""
    return user_data_path("battleship-rl", appauthor=False)


def new_game_path() -> Path:
    """Return an unused name in the user's data folder."""
    return data_folder() / "games" / f"{datetime.now():%Y-%m-%d-%H%M%S}-{secrets.token_hex(2)}.json"


def remember(path: Path) -> None:
    """Put a saved game, wherever it lies, first among the recent ones."""
    if not is_last(path):
        names = list(dict.fromkeys([str(path.absolute()), *_recent_names()]))[:_REMEMBERED]
        data_folder().mkdir(parents=True, exist_ok=True)
        write_atomically(data_folder() / "recent.json", json.dumps(names, indent=2))


def is_last(path: Path) -> bool:
    """Return whether `path` is the game in which the latest move was made."""
    return _recent_names()[:1] == [str(path.absolute())]


def last_played() -> Path | None:
    """Return the most recent game in which a shot was answered."""
    return next((path for path, game in _recent_games() if game.reports), None)


def last_unfinished() -> Path | None:
    """Return the most recent game that nobody has won."""
    return next((path for path, game in _recent_games() if game.winner is None), None)


def _recent_games() -> Iterator[tuple[Path, Game]]:
    for path in map(Path, _recent_names()):
        if path.is_file():
            yield path, Game.load(path)


def _recent_names() -> list[str]:
    # The list is only a convenience, so a damaged one is started afresh.
    try:
        names = json.loads(read_text(data_folder() / "recent.json"))
    except (OSError, ValueError, RecursionError):
        return []
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
