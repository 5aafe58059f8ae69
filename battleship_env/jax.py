"""The `hit-only` game as pure JAX functions, for `jit`, `vmap` and `scan`.

Fleets are uniform, by rejection sampling. Under `vmap` both sides of a branch run, so dealing at a
game's end would run the whole loop for every game on every step. Instead each step proposes one
fleet, and keeps it as a spare if it is legal. The loop runs only if a game ends with no spare.
"""

from collections.abc import Mapping
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from .core.geometry import on_arrays, pack
from .core.placements import placements
from .core.rewards import SOLO_REWARDS, Rewards, resolve_rewards
from .core.state import StepCap, default_max_steps
from .core.views import View, check_view
from .envs.memory_tasks import MEMORY_TASKS, task_name
from .errors import InputError
from .formats.arguments import checked
from .rules import Rules, RulesLike, as_rules, describe_rules

try:
    import jax
    import jax.numpy as jnp
except ImportError as error:
    raise ImportError('battleship_env.jax needs JAX: pip install ".[jax]"') from error

__all__ = ["Env", "State", "make"]

_PILOT_FLEETS = 20_000  # a fleet is too dense if none of so many proposals is legal
_GOLDEN, _GUARDS = np.uint32(0x9E3779B9), np.uint32(0x80808080)


@checked
def make(
    task: str | None = None,
    *,
    rules: RulesLike | None = None,
    rewards: Mapping[str, float] | None = None,
    max_steps: StepCap | None = None,
    show_mask: bool | None = None,
) -> "Env":
    """Return a published task, or else the game of `Battleship-v0` in the `hit-only` view.

    Args:
        task: `popgym-easy`, `popgym-medium`, `popgym-hard` or `pobax`. Other arguments replace its.
        rules: Any rules that the view can show. The default is classic.
        rewards: Values for any of `miss`, `hit`, `win` and `illegal`.
        max_steps: The step cap.
        show_mask: If False, `action_mask` allows every cell.
    """
    given = {"rules": rules, "rewards": rewards, "max_steps": max_steps, "show_mask": show_mask}
    terms = {} if task is None else MEMORY_TASKS[task_name(task)].arguments()
    terms |= {name: value for name, value in given.items() if value is not None}
    game = as_rules(terms.get("rules", "classic"))
    check_view(View.HIT_ONLY, game)
    paid = resolve_rewards(terms.get("rewards"), SOLO_REWARDS)
    if paid.sunk != paid.hit:
        raise InputError("this game does not tell a sinking from a hit, so it has no sunk reward")
    cap = terms.get("max_steps", default_max_steps(game))
    return Env(game, paid, cap, terms.get("show_mask", True))


class State(NamedTuple):
    """One game. No policy may read it, since it holds the fleet."""

    layout: jax.Array
    """`(ships,)`: the fleet, as placing actions."""
    is_open: jax.Array
    """`(cells,)`: the cells not yet fired at."""
    steps: jax.Array
    hits: jax.Array
    spare: jax.Array
    """`(ships,)`: the next game's fleet, or -1 until a legal one is proposed."""
    counter: jax.Array
    """Makes each proposal differ from the last, even with the same key."""


