"""Masked double DQN with n-step returns and auxiliary losses, as a stable-baselines3 `DQN`."""

import copy
import math
from functools import partial
from typing import Any

import torch
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import RolloutReturn
from torch import Tensor
from torch.nn.functional import huber_loss

from battleship_env import Plane
from battleship_env.arrays import Bytes, Ints

from ...networks.constants import MASKED_LOGIT
from ...networks.feed_forward import Network, NetworkOutput
from ..config import DQNConfig
from ..envs.labelled import TrainingEnv
from ..process import choose_device
from .losses import AuxiliaryLosses
from .optimizer import gradient_step, gumbel_like, learning_rate, make_optimizer, own_generator
from .replay import PackedReplay, Transitions

_VALUE_SCALE, _ADVANTAGE_SCALE, _LARGEST_ERROR = 0.05, 0.5, 1.0  # in shots
_SB3_KEYS = {"batch_size", "tau", "gamma", "train_freq", "gradient_steps"}
_SB3_KEYS |= {"exploration_fraction", "exploration_initial_eps", "exploration_final_eps"}


class QPolicy(BasePolicy):
    """The online and the target network. Both mask closed cells from the observation."""

    def __init__(self, *spaces: Any, network: Network, losses: AuxiliaryLosses) -> None:
        super().__init__(*spaces[:2])
        self.q_net, self.losses = network, losses
        self.q_net_target = copy.deepcopy(network).eval().requires_grad_(False)
        self.optimizer = make_optimizer(network)

    @property
    def network(self) -> Network:
        """The online network."""
        return self.q_net

    def set_training_mode(self, mode: bool) -> None:
        """Leave the target network in evaluation mode."""
        self.q_net.train(mode)

    def _predict(self, obs: Any, deterministic: bool = True) -> Tensor:
        return torch.argmax(self.q_net(obs).preferences, dim=1)

    forward = _predict


