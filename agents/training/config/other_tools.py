"""Advice for a config in the spelling of RL Baselines3 Zoo, stable-baselines3 or CleanRL."""

import re
from collections.abc import Mapping

from battleship_env.internal import find_name

_OUR_KEYS = {
    "algo": "algorithm",
    "n_timesteps": "total_timesteps",
    "timesteps": "total_timesteps",
    "num_envs": "n_envs",
    "num_steps": "n_steps",
    "update_epochs": "n_epochs",
    "clip_coef": "clip_range",
    "minibatch_size": "batch_size",
    "lr": "learning_rate",
    "eval_freq": "eval_interval",
    "eval_episodes": "eval_games",
    "n_eval_episodes": "eval_games",
    "save_freq": "checkpoint_interval",
    "log_folder": "run_dir",
    "tensorboard_log": "run_dir",
    "trained_agent": "init_from",
    "num_threads": "threads",
    "env": "rules",
    "env_id": "rules",
    "env_kwargs": "rules",
    "train_frequency": "train_freq",
    "target_network_frequency": "target_update_interval",
    "start_e": "exploration_initial_eps",
    "end_e": "exploration_final_eps",
}
_NEEDLESS = {
    "normalize": "observations are planes of 0 and 1 already",
    "frame_stack": "an observation holds every shot so far",
    "use_sde": "actions are discrete",
    "sde_sample_freq": "actions are discrete",
    "anneal_lr": "the rate always falls to 0",
    "env_wrapper": "for wrappers, train on make_sb3_env in Python",
    "vec_env_wrapper": "for wrappers, train on make_sb3_env in Python",
    "callback": "in Python, pass callback= to train",
}
_NETWORKS = {"MlpPolicy": "mlp", "CnnPolicy": "conv"}
_SIZE = "network_kwargs: {channels: 32, layers: 1}, with your width and depth"


def advice(key: str, value: object) -> str | None:
    """Say what to write in place of a refused key or value, if it is another tool's."""
    if theirs := find_name(key, _OUR_KEYS):
        return f"our key for {key} is {_OUR_KEYS[theirs]}"
    if theirs := find_name(key, _NEEDLESS):
        return f"there is no key {key}: {_NEEDLESS[theirs]}"
    if key == "policy":
        policy = find_name(value, _NETWORKS)
        network = _NETWORKS[policy] if policy else "placement"
        return f"our key for policy is network; write network: {network}"
    if key in ("policy_kwargs", "net_arch"):
        return f"our key for {key} is network_kwargs; write {_SIZE}"
    if key == "network_kwargs" and str(value).startswith("dict("):
        return f"{key}: Python code is never run; write {_SIZE}"
    if isinstance(value, str) and (rate := re.fullmatch(r"lin_([-0-9.eE]{1,20})", value)):
        reason = "the rate always falls in a line to 0" if key == "learning_rate" else "it is fixed"
        return f"{key}: write {rate[1]}, not {value}: {reason}"
    if key == "train_freq" and isinstance(value, list):
        return f"{key}: write one number, the steps of each game between updates"
    if isinstance(value, Mapping) and re.search(r"[-_]v[0-9]+$", key):
        return "keys stand at the top of a config, not under an environment's id"
    return None
