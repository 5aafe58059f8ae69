"""The forward pass of the placement network, for one group of games at a time.

It follows the modules of `trunks/` and `Network.heads_in_torch`, which define the network.
"""

import math

from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.internal import AFLOAT, CALLED, HIT, MISS, OPEN, SHIPS, SHOTS_LEFT, kernel

from ..constants import (
    CORRECTION_SCALE,
    FILTER_GAIN,
    FLOOR,
    GAIN,
    LOG_SCALE,
    MAPS,
    MASKED_LOGIT,
    RINGS,
    SUMMARIES,
)
from .lanes import LANES, LaneArray, as_lanes, every_lane, exp, helper, log, maximum
from .layout import Heads, PackedWeights, Tables, Tape
from .operations import (
    ADD_POSITIVE,
    SET,
    add_scaled,
    dot,
    fill,
    from_lanes,
    gather,
    multiply,
    spread,
    to_lanes,
    total,
)

_MAPS = tuple(map(int, MAPS))
OPEN_INPUT, SHIP_INPUTS = _MAPS.index(OPEN), len(MAPS)


@helper
def _read_maps(seen: LaneArray, parity: Floats, rings: Floats, maps: LaneArray) -> None:
    """Write what `board_maps` gives."""
    sign = len(maps) - RINGS - 1
    lead = every_lane(0)
    for cell in range(len(parity)):
        lead += parity[cell] * (seen[MISS, cell] + seen[CALLED, cell])
    for index in range(sign):
        plane = _MAPS[index] if index < SHIP_INPUTS else SHIPS + index - SHIP_INPUTS
        for cell in range(len(parity)):
            maps[index, cell] = seen[plane, cell]
    for cell in range(len(parity)):
        maps[sign, cell] = parity[cell] * lead > 0
        for ring in range(RINGS):
            maps[sign + 1 + ring, cell] = every_lane(rings[ring, cell])


@helper
def _read_status(seen: LaneArray, ships: int, status: LaneArray) -> None:
    """Write what `status` gives, on every cell, and then a plane of ones."""
    for ship in range(ships):
        fill(status[ship], seen[AFLOAT, ship])
    fill(status[ships], total(seen[SHOTS_LEFT]) / ships)
    if len(seen) > SHIPS + ships:
        duel, incoming = status[ships + 1 :], seen[len(seen) - 1]
        for ship in range(ships):
            own = seen[SHIPS + ships + ship]
            size, hits = total(own), dot(own, incoming)
            fill(duel[ship], size > hits)
            fill(duel[ships + ship], (size > hits) * hits / maximum(size, 1))
        fill(duel[2 * ships], total(incoming) / len(incoming))
    fill(status[len(status) - 1], every_lane(1))


@helper
def _softmax(values: LaneArray) -> None:
    largest, sum_ = every_lane(-math.inf), every_lane(0)
    for index in range(len(values)):
        largest = maximum(largest, values[index])
    for index in range(len(values)):
        values[index] = exp(values[index] - largest)
        sum_ += values[index]
    scale = 1 / sum_
    for index in range(len(values)):
        values[index] *= scale


@helper
def _position_softmax(
    scores: LaneArray, covers: Ints, all_hit: LaneArray, weight: float, probs: LaneArray
) -> None:
    """Turn one ship's `(cells,)` scores into a softmax over its `(positions,)`."""
    gather(scores, covers, probs)
    for position in range(len(probs)):
        probs[position] = GAIN * (probs[position] + GAIN * weight * all_hit[position])
    _softmax(probs)


@helper
def _add_sum_and_logs(stage: LaneArray, ships: int) -> None:
    for cell in range(stage.shape[1]):
        any_ship = every_lane(0)
        for ship in range(ships):
            any_ship += stage[ship, cell]
        stage[ships, cell] = any_ship
    for belief in range(ships + 1):
        for cell in range(stage.shape[1]):
            stage[ships + 1 + belief, cell] = 1 + LOG_SCALE * log(stage[belief, cell] + FLOOR)


@helper
def apply_gains(spectra: LaneArray, gains: Floats, cells: int, out: LaneArray) -> None:
    """Scale `(waves ** 2, SUMMARIES)` spectra by gains that are alike for rows and columns."""
    waves = gains.shape[1]
    for summary in range(SUMMARIES):
        for i in range(waves):
            for j in range(waves):
                gain = (gains[summary, i, j] + gains[summary, j, i]) * (FILTER_GAIN / cells)
                out[i * waves + j, summary] = gain * spectra[i * waves + j, summary]


