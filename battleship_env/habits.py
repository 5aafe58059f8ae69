"""Placers with a taste: for some positions, and for some distances between ships."""

from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Floats, Ints
from .dealing import uniform_placer
from .errors import InputError
from .geometry import Box, gap
from .jit import kernel, lean_kernel
from .placements import placements
from .rules import MAX_SIDE, Rules

_MOVES_PER_SHIP = 120
WAVES = 5


def waves(side: int) -> Floats:
    """Return `(WAVES, side)` cosines, from flat to two periods. Even ones mirror themselves."""
    return np.cos(np.pi * np.arange(WAVES)[:, None] * (np.arange(side) + 0.5) / side)


@lean_kernel
def _box(box: Ints, ship: int, position: int) -> Box:
    return (
        box[ship, position, 0],
        box[ship, position, 1],
        box[ship, position, 2],
        box[ship, position, 3],
    )


@lean_kernel
def _spacing_score(box: Ints, layout: Ints, ship: int, position: int, spacing: Floats) -> float:
    """Sum `spacing` over the gaps between `ship`, at `position`, and every other ship."""
    score, own = 0.0, _box(box, ship, position)
    for other in range(len(layout)):
        if other != ship:
            score += spacing[max(gap(own, _box(box, other, layout[other])), 0)]
    return score


@kernel
def _shuffle(
    layouts: Ints, box: Ints, fits: Bools, liking: Floats, spacing: Floats, rng: np.random.Generator
) -> None:
    """Run Metropolis moves on each layout in place, offering one ship at a time a new position."""
    ships, positions = fits.shape
    for layout in layouts:
        for _ in range(_MOVES_PER_SHIP):
            for ship in range(ships):
                old, new = layout[ship], int(rng.random() * positions)
                if not fits[ship, new]:
                    continue
                gain = liking[ship, new] + _spacing_score(box, layout, ship, new, spacing)
                if gain == -np.inf:
                    continue
                gain -= liking[ship, old] + _spacing_score(box, layout, ship, old, spacing)
                if gain >= 0 or rng.random() < np.exp(gain):
                    layout[ship] = new


@dataclass(frozen=True, eq=False)
class Habit:
    """A placer under which a layout's chance grows as the exponential of its score.

    Layouts start uniform and are moved toward that distribution, so they are always legal, and a
    taste that the rules cannot satisfy in full is met as far as it can be.

    Attributes:
        rules: The rules that the layouts obey.
        liking: `(ships, 2 * cells)`, the score for each ship in each position.
        spacing: `(MAX_SIDE,)`, the score for each pair of ships by the gap between them.
    """

    rules: Rules
    liking: Floats
    spacing: Floats

    def __post_init__(self) -> None:
        shapes = np.shape(self.liking), np.shape(self.spacing)
        if shapes != (wanted := (placements(self.rules).valid.shape, (MAX_SIDE,))):
            raise InputError(f"a habit's liking and spacing have shapes {wanted}, not {shapes}")

    @classmethod
    def from_cells(
        cls, rules: Rules, cell_scores: Floats | None = None, spacing: Floats | None = None
    ) -> "Habit":
        """Score a position by the mean of `(rows, cols)` scores over its cells."""
        scores = np.zeros(rules.cells) if cell_scores is None else cell_scores.ravel()
        table = placements(rules)
        liking = [table.coverage(ship) @ scores / size for ship, size in enumerate(rules.lengths)]
        return cls(rules, np.array(liking), np.zeros(MAX_SIDE) if spacing is None else spacing)

    def place(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `(count, ships)` positions."""
        table = placements(self.rules)
        layouts = np.ascontiguousarray(uniform_placer(self.rules).place(count, rng))
        spacing = np.where(np.arange(MAX_SIDE) <= table.margin, -np.inf, self.spacing)
        _shuffle(layouts, table.boxes, table.valid, self.liking.astype(np.float64), spacing, rng)
        return layouts


@dataclass(frozen=True, eq=False)
class Mixture:
    """A placer that draws each layout from one of several habits, with the given shares."""

    habits: tuple[Habit, ...]
    shares: Floats

    @property
    def rules(self) -> Rules:
        """The rules that the layouts obey."""
        return self.habits[0].rules

    def place(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `(count, ships)` positions."""
        chosen = rng.choice(len(self.habits), count, p=self.shares / self.shares.sum())
        layouts = np.empty((count, len(self.rules.fleet)), np.int16)
        for index in np.unique(chosen):
            rows = np.flatnonzero(chosen == index)
            layouts[rows] = self.habits[index].place(len(rows), rng)
        return layouts
