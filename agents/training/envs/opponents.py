"""Several opponents as one agent: a list of them, or a run's own past checkpoints."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from battleship_env import InputError, Rules, View
from battleship_env.arrays import Bools, Bytes, Ints
from battleship_env.internal import PARTIAL_SUFFIX, Player, as_player, view_shape

from ...loading import load_player
from ..config import Config
from ..plan import Plan
from ..resume_state import Validation
from ..run_folder import POOL, folder_of, step_name


class OpponentPool:
    """An agent that lets one of its members, drawn at random, play each game.

    Members that keep no state may be replaced at any time. Another then takes over their games.
    """

    observation_view = View.DUEL  # the board is its first planes, so this serves both

    def __init__(self, members: Sequence[Player], rules: Rules) -> None:
        self.members, self.rules = list(members), rules
        self.placer = _AnyPlacer(members, rules) if any(each.placer for each in members) else None

    def initial_state(self, count: int, rng: np.random.Generator) -> Any:
        """Return `(count, 2)` objects: the draw that picks a game's member, and its state."""
        state = np.empty((count, 2), object)
        state[:, 0] = rng.random(count)
        for index, member in enumerate(self.members):
            if member.has_state:
                rows = np.flatnonzero(self._playing(state) == index)
                _keep_rows(state, rows, member.fresh_state(count, rng)[rows])
        return state

    def act_with_state(
        self, observations: Bytes, masks: Bools, state: Any, rng: np.random.Generator
    ) -> tuple[Ints, Any]:
        """Return each game's cell, as its member chooses it from the view that it declares."""
        cells, state = np.empty(len(state), np.int64), state.copy()
        for index in np.unique(playing := self._playing(state)):
            member, rows = self.members[index], np.flatnonzero(playing == index)
            seen = observations[rows, : view_shape(member.observation_view, self.rules)[0]]
            if member.has_state:
                own = np.concatenate(state[rows, 1])
                cells[rows], own = member.choose(seen, masks[rows], own, rng)
                _keep_rows(state, rows, own)
            else:
                cells[rows] = member.checked(member.act(seen, rng), len(rows))
        return cells, state

    def _playing(self, state: Any) -> Ints:
        return np.asarray(state[:, 0] * len(self.members), np.int64)


def _keep_rows(state: Any, rows: Ints, own: Any) -> None:
    for index, row in enumerate(rows):
        state[row, 1] = own[index : index + 1].copy()


class PastCheckpoints(OpponentPool):
    """The latest `pool_size` checkpoints that a run has measured. They are kept in its folder.

    Attributes:
        steps: The step at which each member was saved.
    """

    def __init__(self, config: Config, curve: Sequence[Validation]) -> None:
        super().__init__([], config.rules)
        self._folder, self._size = folder_of(config) / POOL, config.pool_size
        self.steps: list[int] = []
        kept = [each.steps for each in curve if (self._folder / step_name(each.steps)).exists()]
        for steps in kept[-self._size :]:
            self._admit(steps)

    def add(self, steps: int, save: Callable[[Path], object]) -> None:
        """Save a checkpoint into the pool, in place of the oldest if it is full."""
        if steps in self.steps:
            return
        self._folder.mkdir(exist_ok=True)
        # The one about to leave keeps its file for now: a kill could take the run back to it.
        ours = {*self._folder.glob("step-*.safetensors"), *self._folder.glob(f".*{PARTIAL_SUFFIX}")}
        for path in ours - {self._folder / step_name(kept) for kept in self.steps}:
            with suppress(OSError):
                path.unlink()
        save(self._folder / step_name(steps))
        self._admit(steps)

    def rated(self, curve: Sequence[Validation]) -> list[tuple[Player, float]]:
        """Return the members that have a rating in `curve`, each with it."""
        ratings = {each.steps: each.rating for each in curve if each.rating is not None}
        pool = zip(self.members, self.steps, strict=True)
        return [(member, ratings[steps]) for member, steps in pool if steps in ratings]

    def _admit(self, steps: int) -> None:
        path, name = self._folder / step_name(steps), f"the checkpoint of step {steps:,}"
        member = load_player(path, self.rules, name, trust=True)
        self.members = [*self.members, member][-self._size :]
        self.steps = [*self.steps, steps][-self._size :]


def training_opponent(plan: Plan, past: PastCheckpoints | None) -> Player | None:
    """Return the agent that plays all of a run's training duels, if it has any."""
    rules = plan.config.rules
    players = [*plan.opponents, *([as_player(past, rules, "self")] if past else [])]
    if len(players) > 1:
        return as_player(OpponentPool(players, rules), rules, "the opponents")
    return players[0] if players else None


def check_opponents(plan: Plan) -> None:
    """Refuse to pool an agent whose view cannot be cut from the duel's planes."""
    views = {player.name: player.observation_view for player in plan.opponents}
    if plan.self_play:
        views["this run's agent"] = View(plan.config.observation_view)
    for name, view in views.items() if plan.self_play or len(plan.opponents) > 1 else ():
        if view not in (View.BOARD, View.DUEL):
            raise InputError(
                f"{name} has the view {view}, but the opponents of a list or of `self` "
                "must have the view board or duel"
            )


class _AnyPlacer:
    """Hides each fleet as a member drawn at random would."""

    def __init__(self, members: Sequence[Player], rules: Rules) -> None:
        self.rules, self._members = rules, members

    def place(self, count: int, rng: np.random.Generator) -> Ints:
        layouts = np.array([member.deal(count, rng) for member in self._members])
        return layouts[rng.integers(len(layouts), size=count), np.arange(count)]
