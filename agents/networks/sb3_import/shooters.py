"""An SB3 policy as an agent: it fires, remembers if it was trained to, and may place its fleet."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor

from battleship_env import Plane
from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.internal import BattleshipDuelVectorEnv, user_code

from ...support.seeds import draw_seed
from ..policy import BattleshipPolicy
from ..shooters import Float32s, SoftmaxAgent, StatefulAgent, StatelessAgent, select_actions
from .preprocessing import Preprocessor


class SB3Policy:
    """Any SB3 policy, as one function from observations and state to logits.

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

    def step(self, observations: Bytes, masks: Bools, state: Float32s) -> tuple[Floats, Float32s]:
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

    def place(
        self, count: int, seed: int, choose: Callable[[int, Floats], Ints]
    ) -> tuple[Ints, Float32s]:
        """Play the placing of `count` duels, with `choose(ship, logits)` giving the positions.

        Return the `(count, ships)` layouts, and the state that the first shot is fired from.
        """
        games = BattleshipDuelVectorEnv(count, self.rules, place_ships=True)
        observations, positions = games.reset(seed=seed)[0], []
        state = np.zeros((count, self.state_size), np.float32)
        for ship in range(len(self.rules.fleet)):
            logits, state = self.step(observations, games.action_masks(), state)
            positions.append(choose(ship, logits))
            observations = games.step(positions[-1])[0]
        return np.stack(positions, axis=1), state


class SB3Placer:
    """Places a fleet ship by ship, as the policy did in training.

    A policy that samples its actions does so here too, or it would hide every fleet alike.
    """

    def __init__(self, policy: SB3Policy, temperature: float | None) -> None:
        self.rules, self._policy = policy.rules, policy
        self._temperature = float(policy.samples) if temperature is None else temperature

    def place(self, count: int, rng: np.random.Generator) -> Ints:
        """Return `(count, ships)` positions."""

        def choose(ship: int, logits: Floats) -> Ints:
            return select_actions(logits, self._temperature, rng)

        return self._policy.place(count, draw_seed(rng), choose)[0]


class _SB3Agent(SoftmaxAgent):
    """Its `network` is that of a `BattleshipPolicy`, for `export` and `init_from`, or None."""

    def __init__(self, policy: SB3Policy) -> None:
        super().__init__(policy.rules, policy.view)
        self.placer = SB3Placer(policy, None) if policy.places else None
        self.network, self.state_size, self._policy = policy.network, policy.state_size, policy

    def with_sampling(self, temperature: float | None, seed: int | None) -> Self:
        agent = super().with_sampling(temperature, seed)
        if temperature is not None and self._policy.places:
            agent.placer = SB3Placer(self._policy, temperature)
        return agent


class SB3Shooter(_SB3Agent, StatelessAgent):
    """Plays a policy that sees the board and keeps nothing between shots."""

    def _forward(self, planes: Bytes) -> Floats:
        masks = planes[:, Plane.OPEN].reshape(len(planes), -1) == 1
        logits, _ = self._policy.step(planes, masks, np.zeros((len(planes), 0), np.float32))
        return logits[:, : self.rules.cells]


class StatefulSB3Shooter(_SB3Agent, StatefulAgent):
    """Plays a policy that has a stack or an LSTM, or whose view does not hold the mask."""

    def _step(self, observations: Bytes, masks: Bools, state: Float32s) -> tuple[Floats, Float32s]:
        if self._policy.places and (fresh := state[:, 0] == 0).any():
            state[fresh] = self._after_placing(observations[fresh])
        logits, state = self._policy.step(observations, masks, state)
        return logits[:, : self.rules.cells], state

    def _after_placing(self, observations: Bytes) -> Float32s:
        """Replay the placing of each game's own fleet, which in training came before any shot."""
        count, ships = len(observations), len(self.rules.fleet)
        own = observations[:, Plane.SHIPS + ships :][:, :ships] == 1
        down = own.any(axis=3).sum(axis=2) > 1
        layouts = own.reshape(count, ships, -1).argmax(axis=2) + self.rules.cells * down
        return self._policy.place(count, 0, lambda ship, _: layouts[:, ship])[1]
