"""Finding the `VecNormalize` statistics that a model needs, which its zip does not hold."""

import os
import pickle
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecNormalize, unwrap_vec_normalize

from battleship_env.arrays import Floats
from battleship_env.errors import InputError, quote
from battleship_env.formats.files import StrPath

from .source import PLANES, SourceModel, planes_of, require_trust

Normalization = VecNormalize | StrPath


class NormalizationStats(NamedTuple):
    """How `VecNormalize` scales one array."""

    mean: Floats
    deviation: Floats
    clip: float

    def apply(self, rows: NDArray[Any]) -> NDArray[np.float32]:
        """Normalise a batch whose rows each have as many numbers as `mean`."""
        scaled = (rows.reshape(-1, *self.mean.shape) - self.mean) / self.deviation
        return np.asarray(scaled.clip(-self.clip, self.clip), np.float32).reshape(rows.shape)


def find_statistics(
    trained: SourceModel, given: Normalization | None, trust: bool
) -> dict[str, NormalizationStats]:
    """Return the statistics of each normalised key, or refuse a model that needs missing ones."""
    source = trained.env and unwrap_vec_normalize(trained.env) if given is None else given
    last = planes_of(trained.last_input)
    if source is None and (last is None or not np.isin(last, (0, 1)).all()):
        source = next((file for file in _usual_files(trained.path) if file.is_file()), None)
        if source is None and trained.last_unscaled is not None:
            beside = ", or save them as vecnormalize.pkl beside the zip" if trained.path else ""
            raise InputError(
                f"{trained.name} was trained under VecNormalize, whose statistics a saved model "
                f"does not hold. Give them with load(..., normalization=FILE){beside}"
            )
    if source is None:
        return {}
    if isinstance(source, str | os.PathLike):
        source = _read(Path(source).expanduser(), trust)
    if not isinstance(source, VecNormalize):
        raise InputError(f"normalization must be a VecNormalize or its file, not {quote(source)}")
    if not source.norm_obs:
        return {}
    running = source.obs_rms if isinstance(source.obs_rms, dict) else {PLANES: source.obs_rms}
    return {
        key: NormalizationStats(
            each.mean.copy(), np.sqrt(each.var + source.epsilon), source.clip_obs
        )
        for key, each in running.items()
    }


def _usual_files(model: Path | None) -> list[Path]:
    """Return where `CheckpointCallback`, habit and RL Baselines3 Zoo put the statistics."""
    if model is None:
        return []
    folder, stem = model.parent, model.stem
    checkpoint = re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1.pkl", stem, count=1)
    names = [checkpoint, f"{stem}/vecnormalize.pkl", "vecnormalize.pkl", "vec_normalize.pkl"]
    return [*(folder / name for name in names), *folder.glob("Battleship*-v0/vecnormalize.pkl")]


def _read(path: Path, trust: bool) -> Any:
    require_trust(path, trust)
    try:
        return pickle.loads(path.read_bytes())
    except Exception as error:
        raise InputError(f"cannot load {path} as a saved VecNormalize: {error}") from error
