"""`BattleshipDuel-v0`: the whole two-player game against any shooter."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from ..arrays import Bools, Bytes, Ints, Records
from ..boards import Matches
from ..engine import NOBODY, WATER
from ..errors import InputError, quote
from ..notation import parse_layout
from ..placers import FleetSupply, as_placer, placer_of
from ..protocols import Placer, Shooter
from ..random_shooter import RandomShooter
from ..reading import whole_number
from ..rewards import DUEL_REWARDS, resolve_rewards
from ..rules import Rules, as_rules, check_same_rules
from .seats import Seat
from .single import SingleEnv
from .task import Step, Task
from .vector import BatchEnv, checked_num_envs

AGENT, OPPONENT = 0, 1


def _checked_opponent(opponent: Shooter | None, rules: Rules) -> Shooter:
    if opponent is None:
        return RandomShooter(rules)
    if not isinstance(opponent, Shooter):
        raise InputError(
            f"opponent must have act(observations, rng), but is {quote(opponent)}; "
            "battleship_agents.load turns a name or a checkpoint into a shooter"
        )
    if isinstance(own := getattr(opponent, "rules", None), Rules):
        check_same_rules("the opponent", own, rules)
    return opponent


class _Duel(Task):
    options = ("layout", "own_layout", "first")

    def __init__(
        self,
        count: int,
        rules: Rules | str,
        opponent: Shooter | None,
        place_ships: bool,
        placement: Placer | str | None,
        rewards: Mapping[str, float] | None,
        max_steps: int | None,
    ) -> None:
        self.rules = rules = as_rules(rules)
        self._opponent = _checked_opponent(opponent, rules)
        enemy = placer_of(opponent, rules) if placement is None else as_placer(placement, rules)
        self._fleets = [FleetSupply(p, rules, count) for p in (as_placer("uniform", rules), enemy)]
        self._matches = Matches(rules, count, resolve_rewards(rewards, DUEL_REWARDS), max_steps)
        self._seat = Seat(self._matches, AGENT, place_ships)
        self._place_ships = place_ships
        self.actions = self._seat.actions

    def discard_dealt(self) -> None:
        for supply in self._fleets:
            supply.discard()

    def reset(self, which: Ints, rng: np.random.Generator, options: Mapping[str, Any]) -> None:
        count = len(which)
        first = (rng.random(count) < 0.5).astype(np.int64)
        if options.get("first") is not None:
            first[:] = whole_number("first", options["first"], 0, 1)
        layouts = {}
        for player, key in ((OPPONENT, "layout"), (AGENT, "own_layout")):
            if options.get(key) is not None:
                layouts[player] = np.tile(parse_layout(options[key], self.rules), (count, 1))
            elif player == OPPONENT or not self._place_ships:
                layouts[player] = self._fleets[player].take(count, rng)
        self._matches.start(which, first)
        for player, positions in layouts.items():
            self._matches.place(player, which, positions)
        self._seat.update_masks(which)
        self._let_opponent_fire(which, rng)

    def step(self, actions: Ints, active: Bools, rng: np.random.Generator) -> Step:
        which = active.nonzero()[0]
        rewards = np.zeros(len(active))
        illegal, capped = np.zeros((2, len(active)), np.bool_)
        rewards[which], illegal[which], capped[which] = self._seat.act(which, actions[which])
        self._let_opponent_fire(which, rng)
        winner = self._matches.winner
        rewards[active & (winner == OPPONENT)] += self._matches.rewards.loss
        terminated = active & (winner != NOBODY)
        return rewards, terminated, capped & ~terminated, illegal

    def _let_opponent_fire(self, which: Ints, rng: np.random.Generator) -> None:
        if self._place_ships:
            which = which[~self._seat.placing()[which]]
        self._matches.play_turns(OPPONENT, self._opponent, which, rng, "the opponent")

    def observations(self) -> Bytes:
        return self._matches.observations(AGENT)

    def masks(self) -> Bytes:
        return self._seat.masks()

    def targets(self) -> Records:
        return self._matches.boards[self._matches.side(AGENT)]

    def hidden_fleets(self) -> Bytes:
        return self._matches.ship_at[self._matches.side(AGENT)] - np.int8(WATER)

    def grids(self, row: int) -> list[Ints]:
        return self._seat.grids(row)


class BattleshipDuelEnv(SingleEnv):
    """Sink the opponent's fleet before it sinks yours. It takes its turns inside `step`.

    Actions:
        `Discrete(rows * cols)`, the cell to fire at. With `place_ships` the space is twice as
        large, and the first steps each place a ship in fleet order: the action is its top or left
        cell, plus `rows * cols` to point it down. The mask never leads to a dead end.

    Observations:
        The planes of `Battleship-v0`, one plane for each of the agent's ships, then `DuelPlane`.

    Rewards:
        +1 for a win and -1 for a loss.

    Episode end:
        Terminates when either fleet is sunk; if the opponent wins before the agent's first shot,
        the first step says so. Truncates after `max_steps` steps.

    Reset options:
        `layout` fixes the opponent's fleet, `own_layout` the agent's, and `first` the first
        shooter: 0 for the agent, 1 for the opponent.

    Args:
        rules: A `Rules` or a preset's name.
        opponent: Any `Shooter`. The default fires at random.
        place_ships: Whether the agent places its own fleet, which is otherwise dealt uniformly.
        placement: How the opponent hides its fleet. The default is its own placer, or uniformly.
        rewards: Values for any of `miss`, `hit`, `sunk`, `win`, `loss` and `illegal`.
        strict: Raise `IllegalMoveError` for a masked action.
        max_steps: The step cap. Only illegal actions can reach the default.
        render_mode: `ansi`, `human` or `rgb_array`.
    """

    def __init__(
        self,
        rules: Rules | str = "classic",
        *,
        opponent: Shooter | None = None,
        place_ships: bool = False,
        placement: Placer | str | None = None,
        rewards: Mapping[str, float] | None = None,
        strict: bool = False,
        max_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        task = _Duel(1, rules, opponent, place_ships, placement, rewards, max_steps)
        super().__init__(task, strict, render_mode)


class BattleshipDuelVectorEnv(BatchEnv):
    """`num_envs` games of `BattleshipDuelEnv`, with the batch options of `BattleshipVectorEnv`."""

    def __init__(
        self,
        num_envs: int = 1,
        rules: Rules | str = "classic",
        *,
        opponent: Shooter | None = None,
        place_ships: bool = False,
        placement: Placer | str | None = None,
        rewards: Mapping[str, float] | None = None,
        strict: bool = False,
        max_steps: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        max_episode_steps: int | None = None,
    ) -> None:
        count = checked_num_envs(num_envs)
        cap = max_episode_steps if max_steps is None else max_steps
        task = _Duel(count, rules, opponent, place_ships, placement, rewards, cap)
        super().__init__(task, strict, render_mode, autoreset_mode, copy)
