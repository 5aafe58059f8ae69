"""Masked recurrent PPO. sb3-contrib's `RecurrentPPO` collects the rollouts; the update is ours.

`RecurrentPPO` has no masks, so they travel beside the view in a dict observation, and reach only
the logits. It keeps hidden and cell states for an actor and a critic. One memory serves both here,
and its whole state lies where the actor's hidden state would.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.buffers import RecurrentDictRolloutBuffer
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import Tensor
from torch.nn import functional

from battleship_env.arrays import Bytes

from ..networks.constants import CLOSED
from ..networks.memory import MemoryNetwork, Recall
from ..networks.memory_checkpoint import MemoryShooter
from .config import MemoryConfig
from .learning import descend, gumbel_like, learning_rate, make_optimizer, set_rate
from .ppo import ppo_loss
from .sb3_env import NativeVecEnv


class _WithMasks(VecEnvWrapper):
    """Puts the open cells beside each observation.

    Attributes:
        fleets: `(num_envs, cells)`, where the ships lay in the games that the last step fired at.
            It is a label for the occupancy head, and never an input.
    """

    venv: NativeVecEnv

    def __init__(self, venv: NativeVecEnv) -> None:
        cells = venv.games.rules.cells
        both = spaces.Dict(view=venv.observation_space, open=spaces.MultiBinary(cells))
        super().__init__(venv, both)
        self.fleets = np.zeros((self.num_envs, cells), np.bool_)

    def reset(self) -> dict[str, Any]:
        return self._observe(self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        self.fleets = self.venv.hidden_fleets() > 0
        observations, rewards, dones, infos = self.venv.step_wait()
        for row in dones.nonzero()[0]:
            # A task's step cap is its real end, so no value is bootstrapped past it.
            del infos[row]["terminal_observation"]
        return self._observe(observations), rewards, dones, infos

    def _observe(self, observations: Any) -> dict[str, Bytes]:
        return {"view": observations, "open": self.venv.action_masks().view(np.int8)}


class _Rollouts(RecurrentDictRolloutBuffer):
    """Also keeps the hidden fleets, and of the states only those that the rollout began with."""

    def __init__(self, config: MemoryConfig, env: _WithMasks, device: torch.device) -> None:
        super().__init__(
            config.n_steps,
            env.observation_space,
            env.action_space,
            (0, 0, 0, 0),
            device,
            gae_lambda=config.gae_lambda,
            gamma=config.gamma,
            n_envs=env.num_envs,
        )
        self._env = env
        self.fleets = np.zeros((self.buffer_size, *env.fleets.shape), np.bool_)

    def add(self, *args: Any, lstm_states: RNNStates, **kwargs: Any) -> None:  # type: ignore[override]
        if self.pos == 0:
            self.first_states = lstm_states.pi[0]
        self.fleets[self.pos] = self._env.fleets
        super(RecurrentDictRolloutBuffer, self).add(*args, **kwargs)


class _Policy(BasePolicy):
    """Samples from a network's preferences, masked if the config says so."""

    def __init__(self, *spaces_and_rate: Any, network: MemoryNetwork, use_mask: bool) -> None:
        super().__init__(*spaces_and_rate[:2])
        self.network, self.use_mask = network, use_mask
        self.optimizer = make_optimizer(network.parameters())

    def log_probs(self, recall: Recall, is_open: Tensor) -> Tensor:
        logits = recall.preferences
        if self.use_mask:
            logits = logits.masked_fill(is_open == 0, CLOSED)
        return logits.log_softmax(dim=-1)

    def forward(
        self, obs: dict[str, Tensor], states: RNNStates, starts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, RNNStates]:
        recall = self.network(obs["view"][None], states.pi[0], starts[None])
        log_probs = self.log_probs(recall, obs["open"])[0]
        actions = (log_probs + gumbel_like(log_probs)).argmax(dim=1)
        chosen = log_probs.gather(1, actions[:, None])[:, 0]
        return actions, recall.value[0], chosen, RNNStates((recall.state,), (recall.state,))

    def predict_values(self, obs: dict[str, Tensor], states: tuple[Tensor], starts: Tensor) -> Any:
        return self.network(obs["view"][None], states[0], starts[None]).value[0]

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        raise NotImplementedError("play this policy through the run's agent, which keeps its state")


