"""A league's placers and payoff table, and solving that table for a mixture."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from battleship_env import InputError, Rules
from battleship_env.arrays import Floats
from battleship_env.internal import BIASED_STYLES, STYLES, GibbsPlacer

from ...networks.checkpoints import placer_from_tensors
from ...networks.checkpoints.container import read_tensors, write_tensors
from ..config import LeagueConfig
from ..resume_state import KIND, VERSION, RunHistory

_ITERATIONS = 3000


def round_name(number: int) -> str:
    """Return the name of a round's shooter, its placer and its folder."""
    return f"round-{number:02}"


@dataclass
class Population:
    """The league after some rounds.

    The shooter of round 0 is `density`. Each later one is in its round's run folder.

    Attributes:
        placers: The placement styles, uniform first, and then each round's placer.
        table: `(rounds + 1, placers)`, the mean shots of each shooter against each placer.
    """

    placers: list[GibbsPlacer]
    table: Floats

    @property
    def rounds(self) -> int:
        """The number of the last round played."""
        return len(self.table) - 1

    def as_markdown(self, shares: Floats) -> str:
        """Write the table, with the placers' shares beneath it."""
        names = [round_name(number) for number in range(self.rounds + 1)]
        rows = [["shooter", *STYLES, *names], ["---"] * (len(self.placers) + 1)]
        labels = ["density", *names[1:], "share"]
        for label, values in zip(labels, [*self.table, shares], strict=True):
            rows.append([label, *(f"{value:.2f}" for value in values)])
        return "\n".join("| " + " | ".join(row) + " |" for row in rows)

    def save(self, path: Path, history: RunHistory) -> None:
        """Write all that a league resumes from."""
        header = asdict(history) | {"table": self.table.tolist()}
        tensors = {  # as in a checkpoint, but not rounded, so that resuming is exact
            "shares": np.ones(len(self.placers)),
            "liking": np.array([each.position_logits for each in self.placers]),
            "spacing": np.array([each.gap_logits for each in self.placers]),
        }
        write_tensors(path, KIND, VERSION, header, tensors)

    @classmethod
    def load(cls, path: Path, rules: Rules) -> Self:
        """Read what `save` wrote or, if there is no such file, begin with the styles."""
        if not path.exists():
            styles = [make(rules) for make in (GibbsPlacer.from_cells, *BIASED_STYLES.values())]
            return cls(styles, np.zeros((0, len(styles))))
        header, tensors = read_tensors(path, KIND, VERSION)
        try:
            placers = list(placer_from_tensors(tensors, rules).components)
            shape = len(placers) - len(STYLES), len(placers)
            return cls(placers, np.array(header["table"], float).reshape(shape))
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged: {type(error).__name__}: {error}") from None


def solve(table: Floats, smoothing: float, floor: Floats | None = None) -> Floats:
    """Return the placers' shares in a smoothed equilibrium of a `(shooters, placers)` table.

    Each placer gets its `floor` before the rest is shared out. An exact equilibrium would chase
    the table's sampling noise and drop whole styles, so the placers are paid `smoothing` shots per
    nat of entropy. The method is fictitious play, with a soft best response on the placers' side.
    """
    shooters, placers = table.shape
    floor = np.zeros(placers) if floor is None else floor
    rest = max(1 - floor.sum(), 0)
    shares, plays = np.full(placers, 1 / placers), np.zeros(shooters)
    for step in range(1, _ITERATIONS if shooters else 0):
        plays[(table @ (floor + rest * shares)).argmin()] += step
        logits = plays @ table / plays.sum() / smoothing
        weights = np.exp(logits - logits.max())
        shares += (weights / weights.sum() - shares) * 2 / (step + 1)  # later rounds count for more
    return np.asarray(floor + rest * shares)


def training_shares(table: Floats, config: LeagueConfig) -> Floats:
    """Return the mixture that the next shooter trains on, given a league's table so far.

    The styles keep a share even while they are easy, since a shooter that stops meeting one
    forgets it within a round.
    """
    floor = np.zeros(table.shape[1])
    floor[: len(STYLES)] = config.style_share / len(STYLES)
    floor[0] += config.uniform_share
    floor[-1] = config.newest_share
    return solve(table[1:], config.smoothing, floor)
