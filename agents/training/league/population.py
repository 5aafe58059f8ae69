"""A league's players and their payoff table, and the one file that they resume from."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Floats
from battleship_env.errors import InputError
from battleship_env.placement.biased import GibbsPlacer, MixturePlacer
from battleship_env.placement.styles import STYLES

from ...networks.checkpoints import placer_from_tensors, placer_to_tensors
from ...networks.checkpoints.container import read_tensors, write_tensors
from ..resume_state import KIND, VERSION, RunHistory, read_history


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
    history: RunHistory = field(default_factory=RunHistory)

    @property
    def rounds(self) -> int:
        """The number of the last round played."""
        return len(self.table) - 1

    def mixture(self, shares: Floats) -> MixturePlacer:
        """Return the placer that draws from the population with these shares."""
        return MixturePlacer(tuple(self.placers), shares)

    def as_markdown(self, shares: Floats) -> str:
        """Write the table, with the placers' shares beneath it."""
        names = [round_name(number) for number in range(self.rounds + 1)]
        rows = [["shooter", *STYLES, *names], ["---"] * (len(self.placers) + 1)]
        labels = ["density", *names[1:], "share"]
        for label, values in zip(labels, [*self.table, shares], strict=True):
            rows.append([label, *(f"{value:.2f}" for value in values)])
        return "\n".join("| " + " | ".join(row) + " |" for row in rows)

    def save(self, path: Path) -> None:
        """Write the population atomically."""
        header = asdict(self.history) | {"table": self.table.tolist()}
        tensors = placer_to_tensors(self.mixture(np.ones(len(self.placers))))
        write_tensors(path, KIND, VERSION, header, tensors)

    @classmethod
    def load(cls, path: Path, rules: Rules) -> Self:
        """Read what `save` wrote."""
        header, tensors = read_tensors(path, KIND, VERSION)
        try:
            placers = list(placer_from_tensors(tensors, rules).components)
            table = np.array(header["table"], float).reshape(
                len(placers) - len(STYLES), len(placers)
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged: {type(error).__name__}: {error}") from None
        return cls(placers, table, read_history(path))