@helper
def _shot_logits(heads: LaneArray, is_open: LaneArray) -> None:
    """Replace the correction in `heads[1]` by log sigmoid(occupancy) + correction, masked."""
    for cell in range(len(is_open)):
        logit = heads[0, cell]
        below = maximum(0 - logit, 0)
        log_chance = 0 - below - log(1 + exp(0 - maximum(logit, below)))
        closed = is_open[cell] == 0
        preference = log_chance + CORRECTION_SCALE * heads[1, cell]
        heads[1, cell] = (1 - closed) * preference + closed * MASKED_LOGIT


@kernel
def forward(
    observations: Bytes,
    start: int,
    stop: int,
    weights: PackedWeights,
    board: Tables,
    tape: Tape,
    work: tuple[Floats, Floats, Floats, Floats],
    out: Heads,
) -> None:
    """Run the groups from `start` to `stop` of `(batch, planes * cells)` observations.

    `work` is room for the planes that are read, for a layer's reading or the heads, for the
    filtered spectra, and for the input of the value head.
    """
    ships, cells = len(board.lengths), len(board.parity)
    maps, ones = SHIP_INPUTS + ships + 1 + RINGS, 2 * (ships + 1) + SUMMARIES
    seen, planes, filtered = as_lanes(work[0]), as_lanes(work[1]), as_lanes(work[2])
    scores, heads = planes[: ships + SUMMARIES], planes[: len(weights.head)]
    for group in range(start, stop):
        games, slot = slice(group * LANES, (group + 1) * LANES), group % len(tape.inputs)
        inputs, all_hit = as_lanes(tape.inputs)[slot], as_lanes(tape.all_hit)[slot]
        stages = as_lanes(tape.stages)[slot, :, :, :cells]

        for plane in range(len(seen)):
            to_lanes(observations[games, plane * cells :], work[0][plane])
        _read_maps(seen, board.parity, board.rings, inputs[:maps])
        _read_status(seen, ships, inputs[maps:])
        for ship in range(ships):
            first, last, length = board.starts[ship], board.starts[ship + 1], board.lengths[ship]
            gather(seen[HIT], board.covers[first:last, :length], all_hit[first:last])
            for position in range(first, last):
                all_hit[position] = (all_hit[position] == length) * seen[AFLOAT, ship]
        for index in range(len(stages)):
            fill(stages[index, ones], every_lane(1))
        stage = stages[0]
        multiply(weights.embed, inputs, stage[ones + 1 :], SET, stage[ones + 1 :])

        for layer in range(len(weights.read)):
            kept = layer % tape.probs.shape[1]
            spectra = as_lanes(tape.spectra)[slot, kept]
            multiply(weights.read[layer], stage[ones:], scores, SET, scores)
            for ship in range(ships):
                first, last = board.starts[ship], board.starts[ship + 1]
                covers = board.covers[first:last, : board.lengths[ship]]
                probs = as_lanes(tape.probs)[slot, kept, first:last]
                own = inputs[SHIP_INPUTS + ship]
                add_scaled(scores[ship], GAIN * weights.own_plane[layer], own)
                _position_softmax(
                    scores[ship], covers, all_hit[first:last], weights.all_hit[layer], probs
                )
                spread(probs, covers, stage[ship])
            _add_sum_and_logs(stage, ships)
            summaries = stage[ones - SUMMARIES : ones].T
            multiply(board.dct, scores[ships:].T, spectra, SET, spectra)
            apply_gains(spectra, weights.gains[layer], cells, filtered)
            multiply(board.dct_transposed, filtered, summaries, SET, summaries)
            following = stages[(layer + 1) % len(stages)]
            features = stage[ones + 1 :]
            multiply(weights.update[layer], stage, following[ones + 1 :], ADD_POSITIVE, features)
            stage = following

        multiply(weights.head, stage[ones:], heads, SET, heads)
        _shot_logits(heads, inputs[OPEN_INPUT])
        for index in range(len(work[3])):
            as_lanes(work[3])[index] = total(heads[2 + index]) / cells
        from_lanes(work[1][0], out.occupancy[games])
        from_lanes(work[1][1], out.preferences[games])
        from_lanes(work[3], out.pooled[games])
