"""What the finished games add up to."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Floats, Ints
from battleship_env.internal import placements, uniform_placer

from ..notes import PERSON
from .games import GameSummary

_RANDOM_FLEETS = 500


@dataclass(frozen=True)
class Pairing:
    """How `player` has fared against `opponent` under one rule set."""

    player: str
    opponent: str
    rules: Rules
    wins: int
    losses: int


@dataclass(frozen=True)
class Streaks:
    """Runs of games against agents. `current` counts wins, or losses if it is negative."""

    current: int
    most_wins: int
    most_losses: int


@dataclass(frozen=True, eq=False)
class Form:
    """How the person has played under one rule set, in finished games against agents.

    Attributes:
        rules: The rule set.
        games: Those games, oldest first.
        best: The win in the fewest shots, not counting any that the opponent resigned.
        hiding: The share of the games with a ship on each cell, `(rows, cols)`.
        rim_share: The share of the ships' cells that lay on the rim.
        random_rim_share: The same for random fleets.
    """

    rules: Rules
    games: list[GameSummary]
    best: GameSummary | None
    hiding: Floats
    rim_share: float
    random_rim_share: float

    @property
    def hit_rates(self) -> dict[int, float]:
        """The share of shots that hit, by the number of each game that was played to its end."""
        return {g.number: g.hit_rate or 0.0 for g in self.games if g.shots and not g.resigned}


def pairings(entries: Sequence[GameSummary]) -> list[Pairing]:
    """Count wins and losses, most played first. Two people are one pairing in either seat."""
    counts = defaultdict[tuple[str, str, Rules], Counter[bool]](Counter)
    for entry in entries:
        if entry.winner is not None and not entry.practice:
            seat = int(not entry.against_agent and entry.names[0] > entry.names[1])
            counts[entry.names[seat], entry.names[1 - seat], entry.rules][entry.winner == seat] += 1
    found = [Pairing(*key, wins=won[True], losses=won[False]) for key, won in counts.items()]
    return sorted(found, key=lambda each: -each.wins - each.losses)


def streaks(entries: Sequence[GameSummary]) -> Streaks:
    """Return the present run and the longest ones."""
    results = [entry.winner == PERSON for entry in finished_against_agents(entries)]
    runs = [0] + [len(list(run)) * (1 if won else -1) for won, run in groupby(results)]
    return Streaks(runs[-1], max(runs), -min(runs))


def forms(entries: Sequence[GameSummary]) -> list[Form]:
    """Return the person's form under each rule set, most played first."""
    by_rules = defaultdict[Rules, list[GameSummary]](list)
    for entry in finished_against_agents(entries):
        by_rules[entry.rules].append(entry)
    found = [_form(rules, games) for rules, games in by_rules.items()]
    return sorted(found, key=lambda form: -len(form.games))


def finished_against_agents(entries: Sequence[GameSummary]) -> list[GameSummary]:
    """Keep the finished games against agents, since of two people either may be the user."""
    return [entry for entry in entries if entry.against_agent and entry.winner is not None]


def _form(rules: Rules, games: list[GameSummary]) -> Form:
    wins = [game for game in games if game.winner == PERSON and not game.resigned]
    hiding = cover(np.array([game.layout for game in games]), rules)
    at_random = cover(uniform_placer(rules).place(_RANDOM_FLEETS, np.random.default_rng(0)), rules)
    best = min(wins, key=lambda game: game.shots, default=None)
    return Form(rules, games, best, hiding, _rim_share(hiding), _rim_share(at_random))


def cover(layouts: Ints, rules: Rules) -> Floats:
    """Return `(rows, cols)`: the share of some layouts that have a ship on each cell."""
    shares: Floats = placements(rules).occupancy(layouts).mean(axis=0)
    return shares.reshape(rules.rows, rules.cols)


def _rim_share(shares: Floats) -> float:
    return float(1 - shares[1:-1, 1:-1].sum() / shares.sum())
