"""The backward pass: `forward.py` in reverse. A name `d_x` is the gradient of the loss by `x`."""

from typing import NamedTuple

from battleship_env.arrays import Floats
from battleship_env.internal import kernel

from ..constants import CORRECTION_SCALE, FILTER_GAIN, FLOOR, GAIN, LOG_SCALE, SUMMARIES
from .forward import OPEN_INPUT, SHIP_INPUTS, apply_gains
from .lanes import LANES, LaneArray, as_lanes, exp, helper, maximum, sum_of_lanes
from .layout import Heads, PackedWeights, Tables, Tape
from .operations import ADD, SET, add_gradient, dot, fill, gather, multiply, spread, to_lanes


class Workspace(NamedTuple):
    """Scratch arrays for the gradients of one group's activations, as lanes."""

    d_heads: Floats  # (2 + VALUE_INPUTS, cells)
    d_pooled: Floats  # (VALUE_INPUTS,)
    occupancy: Floats  # (cells,)
    d_features: Floats  # (channels, padded(cells))
    d_update: Floats  # (channels, padded(cells))
    d_maps: Floats  # (planes of a stage before the ones, cells)
    d_scores: Floats  # (ships + SUMMARIES, cells)
    d_probs: Floats  # (positions,)
    d_spectra: Floats  # (waves ** 2, SUMMARIES)
    by_game: Floats  # a matrix as long and as wide as any matrix of weights


@helper
def _through_heads(
    d_heads: LaneArray, d_pooled: LaneArray, occupancy: LaneArray, is_open: LaneArray
) -> None:
    """Complete `d_heads`, which begins with the gradients of the occupancy and the preferences."""
    for cell in range(len(is_open)):
        d_preference = d_heads[1, cell] * (1 - (is_open[cell] == 0))
        ship, water = exp(0 - maximum(0 - occupancy[cell], 0)), exp(0 - maximum(occupancy[cell], 0))
        d_heads[0, cell] += d_preference * water / (ship + water)
        d_heads[1, cell] = d_preference * CORRECTION_SCALE
    for index in range(len(d_pooled)):
        fill(d_heads[2 + index], d_pooled[index] / len(is_open))


@helper
def _through_relu(d_after: LaneArray, before: LaneArray, after: LaneArray, out: LaneArray) -> None:
    """Keep the gradient where the update was positive, which is where it raised the feature."""
    for channel in range(len(out)):
        for cell in range(out.shape[1]):
            rose = after[channel, cell] > before[channel, cell]
            out[channel, cell] = d_after[channel, cell] * rose


@helper
def _through_sum_and_logs(d_maps: LaneArray, stage: LaneArray, ships: int) -> None:
    """Add to each ship's belief the gradients of its log, of the sum, and of the sum's log."""
    for cell in range(stage.shape[1]):
        for belief in range(ships + 1):
            d_log = d_maps[ships + 1 + belief, cell]
            d_maps[belief, cell] += d_log * LOG_SCALE / (stage[belief, cell] + FLOOR)
        for ship in range(ships):
            d_maps[ship, cell] += d_maps[ships, cell]


@helper
def _through_softmax(d_probs: LaneArray, probs: LaneArray) -> None:
    """Backpropagate through the softmax, to the sums of scores, before the gain."""
    mean = dot(d_probs, probs)
    for position in range(len(probs)):
        d_probs[position] = GAIN * probs[position] * (d_probs[position] - mean)


@helper
def _add_to_gains(d_filtered: LaneArray, spectra: LaneArray, cells: int, d_gains: Floats) -> None:
    waves = d_gains.shape[1]
    for summary in range(SUMMARIES):
        for i in range(waves):
            for j in range(waves):
                both = d_filtered[i * waves + j, summary] * spectra[i * waves + j, summary]
                d_gain = sum_of_lanes(both) * (FILTER_GAIN / cells)
                d_gains[summary, i, j] += d_gain
                d_gains[summary, j, i] += d_gain


@kernel
def backward(
    d_out: Heads,
    occupancy: Floats,
    start: int,
    stop: int,
    weights: PackedWeights,
    board: Tables,
    tape: Tape,
    work: Workspace,
    d_weights: PackedWeights,
) -> None:
    """Add to `d_weights` the gradients from the groups `start` to `stop` of the tape."""
    ships, cells = len(board.lengths), len(board.parity)
    ones = 2 * (ships + 1) + SUMMARIES
    d_heads, d_features = as_lanes(work.d_heads), as_lanes(work.d_features)[:, :cells]
    d_update, d_maps = as_lanes(work.d_update)[:, :cells], as_lanes(work.d_maps)
    d_scores, d_spectra = as_lanes(work.d_scores), as_lanes(work.d_spectra)
    by_game = as_lanes(work.by_game)
    for group in range(start, stop):
        games = slice(group * LANES, (group + 1) * LANES)
        inputs, stages = as_lanes(tape.inputs)[group], as_lanes(tape.stages)[group, :, :, :cells]

        to_lanes(d_out.occupancy[games], work.d_heads[0])
        to_lanes(d_out.preferences[games], work.d_heads[1])
        to_lanes(d_out.pooled[games], work.d_pooled)
        to_lanes(occupancy[games], work.occupancy)
        is_open = inputs[OPEN_INPUT]
        _through_heads(d_heads, as_lanes(work.d_pooled), as_lanes(work.occupancy), is_open)
        add_gradient(d_heads, stages[len(stages) - 1, ones:], by_game, d_weights.head)
        multiply(weights.head.T[1:], d_heads, d_features, SET, d_features)

        for layer in range(len(weights.read) - 1, -1, -1):
            stage, update = stages[layer], weights.update[layer].T
            _through_relu(d_features, stage[ones + 1 :], stages[layer + 1, ones + 1 :], d_update)
            add_gradient(d_update, stage, by_game, d_weights.update[layer])
            multiply(update[:ones], d_update, d_maps, SET, d_maps)
            multiply(update[ones + 1 :], d_update, d_features, ADD, d_features)

            spectra, d_summaries = as_lanes(tape.spectra)[group, layer], d_scores[ships:].T
            d_filtered = d_maps[ones - SUMMARIES :].T
            multiply(board.dct_transposed.T[:], d_filtered, d_spectra, SET, d_spectra)
            _add_to_gains(d_spectra, spectra, cells, d_weights.gains[layer])
            apply_gains(d_spectra, weights.gains[layer], cells, d_spectra)
            multiply(board.dct.T[:], d_spectra, d_summaries, SET, d_summaries)

            _through_sum_and_logs(d_maps, stage, ships)
            for ship in range(ships):
                first, last = board.starts[ship], board.starts[ship + 1]
                covers = board.covers[first:last, : board.lengths[ship]]
                d_probs = as_lanes(work.d_probs)[first:last]
                gather(d_maps[ship], covers, d_probs)
                _through_softmax(d_probs, as_lanes(tape.probs)[group, layer, first:last])
                spread(d_probs, covers, d_scores[ship])
                d_all_hit = dot(d_probs, as_lanes(tape.all_hit)[group, first:last])
                d_own_plane = dot(d_scores[ship], inputs[SHIP_INPUTS + ship])
                d_weights.all_hit[layer] += GAIN * sum_of_lanes(d_all_hit)
                d_weights.own_plane[layer] += GAIN * sum_of_lanes(d_own_plane)
            add_gradient(d_scores, stage[ones:], by_game, d_weights.read[layer])
            multiply(weights.read[layer].T[1:], d_scores, d_features, ADD, d_features)

        add_gradient(d_features, inputs, by_game, d_weights.embed)
