"""What an opponent model holds, in words for the opponent to read."""

import numpy as np

from battleship_env import Rules, cell_name
from battleship_env.arrays import Floats
from battleship_env.internal import placements

from .model import OpponentModel
from .uniform import uniform_statistics

_SURE = 0.2  # a trait is told once the weight of its null hypothesis is below this
_MORE, _LESS = 1.3, 0.6  # ratios to uniform play that are worth telling


def summarise(model: OpponentModel) -> list[str]:
    """Return a phrase for each trait that the model is sure of, the most telling first."""
    cells, hunting, rules = model.cells, model.hunting, model.cells.rules
    (_, repeated, mirrored), (across, down) = model.repeats.odds, model.directions.odds
    seen, expected = cells.seen.sum(0), cells.exposure * uniform_statistics(rules).presence.sum(0)
    favoured, most = max(_by_region(rules, seen, expected), key=lambda pair: pair[1])
    if most <= _MORE:
        favoured = f"some cells, such as {cell_name(int((seen - expected).argmax()), rules)}"
    late, least = min(_by_region(rules, hunting.seen, hunting.exposure), key=lambda pair: pair[1])
    touch = "touch" if rules.touching else "lie as close as they may"
    has_direction, has_gaps = model.directions.weights[0] < _SURE, model.gaps.weights[0] < _SURE
    noticed = {
        "you use the same layout again": repeated > 0.4,
        "you use mirror images of your old layouts": mirrored > 0.4,
        f"you favour {favoured}": cells.weights[0] < _SURE,
        "you lay your ships across": has_direction and across > 1.5 * down,
        "you lay your ships down": has_direction and down > 1.5 * across,
        f"your ships often {touch}": has_gaps and model.gaps.odds[0] > _MORE,
        f"your ships seldom {touch}": has_gaps and model.gaps.odds[0] < _LESS,
        f"you search {late} late": hunting.weights[0] < _SURE and least < _LESS,
    }
    return [phrase for phrase, holds in noticed.items() if holds]


def _by_region(rules: Rules, seen: Floats, expected: Floats) -> list[tuple[str, float]]:
    """Return each region's counts over those expected, shrunk toward 1 by a pseudo-count."""
    row, col = np.divmod(np.arange(rules.cells), rules.cols)
    down, across = (row + 0.5) / rules.rows - 0.5, (col + 0.5) / rules.cols - 0.5
    ring = placements(rules).rim.ravel()
    regions = {
        "the edge": ring == 0,
        "the cells one in from the edge": ring == 1,
        "the middle": np.maximum(abs(down), abs(across)) < 0.3,
        "the corners": np.minimum(abs(down), abs(across)) > 0.2,
        "the top half": down < 0,
        "the bottom half": down > 0,
        "the left half": across < 0,
        "the right half": across > 0,
    }
    return [(name, (seen @ at + 5) / ((expected * at).sum() + 5)) for name, at in regions.items()]
