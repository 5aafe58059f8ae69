"""A stock policy as an agent: it fires, remembers if it was trained to, and may place its fleet."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor

from battleship_env import Plane
from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.envs.duel import BattleshipDuelVectorEnv
from battleship_env.errors import user_code

from ...support.seeds import draw_seed
from ..policy import BattleshipPolicy
from ..shooters import Singles, SoftmaxAgent, StatefulShooter, StatelessShooter, select_actions
from .preprocessing import Preprocessor


class SB3Policy:
    """Any stock policy, as one function from observations and state to preferences.

    A game's state is a flag that it has begun, the earlier observations of a stack, and an LSTM's
    hidden and cell states. It is empty for a policy that has neither a stack nor an LSTM.
    """

    def __init__(self, name: str, policy: BasePolicy, inputs: Preprocessor) -> None:
        self.name, self.inputs = name, inputs
        self.rules, self.view = inputs.rules, inputs.arrangement.view
        self.places = inputs.actions > self.rules.cells
        self.samples = hasattr(policy, "get_distribution")
        self.network = policy.network if isinstance(policy, BattleshipPolicy) else None
        self._policy: Any = policy
        self._lstm = getattr(policy, "lstm_actor", None)
        memory = 2 * self._lstm.num_layers * self._lstm.hidden_size if self._lstm else 0
        kept = inputs.earlier_size + memory
        self.state_size = 1 + kept if kept else 0

    def new_state(self, count: int) -> Singles:
        """Return the state of `count` new games."""
        return np.zeros((count, self.state_size), np.float32)

    def prefer(self, observations: Bytes, masks: Bools, state: Singles) -> tuple[Floats, Singles]:
        """Return each action's logit or value, `-inf` where it is masked, and the next state."""
        masks = np.pad(masks, ((0, 0), (0, self.inputs.actions - masks.shape[1])))
        begun, earlier, memory = np.split(state, [1, 1 + self.inputs.earlier_size], axis=1)
        batch, earlier = self.inputs.prepare(observations, masks, earlier, begun.sum(axis=1) == 0)
        device = self._policy.device
        with user_code(self.name), torch.no_grad():
            values, after = self._run(obs_as_tensor(batch, device), torch.tensor(memory).to(device))
        state = np.hstack([np.ones_like(begun), earlier, after.cpu().numpy()])
        return np.where(masks, values.double().cpu().numpy(), -np.inf), state

    def _run(self, batch: Any, memory: Tensor) -> tuple[Tensor, Tensor]:
        policy, count = self._policy, len(memory)
        if self._lstm:
            states = memory.view(count, 2, -1, self._lstm.hidden_size).permute(1, 2, 0, 3)
            choice, after = policy.get_distribution(batch, tuple(states), memory.new_zeros(count))
            return choice.distribution.logits, torch.stack(after).permute(2, 0, 1, 3).flatten(1)
        if self.samples:
            return policy.get_distribution(batch).distribution.logits, memory
        if hasattr(policy, "q_net"):
            return policy.q_net(batch), memory
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(batch).mean(dim=1), memory
        return policy.action_net(policy.extract_features(batch, policy.features_extractor)), memory

    def placing_games(self, count: int, seed: int) -> tuple[BattleshipDuelVectorEnv, Bytes]:
        """Return duels in which no ship is placed yet, and their first observations."""
        games = BattleshipDuelVectorEnv(count, self.rules, place_ships=True)
        return games, games.reset(seed=seed)[0]


class SB3Placer:
    """Places a fleet ship by ship, as the policy did in training.

    A policy that samples its actions does so here too, or it would hide every fleet alike.
    """

    def __init__(self, policy: SB3Policy, temperature: float | None) -> None:
        self.rules, self._policy = policy.rules, policy
        self._temperature = float(policy.samples) if temperature is None else temperature

    def place(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `(count, ships)` positions."""
        return np.stack(list(self._positions(count, rng)), axis=1)

    def _positions(self, count: int, rng: np.random.Generator) -> Iterator[Ints]:
        games, observations = self._policy.placing_games(count, draw_seed(rng))
        state = self._policy.new_state(count)
        for _ in self.rules.fleet:
            preferences, state = self._policy.prefer(observations, games.action_masks(), state)
            yield (positions := select_actions(preferences, self._temperature, rng))
            observations = games.step(positions)[0]


class _StockAgent(SoftmaxAgent):
    def __init__(self, policy: SB3Policy) -> None:
        super().__init__(policy.rules, policy.view, 0.0)
        self.placer = SB3Placer(policy, None) if policy.places else None
        self.network, self._policy = policy.network, policy

    def with_sampling(self, temperature: float | None, seed: int | None) -> Self:
        agent = super().with_sampling(temperature, seed)
        if temperature is not None and self._policy.places:
            agent.placer = SB3Placer(self._policy, temperature)
        return agent


class SB3Shooter(_StockAgent, StatelessShooter):
    """Plays a policy that sees the board and keeps nothing between shots.

    Attributes:
        network: The network of a `BattleshipPolicy`, for `export` and `init_from`, or None.
    """

    def _prefer_in_torch(self, planes: Bytes) -> Floats:
        masks = planes[:, Plane.OPEN].reshape(len(planes), -1) == 1
        preferences = self._policy.prefer(planes, masks, self._policy.new_state(len(planes)))[0]
        return preferences[:, : self.rules.cells]

    _run = _prefer_in_torch  # pickled agents name it


class StatefulSB3Shooter(_StockAgent, StatefulShooter):
    """Plays a policy that has a stack or an LSTM, or whose view does not hold the mask."""

    @property
    def state_size(self) -> int:
        """The length of the policy's state."""
        return self._policy.state_size

    def _step(self, observations: Bytes, masks: Bools, state: Singles) -> tuple[Floats, Singles]:
        if self._policy.places and (fresh := state[:, 0] == 0).any():
            state[fresh] = self._after_placing(observations[fresh])
        logits, state = self._policy.prefer(observations, masks, state)
        return logits[:, : self.rules.cells], state

    def _after_placing(self, observations: Bytes) -> Singles:
        """Replay the placing of each game's own fleet, which in training came before any shot."""
        count, ships = len(observations), len(self.rules.fleet)
        own = observations[:, Plane.SHIPS + ships :][:, :ships] == 1
        down = own.any(axis=3).sum(axis=2) > 1
        layouts = own.reshape(count, ships, -1).argmax(axis=2) + self.rules.cells * down
        games, seen = self._policy.placing_games(count, seed=0)
        state = self._policy.new_state(count)
        for positions in layouts.T:
            state = self._policy.prefer(seen, games.action_masks(), state)[1]
            seen = games.step(positions)[0]
        return state
