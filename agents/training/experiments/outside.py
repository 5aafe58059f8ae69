"""Learning curves that other programs logged to TensorBoard."""

import math
from pathlib import Path

from battleship_env import InputError

from ..resume_state import Validation
from ..run_folder import RESUME

SHOTS_TAG = "eval/mean_shots"
_FIGURES = {SHOTS_TAG: "mean_shots", "eval/win_rate": "win_rate", "eval/mean_return": "mean_return"}
_EVENTS = "*tfevents*"


def is_outside(folder: Path) -> bool:
    """Whether a folder holds TensorBoard's files, but no run of ours."""
    return not (folder / RESUME).exists() and any(folder.glob(_EVENTS))


def read_outside_curve(folder: Path) -> list[Validation]:
    """Return a point for each step with `SHOTS_TAG`. Of two values at a step, the later counts."""
    from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
    from tensorboard.util.tensor_util import make_ndarray

    events = (event for file in folder.glob(_EVENTS) for event in EventFileLoader(str(file)).Load())
    points: dict[int, dict[str, float]] = {}
    for event in sorted(events, key=lambda event: event.wall_time):
        for value in event.summary.value:
            if value.tag in _FIGURES and (number := make_ndarray(value.tensor)).size == 1:
                if not math.isfinite(figure := float(number.item())):
                    raise InputError(f"{folder} logs {figure} as {value.tag} at step {event.step}")
                points.setdefault(event.step, {})[_FIGURES[value.tag]] = figure
    curve = [{"steps": step, "ci95": None} | points[step] for step in sorted(points)]
    if not (curve := [point for point in curve if "mean_shots" in point]):
        raise InputError(f"{folder} is not a run folder, and logs no scalar {SHOTS_TAG}")
    return [Validation(**point) for point in curve]  # type: ignore[arg-type]
