"""Each person's part of a review, as figures and as JSON data."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from battleship_env import Game, cell_name
from battleship_env.arrays import Ints
from battleship_env.game import record_of
from battleship_env.notation import parse_layout
from battleship_env.rules import describe_rules

from ..notes import people, player_names, winner_of
from .aim import Shot, judge_aim
from .hiding import BATCHES, Hiding, hunt_random_fleets, judge_hiding

_COSTLIEST = 3


@dataclass(frozen=True)
class PlayerReview:
    """One person's game. `hiding` is None while it could tell the other player anything."""

    player: int
    shots: list[Shot]
    hiding: Hiding | None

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
    def accuracy(self) -> float | None:
        """The shots' chances as a share of the best chances on offer, or None with no shots."""
        on_offer = sum(shot.best_chance for shot in self.shots)
        return self.expected_hits / on_offer if on_offer else None

    @property
    def costliest(self) -> list[Shot]:
        """The shots that gave up the most, worst first."""
        wasteful = [shot for shot in self.shots if shot.cost > 0]
        return sorted(wasteful, key=lambda shot: -shot.cost)[:_COSTLIEST]


def review_game(game: Game, advance: Callable[[int], None] = lambda _: None) -> list[PlayerReview]:
    """Review each person's play. The amounts given to `advance` add up to `review_steps`."""
    fleets, reviews = _judgeable_fleets(game), []
    others = hunt_random_fleets(game.rules, advance) if fleets else np.empty(0, np.int64)
    for player in people(game):
        shots = []
        for shot in judge_aim(game, player):
            shots.append(shot)
            advance(1)
        hiding = judge_hiding(fleets[player], game.rules, others) if fleets else None
        advance(1)
        reviews.append(PlayerReview(player, shots, hiding))
    return reviews


def review_steps(game: Game) -> int:
    """Return the amount of work in a review, for a progress bar."""
    shots = sum(report.player in people(game) for report in game.reports)
    return shots + len(people(game)) + (BATCHES if _judgeable_fleets(game) else 0)


def _judgeable_fleets(game: Game) -> list[Ints]:
    """Return the people's layouts, or none while one person's is a secret from another."""
    if winner_of(game) is None and (len(people(game)) == 2 or not game.is_ready(0)):
        return []
    layouts = record_of(game).layouts
    return [parse_layout(layouts[player] or [], game.rules) for player in people(game)]


def as_data(game: Game, reviews: list[PlayerReview]) -> dict[str, Any]:
    """Return a review as `battleship review --json` prints it."""
    return {
        "rules": describe_rules(game.rules),
        "winner": winner_of(game),
        "players": [
            {
                "player": review.player,
                "name": player_names(game)[review.player],
                "hits": review.hits,
                "accuracy": review.accuracy,
                "luck": review.luck,
                "costliest": [shot.number for shot in review.costliest],
                "fleet": asdict(review.hiding) if review.hiding else None,
                "shots": [_shot_data(game, shot) for shot in review.shots],
            }
            for review in reviews
        ],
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
        "exact": shot.exact,
        "heat_map": np.round(shot.chances, 4).tolist(),
    }
