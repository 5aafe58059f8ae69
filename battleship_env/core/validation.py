"""Checking observations where they enter, since kernels check no bounds.

The check is one quick pass, so it asks whether the planes agree with each other, and not whether
some layout explains them. Every kernel must stay in bounds on whatever passes.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bytes, Ints
from ..errors import InputError
from ..rules import Rules, describe_rules
from .jit import lean_kernel
from .observation import AFLOAT, CALLED, CLEARED, HIT, MISS, OPEN, SHIPS, SINKING, observation_shape

UNEXPLAINED = "no layout can explain this observation"
SOUND, NOT_BINARY, CELL_STATES, SINKINGS, NOT_SILENT, SHIP_PLANES = range(6)
_CAUSES = {
    CELL_STATES: "each cell must be in exactly one of the first five planes, and only a hit sinks",
    SINKINGS: "each ship must be afloat or else have one sinking hit",
    NOT_SILENT: "it shows a sinking, and under these rules sinkings are silent",
    SHIP_PLANES: "a ship's own plane must hold only hits, with one sinking hit once it is sunk",
}


def checked_observations(observations: ArrayLike, rules: Rules) -> Bytes:
    """Check a batch of one-player or duel observations, and return it ready for a kernel.

    Any type of number will do, and so will an empty batch, a finished game, or a row of zeros,
    which is how SB3 pads. The result is a contiguous, writable int8 array of the same
    shape, and may be the caller's own.

    Raises:
        InputError: If the shape is wrong, a value is not 0 or 1, or the planes contradict each
            other.
    """
    batch, shape = as_array(observations), observation_shape(rules)
    if batch.shape[1:] != shape and batch.shape[1:] != observation_shape(rules, duel=True):
        single = batch.shape in (shape, observation_shape(rules, duel=True))
        hint = "; pass one observation as observation[None]" if single else ""
        raise InputError(
            f"observations for {describe_rules(rules)} rules have shape "
            f"(batch, {', '.join(map(str, shape))}), not {batch.shape}{hint}"
        )
    planes = batch
    if batch.dtype != np.int8:
        # Anything but 0 and 1 becomes 2, where a cast would round, wrap or warn.
        planes = 2 * (batch != 0).view(np.int8) - (batch == 1).view(np.int8)
    if not planes.flags.carray:
        planes = planes.copy()
    flat = planes.reshape(*planes.shape[:2], rules.cells)
    row, fault = _first_fault(flat, len(rules.fleet), not rules.announces_sinkings)
    if fault == SOUND:
        return planes
    where = f" (row {row} of the batch)" if len(batch) > 1 else ""
    if fault == NOT_BINARY:
        value = batch[row][(planes[row] != 0) & (planes[row] != 1)][0]
        raise InputError(
            f"an observation must hold only 0 and 1, not {value}{where}: "
            "pass it as the environment gave it, neither scaled nor normalised"
        )
    raise InputError(f"{UNEXPLAINED}: {_CAUSES[fault]}{where}")


def shooter_planes(observations: ArrayLike, rules: Rules) -> Bytes:
    """Return the one-player planes of `checked_observations`, contiguous and writable."""
    planes = checked_observations(observations, rules)
    return np.ascontiguousarray(planes[:, : SHIPS + len(rules.fleet)])


def as_array(observations: ArrayLike) -> Bytes:
    """Return a caller's observations as an array, as yet of any shape and type."""
    try:
        return np.asarray(observations)
    except ValueError as error:
        raise InputError(f"observations must form one array: {error}") from error


def first_outside(numbers: Ints, limit: int) -> int | None:
    """Return the index of an int64 that is not in `range(limit)`, if there is one."""
    unsigned = numbers.view(np.uint64)  # where a negative number is a huge one
    row = int(unsigned.argmax())
    return row if unsigned[row] >= limit else None


@lean_kernel
def _first_fault(batch: Bytes, ships: int, silent: bool) -> tuple[int, int]:
    """Return the first unsound row of `(batch, planes, cells)`, and what is wrong with it.

    The loops gather their findings in single bytes and never branch, so that they vectorise.
    """
    count, planes, cells = batch.shape
    for row in range(count):
        bits = states = strays = np.int8(0)
        for plane in range(planes):
            for cell in range(cells):
                bits = np.int8(bits | batch[row, plane, cell])
        if bits == 0:
            continue
        if bits != 1:
            return row, NOT_BINARY
        sinkings = listed = np.int16(0)
        for cell in range(cells):
            hit, sinking = batch[row, HIT, cell], batch[row, SINKING, cell]
            water = batch[row, MISS, cell] + batch[row, CLEARED, cell]
            unanswered = batch[row, OPEN, cell] + batch[row, CALLED, cell]
            states = np.int8(states | (hit + water + unanswered) ^ 1 | sinking & ~hit)
            sinkings = np.int16(sinkings + sinking)
            listed = np.int16(listed + batch[row, AFLOAT, cell])
        if states:
            return row, CELL_STATES
        afloat = 0
        for ship in range(ships):
            afloat += int(batch[row, AFLOAT, ship])
        if silent and (sinkings or 0 < afloat < ships):
            return row, NOT_SILENT
        if listed != afloat or not (silent or sinkings == ships - afloat):
            return row, SINKINGS
        for ship in range(ships):
            own = np.int16(batch[row, AFLOAT, ship] | silent)
            for cell in range(cells):
                marked = batch[row, SHIPS + ship, cell]
                strays = np.int8(strays | marked & ~batch[row, HIT, cell])
                own = np.int16(own + (marked & batch[row, SINKING, cell]))
            if strays or own != 1:
                return row, SHIP_PLANES
    return 0, SOUND
