"""How well each shot was aimed, judged only by what its player knew."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from battleship_env import Game, Outcome, Plane, Report
from battleship_env.arrays import Bytes, Floats
from battleship_env.game import record_of, replay

from ...solver import posterior
from ..advice import effort_per_turn

_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Shot:
    """A shot beside the best one that its player could have taken.

    Attributes:
        number: Its place among the player's shots, from 1.
        report: The shot and its answer.
        observation: What the player knew before the volley.
        chances: The chance of a ship on each cell then, `(rows, cols)`.
        exact: Whether those were counted rather than sampled.
        best: The cell to compare it with, which is its own if none was better.
    """

    number: int
    report: Report
    observation: Bytes
    chances: Floats
    exact: bool
    best: int

    @property
    def hit(self) -> bool:
        """Whether it struck a ship."""
        return self.report.outcome is not Outcome.MISS

    @property
    def chance(self) -> float:
        """Its chance of a hit."""
        return float(self.chances.flat[self.report.cell])

    @property
    def best_chance(self) -> float:
        """The best cell's chance of a hit."""
        return float(self.chances.flat[self.best])

    @property
    def cost(self) -> float:
        """The chance that it gave up."""
        return self.best_chance - self.chance


def judge_aim(game: Game, player: int) -> Iterator[Shot]:
    """Replay a game and judge each of a player's answered shots."""
    rerun = replay(replace(record_of(game), shots=[]))
    known, number, effort = rerun.observation(player), 0, _effort(game, player)
    for report in game.reports:
        volley = rerun.fire(report.cell)
        if not volley or report.player != player:
            continue
        belief = posterior(known, game.rules, effort=effort)
        best = _best_cells(belief.probabilities, known, [shot.cell for shot in volley])
        for shot in volley:
            number += 1
            yield Shot(number, shot, known, belief.probabilities, belief.exact, best[shot.cell])
        known = rerun.observation(player)


def _effort(game: Game, player: int) -> float:
    """Return the share of the solver's full effort that each of a player's turns can have."""
    rules, shooters = game.rules, [report.player for report in game.reports]
    turns = [who for who, _ in groupby(shooters)] if rules.salvo else shooters
    return effort_per_turn(turns.count(player), rules)


def _best_cells(chances: Floats, observation: Bytes, volley: list[int]) -> dict[int, int]:
    """Pair each cell of a volley with its rival in the best volley of that size.

    The order of the calls makes no difference, so the worst call is set against the best cell left
    out, the next worst against the next best, and so on for as long as the swap is a gain.
    """
    chance = chances.ravel()
    open_cells = np.flatnonzero(observation[Plane.OPEN]).tolist()
    rivals = sorted((cell for cell in open_cells if cell not in volley), key=lambda c: -chance[c])
    best = {cell: cell for cell in volley}
    for cell, rival in zip(sorted(volley, key=lambda c: chance[c]), rivals, strict=False):
        if chance[rival] > chance[cell] + _TIE:
            best[cell] = rival
    return best
