"""Telling the cells of sunk ships from hits on ships afloat, by constraint propagation.

A sinking need not show its ship's other cells, so where ships touch those can be in
doubt. Only public facts are used.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bytes, Floats, Ints
from ..rules import Rules
from .geometry import sunk_ship_bows
from .jit import lean_kernel
from .observation import AFLOAT, HIT, SHIPS, SINKING
from .placements import placements

PASSES = 2  # the second lets each sunk ship that is certain settle those before it


class SunkShips(NamedTuple):
    """What the sinkings say about each cell, as two arrays of shape `(batch, cells)`."""

    owners: Bytes
    """`i + 1` where the sunk ship of plane `SHIPS + i` must lie, and otherwise 0."""
    live: Floats
    """On a hit, roughly the chance that it lies on a ship afloat. Elsewhere 0."""


def sunk_cells(planes: Bytes, rules: Rules) -> SunkShips:
    """Read checked `(batch, planes, cells)` observations."""
    count, _, cells = planes.shape
    sunk = SunkShips(np.zeros((count, cells), np.int8), planes[:, HIT].astype(np.float32))
    if rules.announces_sinkings:
        terms = rules.cols, rules.names_sinkings, rules.touching
        _settle(planes, placements(rules).lengths, terms, sunk, np.zeros(cells, np.int16))
    return sunk


@lean_kernel
def _settle(
    planes: Bytes, lengths: Ints, terms: tuple[int, bool, bool], sunk: SunkShips, tally: Ints
) -> None:
    """Take from each hit in `live` the share of each sunk ship's positions that cover it.

    `tally` counts those positions, and is all zeros between one sunk ship and the next. A ship
    that is not named may be any of the fleet.
    """
    (cols, named, touching), (owners, live) = terms, sunk
    for game in range(len(planes)):
        for turn in range(PASSES * len(lengths)):
            ship = turn % len(lengths)
            if planes[game, AFLOAT, ship]:
                continue
            marks, owned = planes[game, SHIPS + ship], owners[game]
            sinking, marked, owner = np.int16(0), np.int16(0), np.int8(ship + 1)
            for cell in range(len(marks)):
                marked = np.int16(marked + marks[cell])
            if (named and marked == lengths[ship]) or not touching:  # just its own cells are marked
                for cell in range(len(marks) if turn == ship else 0):
                    owned[cell] = owner if marks[cell] else owned[cell]
                    live[game, cell] *= np.float32(1 - marks[cell])
                continue
            for cell in range(len(marks)):
                sank = marks[cell] & planes[game, SINKING, cell]
                sinking = np.int16(sinking | np.int16(cell) * sank)
                owned[cell] = owned[cell] * (owned[cell] != owner)
            positions = 0
            for length in lengths[ship : ship + 1] if named else lengths:
                for down in range(min(length, 2)):
                    bows = sunk_ship_bows(marks, owned, np.int64(sinking), down, length, cols)
                    for bow in bows:
                        positions += 1
                        for part in range(length):
                            tally[bow + part * bows.step] += 1
            for stride in (1, cols):
                for part in range(-marked, marked + 1):
                    cell = int(sinking + part * stride)
                    if 0 <= cell < len(marks) and tally[cell]:
                        if tally[cell] == positions:
                            owned[cell] = owner
                        if turn >= (PASSES - 1) * len(lengths):
                            live[game, cell] *= 1 - np.float32(tally[cell] / positions)
                        tally[cell] = 0
