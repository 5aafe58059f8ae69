"""`BattleshipDuel-v0`: the whole two-player game against any agent."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import DTypeLike

from ..arrays import NOBODY, Bools, Bytes, Ints
from ..core.views import View
from ..formats.arguments import checked
from ..formats.values import whole_number
from ..notation.layouts import parse_layout
from ..placement.placers import LayoutBuffer, Placer, as_placer
from ..players.player import as_player
from ..players.protocols import Agent
from ..players.random_shooter import RandomShooter
from ..players.runner import MAX_SERIES, Runner
from ..rules import RulesLike, as_rules
from .single import SingleEnv
from .spaces import seat_view
from .task import Step, Task
from .two_player import TwoPlayerGames
from .vector import BatchEnv, NumEnvs, step_cap

AGENT, OPPONENT = 0, 1


class _Duel(Task):
    """A batch of duels, in which a `Runner` takes the opponent's turns."""

    options = ("layout", "own_layout", "first")
    view = View.DUEL
    boards: TwoPlayerGames
    # Former opponents, oldest first, each with the rows whose games it has yet to finish.
    _outgoing: list[tuple[Runner, Bools]]

    def __init__(
        self,
        count: int,
        rules: RulesLike,
        opponent: Agent | None,
        place_ships: bool,
        placement: Placer | str | None,
        rewards: Mapping[str, float] | None,
        max_steps: int | None,
        view: str,
        series: int,
    ) -> None:
        self.rules = rules = as_rules(rules)
        self.view, self.place_ships = seat_view(view, place_ships), place_ships
        self.boards = TwoPlayerGames(rules, count, rewards, max_steps, place_ships)
        self.actions = self.boards.actions
        self._fleets = [LayoutBuffer(as_placer("uniform", rules), rules, count) for _ in (0, 1)]
        self._bring_in(opponent, series)
        self.placement = placement

    @property
    def opponent(self) -> Agent | None:
        """The opponent as given. A new one takes over at once, unless it has state."""
        return self._agent

    @opponent.setter
    def opponent(self, agent: Agent | None) -> None:
        self._replace(agent, self.series)

    @property
    def series(self) -> int:
        """The games after which the opponent forgets. Setting it makes it forget now."""
        return self._opponent.series

    @series.setter
    def series(self, series: int) -> None:
        self._replace(self._agent, series)

    @property
    def placement(self) -> Placer | str | None:
        """How the opponent's fleets are hidden in the games to come. With None, as it chooses."""
        return self._placement

    @placement.setter
    def placement(self, placement: Placer | str | None) -> None:
        placer = (self._opponent.player.placer or "uniform") if placement is None else placement
        self._fleets[OPPONENT].placer = as_placer(placer, self.rules)
        self._placement: Placer | str | None = placement

    def _replace(self, agent: Agent | None, series: int) -> None:
        outgoing = [*self._outgoing, (self._opponent, np.ones(self.boards.count, np.bool_))]
        self._bring_in(agent, series)
        self.placement = self._placement
        if self._opponent.player.has_state:  # which can only start with a game
            self._outgoing = outgoing

    def _bring_in(self, agent: Agent | None, series: int) -> None:
        rules, count = self.rules, self.boards.count
        player = as_player(RandomShooter(rules) if agent is None else agent, rules, "the opponent")
        series = whole_number("series", series, 1, MAX_SERIES)
        self._agent, self._opponent = agent, Runner(player, count, series)
        self._played = np.zeros(count, np.bool_)  # rows whose last game the opponent may learn from
        self._outgoing = []
        if self._opponent.adapts:
            self.boards.keep_log()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_seat" in state:  # pickled by release 0.2 or, with a bare agent for the runner, by 0.1
            old = vars(self)
            del old["_matches"]
            self.boards, self.place_ships = old.pop("_seat").merged(), old.pop("_place_ships")
            self._placement = None if old.pop("_hides_itself", 0) else self._fleets[OPPONENT].placer
            if isinstance(self._opponent, Runner):
                self._agent, self._outgoing = self._opponent.player.agent, []
            else:
                self._bring_in(self._opponent, series=1)

    def forget(self, which: Ints) -> None:
        for supply in self._fleets:
            supply.discard()
        self._opponent.forget(which)
        self._played[which] = False

    def reset(self, which: Ints, rng: np.random.Generator, options: Mapping[str, Any]) -> None:
        count, matches, opponent = len(which), self.boards, self._opponent
        first = (rng.random(count) < 0.5).astype(np.int64)
        if options.get("first") is not None:
            first[:] = whole_number("first", options["first"], 0, 1)
        layouts = {}
        for player, key in ((OPPONENT, "layout"), (AGENT, "own_layout")):
            if options.get(key) is not None:
                layouts[player] = np.tile(parse_layout(options[key], self.rules), (count, 1))
            elif player == OPPONENT or not self.place_ships:
                layouts[player] = self._fleets[player].take(count, rng)
        if opponent.adapts:
            finished = which[self._played[which] & (matches.winner[which] != NOBODY)]
            self._played[which] = True
            opponent.finish_matches(matches, OPPONENT, finished)
            if self._placement is None and options.get("layout") is None:
                layouts[OPPONENT] = opponent.hide(which, layouts[OPPONENT], rng)
        for _, playing in self._outgoing:
            playing[which] = False
        self._outgoing = [each for each in self._outgoing if each[1].any()]
        matches.begin(which, first, layouts)
        opponent.begin(which, rng)
        self._let_opponent_fire(which, rng)

    def step(self, actions: Ints, active: Bools, rng: np.random.Generator) -> Step:
        which = active.nonzero()[0]
        rewards = np.zeros(len(active))
        illegal, capped = np.zeros((2, len(active)), np.bool_)
        rewards[which], illegal[which], capped[which] = self.boards.act(
            AGENT, which, actions[which]
        )
        self._let_opponent_fire(which, rng)
        winner = self.boards.winner
        terminated = active & (winner != NOBODY)
        if len(ended := terminated.nonzero()[0]):
            rewards[ended[winner[ended] == OPPONENT]] += self.boards.rewards.loss
            capped[ended] = False
        return rewards, terminated, capped, illegal

    def _let_opponent_fire(self, which: Ints, rng: np.random.Generator) -> None:
        if self.place_ships:
            which = which[~self.boards.placing(AGENT)[which]]
        for former, playing in self._outgoing:
            former.take_turns(self.boards, OPPONENT, which[playing[which]], rng)
        self._opponent.take_turns(self.boards, OPPONENT, which, rng)

    def masks(self) -> Bytes:
        return self.boards.masks(AGENT)

    def grids(self, row: int) -> list[Ints]:
        return self.boards.grids(AGENT, row)


