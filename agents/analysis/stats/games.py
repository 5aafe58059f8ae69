"""The saved games, each reduced to a line of the record, and a cache of those lines."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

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

# How the cache holds what is not JSON. Few rule sets recur in many games, so each is read once.
_read_rules = lru_cache(lambda text: rules_from_data(json.loads(text)))
_StoredRules = Annotated[
    Rules, PlainValidator(_read_rules), PlainSerializer(lambda r: json.dumps(rules_to_data(r)))
]
_StoredInts = Annotated[
    Ints, PlainValidator(lambda v: np.array(v)), PlainSerializer(lambda v: v.tolist())
]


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
    rules: _StoredRules
    winner: int | None
    resigned: bool
    shots: int
    hits: int
    helped: int
    layout: _StoredInts | None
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


# The format's version, and each file's summary by its time, size and path. None is no battle.
_CACHE = TypeAdapter(tuple[Literal[1], dict[str, GameSummary | None]])


def read_games(
    advance: Callable[[int], None] = lambda _: None, *, accuracy: bool = True
) -> tuple[list[GameSummary], list[str]]:
    """Return the games in which people came to battle, and why other files could not be read.

    With `accuracy`, the latest finished games and an even sample of the earlier ones are graded.
    """
    path, cached = saves.data_folder() / "summaries.json", dict[str, GameSummary | None]()
    with suppress(OSError, ValueError, TypeError):  # the cache is only a convenience
        cached = _CACHE.validate_json(path.read_bytes())[1]
    found, left_out = dict[str, GameSummary | None](), []
    for stamp, file in saves.saved_games():
        try:
            key = f"{(status := file.stat()).st_mtime_ns} {status.st_size} {file}"
            found[key] = cached[key] if key in cached else _summarise(file, stamp)
        except (InputError, OSError) as error:
            left_out.append(str(error) if str(file) in str(error) else f"{file}: {error}")
        advance(1)
    games = {key: game for key, game in found.items() if game}
    graded = _to_grade(games) if accuracy else []
    for key in (key for key in graded if games[key].accuracy is None):
        from ..review.players import accuracy_of  # the solver is slow to load

        grade = accuracy_of(Game.load(games[key].file), PERSON)
        found[key] = games[key] = replace(games[key], accuracy=grade)
        advance(0)
    if found != cached:
        with suppress(OSError, ValueError):
            write_atomically(path, _CACHE.dump_json((1, found)))
    return [
        replace(game, number=number, accuracy=game.accuracy if key in graded else None)
        for number, (key, game) in enumerate(games.items(), 1)
    ], left_out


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


def _to_grade(games: dict[str, GameSummary]) -> list[str]:
    """Sample at a stride that is a power of two, so that a new game changes the sample little."""
    own = [
        key
        for key, game in games.items()
        if game.shots and game.winner is not None and not game.resigned
        if game.against_agent or game.practice
    ]
    earlier = own[:-_LATEST_GRADED]
    stride = 1 << (max(len(earlier) - 1, 0) // _EARLIER_GRADED).bit_length()
    return earlier[::stride] + own[-_LATEST_GRADED:]


def _summarise(file: Path, stamp: str) -> GameSummary | None:
    game = Game.load(file)
    winner, layout = notes.winner_of(game), record_of(game).layouts[PERSON] or []
    if not notes.people(game) or (not game.reports and winner is None):
        return None
    outcomes = [report.outcome for report in game.reports if report.player == PERSON]
    hints, maps = (notes.helped_shots(game, PERSON, kind) for kind in ("hints", "heat_maps"))
    return GameSummary(
        number=0,
        file=file,
        date=stamp[: len("2026-12-25")],
        names=notes.player_names(game),
        against_agent=len(notes.people(game)) == 1 and not game.solo,
        rules=game.rules,
        winner=winner,
        resigned=winner != game.winner,
        shots=len(outcomes),
        hits=len(outcomes) - outcomes.count(Outcome.MISS),
        helped=len({*hints, *maps}),
        layout=None if winner is None else parse_layout(layout, game.rules),
        practice=game.solo,
    )
