"""Running a user's `Learner` as a stable-baselines3 algorithm, so that it gets what ours get."""

from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from torch import Tensor

from battleship_env import InputError, Rules
from battleship_env.internal import Player, user_code

from ...networks.feed_forward import Network
from ...support.importing import import_callable
from ..config import OwnConfig
from ..envs.sb3_env import make_sb3_env
from ..learner import Learner
from ..plan import Plan
from ..process import choose_device
from .ppo import SamplingPolicy


def learner_class(path: str) -> type[Learner]:
    """Import the class that `algorithm` names."""
    found = import_callable(path)
    if not (isinstance(found, type) and issubclass(found, Learner)):
        raise InputError(f"the algorithm {path} must be a subclass of battleship_agents.Learner")
    return found


class OwnAlgorithm(BaseAlgorithm):
    """Calls a `Learner`'s `update`, and steps the games for it."""

    resumed = ("_last_obs", "env")
    config: OwnConfig
    env: Any
    policy: SamplingPolicy
    _callback: Any = None

    def __init__(self, plan: Plan, network: Network, opponent: Player | None, seed: int) -> None:
        config = plan.config
        assert isinstance(config, OwnConfig)
        options: dict[str, Any] = {"opponent": opponent, "series": 1} if opponent else {}
        options |= {"placement": plan.placer} if plan.placer else {}
        options |= {"observation_view": network.view, "rewards": config.rewards, "strict": True}
        env = make_sb3_env(config.n_envs, config.rules, seed=seed, **options)
        policy = {"network": network, "temperature": 1.0}
        device = choose_device(config)
        super().__init__(SamplingPolicy, env, 0.0, policy, device=device, support_multi_env=True)
        self._setup_model()
        self.config, self._name = config, f"the algorithm {config.algorithm}"

    def _setup_model(self) -> None:
        """Wrap the network in a policy, which callbacks play and save."""
        self._setup_lr_schedule()
        spaces = self.observation_space, self.action_space
        self.policy = SamplingPolicy(*spaces, self.lr_schedule, **self.policy_kwargs).to(
            self.device
        )

    def predict(self, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        """Return the policy's actions. It also takes `action_masks`."""
        return self.policy.predict(*args, **kwargs)

    def learner_attributes(self) -> dict[str, Any]:
        """Return those that can change in training, less the network, which the policy holds."""
        constant = (OwnConfig, _Games, Rules, torch.device, torch.dtype)
        return {
            name: value
            for name, value in vars(self.learner).items()
            if not (name == "network" or isinstance(value, constant))
            and (hasattr(value, "load_state_dict") or not callable(value))
        }

    def learn(self, total_timesteps: int, callback: Any = None, *_: Any, **__: Any) -> Self:
        """Update until that many more steps are played, or to the end of an update if asked."""
        total_timesteps, callback = self._setup_learn(total_timesteps, callback, False)
        with user_code(self._name):  # now that the games are dealt
            kind = learner_class(self.config.algorithm)
            self.learner = kind(self.config, self.policy.network, _Games(self))
        callback.on_training_start(locals(), globals())
        self._callback, self._going_on = callback, True
        while self._going_on and (before := self.num_timesteps) < total_timesteps:
            callback.on_rollout_start()
            self.policy.set_training_mode(True)
            with user_code(self._name):
                for name, value in (self.learner.update() or {}).items():
                    self.logger.record_mean(f"train/{name}", torch.as_tensor(value).item())
            if self.num_timesteps == before:
                raise InputError(f"{self._name} must call games.step in every update")
            if not all(each.isfinite().all() for each in self.policy.parameters()):
                raise FloatingPointError(
                    f"the weights stopped being finite numbers by step {self.num_timesteps:,}. "
                    "The checkpoints saved before that are whole"
                )
            callback.on_rollout_end()
        callback.on_training_end()
        return self

    def step(self, actions: Any) -> tuple[Any, Any]:
        """Step the games and call the callbacks, which read the local variables."""
        if self._callback is None:
            raise InputError("games.step belongs in update, not in __init__")
        new_obs, rewards, dones, infos = self.env.step(actions)
        self.num_timesteps, self._last_obs = self.num_timesteps + self.n_envs, new_obs
        self._callback.update_locals(locals())
        self._going_on &= self._callback.on_step()
        self._update_info_buffer(infos, dones)
        return rewards, dones

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "learner", "_callback"]


class _Games:
    def __init__(self, model: OwnAlgorithm) -> None:
        self._model = model

    observations = property(lambda self: self._tensor(self._model._last_obs))
    masks = property(lambda self: self._tensor(self._model.env.action_masks()))
    hidden_fleets = property(lambda self: self._tensor(self._model.env.hidden_fleets()))

    @property
    def progress(self) -> float:
        return min(self._model.num_timesteps / self._model.config.total_timesteps, 1.0)

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        rewards, dones = self._model.step(torch.as_tensor(actions).cpu().numpy())
        return self._tensor(rewards), self._tensor(dones)

    def _tensor(self, array: Any) -> Tensor:
        return torch.tensor(np.asarray(array), device=self._model.device)
