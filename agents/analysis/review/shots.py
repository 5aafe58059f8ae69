"""Each shot against the best one, by the posterior of what its player knew."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from battleship_env import Game, Outcome, Report
from battleship_env.arrays import Bytes, Floats
from battleship_env.internal import positions

from ...solver import posterior
from ...solver.expert import ExpertShooter
from ..heat_map import effort_per_turn
from ..notes import Help, helped_shots
from .labels import label_of
from .volleys import Volley, graded

_HELPS: dict[Help, str] = {"hints": "hint", "heat_maps": "map"}


@dataclass(frozen=True, eq=False)
class Shot:
    """A shot beside the best one that its player could have taken.

    Attributes:
        number: Its place among the player's shots, from 1.
        report: The shot and its answer.
        volley: The shots that were answered with it. Without salvo, it is the only one.
        label: What was wrong with it, as a key of `LABELS`, or None if it was not poor.
        help: What the player was shown before the volley, out of `hint` and `map`.
    """

    number: int
    report: Report
    volley: Volley
    label: str | None
    help: tuple[str, ...]

    @property
    def observation(self) -> Bytes:
        """What the player knew before the volley."""
        return self.volley.observation

    @property
    def chances(self) -> Floats:
        """The chance of a ship on each cell then, `(rows, cols)`."""
        return self.volley.chances

    @property
    def exact(self) -> bool:
        """Whether those were counted rather than sampled."""
        return self.volley.exact

    @property
    def best(self) -> int:
        """The cell to compare it with, which is its own if none was better."""
        return self.volley.rivals[self.report.cell]

    @property
    def hit(self) -> bool:
        """Whether it struck a ship."""
        return self.report.outcome is not Outcome.MISS

    @property
    def chance(self) -> float:
        """Its chance of a hit."""
        return float(self.chances.flat[self.report.cell])

    @property
    def best_chance(self) -> float:
        """The best cell's chance of a hit."""
        return float(self.chances.flat[self.best])

    @property
    def cost(self) -> float:
        """The hits that it gave up: a volley's loss is shared by the shots that were not best."""
        differing = [cell for cell, rival in self.volley.rivals.items() if rival != cell]
        return self.volley.cost / len(differing) if self.report.cell in differing else 0.0


def judge_shots(game: Game, player: int) -> Iterator[Shot]:
    """Judge each of a player's answered shots."""
    rules, expert = game.rules, ExpertShooter(game.rules)
    helped = {name: set(helped_shots(game, player, kind)) for kind, name in _HELPS.items()}
    shots, effort = 0, _effort(game)
    for number, (observation, duel, answers) in enumerate(_volleys(game, player), 1):
        belief = posterior(observation, rules, effort=effort)
        before = Volley(number, observation, belief.probabilities, belief.exact, {}, 1.0, duel)
        shown = tuple(name for name, numbers in helped.items() if shots + 1 in numbers)
        volley = graded(before, [each.cell for each in answers], expert, hinted="hint" in shown)
        for answer in answers:
            shots += 1
            yield Shot(shots, answer, volley, label_of(answer.cell, volley, expert), shown)


def _volleys(game: Game, player: int) -> Iterator[tuple[Bytes, Bytes, list[Report]]]:
    """Yield the player's board and duel observations before each volley, and its answers."""
    before: tuple[Bytes, Bytes] | None = None
    for then, answers, _ in positions(game):
        if before and answers and answers[0].player == player:
            yield *before, answers
        if then.turn == player and (answers or not before):
            # The expert plans otherwise once it is under fire, which only the duel view shows.
            before = then.observation(player), then.observation(player, duel=True)


def _effort(game: Game) -> float:
    """Return the share of the solver's full effort that each turn of a game can have."""
    shooters = [report.player for report in game.reports]
    is_volleys = game.rules.has_volleys and not game.solo
    return effort_per_turn(len(list(groupby(shooters)) if is_volleys else shooters), game.rules)
