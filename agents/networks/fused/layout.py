"""The arrays that the kernels work on: weights, tables of the board, and activations.

A *stage* is the stack of planes that one layer works on:

    beliefs (ships + 1) | their logs (ships + 1) | summaries | ones | features (channels)

A layer reads `ones | features`, fills in the planes before them, and from the whole stage makes the
features of the next. The plane of ones turns every bias into a column of a matrix.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Floats, Ints
from battleship_env.internal import WAVES, placements, waves

from ..constants import (
    FILTER_GAIN,
    RINGS,
    SUMMARIES,
    VALUE_INPUTS,
    VALUE_UNITS,
    map_count,
    status_count,
)


class PackedWeights(NamedTuple):
    """A network's weights up to its value head, or their gradients."""

    embed: Floats  # (channels, inputs + 1), with the bias last
    read: Floats  # (layers, ships + SUMMARIES, 1 + channels)
    own_plane: Floats  # (layers,)
    all_hit: Floats  # (layers,)
    gains: Floats  # (layers, SUMMARIES, waves, waves). A mean is a filter on one wave, the flat one
    update: Floats  # (layers, channels, planes of a stage)
    head: Floats  # (2 + VALUE_INPUTS, 1 + channels)


def empty_weights(rules: Rules, trunk: str, options: Mapping[str, int], view: str) -> PackedWeights:
    """Allocate a network's weights. Only the gains are filled, with those of a mean."""
    ships, channels, layers = len(rules.fleet), options["channels"], options["layers"]
    inputs = map_count(ships) + status_count(ships, view == "duel")
    side = WAVES if trunk == "adaptive" else 1
    return PackedWeights(
        embed=np.empty((channels, inputs + 1), np.float32),
        read=np.empty((layers, ships + SUMMARIES, 1 + channels), np.float32),
        own_plane=np.empty(layers, np.float32),
        all_hit=np.empty(layers, np.float32),
        gains=np.full((layers, SUMMARIES, side, side), 0.5 / FILTER_GAIN, np.float32),
        update=np.empty((layers, channels, 2 * (ships + 1) + SUMMARIES + 1 + channels), np.float32),
        head=np.empty((2 + VALUE_INPUTS, 1 + channels), np.float32),
    )


def parameter_shapes(
    rules: Rules, trunk: str, options: Mapping[str, int], view: str
) -> dict[str, tuple[int, ...]]:
    """Return the shapes in the torch module's state dict, without building it."""
    views = named_views(empty_weights(rules, trunk, options, view))
    return {name: part.shape for name, part in views.items()} | {
        "value_head.0.weight": (VALUE_UNITS, VALUE_INPUTS),
        "value_head.0.bias": (VALUE_UNITS,),
        "value_head.2.weight": (1, VALUE_UNITS),
        "value_head.2.bias": (1,),
    }


def named_views(weights: PackedWeights) -> dict[str, Floats]:
    """Return the part of `weights` that each parameter of the torch module stands for."""
    channels = len(weights.embed)
    views = {
        "trunk.embed.weight": weights.embed[:, :-1],
        "trunk.embed.bias": weights.embed[:, -1],
        "cell_head.weight": weights.head[:, 1:],
        "cell_head.bias": weights.head[:, 0],
    }
    for layer in range(len(weights.read)):
        prefix = f"trunk.layers.{layer}."
        views[prefix + "read.weight"] = weights.read[layer, :, 1:]
        views[prefix + "read.bias"] = weights.read[layer, :, 0]
        views[prefix + "own_plane"] = weights.own_plane[layer, ...]
        views[prefix + "all_hit"] = weights.all_hit[layer, ...]
        views[prefix + "from_maps.weight"] = weights.update[layer, :, :-channels]
        views[prefix + "from_cells.weight"] = weights.update[layer, :, -channels:]
        if weights.gains.shape[-1] > 1:
            views[prefix + "pool.gains"] = weights.gains[layer]
    return views


class Tables(NamedTuple):
    """What the kernels need to know of the rules."""

    lengths: Ints  # (ships,)
    starts: Ints  # (ships + 1,): where each ship's positions begin in the list of all positions
    covers: Ints  # (positions, longest ship): the cells of each position, padded
    parity: Floats  # (cells,): 1 and -1 in a checkerboard
    rings: Floats  # (RINGS, cells)
    dct: Floats  # (waves ** 2, cells): the lowest frequencies of the cosine transform
    dct_transposed: Floats


@lru_cache(maxsize=16)
def board_tables(rules: Rules, wave_count: int) -> Tables:
    """Return the tables for `rules`, with so many waves along each side."""
    table = placements(rules)
    by_ship = [
        np.pad(cells[valid], ((0, 0), (0, max(rules.lengths) - cells.shape[1])))
        for cells, valid in zip(table.cells, table.valid, strict=True)
    ]
    row, col = np.divmod(np.arange(rules.cells), rules.cols)
    basis = np.kron(waves(rules.rows)[:wave_count], waves(rules.cols)[:wave_count])
    return Tables(
        lengths=np.array(rules.lengths),
        starts=np.cumsum([0, *map(len, by_ship)]),
        covers=np.concatenate(by_ship).astype(np.uint16),
        parity=(1 - 2 * ((row + col) % 2)).astype(np.float32),
        rings=(table.rim.ravel() == np.arange(RINGS)[:, None]).astype(np.float32),
        dct=basis.astype(np.float32),
        dct_transposed=np.ascontiguousarray(basis.T, np.float32),
    )


def padded(cells: int) -> int:
    """Return an odd length for planes. Planes of 64 cells would all compete for one cache set."""
    return cells | 1


class Tape(NamedTuple):
    """The activations that the backward pass needs, as lanes, with a first axis for the group.

    Where no gradient is wanted it has room for one group and two stages, which are used in turn
    and so stay in the processor's cache.
    """

    inputs: Floats  # (groups, inputs + 1, cells)
    all_hit: Floats  # (groups, positions): 1 where a ship afloat would be hit from end to end
    stages: Floats  # (groups, layers + 1, planes of a stage, padded(cells))
    probs: Floats  # (groups, layers, positions)
    spectra: Floats  # (groups, layers, waves ** 2, SUMMARIES): each summary's cosine coefficients


class Heads(NamedTuple):
    """What the forward pass gives for a batch, or the gradients of that."""

    preferences: Floats  # (batch, cells)
    occupancy: Floats  # (batch, cells)
    pooled: Floats  # (batch, VALUE_INPUTS), the input of the value head
