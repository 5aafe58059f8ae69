"""The probability of winning after every volley of a game, and its largest swing."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from battleship_env import Game, Report
from battleship_env.internal import positions

from .win_probability import win_probabilities

_LEAST_SWING = 0.1


@dataclass(frozen=True)
class Moment:
    """The game before its first shot, or after a volley.

    Attributes:
        answers: The volley, which is empty at the start.
        shots: How many shots each player has fired by then.
        chance: Player 0's chance of winning from there.
    """

    answers: tuple[Report, ...]
    shots: tuple[int, int]
    chance: float

    def chance_of(self, player: int) -> float:
        """Return either player's chance of winning."""
        return 1 - self.chance if player else self.chance


def win_timeline(game: Game) -> list[Moment]:
    """Return a game's moments. It has none if no shot was answered, or nobody fires back."""
    if game.solo or not game.reports:
        return []
    course, shots = list[Moment](), [0, 0]
    for then, answers, _ in positions(game):
        if answers:
            shots[answers[0].player] += len(answers)
        if answers or not course:
            known = np.stack([then.observation(player) for player in (0, 1)])
            turn, size = then.turn or 0, game.rules.shots_per_turn or 1
            left = np.array([size - shots[turn] % size])
            (chance,) = win_probabilities(known[None], np.array([turn]), left, game.rules)
            course.append(Moment(tuple(answers), (shots[0], shots[1]), float(chance)))
    return course


def turning_point(course: list[Moment], winner: int | None) -> tuple[Moment, Moment] | None:
    """Return the moments around the largest swing, to the winner if there is one, unless small."""

    def swing(pair: tuple[Moment, Moment]) -> float:
        change = pair[1].chance_of(winner or 0) - pair[0].chance_of(winner or 0)
        return abs(change) if winner is None else change

    largest = max(pairwise(course), key=swing)
    return largest if swing(largest) >= _LEAST_SWING else None
