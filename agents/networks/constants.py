"""The numbers and sizes that the torch modules and their fused kernels must agree on."""

from battleship_env import Plane

MAPS = (Plane.OPEN, Plane.MISS, Plane.HIT, Plane.CALLED, Plane.SINKING)
"""The planes, other than the ships' own, that are maps of the board and are read as such."""
RINGS = 3
"""The outer rings of the board that each have a map."""

SUMMARIES = 3
"""The maps through which a placement layer tells each cell about the rest of the board."""
GAIN = 4.0
"""Scores must grow large to rule a position out, and without a gain would get there slowly."""
FILTER_GAIN = 8.0
FLOOR = 1e-4
"""Added to a chance to keep its logarithm finite."""
LOG_SCALE = 0.25

VALUE_INPUTS, VALUE_UNITS = 6, 32
CORRECTION_SCALE = 0.25
MASKED_LOGIT = -1e6
"""The logit of a closed cell. It is finite, since infinities turn gradients into NaN."""


def map_count(ships: int) -> int:
    """Return the number of maps that `features.board_maps` gives."""
    return len(MAPS) + ships + 1 + RINGS


def status_count(ships: int, duel: bool) -> int:
    """Return the number of values that `features.status` gives."""
    return ships + 1 + (2 * ships + 1 if duel else 0)