class Env:
    """One game, as functions of a `State`. Get one from `make`.

    An action is a cell. An observation is `(cells + 1,)` float32: the last cell, one-hot, and then
    whether it hit. A cell that is closed, or off the board, earns the `illegal` reward.
    """

    def __init__(self, rules: Rules, rewards: Rewards, max_steps: int, show_mask: bool) -> None:
        self.rules, self.rewards, self.max_steps = rules, rewards, max_steps
        self.show_mask, self.num_actions = show_mask, rules.cells
        self.observation_shape = (rules.cells + 1,)
        table = placements(rules)
        self._positions = [np.flatnonzero(valid).astype(np.int32) for valid in table.valid]
        self._hulls, self._berths = np.moveaxis(table.packed, -1, 0).astype(np.uint32)
        corner = np.divmod(np.arange(rules.cells), rules.cols)
        self._cells = on_arrays(pack)((*corner, *corner), 0)[1].astype(np.uint32)
        rng = np.random.default_rng(0)
        pilot = np.stack([rng.choice(each, _PILOT_FLEETS) for each in self._positions], axis=1)
        if not any(
            (table.pair_gaps(part) > table.margin).all(1).any() for part in np.split(pilot, 20)
        ):
            raise InputError(f"the fleet is too dense to deal in JAX: {describe_rules(rules)}")

    @partial(jax.jit, static_argnums=0)
    def reset(self, key: jax.Array) -> tuple[jax.Array, State]:
        """Return the first observation, which is all zeros, and the state of a new game."""
        none, zero = jnp.full(len(self._positions), -1, jnp.int32), jnp.int32(0)
        counter = jax.random.bits(key, dtype=jnp.uint32)
        layout, counter = self._deal(key, none, counter, needed=True)
        state = State(layout, jnp.ones(self.num_actions, bool), zero, zero, none, counter)
        return jnp.zeros(self.observation_shape, jnp.float32), state

    @partial(jax.jit, static_argnums=0)
    def step(
        self, key: jax.Array, state: State, action: jax.Array | int
    ) -> tuple[jax.Array, State, jax.Array, jax.Array, dict[str, jax.Array]]:
        """Fire at a cell. Return the observation, state, reward, done and info.

        When a game is done, the observation and state are the next game's. `info` is the old one's:
        `truncated`, `steps`, `hits`, `illegal_action` and `final_observation`.
        """
        cells, paid, action = self.num_actions, self.rewards, jnp.asarray(action, jnp.int32)
        cell = jnp.clip(action, 0, cells - 1)
        legal = (action == cell) & state.is_open[cell]
        hit = legal & self._covers(state.layout, cell)
        steps, hits = state.steps + 1, state.hits + hit
        won = hits == sum(self.rules.lengths)
        done = won | (steps >= self.max_steps)
        reward = jnp.where(
            hit, paid.hit + won * paid.win, jnp.where(legal, paid.miss, paid.illegal)
        )
        index = jnp.arange(cells + 1)
        shown = jnp.where(index == cells, hit, index == action).astype(jnp.float32)
        spare, counter = self._propose(key, state.spare, state.counter)
        spare, counter = self._deal(key, spare, counter, needed=done)
        state = State(
            layout=jnp.where(done, spare, state.layout),
            is_open=done | (state.is_open & (index[:-1] != action)),
            steps=jnp.where(done, 0, steps),
            hits=jnp.where(done, 0, hits),
            spare=jnp.where(done, -1, spare),
            counter=counter,
        )
        info = {
            "truncated": done & ~won,
            "steps": steps,
            "hits": hits,
            "illegal_action": ~legal,
            "final_observation": shown,
        }
        return jnp.where(done, 0, shown), state, reward.astype(jnp.float32), done, info

    def action_mask(self, state: State) -> jax.Array:
        """Return `(cells,)`: True on each open cell, or on all if the task withholds the mask."""
        return state.is_open | (not self.show_mask)

    def hidden_fleet(self, state: State) -> jax.Array:
        """Return `(cells,)`: True on each ship's cells. It is a label, and never an input."""
        return self._covers(state.layout[..., None, :], jnp.arange(self.num_actions))

    def _covers(self, layout: jax.Array, cell: jax.Array) -> jax.Array:
        hulls = jnp.asarray(self._hulls)[jnp.arange(len(self._hulls)), layout]
        return _clash(hulls, jnp.asarray(self._cells)[cell][..., None]).any(axis=-1)

    def _propose(self, key: jax.Array, spare: jax.Array, counter: jax.Array) -> Any:
        """Put each ship anywhere on the board, and return that as the spare if none clash.

        The bits are a hash of the key and the counter. `jax.random` makes a step 60% longer.
        """
        words, layout, hulls, berths = jax.random.key_data(key), [], [], []
        for ship, positions in enumerate(self._positions):
            counter += _GOLDEN
            pick = _hash(_hash(counter ^ words[0]) + words[-1]) % np.uint32(len(positions))
            layout.append(jnp.asarray(positions)[pick])
            hulls.append(jnp.asarray(self._hulls[ship, positions])[pick])
            berths.append(jnp.asarray(self._berths[ship, positions])[pick])
        clashes = jnp.bool_(False)
        for one, other in combinations(range(len(layout)), 2):
            clashes |= _clash(hulls[one], berths[other])
        return jnp.where(clashes, spare, jnp.stack(layout)), counter

    def _deal(self, key: jax.Array, spare: jax.Array, counter: jax.Array, needed: Any) -> Any:
        """Return a legal spare where one is `needed`, and the counter."""
        return jax.lax.while_loop(
            lambda carry: needed & (carry[0][0] < 0),
            lambda carry: self._propose(key, *carry),
            (spare, counter),
        )


def _clash(hull: jax.Array, berth: jax.Array) -> jax.Array:
    """Compare packed boxes, as `geometry.clash` does."""
    return (berth - hull) & _GUARDS == _GUARDS


def _hash(word: jax.Array) -> jax.Array:
    """Mix 32 bits with MurmurHash3's finaliser."""
    word = (word ^ word >> 16) * np.uint32(0x85EBCA6B)
    word = (word ^ word >> 13) * np.uint32(0xC2B2AE35)
    return word ^ word >> 16
