"""Non-uniform fleets: a Gibbs distribution over positions and gaps, sampled by Metropolis."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..core.geometry import gap
from ..core.jit import kernel, lean_kernel
from ..core.placements import placements
from ..errors import InputError
from ..rules import MAX_SIDE, Rules
from .uniform import uniform_placer

_SWEEPS = 120
WAVES = 5


def waves(side: int) -> Floats:
    """Return `(WAVES, side)` cosines, from flat to two periods. Even ones mirror themselves."""
    return np.cos(np.pi * np.arange(WAVES)[:, None] * (np.arange(side) + 0.5) / side)


@lean_kernel
def _gap_logit(boxes: Ints, layout: Ints, ship: int, position: int, logits: Floats) -> float:
    """Sum `logits` over the gaps between `ship`, at `position`, and every other ship."""
    total, own = 0.0, boxes[ship, position]
    for other in range(len(layout)):
        if other != ship:
            total += logits[max(gap(own, boxes[other, layout[other]]), 0)]
    return total


@kernel
def _metropolis(
    layouts: Ints, boxes: Ints, valid: Bools, logits: Floats, gaps: Floats, rng: np.random.Generator
) -> None:
    """Move `(count, ships)` layouts in place, proposing a position for each ship in turn."""
    ships, positions = valid.shape
    for layout in layouts:
        for _ in range(_SWEEPS):
            for ship in range(ships):
                old, new = layout[ship], int(rng.random() * positions)
                if not valid[ship, new]:
                    continue
                gain = logits[ship, new] + _gap_logit(boxes, layout, ship, new, gaps)
                if gain == -np.inf:
                    continue
                gain -= logits[ship, old] + _gap_logit(boxes, layout, ship, old, gaps)
                if gain >= 0 or rng.random() < np.exp(gain):
                    layout[ship] = new


class _Renamed:
    """Gives the attributes in an older pickle today's names."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        names = {"liking": "position_logits", "spacing": "gap_logits", "habits": "components"}
        vars(self).update({names.get(name, name): value for name, value in state.items()})


@dataclass(frozen=True, eq=False)
class GibbsPlacer(_Renamed):
    """A placer under which a layout's log-probability is the sum of its logits, plus a constant.

    Layouts start uniform and are moved toward that distribution, so they are always legal, and a
    bias that the rules cannot satisfy in full is met as far as it can be.

    Attributes:
        rules: The rules that the layouts obey.
        position_logits: `(ships, 2 * cells)`, for each ship in each position.
        gap_logits: `(MAX_SIDE,)`, for each pair of ships by the gap between them.
    """

    rules: Rules
    position_logits: Floats
    gap_logits: Floats

    def __post_init__(self) -> None:
        shapes = np.shape(self.position_logits), np.shape(self.gap_logits)
        if shapes != (wanted := (placements(self.rules).valid.shape, (MAX_SIDE,))):
            raise InputError(f"a placer's logits must have shapes {wanted}, not {shapes}")

    @classmethod
    def from_cells(
        cls, rules: Rules, cell_scores: Floats | None = None, spacing: Floats | None = None
    ) -> "GibbsPlacer":
        """Give each position the mean of `(rows, cols)` logits over its cells."""
        scores = np.zeros(rules.cells) if cell_scores is None else cell_scores.ravel()
        table = placements(rules)
        logits = [table.coverage(ship) @ scores / size for ship, size in enumerate(rules.lengths)]
        return cls(rules, np.array(logits), np.zeros(MAX_SIDE) if spacing is None else spacing)

    def place(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `(count, ships)` positions."""
        table, logits = placements(self.rules), self.position_logits.astype(np.float64)
        layouts = np.ascontiguousarray(uniform_placer(self.rules).place(count, rng))
        gaps = np.where(np.arange(MAX_SIDE) <= table.margin, -np.inf, self.gap_logits)
        _metropolis(layouts, table.boxes, table.valid, logits, gaps, rng)
        return layouts


@dataclass(frozen=True, eq=False)
class MixturePlacer(_Renamed):
    """A placer that draws each layout from one of its components, with the given shares."""

    components: tuple[GibbsPlacer, ...]
    shares: Floats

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
