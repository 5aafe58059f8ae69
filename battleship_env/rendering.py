"""Drawing grids as text and as pixels."""

import sys
from collections.abc import Sequence
from enum import IntEnum
from itertools import zip_longest
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from .arrays import Bools, Bytes, Ints
from .errors import InputError
from .observation import Plane

Pixels = NDArray[np.uint8]


class Mark(IntEnum):
    """What a cell looks like."""

    UNKNOWN = 0
    MISS = 1
    HIT = 2
    CLEARED = 3
    CALLED = 4
    SHIP = 5


_SYMBOLS = "~•X-?#X"
_SEA, _STEEL = (24, 68, 110), (150, 158, 166)
_BACKGROUNDS = (_SEA, _SEA, _STEEL, (58, 104, 146), _SEA, _STEEL, _STEEL)
_PEGS = (
    _SEA,
    (245, 245, 245),
    (214, 40, 40),
    (58, 104, 146),
    (250, 200, 60),
    _STEEL,
    (214, 40, 40),
)
_TILE = 24


def marks(observation: Bytes, fleet: Bools | None = None) -> Ints:
    """Return a `Mark` per cell of an observation. Unhit ships show only if `fleet` is given."""
    grid: Ints = observation[: Plane.CALLED + 1].argmax(axis=0)
    if fleet is not None:
        grid[fleet.reshape(grid.shape) & (grid != Mark.HIT)] = Mark.SHIP
    return grid


def as_text(grids: Sequence[Ints]) -> str:
    """Draw grids of marks side by side, with lettered columns and numbered rows."""
    blocks = [
        [
            "   " + " ".join(ascii_uppercase[: grid.shape[1]]),
            *(
                f"{n:2} " + " ".join(_SYMBOLS[mark] for mark in row)
                for n, row in enumerate(grid, 1)
            ),
        ]
        for grid in grids
    ]
    return "".join("    ".join(parts) + "\n" for parts in zip_longest(*blocks))


def _printable(text: str) -> str:
    """Draw a miss as `o` where standard output has no `•`, as under code page 437."""
    miss = _SYMBOLS[Mark.MISS]
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text if miss.encode(encoding, "ignore") else text.replace(miss, "o")


def as_pixels(grids: Sequence[Ints]) -> Pixels:
    """Draw grids of marks side by side as an RGB image."""
    y, x = np.indices((_TILE, _TILE)) - _TILE / 2
    peg = (np.hypot(x, y) < _TILE / 4)[None, :, :, None]
    tiles = np.where(peg, np.array(_PEGS)[:, None, None], np.array(_BACKGROUNDS)[:, None, None])
    tiles[:, 0] = tiles[:, :, 0] = 0
    images = [np.hstack(list(np.hstack(list(tiles[grid])))) for grid in grids]
    spacer = np.zeros((len(images[0]), _TILE, 3), int)
    return np.hstack([part for image in images for part in (image, spacer)][:-1]).astype(np.uint8)


RENDER_MODES = ["ansi", "human", "rgb_array"]


def check_render_mode(mode: str | None) -> str | None:
    """Return `mode` if it is one that `render` knows."""
    if mode is not None and mode not in RENDER_MODES:
        raise InputError(f"render_mode must be one of {', '.join(RENDER_MODES)}, not {mode!r}")
    return mode


def render(mode: str | None, grids: Sequence[Ints]) -> str | Pixels | None:
    """Return text for `ansi` and an image for `rgb_array`; print the text for `human`."""
    if mode == "human":
        print(_printable(as_text(grids)))
    elif mode is not None:
        return as_text(grids) if mode == "ansi" else as_pixels(grids)
    return None
