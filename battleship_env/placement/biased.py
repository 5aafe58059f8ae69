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


def _renamed(state: dict[str, Any]) -> dict[str, Any]:
    """Give the attributes in an older pickle today's names."""
    names = {"liking": "position_logits", "spacing": "gap_logits", "habits": "components"}
    return {names.get(name, name): value for name, value in state.items()}


@dataclass(frozen=True, eq=False)
class GibbsPlacer:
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
            raise InputError(
                f"a placer's position and gap logits have shapes {wanted}, not {shapes}"
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_renamed(state))

    @classmethod
    def from_cells(
        cls, rules: Rules, cell_scores: Floats | None = None, spacing: Floats | None = None
    ) -> "GibbsPlacer":
        """Give each position the mean of `(rows, cols)` logits over its cells."""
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
        _metropolis(
            layouts, table.boxes, table.valid, self.position_logits.astype(np.float64), spacing, rng
        )
        return layouts


@dataclass(frozen=True, eq=False)
class MixturePlacer:
    """A placer that draws each layout from one of its components, with the given shares."""

    components: tuple[GibbsPlacer, ...]
    shares: Floats

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_renamed(state))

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