class MaskedDQN(DQN):
    """DQN that never picks a closed cell: in warm-up, exploration, greedy play or the target."""

    resumed: tuple[str, ...] = ("generator", "_last_obs", "env", "replay_buffer")
    resumed += ("exploration_rate", "_n_calls", "_num_timesteps_at_start")
    policy: QPolicy  # type: ignore[assignment]
    replay_buffer: PackedReplay  # type: ignore[assignment]

    def __init__(self, config: DQNConfig, env: TrainingEnv, network: Network) -> None:
        super().__init__(
            QPolicy,  # type: ignore[arg-type]
            env,
            partial(learning_rate, config),
            learning_starts=0,  # `train` waits for the warm-up, which also follows a resume
            target_update_interval=max(config.target_update_interval, config.n_envs),
            policy_kwargs={"network": network, "losses": AuxiliaryLosses(config, network, env)},
            device=choose_device(config),
            _init_setup_model=False,
            **config.model_dump(include=_SB3_KEYS),
        )
        self.config, self.generator = config, own_generator()
        size, shape = min(config.buffer_size, config.total_timesteps), env.observation_space.shape
        self.replay_buffer = PackedReplay(size, env.num_envs, shape or (), config.return_steps)
        self._setup_model()

    def predict(
        self, observation: Any, *args: Any, action_masks: Any = None, **kwargs: Any
    ) -> tuple[Any, Any]:
        """Return the greedy shots. Masks may be given, but the network has applied them."""
        return self.policy.predict(observation, *args, **kwargs)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "generator"]

    def _warm_up(self) -> int:
        """Return the steps to store before learning, which leave a short run time to learn."""
        steps_to_go = self._total_timesteps - self._num_timesteps_at_start
        return min(self.config.learning_starts, steps_to_go // 2)

    def collect_rollouts(
        self, env: Any, callback: BaseCallback, *_: Any, **__: Any
    ) -> RolloutReturn:
        """Store `train_freq` steps of every game. Callbacks read the local variables."""
        self.policy.set_training_mode(False)
        callback.on_rollout_start()
        steps, episodes, going_on = 0, 0, True
        while steps < self.config.train_freq * self.n_envs:
            observations: Any = self._last_obs
            labels, actions = env.labels, self.explore(observations)
            new_obs, rewards, dones, infos = env.step(actions)
            self.num_timesteps += self.n_envs
            steps, episodes = steps + self.n_envs, episodes + int(dones.sum())
            callback.update_locals(locals())
            going_on &= callback.on_step()
            self._update_info_buffer(infos, dones)
            self.replay_buffer.add(observations, actions, rewards, dones, labels)
            self._last_obs = new_obs
            self._update_current_progress_remaining(self.num_timesteps, self._total_timesteps)
            self._on_step()  # updates the target network and epsilon
        self._episode_num += episodes
        callback.on_rollout_end()
        if not going_on:  # `learn` would skip the update, and a resumed run would then differ
            self.train(self.gradient_steps, self.batch_size)
        return RolloutReturn(steps, episodes, going_on)

    @torch.no_grad()
    def explore(self, planes: Bytes) -> Ints:
        """Sample each game's action by softmax, or with probability epsilon uniformly."""
        observations = torch.as_tensor(planes, device=self.device)
        epsilon = 1.0 if self.num_timesteps < self._warm_up() else self.exploration_rate
        at_random = torch.rand(len(planes), 1, generator=self.generator).to(self.device) < epsilon
        logits = self.policy.q_net(observations).preferences
        gumbel = gumbel_like(logits, self.generator)
        scores = torch.where(
            at_random, gumbel, logits + self.config.exploration_temperature * gumbel
        )
        closed = observations[:, Plane.OPEN].flatten(1) == 0
        return scores.masked_fill(closed, MASKED_LOGIT).argmax(dim=1).cpu().numpy()

    def q_values(self, output: NetworkOutput, actions: Tensor) -> Tensor:
        """Return the Q-value of one action per row: state value plus expected reward.

        Under `shots`, shaping leaves every state's value near 0, so that term is kept small.
        As in a dueling network, a shot then counts only for how it compares with the shots that
        are explored. That keeps an error in the value from favouring any of them.
        """
        logits, chosen = output.preferences, actions[:, None]
        if self.config.objective == "hits":
            return output.value + logits.gather(1, chosen)[:, 0].exp()
        explored = (logits.detach() / self.config.exploration_temperature).softmax(dim=1)
        relative = (logits - (explored * logits).sum(dim=1, keepdim=True)).exp()
        advantages = relative.gather(1, chosen)[:, 0] - (explored * relative).sum(dim=1)
        return _VALUE_SCALE * output.value + _ADVANTAGE_SCALE * advantages

    @torch.no_grad()
    def td_targets(self, batch: Transitions) -> Tensor:
        """Double Q-learning: the online network chooses, and the target network values."""
        choices = self.policy.q_net(batch.next_observations).preferences.argmax(dim=1)
        future = self.q_values(self.policy.q_net_target(batch.next_observations), choices)
        discount = self.gamma**self.replay_buffer.span
        return batch.rewards + discount * future.masked_fill(batch.dones, 0)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        """Learn from stored steps. If a resume has emptied the buffer, wait for it to refill."""
        config, replay = self.config, self.replay_buffer
        needed = max(self._warm_up() // self.n_envs, replay.span + 1)
        if replay.size() < min(needed, replay.buffer_size):
            return
        steps = config.train_freq * self.n_envs
        for update in range(gradient_steps):
            batch = replay.sample(batch_size, self.gamma, self.generator, self.device)
            self.policy.set_training_mode(False)
            targets = self.td_targets(batch)
            self.policy.set_training_mode(True)
            output = self.policy.q_net(batch.observations)
            # Until the shaper has learned, its rewards are large enough to drown the other losses.
            cap = _LARGEST_ERROR if config.objective == "shots" else math.inf
            td_loss = 2 * huber_loss(self.q_values(output, batch.actions), targets, delta=cap)
            extra, logged = self.policy.losses(
                output, batch.observations, batch.occupancy, batch.expected_rewards
            )
            logged |= {"td_loss": td_loss, "mean_target": targets.mean()}
            gradient_step(self, (td_loss + extra, logged), steps, (update + 0.5) / gradient_steps)
