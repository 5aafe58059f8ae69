"""Masked double DQN, with losses that label every cell. stable-baselines3 runs the loop."""

import copy
import math
from functools import partial
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor
from torch.nn.functional import huber_loss

from battleship_env import Plane
from battleship_env.arrays import Ints

from ..networks.network import CLOSED, Network, Output
from .config import DQNConfig
from .learning import descend, gumbel_like, learning_rate, make_optimizer, set_rate
from .losses import CellLosses
from .replay import PackedReplay, Transitions
from .vec_env import TrainingEnv

_VALUE_SCALE, _ADVANTAGE_SCALE, _LARGEST_ERROR = 0.05, 0.5, 1.0  # in shots


class _Policy(DQNPolicy):
    """An online network and its slow copy. Both mask closed cells from the observation."""

    q_net: Network  # type: ignore[assignment]
    q_net_target: Network  # type: ignore[assignment]

    def __init__(self, *spaces: Any, network: Network, losses: CellLosses) -> None:
        super().__init__(*spaces)
        self.q_net, self.losses = network, losses
        self.q_net_target = copy.deepcopy(network).eval().requires_grad_(False)
        self.optimizer = make_optimizer(network.parameters())

    def _build(self, lr_schedule: Schedule) -> None:
        """Build none of the stock layers."""

    @property
    def network(self) -> Network:
        return self.q_net

    def set_training_mode(self, mode: bool) -> None:
        self.q_net.train(mode)

    def _predict(self, obs: Any, deterministic: bool = True) -> Tensor:
        shots: Tensor = self.q_net(obs).preferences.argmax(dim=1)
        return shots


class MaskedDQN(DQN):
    """DQN that never picks a closed cell: in warm-up, exploration, greedy play or the target."""

    policy: _Policy

    def __init__(self, config: DQNConfig, env: TrainingEnv, network: Network) -> None:
        self.config = config
        super().__init__(
            _Policy,
            env,
            learning_rate=partial(learning_rate, config),
            learning_starts=0,
            batch_size=config.batch_size,
            tau=config.tau,
            gamma=config.gamma,
            train_freq=config.train_freq,
            gradient_steps=config.gradient_steps,
            target_update_interval=max(config.target_update_interval, config.n_envs),
            exploration_fraction=config.exploration_fraction,
            exploration_initial_eps=config.exploration_initial_eps,
            exploration_final_eps=config.exploration_final_eps,
            policy_kwargs={"network": network, "losses": CellLosses(config, network, env)},
            device=config.device,
            _init_setup_model=False,
        )
        self.replay = PackedReplay(
            min(config.buffer_size, config.total_timesteps), env, self.device, config.return_steps
        )
        self.replay_buffer = self.replay  # type: ignore[assignment]
        self._setup_model()

    def predict(
        self, observation: Any, *args: Any, action_masks: Any = None, **kwargs: Any
    ) -> tuple[Any, Any]:
        """Return the greedy shots. Masks may be given, but the network has applied them."""
        return self.policy.predict(observation, *args, **kwargs)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "replay"]

    def _warm_up(self) -> int:
        """Return the steps to store before learning, which leave a short run time to learn."""
        return min(
            self.config.learning_starts, (self._total_timesteps - self._num_timesteps_at_start) // 2
        )

    @torch.no_grad()
    def _sample_action(self, *_: Any, **__: Any) -> tuple[Ints, Ints]:
        """Choose a shot in each game, with a coin of its own for whether to fire at random."""
        observations = torch.as_tensor(np.asarray(self._last_obs), device=self.device)
        warming_up = self.num_timesteps < self._warm_up()
        epsilon = 1.0 if warming_up else self.exploration_rate
        at_random = torch.rand(len(observations), 1, device=self.device) < epsilon
        preferences = self.policy.q_net(observations).preferences
        gumbel = gumbel_like(preferences)
        scores = torch.where(
            at_random, gumbel, preferences + self.config.exploration_temperature * gumbel
        )
        closed = observations[:, Plane.OPEN].flatten(1) == 0
        actions = scores.masked_fill(closed, CLOSED).argmax(dim=1).cpu().numpy()
        return actions, actions

    def _store_transition(  # type: ignore[override]
        self, buffer: PackedReplay, actions: Ints, new_obs: Any, rewards: Any, dones: Any, _: Any
    ) -> None:
        """Store a step without the stock copy of the next observations, which are not kept."""
        buffer.add(np.asarray(self._last_obs), actions, rewards, dones)
        self._last_obs = new_obs

    def q_values(self, output: Output, actions: Tensor) -> Tensor:
        """Return the Q-value of one action per row: the position's value plus the shot's worth.

        The critic's rewards leave every position worth about 0, so the value is kept small there.
        As in a dueling network, a shot then counts only for how it compares with the shots that
        are explored. That keeps an error in the value from favouring any of them.
        """
        preferences, chosen = output.preferences, actions[:, None]
        if self.config.objective == "hits":
            return output.value + preferences.gather(1, chosen)[:, 0].exp()
        explored = (preferences.detach() / self.config.exploration_temperature).softmax(dim=1)
        relative = (preferences - (explored * preferences).sum(dim=1, keepdim=True)).exp()
        advantages = relative.gather(1, chosen)[:, 0] - (explored * relative).sum(dim=1)
        return _VALUE_SCALE * output.value + _ADVANTAGE_SCALE * advantages

    @torch.no_grad()
    def td_targets(self, batch: Transitions) -> Tensor:
        """Let the online network choose the next shot, and the slow copy value it."""
        choices = self.policy.q_net(batch.next_observations).preferences.argmax(dim=1)
        future = self.q_values(self.policy.q_net_target(batch.next_observations), choices)
        return batch.rewards + self.gamma**self.replay.span * future.masked_fill(batch.dones, 0)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        """Learn from stored steps. After a resume, that waits until the buffer has refilled."""
        config, replay = self.config, self.replay
        if replay.size() < min(
            max(self._warm_up() // self.n_envs, replay.span + 1), replay.buffer_size
        ):
            return
        for update in range(gradient_steps):
            set_rate(self, config.train_freq * self.n_envs, update, gradient_steps)
            batch = replay.draw(batch_size, self.gamma)
            self.policy.set_training_mode(False)
            targets = self.td_targets(batch)
            self.policy.set_training_mode(True)
            output = self.policy.q_net(batch.observations)
            # Until the critic has learned, its rewards are large enough to drown the other losses.
            cap = _LARGEST_ERROR if config.objective == "shots" else math.inf
            td_loss = 2 * huber_loss(self.q_values(output, batch.actions), targets, delta=cap)
            cell_loss, logged = self.policy.losses(
                output, batch.observations, batch.occupancy, batch.worth
            )
            logged |= {"td_loss": td_loss, "mean_target": targets.mean()}
            descend(self, td_loss + cell_loss, config.max_grad_norm, **logged)
