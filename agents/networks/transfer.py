"""Moving a checkpoint to other rules than those that it was trained for.

The weights of the `placement`, `adaptive` and `conv` networks are shared among cells, so they fit
any board. Some belong to one ship each, so the fleet must keep its number of ships.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Ints
from battleship_env.dealing import uniform_placer
from battleship_env.errors import InputError
from battleship_env.habits import Habit, Mixture
from battleship_env.rules import describe_rules, same_game

from .constants import MAPS, SUMMARIES, map_count, status_count
from .options import DEFAULT_OPTIONS
from .stored import StoredCheckpoint, StoredNetwork


class TrainedElsewhereWarning(UserWarning):
    """An agent plays under other rules than those that it was trained for."""


def why_unfit(trunk: str, own: Rules, wanted: Rules) -> str | None:
    """Say why a built-in trunk's weights for `own` rules cannot serve `wanted`, if they cannot."""
    if len(own.fleet) != len(wanted.fleet):
        return (
            f"its network has weights for each of {len(own.fleet)} ships, "
            f"and this fleet has {len(wanted.fleet)}"
        )
    if trunk == "mlp" and (own.rows, own.cols) != (wanted.rows, wanted.cols):
        return f"an mlp network has weights for each cell of its {own.rows}x{own.cols} board"
    return None


def moved(checkpoint: StoredCheckpoint, rules: Rules | None, name: str) -> StoredCheckpoint:
    """Return the checkpoint for `rules`, with a warning if they are another game.

    Ships are paired by their rank in length. The placer is kept only if the same layouts are legal.
    `name` is what messages call the checkpoint.
    """
    network, own = checkpoint.network, checkpoint.network.rules
    if rules is None or rules == own:
        return checkpoint
    uniform_placer(rules)
    trained = f"{name} was made for {describe_rules(own)} rules, not {describe_rules(rules)}"
    if network.trunk_name in DEFAULT_OPTIONS:
        if reason := why_unfit(network.trunk_name, own, rules):
            raise InputError(f"{trained}: {reason}")
        network = replace(network, weights=_reordered(network, _pairing(own, rules)))
    network = replace(network, rules=rules)
    try:
        network.check()
    except InputError as error:
        raise InputError(f"{trained}: {error}") from None
    placer = checkpoint.placer and _moved_placer(checkpoint.placer, rules)
    if not same_game(own, rules):
        lost = " and hides its fleet uniformly" if checkpoint.placer and not placer else ""
        note = f"{trained}, so it was trained elsewhere: it may shoot less well here{lost}"
        warnings.warn(note, TrainedElsewhereWarning, stacklevel=2)
    return replace(checkpoint, network=network, placer=placer)


def _pairing(own: Rules, wanted: Rules) -> Ints:
    """Return, for each ship of `wanted`, the ship of `own` with the same rank in length."""
    ships = np.empty(len(own.fleet), np.int64)
    ships[np.argsort(wanted.lengths, stable=True)] = np.argsort(own.lengths, stable=True)
    return ships


def _reordered(network: StoredNetwork, ships: Ints) -> dict[str, Any]:
    """Return the weights with every row or column that belongs to a ship in the order `ships`."""
    count, cells = len(ships), network.rules.cells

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


def _moved_placer(placer: Mixture, rules: Rules) -> Mixture | None:
    own = placer.rules
    if len({(r.rows, r.cols, r.touching, *sorted(r.lengths)) for r in (own, rules)}) > 1:
        return None
    ships = _pairing(own, rules)
    habits = (Habit(rules, habit.liking[ships], habit.spacing) for habit in placer.habits)
    return Mixture(tuple(habits), placer.shares)
