"""Fit how the expert values a volley: for few shots alone, and for beating `density` in duels.

This is an evolution strategy. Every game is played with its own random change to the constants,
the result is regressed on those changes, and the constants move up the slope by ever smaller steps.
Changes come in opposite pairs. To cut the noise, a pair of duels shares its fleets, and one-player
games have their luck taken out.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from battleship_agents.arena.luck import without_luck
from battleship_agents.baselines.density import DensityShooter
from battleship_agents.solver.belief import position_chances
from battleship_agents.solver.evidence import read_evidence
from battleship_agents.solver.volley import CONSTANTS, VolleyValues
from battleship_agents.solver.weights import SHIPPED, write_part
from battleship_agents.support.seeds import Purpose, stream
from battleship_env import Plane, Rules
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.boards import Matches, SoloBoards
from battleship_env.dealing import uniform_placer
from battleship_env.engine import NOBODY, WATER

RULES = Rules.preset("salvo")
GAMES = 90_000
ROUNDS, BATCH = 24, 1_000
IS_POWER = np.array([name.startswith("power") for name in CONSTANTS])
NOISE = np.where(IS_POWER, 0.25, 0.4)  # of a power itself, and of any other constant's logarithm
LONGEST_STEP = 1.5  # in units of the noise

Play = Callable[[Floats, np.random.Generator], Floats]


def constants_at(points: Floats) -> Floats:
    """Return the constants at points of the search. At the origin, every worth is 1."""
    return np.where(IS_POWER, points, np.exp(points))


def plan(planes: Bytes, constants: Floats) -> list[tuple[Ints, Ints]]:
    """Plan whole volleys. Return, for each call in turn, the rows that make it and their cells."""
    evidence = read_evidence(planes, RULES)
    values = VolleyValues(position_chances(evidence, 0)[0], evidence, constants)
    sizes = planes[:, Plane.SHOTS_LEFT].reshape(len(planes), -1).sum(axis=1)
    volleys = evidence.grid.board(values.plan(np.zeros_like(evidence.is_open), sizes))
    cells = np.argsort(~volleys.reshape(len(planes), -1), axis=1, kind="stable")
    return [
        (np.flatnonzero(sizes > call), cells[sizes > call, call]) for call in range(sizes.max())
    ]


def shots_saved(constants: Floats, rng: np.random.Generator) -> Floats:
    """Play a one-player game with each row of constants, and return minus its shots."""
    count = len(constants)
    boards, calls = SoloBoards(RULES, count), np.zeros((count, RULES.cells), np.int16)
    boards.start(np.arange(count), uniform_placer(RULES).place(count, rng))
    while len(games := np.flatnonzero(boards.boards["afloat"])):
        for rows, chosen in plan(boards.planes[games], constants[games]):
            cells, active = np.zeros(count, np.int64), np.zeros(count, np.bool_)
            cells[games[rows]], active[games[rows]] = chosen, True
            calls[active, boards.boards["shots"][active]] = chosen
            boards.step(cells, active)
    shots = boards.boards["shots"].astype(np.int16)
    return np.negative(without_luck(calls, shots, boards.ship_at - np.int8(WATER), RULES))


def duels_won(constants: Floats, rng: np.random.Generator) -> Floats:
    """Play a duel against `density` with each row of constants, and return 1 for each win."""
    every, enemy = np.arange(len(constants)), DensityShooter(RULES)
    matches = Matches(RULES, len(every))
    matches.start(every, every // 2 % 2)
    for player in (0, 1):
        matches.place(player, every, uniform_placer(RULES).place(len(every), rng)[every // 2])
    while (matches.winner == NOBODY).any():
        if len(games := np.flatnonzero(matches.turn == 0)):
            for rows, cells in plan(matches.shooter_observations(0, games), constants[games]):
                matches.fire(0, games[rows], cells)
        while len(games := np.flatnonzero(matches.turn == 1)):
            matches.fire(1, games, enemy.act(matches.shooter_observations(1, games), rng))
    return np.where(matches.winner == 0, 1.0, 0.0)


def climb(play: Play, rate: float, games: int, rng: np.random.Generator) -> Floats:
    """Return the constants that do best, as the mean of the later half of the search."""
    point, path = np.zeros(len(CONSTANTS)), []
    for turn in range(ROUNDS):
        halves = rng.normal(size=(max(games // ROUNDS // 2, 1), len(point)))
        changes = np.stack([halves, -halves], axis=1).reshape(-1, len(point))
        batches = np.split(constants_at(point + NOISE * changes), range(BATCH, len(changes), BATCH))
        results = np.concatenate([play(batch, rng) for batch in batches])
        slope = (results - results.mean()) @ changes / len(results)
        point = point + NOISE * (rate * slope / (1 + turn / 8)).clip(-LONGEST_STEP, LONGEST_STEP)
        path.append(point)
        print(
            f"{results.mean():.3f} while exploring, {time.process_time():.0f} s of CPU so far; "
            f"constants {constants_at(point).round(2)}",
            flush=True,
        )
    return constants_at(np.mean(path[ROUNDS // 2 :], axis=0))


def fit(games: int, seed: int) -> Floats:
    """Return the constants for the one-player game and for duels, whose results are noisier."""
    alone = climb(shots_saved, 4, games // 6, stream(Purpose.TRAINING, seed, 0))
    duel = climb(duels_won, 50, games - games // 6, stream(Purpose.TRAINING, seed, 1))
    return np.array([alone, duel])


def main() -> None:
    """Write the shipped weights, with the volleys' constants fitted afresh."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=GAMES, help="the games to play in all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=SHIPPED, help="default: the shipped file")
    arguments = parser.parse_args()
    volleys = fit(arguments.games, arguments.seed)
    write_part(arguments.output, "volleys", volleys)


if __name__ == "__main__":
    main()
