"""Getting a policy, and the clues to what it was shown, out of a zip or a model in memory."""

import copy
import os
import pickle
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.ars.policies import ARSPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecNormalize, unwrap_vec_normalize

from battleship_env import InputError
from battleship_env.arrays import Floats
from battleship_env.internal import GameTag, game_tag, quote, user_code, user_path

from ..rng import isolated_rng

PLANES, MASK = "observation", "action_mask"  # the keys of a PettingZoo observation
# Playing needs none of these. The schedules are pickled functions, which another version of Python
# may not read, and an LSTM's states may be tensors on a GPU that this machine lacks.
_SCHEDULES = ("learning_rate", "lr_schedule", "clip_range", "clip_range_vf", "exploration_schedule")
_UNREAD = dict.fromkeys((*_SCHEDULES, "_last_lstm_states"))


class NormalizationStats(NamedTuple):
    """How `VecNormalize` scales one array."""

    mean: Floats
    deviation: Floats
    clip: float

    def apply(self, rows: NDArray[Any]) -> NDArray[np.float32]:
        """Normalise a batch whose rows each have as many numbers as `mean`."""
        scaled = (rows.reshape(-1, *self.mean.shape) - self.mean) / self.deviation
        return np.asarray(scaled.clip(-self.clip, self.clip), np.float32).reshape(rows.shape)


@dataclass(frozen=True)
class SourceModel:
    """A frozen copy of a policy on the CPU, with the `attributes` that SB3 keeps of its model."""

    name: str
    policy: BasePolicy
    attributes: dict[str, Any] = field(default_factory=dict)
    path: Path | None = None

    @property
    def tag(self) -> GameTag | None:
        """The rules and the view that its environment named."""
        tag, env = game_tag(planes_of(self.policy.observation_space)), self.attributes.get("env")
        return tag or (env and game_tag(planes_of(env.unwrapped.observation_space)))

    def last_input(self, *, unscaled: bool = False) -> Any:
        """Return its last batch in training, or that batch before any `VecNormalize`, or None."""
        return planes_of(self.attributes.get("_last_original_obs" if unscaled else "_last_obs"))

    def statistics(self, source: object, trust: bool) -> dict[str, NormalizationStats]:
        """Return the statistics of each normalised key, from `source` or wherever they are."""
        if source is None and (env := self.attributes.get("env")):
            source = unwrap_vec_normalize(env)
        last = self.last_input()
        if source is None and (last is None or not np.isin(last, (0, 1)).all()):
            source = self.path and _statistics_beside(self.path)
            if source is None and self.last_input(unscaled=True) is not None:
                beside = ", or save them as vecnormalize.pkl beside the zip" if self.path else ""
                raise InputError(
                    f"{self.name} was trained under VecNormalize, whose statistics a saved model "
                    f"does not hold. Give them with load(..., normalization=FILE){beside}"
                )
        if isinstance(source, str | os.PathLike):
            _require_trust(path := user_path(source), trust)
            try:
                source = pickle.loads(path.read_bytes())
            except Exception as error:
                raise InputError(f"cannot load {path} as a saved VecNormalize: {error}") from error
        if not isinstance(source, VecNormalize | None):
            raise InputError(
                f"normalization must be a VecNormalize or its file, not {quote(source)}"
            )
        if source is None or not source.norm_obs:
            return {}
        running = source.obs_rms if isinstance(source.obs_rms, dict) else {PLANES: source.obs_rms}
        epsilon, clip = source.epsilon, source.clip_obs
        return {
            key: NormalizationStats(each.mean.copy(), np.sqrt(each.var + epsilon), clip)
            for key, each in running.items()
        }


def planes_of(observations: Any) -> Any:
    """Return the planes' part of an observation or a space, which may be PettingZoo's dict."""
    is_dict = isinstance(observations, dict | spaces.Dict)
    return observations.get(PLANES) if is_dict else observations


def read_zip(path: Path, trust: bool) -> SourceModel:
    """Build the policy alone. An algorithm's own `load` would reseed the global generators."""
    _require_trust(path, trust)
    try:
        data, weights, _ = load_from_zip_file(path, custom_objects=_UNREAD, device="cpu")
        if data is None:
            raise ValueError("it holds no model")
        kind, space = data["policy_class"], data["observation_space"]
        schedule = () if issubclass(kind, ARSPolicy) else (ConstantSchedule(0.0),)
        data["policy_kwargs"].pop("device", None)  # as SB3's own `load` does
        with isolated_rng():
            policy = kind(space, data["action_space"], *schedule, **data["policy_kwargs"])
        policy.load_state_dict(weights["policy"])
    except Exception as error:
        raise InputError(f"cannot load {path} as a stable-baselines3 model: {error}") from error
    return SourceModel(str(path), _frozen(policy), data, path)


def read_model(model: object) -> SourceModel:
    """Copy the policy of a model, so that neither playing nor more training changes the other."""
    name = f"the {type(model).__name__}"
    policy = model if isinstance(model, BasePolicy) else getattr(model, "policy", None)
    if not isinstance(policy, BasePolicy):
        raise InputError(f"{quote(model)} is not a stable-baselines3 model or policy")
    with user_code(f"copying {name}"):
        return SourceModel(name, _frozen(policy), {} if model is policy else vars(model))


def _frozen(policy: BasePolicy) -> BasePolicy:
    # The last distribution is part of a gradient's graph, which cannot be copied.
    last = getattr(getattr(policy, "action_dist", None), "distribution", None)
    left_out = {id(part): None for part in (last, getattr(policy, "optimizer", None)) if part}
    own = copy.deepcopy(policy, left_out).cpu().requires_grad_(False)
    own.set_training_mode(False)
    return own


def _require_trust(path: Path, trust: bool) -> None:
    if not trust:
        raise InputError(
            f"{path} is a stable-baselines3 file. Loading one unpickles it, which can run any "
            "code. If you trust where it came from, pass --trust (trust=True in Python)"
        )


def _statistics_beside(model: Path) -> Path | None:
    """Look where `CheckpointCallback`, custom and RL Baselines3 Zoo put the statistics."""
    folder, stem = model.parent, model.stem
    checkpoint = re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1.pkl", stem, count=1)
    names = [checkpoint, f"{stem}/vecnormalize.pkl", "vecnormalize.pkl", "vec_normalize.pkl"]
    files = [*(folder / name for name in names), *folder.glob("Battleship*-v0/vecnormalize.pkl")]
    return next(filter(Path.is_file, files), None)
