"""The reference shooter of the memory tasks: perfect recall, and a posterior from hits alone.

It weighs the same terms as the expert, with weights that `scripts/fit_reference.py` fits for games
in which no sinking is announced.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.rules import Rules, RulesLike, as_rules
from battleship_env.views import View, check_view

from .belief import position_chances
from .evidence import BARRED, STRUCK, Evidence
from .grid import Grid
from .shot_values import PHASES, TERMS, Prospects, read_prospects

WEIGHTS = Path(__file__).with_name("reference.json")
FORMAT, VERSION = "battleship-reference-weights", 1
UNKNOWN, MISS, HIT = range(3)  # what the state holds of each cell
# With no sinkings, nearly any hit may be part of a ship afloat. A game counts as finishing a ship
# only while some cell is at least this likely to hold the rest of one.
WOUNDED = 0.25
CERTAIN = 1 - 1e-5
TIE = 1e-6  # shots
PIECE_CELLS = 12_800  # boards of about this many cells in all are judged at a time


class ReferenceShooter:
    """Remembers every answer of the `hit-only` view, and assumes that fleets are dealt uniformly.

    Its state is the answer on each cell. It never repeats a shot, and needs no mask.
    """

    observation_view = View.HIT_ONLY

    def __init__(self, rules: RulesLike = "classic") -> None:
        self.rules = as_rules(rules)
        check_view(View.HIT_ONLY, self.rules)

    def initial_state(self, count: int, rng: np.random.Generator) -> Bytes:
        """Return `(count, cells)` boards of which nothing is known."""
        return np.full((count, self.rules.cells), UNKNOWN, np.int8)

    def act_with_state(
        self, observations: Bytes, masks: Bools, state: Bytes, rng: np.random.Generator
    ) -> tuple[Ints, Bytes]:
        """Note each game's last answer, and return the best cell. Chance only breaks ties.

        Raises:
            InputError: If no layout can explain a game's answers.
        """
        called, hit = observations[:, :-1] != 0, observations[:, -1:] != 0
        # A repeated shot is answered as a miss, even on a ship.
        answers = np.where(called & (state == UNKNOWN), np.where(hit, HIT, MISS), state)
        saved, size = np.empty(state.shape), PIECE_CELLS // self.rules.cells
        for start in range(0, len(state), size):
            evidence, prospects = read_answers(answers[start : start + size], self.rules)
            savings = evidence.grid.board(prospects.savings(shipped_weights()))
            saved[start : start + size] = savings.reshape(-1, self.rules.cells)
        best = saved >= saved.max(axis=1, keepdims=True) - TIE
        return (best * (1 + rng.random(best.shape))).argmax(axis=1), answers.astype(np.int8)


def read_answers(answers: Bytes, rules: Rules) -> tuple[Evidence, Prospects]:
    """Return what follows from `(games, cells)` answers, and what each shot then offers."""
    evidence = hit_evidence(answers, rules)
    prospects = read_prospects(position_chances(evidence, 0)[0], evidence)
    wounded, worthwhile = prospects.term("wounded"), evidence.is_open
    # A sure hit costs nothing, so it comes first and needs no weights.
    for better in (prospects.term("chance") > 0, wounded >= CERTAIN):
        worthwhile = np.where(better.any(axis=1, keepdims=True), better, worthwhile)
    hunting = prospects.phases - prospects.phases % 2
    phases = hunting + (wounded.max(axis=1) >= WOUNDED)
    return evidence, Prospects(prospects.terms, phases, worthwhile)


def hit_evidence(answers: Bytes, rules: Rules) -> Evidence:
    """Allow each ship every position that covers no miss, since any ship may already be sunk."""
    grid, lengths = Grid.of(rules.rows, rules.cols), np.array(rules.lengths)
    is_open, hits = grid.pad(answers == UNKNOWN), grid.pad(answers == HIT)
    codes = np.full((len(answers), grid.size + lengths.max() * grid.width), BARRED, np.int16)
    codes[:, : grid.size] = np.where(is_open | hits, STRUCK * hits, BARRED)
    sums = np.zeros((len(answers), len(lengths), 2, grid.size), np.int16)
    for ship, length in enumerate(lengths):
        for down, stride in enumerate((1, grid.width)):
            for offset in range(0, length * stride, stride):
                sums[:, ship, down] += codes[:, offset : offset + grid.size]
    sums[:, lengths == 1, 1] = BARRED  # a one-cell ship always lies across
    allowed = sums < BARRED
    return Evidence(allowed, (sums * allowed).astype(np.int8), is_open, hits, lengths, 0, grid)


@cache
def shipped_weights() -> Floats:
    """Return `(phases, terms)` weights. The phases of ships that may not touch never arise."""
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))["shots"]
    return np.array(
        [[stored[phase][term] for term in TERMS] for phase in PHASES if phase in stored]
    )
