"""What a memory holds, in words for the opponent to read."""

import numpy as np

from battleship_env import cell_name
from battleship_env.arrays import Floats
from battleship_env.styles import rim_distance

from .chance import by_chance
from .memory import Memory

_SURE = 0.8  # the trust above which a lesson is worth saying
_MORE, _LESS = 1.3, 0.6  # ratios to chance that are worth saying


def in_words(memory: Memory) -> list[str]:
    """Return a phrase for each lesson that has earned trust, the most telling first."""
    _, repeated, mirrored = memory.repeats.odds
    across, down = memory.directions.odds
    closest = memory.gaps.odds[0]
    touch = "touch" if memory.cells.rules.touching else "lie as close as they may"
    noticed = {
        "you use the same layout again": repeated > 0.4,
        "you use mirror images of your old layouts": mirrored > 0.4,
        **_on_cells(memory),
        "you lay your ships across": across > 1.5 * down and memory.directions.trust[0] < 1 - _SURE,
        "you lay your ships down": down > 1.5 * across and memory.directions.trust[0] < 1 - _SURE,
        f"your ships often {touch}": closest > _MORE and memory.gaps.trust[0] < 1 - _SURE,
        f"your ships seldom {touch}": closest < _LESS and memory.gaps.trust[0] < 1 - _SURE,
        **_on_hunting(memory),
    }
    return [phrase for phrase, holds in noticed.items() if holds]


def _on_cells(memory: Memory) -> dict[str, bool]:
    cells = memory.cells
    if cells.trust[0] > 1 - _SURE:
        return {}
    expected = cells.games * by_chance(cells.rules).presence.sum(axis=0)
    name, ratio = max(_by_region(memory, cells.seen.sum(axis=0), expected), key=lambda r: r[1])
    favourite = cell_name(int((cells.seen.sum(axis=0) - expected).argmax()), cells.rules)
    return {f"you favour {name if ratio > _MORE else f'some cells, such as {favourite}'}": True}


def _on_hunting(memory: Memory) -> dict[str, bool]:
    hunting = memory.hunting
    name, ratio = min(_by_region(memory, hunting.seen, hunting.expected), key=lambda r: r[1])
    return {f"you search {name} late": ratio < _LESS and hunting.trust[0] < 1 - _SURE}


def _by_region(memory: Memory, seen: Floats, expected: Floats) -> list[tuple[str, float]]:
    """Return each region's counts over those expected, drawn toward 1 where they are few."""
    rules = memory.cells.rules
    down, across = (np.indices((rules.rows, rules.cols)).reshape(2, -1) + 0.5) / [
        [rules.rows],
        [rules.cols],
    ] - 0.5
    ring = rim_distance(rules).ravel()
    regions = {
        "the rim": ring == 0,
        "the cells one in from the rim": ring == 1,
        "the middle": np.maximum(abs(down), abs(across)) < 0.3,
        "the corners": np.minimum(abs(down), abs(across)) > 0.2,
        "the top half": down < 0,
        "the bottom half": down > 0,
        "the left half": across < 0,
        "the right half": across > 0,
    }
    return [(name, (seen @ part + 5) / (expected @ part + 5)) for name, part in regions.items()]
