"""The geometry that every kernel shares: boxes, clashes, sunk ships and the board's symmetries.

A ship's *box* is its top, left, bottom and right, all inclusive. The *margin* is the water that
must lie between two ships: 1 where they may not touch, and otherwise 0. Two ships *clash* when the
gap between their boxes is no more than the margin.

Kernels import these functions by name. `on_arrays` applies the same formula to NumPy arrays.
"""

import inspect
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays import Bytes, Ints
from .jit import lean_kernel

Box = tuple[int, int, int, int]
Whole = int | np.int64

_GUARDS = 0x80808080  # the top bit of each byte of a packed box
_FAR_EDGE = 32  # past the last row and column of any board


def on_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a kernel's formula uncompiled, so that it takes an array wherever it took a number."""
    formula: Callable[..., Any] = inspect.unwrap(function)
    return formula


@lean_kernel
def box_at(down: int, top: int, left: int, length: int) -> Box:
    """Return the box of a ship that lies across or `down` from its bow."""
    return top, left, top + (length - 1) * down, left + (length - 1) * (1 - down)


@lean_kernel
def gap(one: Box | Ints, other: Box | Ints) -> int:
    """Return the king's moves between two boxes: 1 if they touch, 0 or less if they overlap."""
    rows = np.maximum(one[0] - other[2], other[0] - one[2])
    cols = np.maximum(one[1] - other[3], other[1] - one[3])
    widest: int = np.maximum(rows, cols)
    return widest


@lean_kernel
def pack(box: Box, margin: int) -> tuple[int, int]:
    """Return a box's *hull* and *berth*: its four sides as bytes, without and with the margin."""
    top, left, bottom, right = box
    hull = top | left << 8 | (_FAR_EDGE - bottom) << 16 | (_FAR_EDGE - right) << 24
    berth = bottom | right << 8 | (_FAR_EDGE - top) << 16 | (_FAR_EDGE - left) << 24
    return hull, berth + margin * 0x01010101 | _GUARDS


@lean_kernel
def clash(hull: int, berth: int) -> bool:
    """Say whether one ship's hull lies in another's berth.

    One subtraction compares all four sides: a byte keeps its guard bit unless that side is clear.
    """
    return (berth - hull) & _GUARDS == _GUARDS


@lean_kernel
def clashing_bows(box: Box, down: int, length: int, margin: int, rows: int, cols: int) -> Box:
    """Return the box of the bows on the board from which a ship would clash with `box`."""
    top, left, bottom, right = box
    return (
        max(top - margin - (length - 1) * down, 0),
        max(left - margin - (length - 1) * (1 - down), 0),
        min(bottom + margin, rows - 1),
        min(right + margin, cols - 1),
    )


@lean_kernel
def sunk_ship_bows(
    hits: Bytes, taken: Bytes, sinking: Whole, down: int, length: Whole, cols: Whole
) -> range:
    """Return the bows, in one direction, of the ship that may have sunk on the cell `sinking`.

    The ship's other cells are `hits` that no other ship has `taken`; both are flat planes. The
    range's step is the stride along the ship.
    """
    row, col = divmod(sinking, cols)
    stride, place, side = (cols, row, len(hits) // cols) if down else (1, col, cols)
    first = last = sinking
    for _ in range(min(length - 1, place)):
        if not hits[first - stride] or taken[first - stride]:
            break
        first -= stride
    for _ in range(min(length - 1, side - 1 - place)):
        if not hits[last + stride] or taken[last + stride]:
            break
        last += stride
    return range(first, last - (length - 2) * stride, stride)


@lru_cache(maxsize=16)
def symmetries(rows: int, cols: int) -> Ints:
    """Return the cell that lands on each cell, for each way to turn or flip the board.

    The result is `(4 or 8, cells)` and read-only. Its first row leaves the board as it is.
    """
    grid = np.arange(rows * cols).reshape(rows, cols)
    grids = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    if rows == cols:
        grids += [flipped.T for flipped in grids]
    turns = np.array([turned.ravel() for turned in grids])
    turns.flags.writeable = False
    return turns
