"""Converting a checkpoint: to other rules, or to a network that can learn more.

The weights of the `placement`, `adaptive` and `conv` networks are shared among cells, so they fit
any board. Some belong to one ship each, so the fleet must keep its number of ships.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from battleship_env import InputError, Rules
from battleship_env.arrays import Ints
from battleship_env.internal import (
    GibbsPlacer,
    MixturePlacer,
    check_same_rules,
    describe_rules,
    located,
    same_game,
    uniform_placer,
)

from ..constants import MAPS, SUMMARIES, map_count, status_count
from ..options import TRUNK_DEFAULTS, trunk_name, view_name
from .checkpoint import Checkpoint


class TrainedElsewhereWarning(UserWarning):
    """An agent plays under other rules than those that it was trained for."""


def transfer(checkpoint: Checkpoint, rules: Rules | None, name: str) -> Checkpoint:
    """Return the checkpoint for `rules`, with a warning if they are another game.

    Ships are paired by their rank in length. The placer is kept only if the same layouts are legal.
    `name` is what messages call the checkpoint.
    """
    own = checkpoint.rules
    if rules is None or rules == own:
        return checkpoint
    if checkpoint.recurrent:
        check_same_rules(name, own, rules)
        return checkpoint
    uniform_placer(rules)  # refuses rules that cannot be played
    trained = f"{name} was made for {describe_rules(own)} rules, not {describe_rules(rules)}"
    with located(trained):
        is_built_in = checkpoint.trunk_name in TRUNK_DEFAULTS
        weights = _reordered(checkpoint, rules) if is_built_in else checkpoint.weights
        placer = checkpoint.placer and _moved_placer(checkpoint.placer, rules)
        moved = replace(checkpoint, rules=rules, weights=weights, placer=placer).checked()
    if not same_game(own, rules):
        lost = " and hides its fleet uniformly" if checkpoint.placer and not placer else ""
        note = f"{trained}, so it may shoot less well here{lost}"
        warnings.warn(note, TrainedElsewhereWarning, stacklevel=2)
    return moved


def carry_over(
    checkpoint: Checkpoint, *, trunk: str | None = None, view: str | None = None
) -> Checkpoint:
    """Widen a feed-forward network without changing its outputs, as in Net2Net.

    A `placement` trunk can become `adaptive`, and a built-in trunk's `board` view `duel`.
    """
    own_trunk, own_view = checkpoint.trunk_name, checkpoint.view
    trunk, view = trunk_name(trunk or own_trunk), view_name(view or own_view)
    if (trunk, view) == (own_trunk, own_view):
        return checkpoint
    if trunk != own_trunk and (own_trunk, trunk) != ("placement", "adaptive"):
        raise InputError(f"a {own_trunk} network's weights do not fit the {trunk} network")
    if view != own_view and (view == "board" or trunk not in TRUNK_DEFAULTS):
        raise InputError(
            f"this {trunk} network reads the {own_view} view, and its weights do not fit the "
            f"{view} view"
        )
    wider = replace(checkpoint, trunk_name=trunk, view=view)
    weights = Checkpoint.of(wider.module(untrained=True)).weights
    for name, weight in checkpoint.weights.items():
        # The duel's numbers are the last inputs of a trunk, and begin with no influence.
        weights[name][...] = 0
        weights[name][tuple(map(slice, weight.shape))] = weight
    return replace(wider, weights=weights)


def _pairing(own: Rules, wanted: Rules) -> Ints:
    """Return, for each ship of `wanted`, the ship of `own` with the same rank in length."""
    ships = np.empty(len(own.fleet), np.int64)
    ships[np.argsort(wanted.lengths, stable=True)] = np.argsort(own.lengths, stable=True)
    return ships


def _reordered(network: Checkpoint, rules: Rules) -> dict[str, Any]:
    """Return a built-in trunk's weights, with each ship's rows and columns in `rules`' order."""
    own, count, cells = network.rules, len(rules.fleet), rules.cells
    if len(own.fleet) != count:
        raise InputError(
            f"its network has weights for each of {len(own.fleet)} ships, "
            f"and this fleet has {count}"
        )
    if network.trunk_name == "mlp" and (own.rows, own.cols) != (rules.rows, rules.cols):
        raise InputError(
            f"an mlp network has weights for each cell of its {own.rows}x{own.cols} board"
        )
    ships = _pairing(own, rules)

    def order(size: int, *starts: int) -> Ints:
        indices = np.arange(size)
        for start in starts:
            indices[start : start + count] = start + ships
        return indices

    duel = network.view == "duel"
    maps = order(map_count(count), len(MAPS))
    status = order(status_count(count, duel), 0, *([count + 1, 2 * count + 1] if duel else []))
    flat_maps = (maps[:, None] * cells + np.arange(cells)).ravel()
    scores = order(count + SUMMARIES, 0)
    axes_and_orders = {
        "trunk.embed.weight": (1, np.concatenate([maps, len(maps) + status])),
        ".read.weight": (0, scores),
        ".read.bias": (0, scores),
        ".from_maps.weight": (1, order(2 * (count + 1) + SUMMARIES + 1, 0, count + 1)),
        "trunk.maps.weight": (1, maps),
        "trunk.status.weight": (1, status),
    }
    if network.trunk_name == "mlp":
        inputs = np.concatenate([flat_maps, len(flat_maps) + status])
        axes_and_orders = {"trunk.layers.0.weight": (1, inputs)}
    return network.weights | {
        name: np.take(weight, indices, axis)
        for name, weight in network.weights.items()
        for ending, (axis, indices) in axes_and_orders.items()
        if name.endswith(ending)
    }


def _moved_placer(placer: MixturePlacer, rules: Rules) -> MixturePlacer | None:
    own = placer.rules
    if len({(r.rows, r.cols, r.touching, *sorted(r.lengths)) for r in (own, rules)}) > 1:
        return None
    ships = _pairing(own, rules)
    parts = (GibbsPlacer(rules, c.position_logits[ships], c.gap_logits) for c in placer.components)
    return MixturePlacer(tuple(parts), placer.shares)
