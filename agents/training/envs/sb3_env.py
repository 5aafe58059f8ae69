"""The native batch of games as a stable-baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Annotated, Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from battleship_env import InputError
from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.internal import (
    MAX_ENVS,
    BatchEnv,
    Between,
    RulesLike,
    Seed,
    as_rules,
    checked,
    is_agent,
)

from ...loading import AgentLike, load, load_placer

Info = dict[str, Any]


@checked
def make_sb3_env(
    n_envs: Annotated[int, Between(1, MAX_ENVS)] = 1,
    rules: RulesLike | None = None,
    *,
    opponent: AgentLike | None = None,
    seed: Seed | None = None,
    env_id: str | None = None,
    trust: bool = False,
    **arguments: Any,
) -> "NativeVecEnv":
    """Return a batch of games, stepped by one kernel call, as a stable-baselines3 `VecEnv`.

    Args:
        n_envs: The number of games.
        rules: A preset's name, a `Rules`, a mapping of its fields or a file. The default is
            classic.
        opponent: Any agent. With one, the games are duels against it.
        seed: Seeds the first reset. An algorithm's own `seed` replaces it.
        env_id: Another of this project's registered ids, such as a published memory task.
        trust: Allows an `opponent` or a `placement` whose file can run code.
        **arguments: Those of the environment, such as `rewards`, `placement`, `place_ships`,
            `observation_view` and `observation_dtype`.
    """
    env_id = env_id or ("Battleship-v0" if opponent is None else "BattleshipDuel-v0")
    if rules is None:
        rules = gym.spec(env_id).kwargs.get("rules", "classic")
    arguments["rules"] = rules = as_rules(rules)
    if opponent is not None:
        arguments["opponent"] = load(opponent, rules, trust=trust)
    elif "place_ships" in arguments and env_id == "Battleship-v0":
        raise InputError("place_ships belongs to the duel; name an opponent, such as 'random'")
    if (placement := arguments.get("placement")) is not None:
        arguments["placement"] = load_placer(placement, rules, trust=trust)
    games = gym.make_vec(env_id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **arguments)
    if not isinstance(games, BatchEnv):
        raise InputError(f"{env_id} is not one of this project's environments")
    return NativeVecEnv(games, seed)


class NativeVecEnv(VecEnv):
    """A native batch that resets in the same step, behind the `VecEnv` interface.

    Infos are empty on ordinary steps, since stable-baselines3 walks through them game by game; the
    masks come from `action_masks()`. An illegal action sets `illegal_action`. A finished game has
    `terminal_observation`, `TimeLimit.truncated`, `episode` as `Monitor` writes it, `shots`, `hits`
    and `is_success`, which is whether the agent sank the whole fleet: in a duel, a win.

    Attributes:
        games: The Gymnasium vector environment underneath.
    """

    metadata: dict[str, Any]

    def __init__(self, games: BatchEnv, seed: int | None = None) -> None:
        if games.metadata["autoreset_mode"] is not AutoresetMode.SAME_STEP:
            raise InputError("stable-baselines3 needs a batch with autoreset_mode='SameStep'")
        self.games = games
        super().__init__(games.num_envs, games.single_observation_space, games.single_action_space)
        self.metadata = games.metadata
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._began = time.time()
        self.seed(seed)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset. One stream serves the batch, so nearby seeds share no games."""
        self._seeds = [seed] * self.num_envs
        return self._seeds

    def reset(self) -> NDArray[Any]:
        """Start every game anew, with the seed and options set since the last reset."""
        observations, _ = self.games.reset(seed=self._seeds[0])
        for row, options in enumerate(self._options):
            if options:
                only = np.arange(self.num_envs) == row
                observations, _ = self.games.reset(options=options | {"reset_mask": only})
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        return self._lasting(observations)

    def step_async(self, actions: Ints) -> None:
        """Hold the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Act in every game, and replace the finished ones at once."""
        observations, rewards, terminated, truncated, batch = self._step_games(self._actions)
        self._returns += rewards
        self._lengths += 1
        dones = terminated | truncated
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        for row in batch["illegal_action"].nonzero()[0]:
            infos[row]["illegal_action"] = True
        for row in dones.nonzero()[0].tolist():
            infos[row] = self._finish(row, batch, bool(truncated[row] and not terminated[row]))
        return self._lasting(observations), rewards.astype(np.float32), dones, infos

    def _lasting(self, observations: NDArray[Any]) -> NDArray[Any]:
        """Copy a live view, since stable-baselines3 stores an observation after the next step."""
        return observations if self.games.copy else observations.copy()

    def _step_games(self, actions: Ints) -> tuple[NDArray[Any], Floats, Bools, Bools, Info]:
        """Step the batch. A subclass that shapes the rewards does it here."""
        return self.games.step(actions)

    def _finish(self, row: int, batch: Info, truncated: bool) -> Info:
        """Return the info of a finished game, and start counting for the next one."""
        final = batch["final_info"]
        episode = {
            "r": float(self._returns[row]),
            "l": int(self._lengths[row]),
            "t": time.time() - self._began,
        }
        self._returns[row], self._lengths[row] = 0, 0
        return {
            "terminal_observation": batch["final_obs"][row],
            "TimeLimit.truncated": truncated,
            "episode": episode,
            "shots": int(final["shots"][row]),
            "hits": int(final["hits"][row]),
            "illegal_action": bool(final["illegal_action"][row]),
            "is_success": int(final["hits"][row]) == sum(self.games.rules.lengths),
        }

    def action_masks(self) -> Bools:
        """Return `(num_envs, actions)`: True for each legal action."""
        return self.games.action_masks()

    def hidden_fleets(self) -> Bytes:
        """Return `(num_envs, cells)` labels, never inputs: 0 for water, `i + 1` for ship `i`."""
        return self.games.hidden_fleets()

    def get_images(self) -> Sequence[Any]:
        """Return each game's frame: an image for `rgb_array`, and text for `ansi`."""
        return self.games.render() or [None] * self.num_envs

    def render(self, mode: str | None = None) -> Any:
        """Return the games tiled in one image for `rgb_array`, or as one text for `ansi`."""
        if self.render_mode == "ansi" and mode in (None, "ansi"):
            return "\n".join(self.get_images())
        return super().render(mode)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Return a method's result for each chosen game, as if each were an environment."""
        rows = list(self._get_indices(indices))
        if method_name == "reset":
            return self._reset_rows(rows, *args, **kwargs)
        if method_name == "get_wrapper_attr":
            return self.get_attr(args[0], rows)
        if method_name == "set_wrapper_attr":
            self.set_attr(args[0], args[1], rows)
            return [True] * len(rows)
        if method_name == "close":  # the games hold no window or file
            return [None] * len(rows)
        results = self.games.call(method_name, *args, **kwargs)
        return [results[row] for row in rows]

    def _reset_rows(
        self, rows: list[int], seed: int | None = None, options: Info | None = None
    ) -> list[tuple[NDArray[Any], Info]]:
        """Start new games in those rows alone, and return an observation and an info for each."""
        chosen = np.zeros(self.num_envs, np.bool_)
        chosen[rows] = True
        observations, infos = self.games.reset(
            seed=None if seed is None else [seed] * self.num_envs,
            options={**(options or {}), "reset_mask": chosen},
        )
        self._returns[rows], self._lengths[rows] = 0, 0
        keys = [key for key in infos if not key.startswith("_")]
        return [(observations[row].copy(), {key: infos[key][row] for key in keys}) for row in rows]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return an attribute once for each chosen game. Spaces are those of one game."""
        is_space = attr_name in ("observation_space", "action_space")
        value = getattr(self if is_space else self.games, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Change a setting of all the games. An `opponent` or `placement` may also be a name."""
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise InputError(f"the games of a batch share {attr_name}, so set it for all of them")
        if value is not None and attr_name == "placement":
            value = load_placer(value, self.games.rules)
        elif value is not None and attr_name == "opponent" and not is_agent(value):
            value = load(value, self.games.rules)
        self.games.set_attr(attr_name, [value] * self.num_envs)
        self.render_mode = self.games.render_mode

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Return True for `Monitor` alone, whose episode infos this class writes."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def close(self) -> None:
        """Close the batch."""
        self.games.close()
