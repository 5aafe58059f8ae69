"""Placers with a taste: for some positions, and for some distances between ships."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..core.geometry import Box, gap
from ..core.jit import kernel, lean_kernel
from ..core.placements import placements
from ..errors import InputError
from ..rules import MAX_SIDE, Rules
from .uniform import uniform_placer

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
    layouts: Ints,
    box: Ints,
    fits: Bools,
    position_logits: Floats,
    spacing: Floats,
    rng: np.random.Generator,
) -> None:
    """Run Metropolis moves on each layout in place, offering one ship at a time a new position."""
    ships, positions = fits.shape
    for layout in layouts:
        for _ in range(_MOVES_PER_SHIP):
            for ship in range(ships):
                old, new = layout[ship], int(rng.random() * positions)
                if not fits[ship, new]:
                    continue
                gain = position_logits[ship, new] + _spacing_score(box, layout, ship, new, spacing)
                if gain == -np.inf:
                    continue
                gain -= position_logits[ship, old] + _spacing_score(box, layout, ship, old, spacing)
                if gain >= 0 or rng.random() < np.exp(gain):
                    layout[ship] = new


def _renamed(state: dict[str, Any]) -> dict[str, Any]:
    """Give the attributes in an older pickle today's names."""
    names = {"liking": "position_logits", "spacing": "gap_logits", "habits": "components"}
    return {names.get(name, name): value for name, value in state.items()}


@dataclass(frozen=True, eq=False)
class GibbsPlacer:
    """A placer under which a layout's chance grows as the exponential of its score.

    Layouts start uniform and are moved toward that distribution, so they are always legal, and a
    taste that the rules cannot satisfy in full is met as far as it can be.

    Attributes:
        rules: The rules that the layouts obey.
        position_logits: `(ships, 2 * cells)`, the score for each ship in each position.
        gap_logits: `(MAX_SIDE,)`, the score for each pair of ships by the gap between them.
    """

    rules: Rules
    position_logits: Floats
    gap_logits: Floats

    def __post_init__(self) -> None:
        shapes = np.shape(self.position_logits), np.shape(self.gap_logits)
        if shapes != (wanted := (placements(self.rules).valid.shape, (MAX_SIDE,))):
            raise InputError(
                f"a placer's position and gap logits have shapes {wanted}, not {shapes}"
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_renamed(state))

    liking = property(lambda self: self.position_logits)
    spacing = property(lambda self: self.gap_logits)

    @classmethod
    def from_cells(
        cls, rules: Rules, cell_scores: Floats | None = None, spacing: Floats | None = None
    ) -> "GibbsPlacer":
        """Score a position by the mean of `(rows, cols)` scores over its cells."""
        scores = np.zeros(rules.cells) if cell_scores is None else cell_scores.ravel()
        table = placements(rules)
        position_logits = [
            table.coverage(ship) @ scores / size for ship, size in enumerate(rules.lengths)
        ]
        return cls(
            rules, np.array(position_logits), np.zeros(MAX_SIDE) if spacing is None else spacing
        )

    def place(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `(count, ships)` positions."""
        table = placements(self.rules)
        layouts = np.ascontiguousarray(uniform_placer(self.rules).place(count, rng))
        spacing = np.where(np.arange(MAX_SIDE) <= table.margin, -np.inf, self.gap_logits)
        _shuffle(
            layouts, table.boxes, table.valid, self.position_logits.astype(np.float64), spacing, rng
        )
        return layouts


@dataclass(frozen=True, eq=False)
class MixturePlacer:
    """A placer that draws each layout from one of several habits, with the given shares."""

    components: tuple[GibbsPlacer, ...]
    shares: Floats

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_renamed(state))

    habits = property(lambda self: self.components)

    @property
    def rules(self) -> Rules:
        """The rules that the layouts obey."""
        return self.components[0].rules

    def place(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `(count, ships)` positions."""
        chosen = rng.choice(len(self.components), count, p=self.shares / self.shares.sum())
        layouts = np.empty((count, len(self.rules.fleet)), np.int16)
        for index in np.unique(chosen):
            rows = np.flatnonzero(chosen == index)
            layouts[rows] = self.components[index].place(len(rows), rng)
        return layouts
