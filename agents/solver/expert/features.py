"""The expert's value function: linear in features of the posterior, each a map of the board.

The likeliest cell is seldom the best. A game lasts until the last ship is found, which is usually
the shortest, so a shot should also fit into an economical search of the whole board. A ship is
*hidden* until it is hit, and then *wounded*. Each phase of the game has its own weights.
"""

from typing import NamedTuple

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Bools, Floats, Ints
from battleship_env.internal import lean_kernel

from ..evidence import Evidence
from .search_plans import TINY, plan_searches
from .vertex_cover import minimum_covers

CHUNK_CELLS = 12_800  # features are made for boards of about this many cells in all at a time
URGENCY = np.array([0, 1, 4, 2, 1], np.float32)  # of finding a ship, by length; the last goes on
LONG = len(URGENCY) - 1  # ships this long or longer are treated alike
HIDDEN, WOUNDED, SINKS = range(3)
# Unless sinkings are named, nearly any hit may be part of a ship afloat. A game is then finishing a
# ship only while some cell is this likely to hold the rest of one, and only a sure hit comes first.
LIKELY, CERTAIN = 0.25, 1 - 1e-5
PRICES = {"long plan": 0.2, "middle plan": 0.45, "short plan": 0.8}

# The maps that are summed over each ring of cells around the target. `beyond` is the next cell past
# an open neighbour. `_maps` says what each map is.
RINGS = {
    "here": (
        *("chance", "chance squared", "hidden", "hidden 1", "hidden 2", "hidden 3", "hidden 4"),
        *("wounded", "wounded 2", "wounded 3", "sinks"),
        *("cover", *PRICES),
    ),
    "beside": ("open", "chance", "hidden 1", "hidden 2", "wounded", "cover", *PRICES),
    "diagonal": ("open", "chance", "hidden 1", "long plan"),
    "beyond": ("open", "long plan"),
}
FEATURES = tuple(f"{name}, {ring}" for ring, names in RINGS.items() for name in names)

# What is still hidden. No plan finds a one-cell ship, but where ships may not touch it pays to
# leave alone the cells that a neighbour's sinking may clear.
_HIDDEN = ("nothing", "one ship", "several ships", "a two", "a two and one", "a two and several")
_HIDDEN_APART = ("ones apart", "ones apart and others")
PHASES = tuple(
    f"{task}; hidden: {hidden}"
    for hidden in (*_HIDDEN, *_HIDDEN_APART)
    for task in ("hunting", "finishing")
)


class Features(NamedTuple):
    """The features of every shot in a batch of games."""

    maps: Floats  # (features, batch, size)
    phases: Ints  # (batch,)
    candidates: Bools  # a map of the cells that may hold a ship, or a wounded one if there is any

    def here(self, name: str) -> Floats:
        """Return one map as it is on the target itself."""
        return np.asarray(self.maps[FEATURES.index(f"{name}, here")])

    def values(self, weights: Floats) -> Floats:
        """Return a map of roughly the shots that each cell saves, by `(phases, features)` weights.

        It holds up to a constant for each game, and is minus infinity off the candidates.
        """
        total = np.einsum("fgc,gf->gc", self.maps, weights[self.phases].astype(np.float32))
        return np.where(self.candidates, total.astype(np.float64), -np.inf)


def read_features(marginals: Floats, evidence: Evidence, rules: Rules) -> Features:
    """Work out the features of games in progress, from the probability of each position."""
    grid, is_open, count = evidence.grid, evidence.is_open, len(marginals)
    cells = np.zeros((SINKS + 1, LONG + 1, count, grid.size), np.float32)
    targets = np.zeros((count, evidence.lengths.max() + 1, 2, grid.size), np.float32)
    hidden = np.zeros((count, LONG + 1))
    _bin_marginals(marginals, evidence, cells, targets, hidden)
    cells *= is_open
    maps = _maps(cells, targets, hidden[:, 2], evidence)
    features = [
        _ring_sums(np.array([maps[name] for name in names]), ring, maps["open"], grid.width)
        for ring, names in RINGS.items()
    ]
    candidates, wounded = is_open, maps["wounded"]
    urgent = wounded > 0 if rules.names_sinkings else wounded >= CERTAIN
    for better in (maps["chance"] > 0, urgent):
        candidates = np.where(better.any(axis=1, keepdims=True), better, candidates)
    finishing = np.asarray((urgent | (wounded >= LIKELY)).any(axis=1))
    phases = _phases(hidden, finishing, evidence.margin)
    return Features(np.concatenate(features), phases, candidates)


