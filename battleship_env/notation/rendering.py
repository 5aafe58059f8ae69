"""Gymnasium's render modes, for `(rows, cols)` arrays of cell states set side by side."""

import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints
from ..errors import InputError
from .board import SYMBOLS, CellState, grid_text

Pixels = NDArray[np.uint8]

RENDER_MODES = ["ansi", "human", "rgb_array"]

_SEA, _SHALLOWS, _STEEL, _RED = (24, 68, 110), (58, 104, 146), (150, 158, 166), (214, 40, 40)
_COLOURS = {  # of the cell, and of the peg in it
    CellState.UNKNOWN: (_SEA, _SEA),
    CellState.MISS: (_SEA, (245, 245, 245)),
    CellState.HIT: (_STEEL, _RED),
    CellState.CLEARED: (_SHALLOWS, _SHALLOWS),
    CellState.CALLED: (_SEA, (250, 200, 60)),
    CellState.SHIP: (_STEEL, _STEEL),
    CellState.SUNK: (_STEEL, _RED),
}
_TILE = 24  # pixels


def check_render_mode(mode: str | None) -> str | None:
    """Return `mode` if it is one that `render` knows."""
    if mode is not None and mode not in RENDER_MODES:
        raise InputError(f"render_mode must be one of {', '.join(RENDER_MODES)}, not {mode!r}")
    return mode


def render(mode: str | None, boards: Sequence[Ints]) -> str | Pixels | None:
    """Return text for `ansi` and an image for `rgb_array`; print the text for `human`."""
    if mode == "human":
        text, miss = _as_text(boards), str(SYMBOLS[CellState.MISS])
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print(text if miss.encode(encoding, "ignore") else text.replace(miss, "o"))  # as in cp437
    elif mode is not None:
        return _as_text(boards) if mode == "ansi" else _as_pixels(boards)
    return None


def _as_text(boards: Sequence[Ints]) -> str:
    blocks = [grid_text(SYMBOLS[states]).splitlines() for states in boards]
    return "".join("    ".join(parts) + "\n" for parts in zip(*blocks, strict=True))


def _as_pixels(boards: Sequence[Ints]) -> Pixels:
    y, x = np.indices((_TILE, _TILE)) - _TILE / 2
    is_peg = (np.hypot(x, y) < _TILE / 4).astype(int)
    tiles = np.array([_COLOURS[state] for state in CellState])[:, is_peg]  # (states, y, x, RGB)
    tiles[:, 0] = tiles[:, :, 0] = 0
    images = [np.hstack(list(np.hstack(list(tiles[states])))) for states in boards]
    spacer = np.zeros((len(images[0]), _TILE, 3), int)
    return np.hstack([part for image in images for part in (image, spacer)][:-1]).astype(np.uint8)
