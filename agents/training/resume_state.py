"""What resuming needs, in one file, so that a kill can never leave its parts out of step."""

import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from battleship_env import InputError

from ..evaluation.statistics import plus_minus
from ..networks.checkpoints.container import read_tensors, under_prefix, with_prefix, write_tensors
from .config import Config

if TYPE_CHECKING:
    from stable_baselines3.common.policies import BasePolicy

VERSION = 3  # version 2 added wins and enemies; 3 added returns, and all that is in `extras`
KIND = "training-state"


class Validation(NamedTuple):
    """The figures on the held-out games after some steps, each with its 95% margin.

    Only a run with an opponent has a win rate, which is a share from 0 to 1, and a rating. Only
    a run on a memory task has a return.
    """

    steps: int
    mean_shots: float
    ci95: float
    win_rate: float | None = None
    win_ci95: float | None = None
    rating: float | None = None
    mean_return: float | None = None
    return_ci95: float | None = None

    def describe(self) -> str:
        """Write the figures for a progress line."""
        if self.mean_return is not None:
            return f"return {plus_minus(self.mean_return, self.return_ci95, digits=3)}"
        shots = f"{plus_minus(self.mean_shots, self.ci95)} shots"
        if self.win_rate is None:
            return shots
        return f"wins {self.win_rate:.1%} ± {self.win_ci95:.1%}, {shots}"

    def is_clearly_behind(self, other: "Validation") -> bool:
        """Whether this result is worse than another by more than luck explains. Wins come first."""
        if self.mean_return is not None and other.mean_return is not None:
            margin = math.hypot(self.return_ci95 or 0, other.return_ci95 or 0)
            return other.mean_return - self.mean_return > margin
        if (self.win_rate is None) != (other.win_rate is None):
            return False
        if self.win_rate is None or other.win_rate is None:
            return self.mean_shots - other.mean_shots > math.hypot(self.ci95, other.ci95)
        return other.win_rate - self.win_rate > math.hypot(self.win_ci95 or 0, other.win_ci95 or 0)


@dataclass
class RunHistory:
    """How far a run has come.

    Attributes:
        steps: The steps trained.
        curve: Every measurement.
        enemies: The placement and the opponents that the latest measurements were made against.
        comparable_from: The first of those in `curve`. A resumed run may have changed its enemies.
        rollout_start: If a callback ended the run within a rollout, the step at which that began.
    """

    steps: int = 0
    curve: list[Validation] = field(default_factory=list)
    enemies: list[str | None] | None = None
    comparable_from: int = 0
    rollout_start: int | None = None

    def rewind(self) -> None:
        """Forget a rollout that was cut short. It changed no weights, and is played again."""
        if self.rollout_start is not None:
            self.steps, self.rollout_start = self.rollout_start, None
            self.curve[:] = [each for each in self.curve if each.steps <= self.steps]

    def set_enemies(self, enemies: list[str | None]) -> None:
        """Say what the next measurements are made against."""
        if self.enemies not in (None, enemies):
            self.comparable_from = len(self.curve)
        self.enemies = enemies

    @property
    def best(self) -> Validation | None:
        """The latest result that is not clearly behind an earlier one.

        Late checkpoints differ by far less than the noise of a measurement, so the lowest mean
        would be chosen by luck. More training is the better guide, unless the run has got worse.
        """
        for index, result in reversed(list(enumerate(self.curve))):
            if not any(map(result.is_clearly_behind, self.curve[self.comparable_from : index])):
                return result
        return None


def training_record(config: Config, steps: int) -> dict[str, Any]:
    """Return what a checkpoint says of how it was made."""
    return {"steps": steps, "config": config.model_dump(by_alias=True, exclude={"run_dir"})}


def save_state(
    path: Path, history: RunHistory, policy: "BasePolicy", extras: Any, arrays: dict[str, Any]
) -> None:
    """Write the history, the policy with its optimiser, and packed snapshots with their arrays."""
    tensors = with_prefix("policy", policy.state_dict())
    for index, moments in policy.optimizer.state_dict()["state"].items():
        tensors |= with_prefix(f"optimizer.{index}", moments)
    write_tensors(path, KIND, VERSION, asdict(history) | {"extras": extras}, tensors | arrays)


def read_history(path: Path) -> RunHistory:
    """Return the history in a state file."""
    header = read_tensors(path, KIND, VERSION)[0]
    try:
        curve = [Validation(*point) for point in header["curve"]]
        later = (
            header.get("enemies"),
            int(header.get("comparable_from", 0)),
            header.get("rollout_start"),
        )
        return RunHistory(int(header["steps"]), curve, *later)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {type(error).__name__}: {error}") from None


def restore_policy(path: Path, policy: "BasePolicy") -> tuple[Any, dict[str, Any]]:
    """Put stored weights and optimiser state into a new policy. Return the extras and arrays."""
    from ..networks.feed_forward import load_weights  # reading a history needs no torch

    header, tensors = read_tensors(path, KIND, VERSION)
    load_weights(policy, under_prefix("policy", tensors))
    groups = policy.optimizer.state_dict()["param_groups"]
    moments = {index: under_prefix(f"optimizer.{index}", tensors) for index in groups[0]["params"]}
    state = {index: stored for index, stored in moments.items() if stored}
    policy.optimizer.load_state_dict({"state": state, "param_groups": groups})
    return header.get("extras", {}), tensors
