"""Each side's part of a review, as figures and as JSON data."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from battleship_env import Game, cell_name
from battleship_env.arrays import Ints
from battleship_env.internal import parse_layout, record_of

from ..notes import AGENT, people, player_names, winner_of
from .fleets import BATCHES, FleetRating, rate_fleet, simulate_random_fleets
from .labels import LABELS
from .memory import Memory, weigh_memory
from .shots import Shot, judge_shots

_COSTLIEST = 3


@dataclass(frozen=True)
class PlayerReview:
    """One side's game.

    Attributes:
        player: Its seat.
        shots: Its answered shots.
        hiding: Its fleet's rating, or None while that could tell a person anything of the enemy.
        memory: What an agent knew from the person's earlier games, if anything.
    """

    player: int
    shots: list[Shot]
    hiding: FleetRating | None
    memory: Memory | None = None

    @property
    def is_graded(self) -> bool:
        """Whether it has shots that a uniform posterior can judge: memory did not guide them."""
        return any(shot.volley.is_graded for shot in self.shots)

    @property
    def hits(self) -> int:
        """The shots that struck a ship."""
        return sum(shot.hit for shot in self.shots)

    @property
    def expected_hits(self) -> float:
        """The hits that those shots would bring on average."""
        return sum(shot.chance for shot in self.shots)

    @property
    def luck(self) -> float:
        """The hits beyond those expected."""
        return self.hits - self.expected_hits

    @property
    def cost(self) -> float:
        """The hits given up by not taking the best shots."""
        return sum(shot.cost for shot in self.shots)

    @property
    def accuracy(self) -> float | None:
        """The shots' value as a share of the best on offer, or None if they are not graded."""
        best = sum(shot.best_chance for shot in self.shots)
        return 1 - self.cost / best if best and self.is_graded else None

    @property
    def per_volley(self) -> list[Shot]:
        """One shot for each volley: of those that cost anything, the least likely to hit."""
        worst_last = sorted(self.shots, key=lambda s: (s.volley.number, s.cost > 0, -s.chance))
        return list({shot.volley: shot for shot in worst_last}.values())

    @property
    def costliest(self) -> list[Shot]:
        """The shots that gave up the most, worst first. Each stands for its whole volley."""
        wasteful = [shot for shot in self.per_volley if shot.cost > 0]
        return sorted(wasteful, key=lambda shot: -shot.volley.cost)[:_COSTLIEST]

    @property
    def poor_shots(self) -> dict[str, int]:
        """How many shots earned each label, for those that any did."""
        counts = Counter(shot.label for shot in self.shots)
        return {label: counts[label] for label in LABELS if counts[label]}

    def helped(self, kind: str) -> list[int]:
        """Return the numbers of the shots that followed a `hint`, or a `map`."""
        return [shot.number for shot in self.shots if kind in shot.help]


def review_sides(game: Game, advance: Callable[[int], None] = lambda _: None) -> list[PlayerReview]:
    """Review each side that fires. The amounts given to `advance` add up to `review_steps`."""
    fleets, reviews = _fleets_to_rate(game), []
    others = simulate_random_fleets(game.rules, advance) if fleets else np.empty(0, np.int64)
    for player in range(1 if game.solo else 2):
        shots, hiding = [], None
        for shot in judge_shots(game, player):
            shots.append(shot)
            advance(1)
        if player in fleets:
            hiding = rate_fleet(fleets[player], game.rules, others)
            advance(1)
        memory = weigh_memory(game, shots) if player == AGENT and people(game) == (0,) else None
        if memory and memory.guided_shots:
            shots = _ungraded(shots)
        reviews.append(PlayerReview(player, shots, hiding, memory))
    return reviews


def accuracy_of(game: Game, player: int) -> float | None:
    """Return a player's accuracy, without the rest of a review."""
    return PlayerReview(player, list(judge_shots(game, player)), None).accuracy


def _ungraded(shots: list[Shot]) -> list[Shot]:
    """Make each shot its own best one, so that none has a cost or a label."""
    volleys = {
        old: replace(old, rivals={cell: cell for cell in old.rivals}, grade=1, is_graded=False)
        for old in (shot.volley for shot in shots)
    }
    return [replace(shot, volley=volleys[shot.volley], label=None) for shot in shots]


def review_steps(game: Game) -> int:
    """Return the amount of work in a review, for a progress bar."""
    fleets = len(_fleets_to_rate(game))
    return len(game.reports) + fleets + BATCHES * bool(fleets)


def _fleets_to_rate(game: Game) -> dict[int, Ints]:
    """Return the layouts that are fired at, apart from any that is still a secret from a person."""
    if game.solo:
        return {}
    if winner_of(game) is not None:
        owners = [0, 1]
    else:
        owners = [0] if people(game) == (0,) and game.is_ready(0) else []
    layouts = record_of(game).layouts
    return {owner: parse_layout(layouts[owner] or [], game.rules) for owner in owners}


def side_data(game: Game, review: PlayerReview) -> dict[str, Any]:
    """Return one side's part of what `battleship review --json` prints."""
    return {
        "player": review.player,
        "name": player_names(game)[review.player],
        "hits": review.hits,
        "accuracy": review.accuracy,
        "luck": review.luck,
        "costliest": [shot.number for shot in review.costliest],
        "poor_shots": review.poor_shots,
        "hints": review.helped("hint"),
        "heat_maps": review.helped("map"),
        "fleet": asdict(review.hiding) if review.hiding else None,
        "memory": asdict(review.memory) if review.memory else None,
        "shots": [_shot_data(game, shot) for shot in review.shots],
    }


def _shot_data(game: Game, shot: Shot) -> dict[str, Any]:
    return {
        "number": shot.number,
        "cell": cell_name(shot.report.cell, game.rules),
        "outcome": shot.report.outcome,
        "ship": shot.report.ship,
        "chance": shot.chance,
        "best_cell": cell_name(shot.best, game.rules),
        "best_chance": shot.best_chance,
        "volley": shot.volley.number,
        "grade": shot.volley.grade if shot.volley.is_graded else None,
        "label": shot.label,
        "exact": shot.exact,
        "heat_map": np.round(shot.chances, 4).tolist(),
    }