@lean_kernel
def _bin_marginals(
    marginals: Floats, evidence: Evidence, cells: Floats, targets: Floats, hidden: Floats
) -> None:
    """Bin the marginals by length, and by whether a position is hidden, wounded or about to sink.

    They are added to `cells`, as maps; to `targets`, times `URGENCY`, for `plan_searches`; and to
    `hidden`, the expected number of hidden ships of each length.
    """
    for game in range(len(marginals)):
        for ship, length in enumerate(evidence.lengths):
            kind = min(length, LONG)
            for down in range(marginals.shape[2]):
                stride = evidence.grid.width if down else 1
                for bow in range(marginals.shape[3]):
                    position = game, ship, down, bow
                    mass, hits = marginals[position], evidence.hits[position]
                    if not mass:
                        continue
                    if not hits:
                        targets[game, length, down, bow] += mass * URGENCY[kind]
                        hidden[game, kind] += mass
                    state = SINKS if hits and hits == length - 1 else WOUNDED if hits else HIDDEN
                    for part in range(length):
                        cells[state, kind, game, np.uint32(bow + part * stride)] += mass


def _maps(cells: Floats, targets: Floats, twos: Floats, evidence: Evidence) -> dict[str, Floats]:
    """Return the maps by name. A number in a name is a length of ship."""
    hidden, wounded = cells[HIDDEN], cells[WOUNDED] + cells[SINKS]
    any_hidden, any_wounded = hidden.sum(axis=0), wounded.sum(axis=0)
    chance = _share_of_best(any_hidden + any_wounded)
    covers = minimum_covers(evidence.is_open & (twos > 0)[:, None], evidence.grid.width)
    maps = {
        "open": evidence.is_open.astype(np.float32),
        "chance": chance,
        "chance squared": chance**2,
        "hidden": _share_of_best(any_hidden),
        "wounded": any_wounded,
        "wounded 2": wounded[2],
        "wounded 3": wounded[3],
        "sinks": cells[SINKS].sum(axis=0),
        "cover": covers * twos.clip(max=1).astype(np.float32)[:, None],
    }
    for length in range(1, LONG + 1):
        maps[f"hidden {length}"] = _share_of_best(hidden[length])
    for name, price in PRICES.items():
        maps[name] = plan_searches(targets, any_wounded, price, evidence.grid.width)
    return maps


def _share_of_best(maps: Floats) -> Floats:
    return np.asarray(maps / np.maximum(maps.max(axis=1, keepdims=True), TINY))


def _ring_sums(maps: Floats, ring: str, is_open: Floats, width: int) -> Floats:
    """Sum `(maps, batch, size)` over a ring around each cell.

    The spare cells keep the boards apart, so all of them can be shifted as one long row.
    """
    if ring == "here":
        return maps
    steps = (width - 1, width + 1) if ring == "diagonal" else (1, width)
    source, gate = maps.reshape(len(maps), -1), is_open.ravel()
    sums = np.zeros_like(source)
    for step in steps:
        if ring == "beyond":
            sums[:, : -2 * step] += source[:, 2 * step :] * gate[step:-step]
            sums[:, 2 * step :] += source[:, : -2 * step] * gate[step:-step]
        else:
            sums[:, :-step] += source[:, step:]
            sums[:, step:] += source[:, :-step]
    return sums.reshape(maps.shape)


def _phases(hidden: Floats, finishing: Bools, margin: int) -> Ints:
    """Return indices into `PHASES`, from the expected number of hidden ships of each length."""
    ships = hidden.sum(axis=1).round().astype(np.int64)
    two = hidden[:, 2] >= 0.5
    kinds = np.where(two, 2 + ships.clip(1, 3), ships.clip(max=2))
    if margin:
        others = hidden[:, 2:].sum(axis=1) >= 0.5
        kinds = np.where(hidden[:, 1] >= 0.5, len(_HIDDEN) + others, kinds)
    return np.asarray(2 * kinds + finishing)
