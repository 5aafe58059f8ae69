"""Any agent with `scores`, given a model of its opponent."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from battleship_env import PastGame, Placer
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.internal import OPEN, Player, as_player, shooter_planes, uniform_placer

from ..networks.shooters import select_actions
from .hunting import EvasivePlacer
from .model import OpponentModel, fit_model
from .odds import log_odds
from .summary import summarise

_MIN_TEMPERATURE = 1e-3  # breaks ties at random


class AdaptingAgent:
    """Plays as `player` until it has met its opponent, and then leans on what it has learned.

    Any other attribute is that of the player.

    Args:
        player: An agent with `scores`.
        sharpness: The power of a cell's hit probability that the player's scores grow with.
        seed: Seeds the generator that `act` uses when it is given none.
    """

    def __init__(self, player: Player, sharpness: float = 1.0, seed: int | None = None) -> None:
        self._player, self._sharpness = player, sharpness
        self._model: OpponentModel | None = None
        self._rng = np.random.default_rng(seed)
        self.placer: Placer | None = player.placer

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._player, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_") or name == "placer":
            super().__setattr__(name, value)
        else:
            setattr(self._player.agent, name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_model" if key == "_memory" else key: state[key] for key in state})

    def adapted(self, history: Sequence[PastGame]) -> Self:
        """Return this agent as it plays after `history`."""
        player, agent = self._player, copy(self)
        agent._model, agent.placer = None, player.placer
        if history:
            agent._model = model = fit_model(player.rules, history)
            if model.hunting.seen.any():
                usual = player.placer or uniform_placer(player.rules)
                agent.placer = EvasivePlacer(model.hunting, usual)
        return agent

    def with_sampling(self, temperature: float | None, seed: int | None) -> Self:
        """Return a copy whose network samples at another temperature, with the same model."""
        agent, network = copy(self), self._player.agent.with_sampling(temperature, seed)
        agent._player = as_player(network, self._player.rules, self._player.name)
        agent._rng = self._rng if seed is None else np.random.default_rng(seed)
        return agent

    def lessons(self) -> list[str]:
        """Return what it has noticed about its opponent, as phrases addressed to them."""
        return summarise(self._model) if self._model else []

    def act(self, observations: Bytes, rng: np.random.Generator | None = None) -> Ints:
        """Return one open cell per observation."""
        if self._model is None or not len(observations):
            return self._player.act(observations, rng)
        return self._pick([self._model] * len(observations), observations, rng or self._rng)

    def scores(self, observations: Bytes) -> Floats:
        """Return the score of each cell, 0 where it is closed: `(batch, rows, cols)`."""
        scores: Floats = self._player.scores(observations)
        if self._model is None or not len(scores):
            return scores
        planes = shooter_planes(observations, self._player.rules)
        odds = log_odds([self._model] * len(planes), planes, self._player.rules)
        return np.asarray(scores * np.exp(self._sharpness * odds).reshape(scores.shape))

    @staticmethod
    def act_together(
        agents: Sequence["AdaptingAgent"], observations: Bytes, rng: np.random.Generator
    ) -> Ints:
        """Answer for copies of one agent that have adapted to an opponent each."""
        return agents[0]._pick([each._model for each in agents if each._model], observations, rng)

    def _pick(
        self, models: list[OpponentModel], observations: Bytes, rng: np.random.Generator
    ) -> Ints:
        player, count = self._player, len(models)
        planes = shooter_planes(observations, player.rules)
        logits = np.log(player.scores(observations).reshape(count, -1) + 1e-30)
        logits += self._sharpness * log_odds(models, planes, player.rules)
        logits[planes[:, OPEN].reshape(count, -1) == 0] = -np.inf
        return select_actions(logits, max(getattr(player, "temperature", 0), _MIN_TEMPERATURE), rng)
