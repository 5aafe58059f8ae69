"""A volley beside the best one. Without salvo, every shot is a volley of one."""

from dataclasses import dataclass

import numpy as np

from battleship_env import Plane
from battleship_env.arrays import Bytes, Floats
from battleship_env.internal import observation_shape

from ...solver.expert import ExpertShooter

_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Volley:
    """Shots that were called on the same knowledge.

    Attributes:
        number: Its place among the player's volleys, from 1.
        observation: What the player knew before it.
        chances: The chance of a ship on each cell then, `(rows, cols)`.
        exact: Whether those were counted rather than sampled.
        rivals: For each cell called, in order, the cell that the best volley has in its place.
        grade: Its value as a share of the best volley's. Without salvo, the value is the chance
            of a hit; under salvo, it is the objective by which `expert` plans its own volleys.
    """

    number: int
    observation: Bytes
    chances: Floats
    exact: bool
    rivals: dict[int, int]
    grade: float

    @property
    def cost(self) -> float:
        """The part that it gave up of the hits that the best volley would bring on average."""
        return (1 - self.grade) * sum(self.chances.item(cell) for cell in self.rivals.values())


def against_likeliest(
    cell: int, chances: Floats, observation: Bytes
) -> tuple[dict[int, int], float]:
    """Return a lone shot's rival and its grade."""
    open_chances = (chances * observation[Plane.OPEN]).ravel()
    best = int(open_chances.argmax())
    if open_chances[best] <= open_chances[cell] + _TIE:
        return {cell: cell}, 1.0
    return {cell: best}, float(open_chances[cell] / open_chances[best])


def against_plan(
    cells: list[int], chances: Floats, duel: Bytes, expert: ExpertShooter
) -> tuple[dict[int, int], float]:
    """Pair each cell of a volley with a rival in the expert's own, and grade the whole.

    The order of the calls makes no difference. So cells that both volleys have are their own
    rivals, the least likely of the others is set against the expert's likeliest, and so on.
    """
    # Where both colours of the chessboard are equally good to hunt on, the expert takes one by
    # its place on the board. A mirror swaps them, so a volley gets the best of its images' grades.
    images = (_judge_image(cells, duel, expert, axes) for axes in ((), (-1,), (-2,)))
    grade, best = max(images, key=lambda verdict: verdict[0])
    chance = np.ravel(chances).item
    dropped = sorted(sorted(set(cells) - best), key=chance)
    added = sorted(sorted(best - set(cells)), key=chance, reverse=True)
    return {cell: cell for cell in cells} | dict(zip(dropped, added, strict=True)), grade


def _judge_image(
    cells: list[int], duel: Bytes, expert: ExpertShooter, axes: tuple[int, ...]
) -> tuple[float, set[int]]:
    """Return a volley's grade and the expert's cells, with the enemy grid flipped along `axes`."""
    planes, rows, cols = observation_shape(expert.rules)
    maps = [plane for plane in range(planes) if plane not in (Plane.AFLOAT, Plane.SHOTS_LEFT)]
    image, mirror = duel.copy(), np.flip(np.arange(rows * cols).reshape(rows, cols), axes).ravel()
    image[maps] = np.flip(duel[maps], axes)
    verdict = expert.judge_volley(image, mirror[cells].tolist())
    best = set(mirror[list(verdict.best)].tolist())
    return 1.0 if best == set(cells) else max(verdict.value / verdict.best_value, 0.0), best
