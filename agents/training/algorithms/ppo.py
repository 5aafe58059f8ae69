"""The on-policy loop, and masked PPO on it. Recurrent PPO and imitation change only the hooks.

stable-baselines3's `learn` alternates `collect_rollouts` and `train`, which are below in that
order. It also supplies the rollout buffer with its GAE, the callbacks and the zip format.
"""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from ...networks.feed_forward import Network, NetworkOutput
from ..config import ImitationConfig, PPOConfig, RecurrentConfig
from ..envs.labelled import TrainingEnv
from ..envs.sb3_env import NativeVecEnv
from ..process import choose_device
from .losses import AuxiliaryLosses, Losses
from .optimizer import gradient_step, gumbel_like, learning_rate, make_optimizer, own_generator


class Minibatch(NamedTuple):
    """Steps of a rollout, one to a row. The last two are labels, as `(steps, cells)`."""

    observations: Tensor
    masks: Tensor
    episode_starts: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    occupancy: Tensor
    targets: Tensor


class SamplingPolicy(MaskableActorCriticPolicy):
    """A softmax over a network's logits, which the network masks from the observation."""

    state_size = 0  # of the recurrent state that each game carries

    def __init__(
        self, *spaces: Any, network: Any, temperature: float, losses: nn.Module | None = None
    ) -> None:
        super().__init__(*spaces)
        self.network, self.temperature, self.losses = network, temperature, losses
        self.optimizer = make_optimizer(network)

    def _build(self, lr_schedule: Schedule) -> None:
        """Add no layers, since the network comes ready made."""

    def unroll(
        self, observations: Tensor, masks: Tensor, starts: Tensor, state: Tensor
    ) -> tuple[NetworkOutput, Tensor]:
        """Return the output for each row, and the `(games, state_size)` state after the last.

        The rows are time-major: the first step of every game, then the second, and so on.
        """
        return self.network(observations), state

    def log_probs(self, output: NetworkOutput) -> Tensor:
        """Return the `(batch, cells)` log-probabilities of the actions."""
        return (output.preferences / self.temperature).log_softmax(dim=1)

    # The rest serves stable-baselines3's `predict`, and users' callbacks.

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        """Return the distribution over actions."""
        distribution = self.action_dist.proba_distribution(self.log_probs(self.network(obs)))
        distribution.apply_masking(action_masks)
        return distribution

    def predict_values(self, obs: Any) -> Tensor:
        """Return the `(batch,)` state values."""
        return torch.as_tensor(self.network(obs).value)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return actions, state values and the actions' log-probabilities."""
        distribution = self.get_distribution(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, self.predict_values(obs), distribution.log_prob(actions)


class OnPolicyLoop(MaskablePPO):
    """Plays a rollout, and then descends on `loss` over shuffled minibatches of it.

    Attributes:
        generator: The source of the run's action samples and shuffles.
        state: `(games, state_size)`, the policy's recurrent state. It lasts across rollouts.
    """

    resumed: tuple[str, ...] = ("generator", "state", "_last_obs", "_last_episode_starts", "env")
    policy: SamplingPolicy
    rollout_buffer: MaskableRolloutBuffer

    def __init__(
        self,
        config: PPOConfig | RecurrentConfig | ImitationConfig,
        env: NativeVecEnv,
        policy: type[SamplingPolicy],
        **policy_kwargs: Any,
    ) -> None:
        super().__init__(
            policy,
            env,
            partial(learning_rate, config),
            policy_kwargs=policy_kwargs,
            device=choose_device(config),
            **config.model_dump(
                include={"n_steps", "batch_size", "n_epochs", "gamma", "gae_lambda"}
            ),
        )
        self.config, self.generator = config, own_generator()
        self.state = torch.zeros(env.num_envs, self.policy.state_size, device=self.device)

    @abstractmethod
    def label(self, env: Any) -> Sequence[Any]:
        """Return the `occupancy` and the `targets` of the positions that the games are in."""

    @abstractmethod
    def loss(self, output: NetworkOutput, batch: Minibatch) -> Losses:
        """Return the loss of a minibatch, and the figures to log."""

    def collect_rollouts(self, env: Any, callback: BaseCallback, *_: Any, **__: Any) -> bool:
        """Play `n_steps` steps of every game. Return False if a callback stops the run.

        Callbacks read the local variables, so those have stable-baselines3's names.
        """
        self.policy.set_training_mode(False)
        rollout_buffer = self.rollout_buffer
        rollout_buffer.reset()
        self._first_state, self._labels = self.state, []
        callback.on_rollout_start()
        for n_steps in range(self.n_steps):  # noqa: B007
            obs_tensor, action_masks = torch.as_tensor(self._last_obs), env.action_masks()
            output, self.state = self._read_positions(action_masks)
            all_log_probs, values = self.policy.log_probs(output), output.value
            sampled = (all_log_probs + gumbel_like(all_log_probs, self.generator)).argmax(dim=1)
            log_probs, actions = all_log_probs.gather(1, sampled[:, None]), sampled.cpu().numpy()
            self._labels.append(self.label(env))

            new_obs, rewards, dones, infos = env.step(actions)
            self.num_timesteps += self.n_envs
            callback.update_locals(locals())
            if not callback.on_step():
                return False
            self._update_info_buffer(infos, dones)
            step = self._last_obs, actions, rewards, self._last_episode_starts, values
            rollout_buffer.add(*step, log_probs[:, 0], action_masks=action_masks)
            self._last_obs, self._last_episode_starts = new_obs, dones

        # Only a memory task truncates games. Its cap is its real end, so nothing bootstraps there.
        last_values = self._read_positions(env.action_masks())[0].value
        rollout_buffer.compute_returns_and_advantage(last_values, dones)
        callback.on_rollout_end()
        return True

    @torch.no_grad()
    def _read_positions(self, masks: Any) -> tuple[NetworkOutput, Tensor]:
        inputs = self._last_obs, masks, self._last_episode_starts
        observations, masks, starts = (torch.as_tensor(each, device=self.device) for each in inputs)
        return self.policy.unroll(observations, masks, starts.float(), self.state)

    def train(self) -> None:
        """Make `n_epochs` passes over the rollout, in minibatches of sequences.

        With a recurrent state, a sequence is one game's whole rollout. Without, it is one step.
        """
        self.policy.set_training_mode(True)
        buffer, steps = self.rollout_buffer, self.n_steps * self.n_envs
        arrays = [buffer.observations, buffer.action_masks, buffer.episode_starts, buffer.actions]
        arrays += [buffer.log_probs, buffer.advantages, buffer.returns]
        arrays += [np.array(label, np.float32) for label in zip(*self._labels, strict=True)]
        columns = [torch.as_tensor(each, device=self.device).flatten(0, 1) for each in arrays]

        length = self.n_steps if self.policy.state_size else 1
        rows_of = torch.arange(steps, device=self.device).view(length, -1)  # (length, sequences)
        shuffle = partial(torch.randperm, steps // length, generator=self.generator)
        size = self.config.batch_size // length
        minibatches = [part for _ in range(self.n_epochs) for part in torch.split(shuffle(), size)]
        for update, sequences in enumerate(minibatches):
            rows = rows_of[:, sequences].flatten()
            # `column[rows]` would copy the observations a byte at a time.
            batch = Minibatch(*(column.index_select(0, rows) for column in columns))
            state = self._first_state[sequences % self.n_envs]
            output, _ = self.policy.unroll(*batch[:3], state)
            losses = self.loss(output, batch)
            gradient_step(self, losses, steps, (update + 0.5) / len(minibatches))

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "generator", "state", "_first_state", "_labels"]


def ppo_loss(
    config: PPOConfig | RecurrentConfig, log_probs: Tensor, values: Tensor, batch: Minibatch
) -> Losses:
    """Return the clipped surrogate objective with its value and entropy terms."""
    log_ratio = log_probs.gather(1, batch.actions.long())[:, 0] - batch.log_probs
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - config.clip_range, 1 + config.clip_range)
    spread, mean = torch.std_mean(batch.advantages, correction=0)
    advantages = (batch.advantages - mean) / (spread + 1e-8)
    policy_loss = -torch.minimum(ratio * advantages, clipped * advantages).mean()
    value_loss = (values - batch.returns).square().mean()
    entropy = -(log_probs.exp() * log_probs).sum(dim=1).mean()
    return policy_loss + config.vf_coef * value_loss - config.ent_coef * entropy, {
        "policy_loss": policy_loss,
        "value_loss": value_loss,
        "entropy": entropy,
        "approx_kl": (ratio - 1 - log_ratio).mean(),
    }


class PPO(OnPolicyLoop):
    """Masked PPO whose network also predicts the hidden fleet, and every shot's reward."""

    config: PPOConfig

    def __init__(self, config: PPOConfig, env: TrainingEnv, network: Network) -> None:
        losses, temperature = AuxiliaryLosses(config, network, env), config.exploration_temperature
        super().__init__(
            config, env, SamplingPolicy, network=network, temperature=temperature, losses=losses
        )

    def label(self, env: TrainingEnv) -> Sequence[Any]:
        """Return the occupancy, and each shot's expected reward."""
        return env.labels

    def loss(self, output: NetworkOutput, batch: Minibatch) -> Losses:
        """Return PPO's loss plus the auxiliary losses."""
        assert self.policy.losses is not None
        loss, logged = ppo_loss(self.config, self.policy.log_probs(output), output.value, batch)
        extra, parts = self.policy.losses(
            output, batch.observations, batch.occupancy, batch.targets
        )
        return loss + extra, logged | parts