class BattleshipDuelEnv(SingleEnv):
    """Sink the opponent's fleet before it sinks yours. It takes its turns inside `step`.

    Action space:
        `Discrete(rows * cols)`, the cell to fire at. With `place_ships` the space is twice as
        large, and the first steps each place a ship in fleet order: the action is its top or left
        cell, plus `rows * cols` to point it down. The mask never leads to a dead end.

    Observation space:
        The planes of `Battleship-v0`, one plane for each of the agent's ships, then `DuelPlane`.

    Rewards:
        +1 for a win and -1 for a loss.

    Starting state:
        The reset option `layout` fixes the opponent's fleet, `own_layout` the agent's, and `first`
        the first shooter: 0 for the agent, 1 for the opponent. Each is otherwise drawn.

    Episode end:
        Terminates when either fleet is sunk; if the opponent wins before the agent's first shot,
        the first step says so. Truncates after `max_steps` steps.

    Information:
        As in `Battleship-v0`.

    Args:
        rules: A preset's name, a `Rules`, a mapping of its fields or a file.
        opponent: Any agent. The default fires at random. Setting `env.unwrapped.opponent` swaps it
            at once or, if the new one has state, from the next game.
        place_ships: Whether the agent places its own fleet, which is otherwise dealt uniformly.
        placement: How the opponent hides its fleet. The default is its own placer, or uniformly.
        rewards: Values for any of `miss`, `hit`, `sunk`, `win`, `loss` and `illegal`.
        strict: Raise `IllegalMoveError` for a masked action.
        max_steps: The step cap. Only illegal actions can reach the default.
        render_mode: `ansi`, `human` or `rgb_array`.
        observation_view: What the agent is shown: the name of a `View`.
        observation_dtype: A type such as `np.float32`, for a `Box` in place of `MultiBinary`.
        series: An opponent that adapts learns from its finished games, and starts afresh after
            this many, or when `reset` is given a seed. With 1 it never learns.
    """

    @checked
    def __init__(
        self,
        rules: RulesLike = "classic",
        *,
        opponent: Agent | None = None,
        place_ships: bool = False,
        placement: Placer | str | None = None,
        rewards: Mapping[str, float] | None = None,
        strict: bool = False,
        max_steps: int | None = None,
        render_mode: str | None = None,
        observation_view: str = "duel",
        observation_dtype: DTypeLike | None = None,
        series: int = 100,
    ) -> None:
        task = _Duel(
            1, rules, opponent, place_ships, placement, rewards, max_steps, observation_view, series
        )
        super().__init__(task, strict, render_mode, observation_dtype)


class BattleshipDuelVectorEnv(BatchEnv):
    """`num_envs` games of `BattleshipDuelEnv`, with the batch options of `BattleshipVectorEnv`."""

    @checked
    def __init__(
        self,
        num_envs: NumEnvs = 1,
        rules: RulesLike = "classic",
        *,
        opponent: Agent | None = None,
        place_ships: bool = False,
        placement: Placer | str | None = None,
        rewards: Mapping[str, float] | None = None,
        strict: bool = False,
        max_steps: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        max_episode_steps: int | None = None,
        observation_view: str = "duel",
        observation_dtype: DTypeLike | None = None,
        series: int = 100,
        disable_env_checker: bool | None = None,
    ) -> None:
        count, cap = num_envs, step_cap(max_steps, max_episode_steps)
        task = _Duel(
            count, rules, opponent, place_ships, placement, rewards, cap, observation_view, series
        )
        super().__init__(
            task, strict, render_mode, observation_dtype, autoreset_mode, copy, max_episode_steps
        )
