"""A volley beside the best one. Without salvo, every shot is a volley of one."""

from dataclasses import dataclass, replace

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
        duel: The observation in the duel view.
        is_graded: False if memory guided it. Its cells are then their own rivals.
    """

    number: int
    observation: Bytes
    chances: Floats
    exact: bool
    rivals: dict[int, int]
    grade: float
    duel: Bytes | None = None
    is_graded: bool = True

    @property
    def cost(self) -> float:
        """The part that it gave up of the hits that the best volley would bring on average."""
        return (1 - self.grade) * sum(self.chances.item(cell) for cell in self.rivals.values())


def graded(volley: Volley, cells: list[int], expert: ExpertShooter, *, hinted: bool) -> Volley:
    """Return the volley with `cells` as its calls.

    A lone shot is set against the likeliest cell, unless it was `hinted` and is the expert's own.
    """
    if expert.rules.has_volleys and volley.duel is not None:
        rivals, grade = _against_plan(cells, volley.chances, volley.duel, expert)
        return replace(volley, rivals=rivals, grade=grade)
    (cell,), chances = cells, (volley.chances * volley.observation[Plane.OPEN]).ravel()
    best = int(chances.argmax())
    if chances[best] <= chances[cell] + _TIE or (hinted and is_experts(cell, volley, expert)):
        return replace(volley, rivals={cell: cell}, grade=1.0)
    return replace(volley, rivals={cell: best}, grade=float(chances[cell] / chances[best]))


def is_experts(cell: int, volley: Volley, expert: ExpertShooter, least: float = 0.999) -> bool:
    """Return whether the expert scores a cell at `least`, where its own choice has 1."""
    return bool(expert.scores(volley.observation[None]).item(cell) >= least)


def _against_plan(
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
