"""Getting a policy, and what is known of its training, out of a zip or a model in memory."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gymnasium import spaces
from sb3_contrib.ars.policies import ARSPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecEnv

from battleship_env.envs.labels import Label, label_of
from battleship_env.errors import InputError, is_ours, quote, user_code

from ..rng import isolated_rng

PLANES, MASK = "observation", "action_mask"  # the keys of a PettingZoo observation
# Playing needs none of these. The schedules are pickled functions, which another version of Python
# may not read, and an LSTM's states may be tensors on a GPU that this machine lacks.
_SCHEDULES = ("learning_rate", "lr_schedule", "clip_range", "clip_range_vf", "exploration_schedule")
_UNREAD = dict.fromkeys((*_SCHEDULES, "_last_lstm_states"))


@dataclass(frozen=True)
class SourceModel:
    """A policy of our own to keep, and the clues to what it was shown.

    Attributes:
        name: What messages call it.
        policy: A copy on the CPU, in evaluation mode.
        label: The rules and view that its environment named.
        last_input: The last batch of observations that it was given in training.
        last_unscaled: That batch as it entered `VecNormalize`, or None if there was none.
        config: Its config, if it is from one of our own runs.
        env: Its environment, if the model still has it.
        path: The zip that it came from.
    """

    name: str
    policy: BasePolicy
    label: Label | None
    last_input: Any = None
    last_unscaled: Any = None
    config: Any = None
    env: VecEnv | None = None
    path: Path | None = None


def planes_of(observations: Any) -> Any:
    """Return the planes' part of an observation or a space, which may be PettingZoo's dict."""
    is_dict = isinstance(observations, dict | spaces.Dict)
    return observations.get(PLANES) if is_dict else observations


def require_trust(path: Path, trust: bool) -> None:
    """Refuse to unpickle a file without the user's word."""
    if not trust:
        raise InputError(
            f"{path} is a stable-baselines3 file. Loading one unpickles it, which can run any "
            "code. If you trust where it came from, pass --trust (trust=True in Python)"
        )


def read_zip(path: Path, trust: bool) -> SourceModel:
    """Build the policy alone. An algorithm's own `load` would reseed the global generators."""
    require_trust(path, trust)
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
    return SourceModel(
        str(path), _frozen(policy), label_of(planes_of(space)), *_clues(data), path=path
    )


def read_model(model: object) -> SourceModel:
    """Copy the policy of a model, so that neither playing nor more training changes the other."""
    name = f"the {type(model).__name__}"
    policy = model if isinstance(model, BasePolicy) else getattr(model, "policy", None)
    if not isinstance(policy, BasePolicy):
        raise InputError(f"{quote(model)} is not a stable-baselines3 model or policy")
    with user_code(f"copying {name}"):
        policy = _frozen(policy)
    label = label_of(planes_of(policy.observation_space))
    if not isinstance(model, BaseAlgorithm):
        return SourceModel(name, policy, label)
    if label is None and model.env is not None:
        label = label_of(planes_of(model.env.unwrapped.observation_space))
    return SourceModel(name, policy, label, *_clues(vars(model)), model.env)


def _clues(attributes: dict[str, Any]) -> tuple[Any, Any, Any]:
    last, unscaled, config = map(attributes.get, ("_last_obs", "_last_original_obs", "config"))
    return last, unscaled, config if is_ours(config) else None


def _frozen(policy: BasePolicy) -> BasePolicy:
    # The last distribution is part of a gradient's graph, which cannot be copied.
    last = getattr(getattr(policy, "action_dist", None), "distribution", None)
    left_out = {id(part): None for part in (last, getattr(policy, "optimizer", None)) if part}
    own = copy.deepcopy(policy, left_out).cpu().requires_grad_(False)
    own.set_training_mode(False)
    return own
