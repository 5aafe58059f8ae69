"""The two-player game for PettingZoo."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, SupportsIndex

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike
from pettingzoo import AECEnv

from ..arrays import NOBODY, ONLY, Bytes
from ..core.views import View
from ..errors import IllegalMoveError, InputError
from ..formats.arguments import Seed, checked
from ..formats.values import whole_number
from ..notation import rendering
from ..notation.layouts import parse_layout
from ..placement.uniform import uniform_placer
from ..rules import RulesLike, as_rules
from .adapter import METADATA, Setting, fixed
from .single import checked_action
from .spaces import observation_space, seat_view
from .two_player import TwoPlayerGames

_AGENTS = ("player_0", "player_1")


class _Fixed(Setting[Any]):
    def __set__(self, env: object, value: object) -> None:
        raise fixed(self._name)


class BattleshipAECEnv(AECEnv):  # type: ignore[misc]
    """Both seats of the duel. `aec_env` documents the interface."""

    metadata = METADATA | {"name": "battleship_v0", "is_parallelizable": False}
    rules = _Fixed(lambda env: env._games.rules)
    max_steps = _Fixed(lambda env: env._games.max_steps)
    place_ships = _Fixed(lambda env: env._games.place_ships)
    strict = _Fixed(lambda env: env._strict)
    observation_view = _Fixed(lambda env: env._view)
    _view = View.DUEL

    @checked
    def __init__(
        self,
        rules: RulesLike,
        place_ships: bool,
        rewards: Mapping[str, float] | None,
        strict: bool,
        max_steps: int | None,
        render_mode: str | None,
        observation_view: str = "duel",
        observation_dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        self._view = seat_view(observation_view, place_ships)
        self._games = TwoPlayerGames(as_rules(rules), 1, rewards, max_steps, place_ships)
        uniform_placer(self.rules)  # refuses rules that cannot be played
        self.render_mode = rendering.check_render_mode(render_mode)
        self.possible_agents = list(_AGENTS)
        self._strict, self._rng, actions = strict, np.random.default_rng(), self._games.actions
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(actions) for agent in _AGENTS
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_space(self._view, self.rules, observation_dtype),
                action_mask=spaces.MultiBinary(actions),
            )
            for agent in _AGENTS
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_seats" in state:  # pickled by release 0.2 or earlier
            (one, other), _ = state.pop("_seats"), state.pop("_match")
            state["_games"] = one.merged(other)
        self.__dict__.update(state)

    @cached_property
    def state_space(self) -> spaces.Space[Any]:
        """The space of `state`."""
        planes, rows, cols = self._games.shape
        dtype = self.observation_spaces[_AGENTS[0]]["observation"].dtype
        return spaces.Box(0, 1, (2 * planes, rows, cols), dtype)  # type: ignore[arg-type]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return an agent's observation space, the same object every time."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Return an agent's action space, the same object every time."""
        return self.action_spaces[agent]

    @checked
    def reset(self, seed: Seed | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a new game. Unknown options are ignored, as PettingZoo requires."""
        options = options or {}
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        first = int(self._rng.integers(2))
        if options.get("first") is not None:
            first = whole_number("first", options["first"], 0, 1)
        if options.get("layouts") is not None:
            if not isinstance(options["layouts"], Collection) or len(options["layouts"]) != 2:
                raise InputError("layouts must hold one layout for each of the two players")
            layouts = [parse_layout(layout, self.rules) for layout in options["layouts"]]
        else:
            placer = uniform_placer(self.rules)
            layouts = [] if self._games.place_ships else list(placer.place(2, self._rng))
        given = {player: layout[None] for player, layout in enumerate(layouts)}
        self._games.begin(ONLY, np.array([first]), given)
        self.agents = list(_AGENTS)
        self.rewards = dict.fromkeys(_AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(_AGENTS, 0.0)
        self.terminations = dict.fromkeys(_AGENTS, False)
        self.truncations = dict.fromkeys(_AGENTS, False)
        self._skip_agent_selection = None
        self._pass_turn(offender=None)

    def step(self, action: SupportsIndex | None) -> None:
        """Act for `agent_selection`. After an illegal action it is the same agent's turn."""
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        player = _AGENTS.index(agent)
        number = checked_action(action, self._games.actions)  # type: ignore[arg-type]
        if self._strict and not self._games.masks(player)[0, number]:
            raise IllegalMoveError(f"action {number} is not legal for {agent} now")
        reward, illegal, capped = self._games.act(player, ONLY, np.array([number]))
        won = bool(self._games.winner[0] != NOBODY)
        self._cumulative_rewards[agent] = 0.0
        self.rewards[agent] = float(reward[0])
        self.rewards[_AGENTS[1 - player]] = self._games.rewards.loss if won else 0.0
        self.terminations = dict.fromkeys(_AGENTS, won)
        self.truncations = dict.fromkeys(_AGENTS, bool(capped[0]) and not won)
        self._accumulate_rewards()
        self._pass_turn(offender=agent if illegal[0] else None)

    def observe(self, agent: str) -> dict[str, Bytes]:
        """Return an agent's planes and its mask, which is empty unless it is to act."""
        player = _AGENTS.index(agent)
        mask = self._games.masks(player)[0]
        if agent != self.agent_selection or self._games.winner[0] != NOBODY:
            mask[:] = 0
        observation = self._games.info_state(player).show(self._view, ONLY)[0]
        dtype = self.observation_spaces[agent]["observation"].dtype
        return {"observation": observation.astype(dtype), "action_mask": mask}

    def state(self) -> Bytes:
        """Return both players' duel planes, `player_0`'s first, for a centralised critic.

        It shows both fleets, so no policy may read it.
        """
        shape = self.state_space.shape or ()
        return self._games.planes.reshape(shape).astype(self.state_space.dtype)

    def render(self) -> Any:
        """Draw both grids as a spectator sees them, with unhit ships only at the end."""
        return rendering.render(
            self.render_mode, [self._games.grids(each, 0)[0] for each in (0, 1)]
        )

    def close(self) -> None:
        """Do nothing: no window or file is held."""

    def _pass_turn(self, offender: str | None) -> None:
        placing = [player for player in (0, 1) if self._games.placing(player)[0]]
        turn, winner = self._games.turn[0], self._games.winner[0]
        player = placing[0] if placing else turn if winner == NOBODY else 1 - winner
        self.agent_selection: str = _AGENTS[player]
        self.infos = {
            agent: {
                "shots": int(board["shots"]),
                "hits": int(board["hits"]),
                "illegal_action": agent == offender,
            }
            for agent, board in zip(_AGENTS, self._games.boards, strict=True)
        }
        if self.render_mode == "human":
            self.render()
