"""The planes of an observation: all that a shooter knows, and nothing else."""

from enum import IntEnum

from ..rules import Rules


class Plane(IntEnum):
    """Indices into the first axis of an observation, whose shape is `(planes, rows, cols)`.

    Every cell is set in exactly one of the first five planes. `AFLOAT` and `SHOTS_LEFT` are not
    maps of the board: they hold a list along the flattened cells.

    Where sinkings are `unnamed`, index `i` of `AFLOAT` and `SHIPS` stands for the `i`th ship to
    sink. Where they are `silent`, no sinking is marked, and `AFLOAT` stays set until the game ends.
    """

    OPEN = 0
    """Cells that may be fired at: the action mask."""
    MISS = 1
    """Shots that missed."""
    HIT = 2
    """Shots that hit, sinkings included."""
    CLEARED = 3
    """Water marked around a sunk ship, where ships may not touch."""
    CALLED = 4
    """Cells called in the current volley and not yet answered."""
    SINKING = 5
    """Hits that sank a ship."""
    AFLOAT = 6
    """Flat cell `i` is set while ship `i` is afloat."""
    SHOTS_LEFT = 7
    """As many leading flat cells are set as there are shots still to call in this volley."""
    SHIPS = 8
    """Plane `SHIPS + i` holds ship `i`'s named hits or, once it is sunk, the hits that could be
    its own. Those include the cell that sank it, and no cell that sank another ship. Where
    sinkings are `shown`, they are just its cells."""


class DuelPlane(IntEnum):
    """The last planes of a two-player observation, which begins with all of `Plane`.

    Between the two, plane `Plane.SHIPS + len(fleet) + i` holds the player's own ship `i`.
    """

    PLACING = -2
    """Flat cell `i` is set while ship `i` is the next to be placed."""
    INCOMING = -1
    """The enemy's answered shots at the player's own grid."""


# The same indices as plain ints, for kernels and hot paths: enums are slow to look into.
OPEN, MISS, HIT, CLEARED, CALLED, SINKING, AFLOAT, SHOTS_LEFT, SHIPS = map(int, Plane)
PLACING, INCOMING = map(int, DuelPlane)


def observation_shape(rules: Rules, *, duel: bool = False) -> tuple[int, int, int]:
    """Return the shape of one observation."""
    own = len(rules.fleet) + len((PLACING, INCOMING)) if duel else 0
    return SHIPS + len(rules.fleet) + own, rules.rows, rules.cols
