"""Heat maps: their values and their look, the same in text, on screen and in pictures."""

from collections.abc import Mapping
from string import ascii_uppercase

import numpy as np
from rich.text import Text

from battleship_env import Plane, Rules
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.internal import SYMBOLS, CellState

RAMP = ("#0d2137", "#3b2f6e", "#8f3b76", "#e8743b", "#ffe27a")
_STOPS = np.array([list(bytes.fromhex(colour[1:])) for colour in RAMP])
_BUDGET = 100 * 100 * 10  # turns times cells times ships; a longer game gets rougher chances
_PEG_STYLES: dict[int, str] = {
    CellState.MISS: "bold",
    CellState.HIT: "bold red",
    CellState.SUNK: "bold red",
    CellState.CLEARED: "dim",
    CellState.CALLED: "yellow",
}


def effort_per_turn(turns: int, rules: Rules) -> float:
    """Return the share of the solver's full effort that each map of a whole game may take."""
    return _BUDGET / max(_BUDGET, turns * rules.cells * len(rules.fleet))


def scaled_scores(scores: Floats, observation: Bytes) -> Floats:
    """Min-max scale an agent's `(cells,)` scores over the open cells. Other cells get 0."""
    # Scores may be counts, chances or logits, so only their order and spacing mean anything.
    rated = (observation[Plane.OPEN].ravel() == 1) & np.isfinite(scores)
    scaled = np.zeros(len(scores))
    if rated.any():
        low, spread = scores[rated].min(), np.ptp(scores[rated])
        scaled[rated] = (scores[rated] - low) / spread if spread else 1.0
    return scaled


def heat_levels(values: Floats, states: Ints) -> Floats:
    """Return `(rows, cols)` levels: 1 on the best open cell, so that it stands out; 0 if closed."""
    is_open = (states == CellState.UNKNOWN) | (states == CellState.SHIP)
    on_offer = values.reshape(states.shape) * is_open
    levels: Floats = (on_offer / (on_offer.max() or 1)) ** 2
    return levels


def heat_colours(level: float) -> tuple[str, str]:
    """Return the colours of the figure and of the background for a level from 0 to 1."""
    levels = np.linspace(0, 1, len(RAMP))
    channels = bytes(round(np.interp(level, levels, channel)) for channel in _STOPS.T)
    return "#101010" if level > 0.65 else "#d8dee9", f"#{channels.hex()}"


def heat_label(chance: float) -> str:
    """Write a chance as a percentage of at most two digits, which is 0 only if there is none."""
    return str(min(max(round(100 * chance), int(chance > 0)), 99))


def heat_labels(chances: Floats, states: Ints, pointers: Mapping[int, str]) -> list[str]:
    """Write each cell as its peg or its percentage, with a character in front of some."""
    return [
        str(SYMBOLS[state])
        if state in _PEG_STYLES
        else pointers.get(cell, "") + heat_label(chances.item(cell))
        for cell, state in enumerate(states.ravel().tolist())
    ]


def heat_grid(chances: Floats, states: Ints, pointers: Mapping[int, str]) -> Text:
    """Draw `heat_labels` as a grid in colour."""
    cols, levels = states.shape[1], heat_levels(chances, states)
    text = Text("  " + "".join(f"{letter:>3}" for letter in ascii_uppercase[:cols]))
    for cell, label in enumerate(heat_labels(chances, states, pointers)):
        if cell % cols == 0:
            text.append(f"\n{cell // cols + 1:2}")
        style = _PEG_STYLES.get(states.item(cell)) or " on ".join(heat_colours(levels.item(cell)))
        text.append(f"{label:>3}", style)
    return text