class _Sequences(NamedTuple):
    """A rollout as `(steps, games, ...)` tensors."""

    views: Tensor
    is_open: Tensor
    fleets: Tensor
    starts: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor


class MaskedRecurrentPPO(RecurrentPPO):
    """PPO through a memory, with a head that reads the hidden fleet out of that memory."""

    policy: _Policy  # type: ignore[assignment]
    rollout_buffer: _Rollouts
    _last_lstm_states: Any

    def __init__(self, config: MemoryConfig, env: NativeVecEnv, network: MemoryNetwork) -> None:
        self.config, games = config, _WithMasks(env)
        super().__init__(
            _Policy,  # type: ignore[arg-type]
            games,
            learning_rate=partial(learning_rate, config),
            n_steps=config.n_steps,
            policy_kwargs={"network": network, "use_mask": config.use_mask},
            device=config.device,
            _init_setup_model=False,
        )
        self._setup_lr_schedule()
        self.policy = _Policy(self.observation_space, self.action_space, **self.policy_kwargs)
        self.policy.to(self.device)
        self.rollout_buffer = _Rollouts(config, games, self.device)
        state = torch.zeros(env.num_envs, network.state_size, device=self.device)
        self._last_lstm_states = RNNStates((state,), (state,))

    def agent(self) -> MemoryShooter:
        """Return the agent. Without the mask it samples, or it could repeat one shot for ever."""
        return MemoryShooter(self.policy.network, temperature=0.0 if self.config.use_mask else 1.0)

    def train(self) -> None:
        """Learn from the last rollout. A minibatch is the whole rollout of some of the games."""
        self.policy.set_training_mode(True)
        config, buffer = self.config, self.rollout_buffer
        arrays = [buffer.observations["view"], buffer.observations["open"], buffer.fleets]
        arrays += [buffer.episode_starts, buffer.actions, buffer.log_probs]
        arrays += [buffer.advantages, buffer.returns]
        columns = [torch.as_tensor(array, device=self.device) for array in arrays]
        size = config.batch_size // config.n_steps
        orders = (torch.randperm(self.n_envs) for _ in range(config.n_epochs))
        minibatches = [games for order in orders for games in torch.split(order, size)]
        for update, games in enumerate(minibatches):
            set_rate(self, config.n_steps * self.n_envs, update, len(minibatches))
            batch = _Sequences(*(column[:, games] for column in columns))
            self._update(batch, buffer.first_states[games])

    def _update(self, batch: _Sequences, state: Tensor) -> None:
        config = self.config
        recall = self.policy.network(batch.views, state, batch.starts)
        played = [self.policy.log_probs(recall, batch.is_open), recall.value, batch.actions.long()]
        played += [batch.log_probs, batch.advantages, batch.returns]
        loss, logged = ppo_loss(
            *(each.flatten(0, 1) for each in played),
            clip_range=config.clip_range,
            vf_coef=config.vf_coef,
            ent_coef=config.ent_coef,
        )
        errors, fired = self._occupancy_errors(recall.features, batch.fleets), batch.is_open == 0
        descend(
            self,
            loss + (config.occupancy_coef or 1.0) * errors.mean(),
            config.max_grad_norm,
            **logged,
            probe_fired=_mean_where(errors, fired),
            probe_open=_mean_where(errors, ~fired),
        )

    def _occupancy_errors(self, features: Tensor, fleets: Tensor) -> Tensor:
        """Return each cell's cross-entropy. With the loss off, only the probe learns from it."""
        features = features if self.config.occupancy_coef else features.detach()
        logits = self.policy.network.occupancy_head(features)
        return functional.binary_cross_entropy_with_logits(logits, fleets.float(), reduction="none")


def _mean_where(values: Tensor, chosen: Tensor) -> Tensor:
    return (values * chosen).sum() / chosen.sum().clamp(min=1)
