"""Saving and loading all of an algorithm, so that a resumed run ends with the same weights."""

import copy
import warnings
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from battleship_env import InputError

from ..evaluation.seed_groups import INCIDENTAL_KEYS
from .algorithms.own import OwnAlgorithm
from .algorithms.ppo import OnPolicyLoop
from .envs.labelled import TrainingEnv
from .plan import Plan
from .resume_state import RunHistory, restore_policy, save_state
from .snapshot import Packer, UnstorableError, restore, snapshot, unpack


class TrainingState:
    """Adds the `position` to the policy: the games, the generators and any replay buffer.

    A position serves only the release, device and keys that it was taken under. Without one, a
    resumed run goes on to new games.

    Attributes:
        rollout_start: The step at which the on-policy rollout now being played began. A run that
            stops within it saves the position of that step, and plays the rollout again.
    """

    def __init__(self, plan: Plan, model: Any) -> None:
        self._model, self._total = model, plan.config.total_timesteps
        self._parts = (model, torch.default_generator) if plan.own_code else (model,)
        ignored = {*INCIDENTAL_KEYS, "init_from"} - {"seed"}
        keys = plan.config.model_dump(mode="json", exclude=ignored)
        self._terms = keys | {"device": model.device.type, "release": version("battleship-rl")}
        self.rollout_start: int | None = None

    def begin_rollout(self) -> None:
        """Keep the position. Other algorithms stop only after an update, and so need none."""
        if isinstance(self._model, OnPolicyLoop):
            self.rollout_start = self._model.num_timesteps
            self._kept = copy.deepcopy(snapshot(self._parts))

    def save(self, path: Path, history: RunHistory) -> None:
        """Write the resume file."""
        model, packer = self._model, Packer()
        extras: dict[str, Any] = {"terms": self._terms, "learner": {}}
        for name, value in (
            model.learner_attributes().items() if isinstance(model, OwnAlgorithm) else ()
        ):
            try:
                extras["learner"][name] = packer.pack(snapshot(value))
            except UnstorableError as error:
                warnings.warn(
                    f"resuming will not restore the learner's {name}: {error}", stacklevel=1
                )
        with suppress(UnstorableError):
            if self.rollout_start is not None:
                extras["position"] = packer.pack(self._kept)
            elif history.steps < self._total:
                extras["position"] = packer.pack(snapshot(self._parts))
        save_state(path, history, model.policy, extras, packer.tensors)

    def load(self, path: Path) -> None:
        """Restore a new algorithm, whose games have been reset."""
        model = self._model
        extras, tensors = restore_policy(path, model.policy)
        try:
            for name, data in extras.get("learner", {}).items():
                state = unpack(data, tensors, model.device)
                setattr(model.learner, name, restore(getattr(model.learner, name, None), state))
            if "position" in extras and extras["terms"] == self._terms:
                restore(self._parts, unpack(extras["position"], tensors, model.device))
        except (AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(
                f"{path} does not fit this run: {type(error).__name__}: {error}"
            ) from None
        if isinstance(model.env, TrainingEnv):
            model.env.label(model._last_obs)
