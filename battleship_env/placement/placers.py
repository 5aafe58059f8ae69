"""The placer contract, and the one way to get checked layouts from any placer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, cast, runtime_checkable

import numpy as np

from ..arrays import Ints
from ..core.placements import placements
from ..errors import IllegalLayoutError, InputError, quote, user_code
from ..formats.values import match_name
from ..notation.layouts import clashes, parse_layout
from ..rules import Rules, check_same_rules
from .biased import GibbsPlacer, MixturePlacer
from .styles import BIASED_STYLES, STYLES
from .uniform import UniformPlacer, uniform_placer


@runtime_checkable
class Placer(Protocol):
    """Hides fleets."""

    def place(self, count: int, rng: np.random.Generator) -> Ints | Sequence[Sequence[str]]:
        """Return `count` layouts, each written as `["A1-A5", ...]` or as a row of positions.

        A position is the bow's cell, plus `rows * cols` if the ship points down.
        """


def as_placer(placement: Placer | str, rules: Rules) -> Placer:
    """Return the placer that a `placement` argument stands for."""
    uniform = uniform_placer(rules)
    if isinstance(placement, str):
        style = match_name("placement style", placement, STYLES)
        return uniform if style == "uniform" else BIASED_STYLES[style](rules)
    if isinstance(placement, type):
        raise InputError(f"the placer is the class {placement.__name__}; pass an object of it")
    if not hasattr(placement, "place"):
        raise InputError(
            f"placement must be a style's name or have place(count, rng), not {quote(placement)}"
        )
    if isinstance(own := getattr(placement, "rules", None), Rules) and own is not rules:
        check_same_rules("the placer", own, rules)
    return placement


def sample_layouts(placer: Placer, rules: Rules, count: int, rng: np.random.Generator) -> Ints:
    """Return `(count, ships)` positions from `placer`, checked unless it is one of our own."""
    with user_code("the placer", placer):
        layouts = placer.place(count, rng)
    if type(placer) in (UniformPlacer, GibbsPlacer, MixturePlacer):
        return cast("Ints", layouts)
    return checked_layouts(layouts, rules, count, "the placer")


def checked_layouts(layouts: object, rules: Rules, count: int, source: str) -> Ints:
    """Return `(count, ships)` positions from the written layouts, or positions, of `source`."""
    if not isinstance(layouts, Sequence | np.ndarray) or len(layouts) != count:
        raise IllegalLayoutError(f"{source} must give {count} layouts, not {quote(layouts)}")
    try:
        positions = np.asarray(layouts)
    except ValueError:  # written layouts need not form an array
        positions = np.asarray(None)
    if positions.dtype.kind in "iu" and positions.ndim == 2:
        return _checked_positions(positions, rules, source)
    return np.array([parse_layout(layout, rules) for layout in layouts])


def _checked_positions(layouts: Ints, rules: Rules, source: str) -> Ints:
    table, ships = placements(rules), np.arange(len(rules.fleet))
    if layouts.shape[1:] != ships.shape:
        raise IllegalLayoutError(
            f"{source} must give {len(ships)} positions a layout, not shape {layouts.shape}"
        )
    in_range = layouts.min() >= 0 and layouts.max() < 2 * rules.cells
    if not (in_range and table.valid[ships, layouts].all()):
        raise IllegalLayoutError(f"{source} put a ship off the board")
    layouts = layouts.astype(np.int16)
    crowded = (table.pair_gaps(layouts) <= table.margin).any(axis=1)
    if crowded.any():
        reason = clashes(layouts[crowded.argmax()], rules)[0][2]
        raise IllegalLayoutError(f"{source} broke the rules: {reason}")
    return layouts


@dataclass(frozen=True, eq=False)
class FixedPlacer:
    """Hides the same legal layout every time."""

    layout: Ints

    def place(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `(count, ships)` positions."""
        return np.tile(self.layout, (count, 1))


class LayoutBuffer:
    """Hands out layouts a few at a time, but asks its placer for a whole block at once."""

    def __init__(self, placer: Placer, rules: Rules, block: int) -> None:
        self._placer, self._rules, self._block = placer, rules, block
        self._stock: Ints = np.empty((0, len(rules.fleet)), np.int16)

    @property
    def placer(self) -> Placer:
        """The placer. Setting it drops the last one's stock."""
        return self._placer

    @placer.setter
    def placer(self, placer: Placer) -> None:
        self._placer = placer
        self.discard()

    def discard(self) -> None:
        """Drop the stock, so that the next layouts depend only on the next generator."""
        self._stock = self._stock[:0]

    def take(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `count` layouts."""
        if count > len(self._stock):
            self._stock = sample_layouts(self._placer, self._rules, max(count, self._block), rng)
        layouts, self._stock = self._stock[:count], self._stock[count:]
        return layouts
