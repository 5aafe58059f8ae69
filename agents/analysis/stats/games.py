"""The saved games, each reduced to a line of the record, and a cache of those lines."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import TypeAdapter

from battleship_env import Game, InputError, Outcome, Rules
from battleship_env.arrays import Ints
from battleship_env.internal import (
    StrPath,
    parse_layout,
    record_of,
    rules_from_data,
    rules_to_data,
    user_path,
    write_atomically,
)

from .. import notes, saves
from ..notes import PERSON

_LATEST_GRADED, _EARLIER_GRADED = 10, 10  # grading a game takes about half a second


@dataclass(frozen=True, eq=False)
class GameSummary:
    """One saved game, from the side of player 0.

    Attributes:
        number: Its place among the games, from 1 for the oldest.
        file: Where it is saved.
        date: Its day, as `2026-12-25`.
        names: What the players are called.
        against_agent: Whether the opponent was an agent: not a second person, and not practice.
        rules: Its rules.
        winner: The player who won, or None if it is unfinished.
        resigned: Whether the loser resigned.
        shots: The answered shots.
        hits: Those that struck a ship.
        helped: The shots that followed a hint or a heat map.
        layout: The fleet's positions, or None while the game is unfinished.
        practice: Whether nobody fired back.
        accuracy: As in the game's review, if it is one of the games that are graded.
    """

    number: int
    file: Path
    date: str
    names: tuple[str, str]
    against_agent: bool
    rules: Rules
    winner: int | None
    resigned: bool
    shots: int
    hits: int
    helped: int
    layout: Ints | None
    practice: bool = False
    accuracy: float | None = None

    @property
    def result(self) -> str:
        """`won`, `lost`, `resigned`, `practice` or `unfinished`."""
        if self.winner is None or self.practice:
            return "unfinished" if self.winner is None else "practice"
        return "won" if self.winner == PERSON else "resigned" if self.resigned else "lost"

    @property
    def hit_rate(self) -> float | None:
        """The share of the shots that hit, or None with no shots."""
        return self.hits / self.shots if self.shots else None


@dataclass
class _Line:
    """The part of a `GameSummary` that takes a replay to find. `rules` is JSON text."""

    names: tuple[str, str]
    against_agent: bool
    rules: str
    winner: int | None
    resigned: bool
    shots: int
    hits: int
    helped: int
    layout: list[int] | None
    practice: bool
    accuracy: float | None = None


# The format's version, and the line of each file by its path, time and size. None is no battle.
_CACHE: TypeAdapter[tuple[int, dict[str, _Line | None]]] = TypeAdapter(
    tuple[Literal[1], dict[str, _Line | None]]
)


def read_games(
    advance: Callable[[int], None] = lambda _: None, *, accuracy: bool = True
) -> tuple[list[GameSummary], list[str]]:
    """Return the games in which people came to battle, and why other files could not be read.

    With `accuracy`, the latest finished games and an even sample of the earlier ones are graded.
    """
    path, cached = saves.data_folder() / "summaries.json", dict[str, _Line | None]()
    with suppress(OSError, ValueError):  # the cache is only a convenience
        cached = _CACHE.validate_json(path.read_bytes())[1]
    lines, games, left_out = dict[str, _Line | None](), list[tuple[GameSummary, _Line]](), []
    for stamp, file in saves.saved_games():
        try:
            key = f"{(status := file.stat()).st_mtime_ns} {status.st_size} {file}"
            line = lines[key] = cached[key] if key in cached else _summarise(Game.load(file))
            if line is not None:
                games.append((_summary(len(games) + 1, file, stamp, line), line))
        except (InputError, OSError) as error:
            left_out.append(str(error) if str(file) in str(error) else f"{file}: {error}")
        advance(1)
    summaries, is_stale = [game for game, _ in games], lines.keys() != cached.keys()
    for game, line in _to_grade(games) if accuracy else ():
        if line.accuracy is None:
            from ..review.players import accuracy_of  # the solver is slow to load

            line.accuracy, is_stale = accuracy_of(Game.load(game.file), PERSON), True
            advance(0)
        summaries[game.number - 1] = replace(game, accuracy=line.accuracy)
    if is_stale:
        with suppress(OSError, ValueError):
            write_atomically(path, _CACHE.dump_json((1, lines)))
    return summaries, left_out


def numbered(games: list[GameSummary], number: int) -> GameSummary:
    """Return the game that the record lists with this number."""
    if not 1 <= number <= len(games):
        raise InputError(f"there is no game {number}; the record has {len(games):,}")
    return games[number - 1]


def game_file(name: StrPath) -> Path:
    """Return a path or, for `7` or `#7` where no file has that name, that game of the record."""
    path, digits = user_path(name), str(name).removeprefix("#")
    if digits.isdecimal() and len(digits) < 10 and not path.exists():
        return numbered(read_games(accuracy=False)[0], int(digits)).file
    return path


def _to_grade(games: list[tuple[GameSummary, _Line]]) -> list[tuple[GameSummary, _Line]]:
    """Sample at a stride that is a power of two, so that a new game changes the sample little."""
    own = [
        (game, line)
        for game, line in games
        if (game.against_agent or game.practice) and game.winner is not None and not game.resigned
        if game.shots
    ]
    earlier = own[:-_LATEST_GRADED]
    stride = 1 << (max(len(earlier) - 1, 0) // _EARLIER_GRADED).bit_length()
    return earlier[::stride] + own[-_LATEST_GRADED:]


def _summarise(game: Game) -> _Line | None:
    winner, layout = notes.winner_of(game), record_of(game).layouts[PERSON] or []
    if not notes.people(game) or (not game.reports and winner is None):
        return None
    outcomes = [report.outcome for report in game.reports if report.player == PERSON]
    hints, maps = (notes.helped_shots(game, PERSON, kind) for kind in ("hints", "heat_maps"))
    return _Line(
        names=notes.player_names(game),
        against_agent=len(notes.people(game)) == 1 and not game.solo,
        rules=json.dumps(rules_to_data(game.rules)),
        winner=winner,
        resigned=winner != game.winner,
        shots=len(outcomes),
        hits=len(outcomes) - outcomes.count(Outcome.MISS),
        helped=len({*hints, *maps}),
        layout=None if winner is None else parse_layout(layout, game.rules).tolist(),
        practice=game.solo,
    )


def _summary(number: int, file: Path, stamp: str, line: _Line) -> GameSummary:
    layout = None if line.layout is None else np.array(line.layout)
    fields = dict(vars(line))
    fields.update(rules=_rules(line.rules), layout=layout, accuracy=None)
    return GameSummary(number, file, stamp[: len("2026-12-25")], **fields)


@lru_cache(maxsize=64)
def _rules(text: str) -> Rules:
    return rules_from_data(json.loads(text))
