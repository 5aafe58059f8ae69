"""What an opponent's model of the person's earlier fleets was worth in one game."""

from dataclasses import dataclass

import numpy as np

from battleship_env import Game, InputError, PastGame
from battleship_env.internal import located, parse_layout, placements, record_of

from ...opponent_model.model import fit_model
from ...opponent_model.odds import log_odds
from ..notes import PERSON, notes_of
from .shots import Shot

_TELLING = 1.0  # hits; a smaller gain leaves the shots much as they would be without memory


@dataclass(frozen=True)
class Memory:
    """What the opponent brought from earlier games.

    Attributes:
        games: How many it had been shown.
        lessons: What it had learnt, as phrases addressed to the person.
        gain: The hits that its shots were expected to bring given those games, beyond those
            expected from a uniform fleet.
    """

    games: int
    lessons: list[str]
    gain: float

    @property
    def guided_shots(self) -> bool:
        """Whether it told the opponent enough that a uniform posterior cannot grade its shots."""
        return self.gain >= _TELLING


def weigh_memory(game: Game, shots: list[Shot]) -> Memory | None:
    """Fit the opponent model to the fleets in the notes, and apply its odds to the shots."""
    noted, rules, none = notes_of(game).memory, game.rules, np.empty(0, np.int64)
    if not (noted and noted.fleets and shots):
        return None
    with located("the record's memory", InputError):
        earlier = [parse_layout(fleet, rules) for fleet in noted.fleets]
    model = fit_model(rules, [PastGame(None, layout, none, none, False) for layout in earlier])
    odds = np.exp(log_odds([model] * len(shots), np.stack([s.observation for s in shots]), rules))
    chances = np.array([shot.chance for shot in shots])
    informed = chances * odds[np.arange(len(shots)), [shot.report.cell for shot in shots]]
    fleet = parse_layout(record_of(game).layouts[PERSON] or [], rules)
    covered = placements(rules).occupancy(np.array([fleet, *earlier]))
    lessons = list(noted.lessons)
    if (covered[1:] == covered[0]).all(axis=1).any():
        lessons.insert(0, "you had used this very fleet before")
    elif (model.old_fleets == covered[0]).all(axis=1).any():
        lessons.insert(0, "this fleet was a mirror image of an earlier one")
    return Memory(len(earlier), lessons, float((informed.clip(max=1) - chances).sum()))
