"""The loops that both passes are made of. A plane holds lanes for each cell of the board."""

from typing import Any

import numpy as np

from battleship_env.arrays import Floats, Ints

from .lanes import LANES, LaneArray, Lanes, every_lane, helper, maximum, sum_of_lanes

SET, ADD, ADD_POSITIVE = range(3)
"""How `multiply` stores a product: in place of `base`, added to it, or added where positive."""

_Three = tuple[Lanes, Lanes, Lanes]


@helper
def _add_scaled(sums: _Three, factor: Any, x: _Three) -> _Three:
    return sums[0] + factor * x[0], sums[1] + factor * x[1], sums[2] + factor * x[2]


@helper
def _stored(product: Lanes, base: Lanes, how: int) -> Lanes:
    if how == SET:
        return product
    return base + (product if how == ADD else maximum(product, 0))


@helper
def multiply(left: Any, right: LaneArray, out: LaneArray, how: int, base: LaneArray) -> None:
    """Store the matrix product `left @ right` in `out`. `left` holds numbers or lanes.

    Nearly all the arithmetic is here. A tile of 4 rows by 3 columns is summed in 12 registers,
    which takes 7 loads for 12 multiplications and fits the 16 registers of AVX2. A tile that
    overhangs the edge repeats the last row or column.
    """
    rows, columns = out.shape
    zeros = (every_lane(0), every_lane(0), every_lane(0))
    for j0 in range(0, columns, 3):
        j1, j2 = min(j0 + 1, columns - 1), min(j0 + 2, columns - 1)
        for i0 in range(0, rows, 4):
            i1, i2, i3 = min(i0 + 1, rows - 1), min(i0 + 2, rows - 1), min(i0 + 3, rows - 1)
            a = b = c = d = zeros
            for k in range(len(right)):
                x = right[k, j0], right[k, j1], right[k, j2]
                a = _add_scaled(a, left[i0, k], x)
                b = _add_scaled(b, left[i1, k], x)
                c = _add_scaled(c, left[i2, k], x)
                d = _add_scaled(d, left[i3, k], x)
            for i in range(i0, i3 + 1):
                out[i, j0], out[i, j1], out[i, j2] = (
                    _stored(a[0], base[i, j0], how),
                    _stored(a[1], base[i, j1], how),
                    _stored(a[2], base[i, j2], how),
                )
                a, b, c = b, c, d


@helper
def fill(plane: LaneArray, value: Lanes) -> None:
    """Give every cell the same value."""
    for cell in range(len(plane)):
        plane[cell] = value


@helper
def add_scaled(plane: LaneArray, factor: float, other: LaneArray) -> None:
    """Add a multiple of another plane."""
    for cell in range(len(plane)):
        plane[cell] += factor * other[cell]


@helper
def total(plane: LaneArray) -> Lanes:
    """Return the sum over the cells."""
    result = every_lane(0)
    for cell in range(len(plane)):
        result += plane[cell]
    return result


@helper
def dot(one: LaneArray, other: LaneArray) -> Lanes:
    """Return the sum over the cells of a product."""
    result = every_lane(0)
    for cell in range(len(one)):
        result += one[cell] * other[cell]
    return result


@helper
def gather(plane: LaneArray, covers: Ints, positions: LaneArray) -> None:
    """Sum a plane over each position of a ship. `covers` is `(positions, length)` cells."""
    for position in range(len(covers)):
        result = every_lane(0)
        for part in range(covers.shape[1]):
            result += plane[covers[position, part]]
        positions[position] = result


@helper
def spread(positions: LaneArray, covers: Ints, plane: LaneArray) -> None:
    """Sum over the positions that cover each cell. This is the transpose of `gather`."""
    fill(plane, every_lane(0))
    for part in range(covers.shape[1]):
        for position in range(len(covers)):
            plane[covers[position, part]] += positions[position]


@helper
def add_gradient(d_out: LaneArray, inputs: LaneArray, work: LaneArray, d_weights: Floats) -> None:
    """Add the gradient of the weights in `out = weights @ inputs`, summed over cells and games."""
    rows, columns = d_weights.shape
    by_game = work[:rows, :columns]
    multiply(d_out, inputs.T, by_game, SET, by_game)
    for i in range(rows):
        for j in range(columns):
            d_weights[i, j] += sum_of_lanes(by_game[i, j])


@helper
def to_lanes(by_game: Any, lanes: Floats) -> None:
    """Transpose `(games, n)` numbers into `(n, LANES)`. Lanes that have no game get 0."""
    last = len(by_game) - 1
    for index in range(len(lanes)):
        for lane in range(LANES):  # with a fixed count and no branch, this is one vector
            lanes[index, lane] = by_game[min(lane, last), index] * np.int8(lane <= last)


@helper
def from_lanes(lanes: Floats, by_game: Floats) -> None:
    """Transpose `(n, LANES)` numbers into `(games, n)`."""
    for game in range(by_game.shape[0]):
        for index in range(by_game.shape[1]):
            by_game[game, index] = lanes[index, game]
