"""Single positions for a language model, each with the exact score of every reply.

They come from games of a noisy `density` shooter, one from each game, so they are independent.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

import numpy as np

from battleship_env import Plane, Rules
from battleship_env.arrays import Bytes, Floats
from battleship_env.internal import (
    Between,
    RulesLike,
    Seed,
    SoloBoards,
    as_rules,
    checked,
    position_prompt,
    read_move,
    uniform_placer,
)

from ..baselines.density import DensityShooter
from ..solver import Posterior, posterior
from ..support.seeds import Purpose, stream

KINDS = ("search", "follow-up", "endgame")
QUESTION = (
    "Which cell that has not been fired at is the most likely to hold a ship? "
    "The last cell that your reply names is your answer."
)
_CHUNK = 20 * len(KINDS)  # games played side by side, on a random stream of their own
_SCORE_NOISE = 0.5  # each score is multiplied by a uniform factor from 1 less this, to 1
_OPENING = 4  # shots, before which too many games look alike

Count = Annotated[int, Between(0, 1_000_000)]


@dataclass(frozen=True, eq=False)
class TextPosition:
    """A position in words, and what each reply to it is worth.

    Attributes:
        rules: The rules of its game.
        observation: Its one-player planes.
        kind: `endgame` if one ship is left, else `follow-up` if one is hit, else `search`.
    """

    rules: Rules
    observation: Bytes = field(repr=False)
    kind: str

    @property
    def prompt(self) -> str:
        """The rules, the board, and the question of which cell is likeliest."""
        return position_prompt(self.observation, self.rules, QUESTION)

    @property
    def values(self) -> Floats:
        """`(cells,)`: each open cell's chance of a hit over the best one's, and 0 for the rest."""
        chances = (self._posterior.probabilities * self.observation[Plane.OPEN]).ravel()
        return np.asarray(chances / chances.max())

    @property
    def exact(self) -> bool:
        """Whether the chances were counted, as they always are for five ships on 100 cells."""
        return bool(self._posterior.exact)

    def score(self, reply: str) -> float:
        """Return the value of the cell that a reply names, or 0 if it names no open cell."""
        cell, _ = read_move(reply, self.observation, self.rules)
        return 0.0 if cell is None else float(self.values[cell])

    @cached_property
    def _posterior(self) -> Posterior:
        return posterior(self.observation, self.rules)


@checked
def text_positions(
    count: Count, rules: RulesLike = "classic", seed: Seed = 0
) -> list[TextPosition]:
    """Return fresh positions to train on, the three kinds in turn. No seed gives the benchmark's.

    A larger `count` begins with the same ones. Chances are worked out when they are first needed.
    """
    return benchmark_positions(count, rules, seed, Purpose.TRAINING)


@checked
def benchmark_positions(
    count: Count, rules: RulesLike = "classic", seed: Seed = 0, use: Purpose = Purpose.EVALUATION
) -> list[TextPosition]:
    """Return the positions of the benchmark or, for another `use`, of a stream apart."""
    # The extra steps in the stream's path keep these fleets apart from those of whole games.
    chunks = (stream(use, seed, chunk, 0, 0) for chunk in range(-(-count // _CHUNK)))
    return [position for rng in chunks for position in _play_chunk(as_rules(rules), rng)][:count]


def _play_chunk(rules: Rules, rng: np.random.Generator) -> list[TextPosition]:
    """Draw from each game a position of the kind that is due or, if it has none, of another."""
    games, lengths = np.arange(_CHUNK), np.array(rules.lengths)
    boards, shooter = SoloBoards(rules, _CHUNK), DensityShooter(rules)
    boards.start(games, uniform_placer(rules).place(_CHUNK, rng))
    planes, active = boards.observations(), np.ones(_CHUNK, np.bool_)
    kept, kept_kinds, kept_ranks = planes.copy(), np.zeros_like(games), np.zeros(_CHUNK)
    while active.any():
        health = boards.boards["health"][:, : len(lengths)]
        is_endgame = ((health > 0).sum(axis=1) == 1) & (len(lengths) > 1)
        kinds = np.where(is_endgame, 2, ((health > 0) & (health < lengths)).any(axis=1))
        # Reservoir sampling: the highest random rank wins, among the positions that suit best.
        ranks = rng.random(_CHUNK) + (boards.boards["shots"] >= _OPENING)
        ranks += 2 * (kinds == games % len(KINDS))
        keep = active & (ranks > kept_ranks) & ~planes[:, Plane.CALLED].any(axis=(1, 2))
        kept[keep], kept_kinds[keep], kept_ranks[keep] = planes[keep], kinds[keep], ranks[keep]
        scores = (shooter.scores(planes) + 1e-9 * planes[:, Plane.OPEN]).reshape(_CHUNK, -1)
        cells = (scores * (1 - _SCORE_NOISE * rng.random(scores.shape))).argmax(axis=1)
        active &= ~boards.step(cells, active)[1]
    return [TextPosition(rules, kept[game], KINDS[kept_kinds[game]]) for game in games]
