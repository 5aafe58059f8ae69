"""Shooters against placement styles and simple habits, with and without memory across games."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import report

from battleship_agents import evaluate, load
from battleship_agents.evaluation.evaluate import series_mean
from battleship_agents.evaluation.solo import play_fleets
from battleship_agents.evaluation.statistics import plus_minus
from battleship_env import Rules
from battleship_env.core.placements import placements
from battleship_env.placement.biased import GibbsPlacer
from battleship_env.placement.styles import STYLES
from battleship_env.placement.uniform import uniform_placer
from battleship_env.rules import MAX_SIDE

RULES = Rules()
INSIST = 20.0
SEED = 2026
SERIES = 10


def held_out() -> dict[str, GibbsPlacer]:
    """Return simple habits that a person might have, and that no league trains on."""
    row, col = np.indices((RULES.rows, RULES.cols))
    rim, plain = placements(RULES).rim, GibbsPlacer.from_cells(RULES)
    corners = (np.minimum(row, 9 - row) < 3) & (np.minimum(col, 9 - col) < 3)

    def within(cells: np.ndarray) -> GibbsPlacer:
        return GibbsPlacer.from_cells(RULES, INSIST * cells)

    def with_logits(logits: np.ndarray) -> GibbsPlacer:
        return GibbsPlacer(RULES, plain.position_logits + logits, plain.gap_logits)

    lengths = np.array(RULES.lengths)[:, None]
    return {
        "corners": within(corners),
        "centre": within(rim >= 2),
        "one in from the rim": within(rim == 1),
        "off the rim": within(rim >= 1),
        "bottom half": within(row >= 5),
        "diagonal": within(abs(row - col) <= 2),
        "all across": with_logits(INSIST * (np.arange(2 * RULES.cells) < RULES.cells)),
        "far apart": GibbsPlacer.from_cells(RULES, spacing=-INSIST * (np.arange(MAX_SIDE) < 3)),
        "2-ship on the rim": with_logits(within(rim == 0).position_logits * (lengths == 2)),
        "one quarter": within((row < 6) & (col < 6)),
        # Those below are held out of every choice of design or settings too.
        "top and bottom": within((row < 2) | (row > 7)),
        "cross": within((abs(row - 4.5) < 1) | (abs(col - 4.5) < 1)),
        "outer two rings": within(rim < 2),
        "middles of the sides": within((rim < 2) & ~corners),
        "every other row": within(row % 2 == 0),
        "long ships out, short in": with_logits(
            np.where(
                lengths > 3, within(rim == 0).position_logits, within(rim >= 2).position_logits
            )
        ),
        "long ships in, short out": with_logits(
            np.where(
                lengths > 3, within(rim >= 2).position_logits, within(rim == 0).position_logits
            )
        ),
    }


@dataclass
class BySeries:
    """A placer that deals a whole series of layouts at a time."""

    deal: Callable[[np.random.Generator], np.ndarray]

    def place(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return `count` layouts, one series after another."""
        return np.vstack([self.deal(rng) for _ in range(count // SERIES)])


def scheming() -> dict[str, BySeries]:
    """Return enemies that repeat a layout, or teach a habit for half a series and then drop it."""
    uniform, habits, half = uniform_placer(RULES), held_out(), SERIES // 2
    top = GibbsPlacer.from_cells(RULES, INSIST * (np.indices((RULES.rows, RULES.cols))[0] < 5))

    def switch(taught: GibbsPlacer, then: object) -> BySeries:
        return BySeries(lambda rng: np.vstack([taught.place(half, rng), then.place(half, rng)]))

    def mirrored(rng: np.random.Generator) -> np.ndarray:
        return rng.choice(placements(RULES).mirror_images(uniform.place(1, rng))[0], SERIES)

    return {
        "one layout": BySeries(lambda rng: uniform.place(1, rng).repeat(SERIES, axis=0)),
        "mirror images of one layout": BySeries(mirrored),
        "bottom half, then top half": switch(habits["bottom half"], top),
        "centre, then corners": switch(habits["centre"], habits["corners"]),
        "all across, then uniform": switch(habits["all across"], uniform),
    }


def shots(agent: str, placement: object, games: int, series: int = 1) -> str:
    """Return an agent's mean shots, with luck taken out where the fleets are uniform."""
    (score,) = evaluate(agent, placement=placement, games=games, series=series, seed=SEED).values()
    if score.adjusted_shots is None:
        return plus_minus(score.mean_shots, score.ci95)
    return plus_minus(score.adjusted_shots, score.adjusted_ci95)


def uniform_shots(series: int) -> str:
    """Return the shots of `league` without luck, playing more series at once than `evaluate`."""
    rng = np.random.default_rng(SEED)
    layouts = uniform_placer(RULES).place(8000, rng)
    games = play_fleets(load("league"), RULES, layouts, rng, series=series, uniform=True)
    return plus_minus(*series_mean(games.adjusted, series))


def styles() -> None:
    """Measure shooters without memory against each style, and against the league's placer."""
    placers = (*STYLES, "league")
    rows = [
        [f"`{agent}`", *(shots(agent, placement, 3000) for placement in placers)]
        for agent in ("density", "ppo", "student", "league")
    ]
    report.table("styles", ["Shooter", *(f"`{name}`" for name in placers)], rows)


def habits() -> None:
    """Measure `league` against each habit, alone and in series."""
    rows = [
        [
            name,
            shots("density", placer, 4000),
            shots("league", placer, 4000),
            shots("league", placer, 500, SERIES),
        ]
        for name, placer in held_out().items()
    ]
    report.table(
        "habits", ["GibbsPlacer", "`density`", "`league`", "`league` in series of 10"], rows
    )


def schemes() -> None:
    """Measure `league` against enemies that its memory should see through, or not be fooled by."""
    rows = [["uniform", uniform_shots(1), uniform_shots(SERIES)]]
    rows += [
        [name, shots("league", placer, 2000), shots("league", placer, 500, SERIES)]
        for name, placer in scheming().items()
    ]
    report.table("schemes", ["Enemy", "Without memory", "In series of 10"], rows)


if __name__ == "__main__":
    for part in report.parts("styles", "habits", "schemes"):
        globals()[part]()
