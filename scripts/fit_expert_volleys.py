"""Fit how the expert values a volley: for few shots alone, and for beating `density` in duels.

This is an evolution strategy. Every game is played with its own random change to the parameters,
the result is regressed on those changes, and the parameters climb the slope by ever smaller steps.
Changes come in opposite pairs. To cut the noise, a pair of duels shares its fleets, and one-player
games have their luck taken out.
"""

import time
from collections.abc import Callable

import fitting
import numpy as np

from battleship_agents.baselines.density import DensityShooter
from battleship_agents.evaluation.control_variate import without_luck
from battleship_agents.solver.belief import relaxed_marginals
from battleship_agents.solver.evidence import read_evidence
from battleship_agents.solver.expert.volleys import PARAMETERS, VolleyValues
from battleship_agents.solver.expert.weights import VOLLEYS
from battleship_agents.support.seeds import Purpose, stream
from battleship_env import Plane, Rules
from battleship_env.arrays import NOBODY, Bytes, Floats, Ints
from battleship_env.core.state import Matches, SoloBoards
from battleship_env.placement.uniform import uniform_placer

RULES = Rules.preset("salvo")
GAMES = 90_000
ROUNDS, BATCH = 24, 1_000
IS_POWER = np.array([name.startswith("power") for name in PARAMETERS])
NOISE = np.where(IS_POWER, 0.25, 0.4)  # of a power itself, and of any other parameter's logarithm
LONGEST_STEP = 1.5  # in units of the noise

Play = Callable[[Floats, np.random.Generator], Floats]


def parameters_at(points: Floats) -> Floats:
    """Return the parameters at points of the search. At the origin, every value is 1."""
    return np.where(IS_POWER, points, np.exp(points))


def plan(planes: Bytes, parameters: Floats) -> list[tuple[Ints, Ints]]:
    """Plan whole volleys. Return, for each call in turn, the rows that make it and their cells."""
    evidence = read_evidence(planes, RULES)
    values = VolleyValues(relaxed_marginals(evidence)[0], evidence, parameters)
    sizes = planes[:, Plane.SHOTS_LEFT].reshape(len(planes), -1).sum(axis=1)
    volleys = evidence.grid.board(values.plan(np.zeros_like(evidence.is_open), sizes))
    cells = np.argsort(~volleys.reshape(len(planes), -1), axis=1, kind="stable")
    return [
        (np.flatnonzero(sizes > call), cells[sizes > call, call]) for call in range(sizes.max())
    ]


def shots_saved(parameters: Floats, rng: np.random.Generator) -> Floats:
    """Play a one-player game with each row of parameters, and return minus its shots."""
    count = len(parameters)
    boards, calls = SoloBoards(RULES, count), np.zeros((count, RULES.cells), np.int16)
    boards.start(np.arange(count), uniform_placer(RULES).place(count, rng))
    while len(games := np.flatnonzero(boards.boards["afloat"])):
        for rows, chosen in plan(boards.planes[games], parameters[games]):
            cells, active = np.zeros(count, np.int64), np.zeros(count, np.bool_)
            cells[games[rows]], active[games[rows]] = chosen, True
            calls[active, boards.boards["shots"][active]] = chosen
            boards.step(cells, active)
    shots = boards.boards["shots"].astype(np.int16)
    return np.negative(without_luck(calls, shots, boards.hidden_fleets(), RULES))


def duels_won(parameters: Floats, rng: np.random.Generator) -> Floats:
    """Play a duel against `density` with each row of parameters, and return 1 for each win."""
    every, enemy = np.arange(len(parameters)), DensityShooter(RULES)
    matches = Matches(RULES, len(every))
    matches.start(every, every // 2 % 2)
    for player in (0, 1):
        matches.place(player, every, uniform_placer(RULES).place(len(every), rng)[every // 2])
    while (matches.winner == NOBODY).any():
        if len(games := np.flatnonzero(matches.turn == 0)):
            for rows, cells in plan(matches.shooter_observations(0, games), parameters[games]):
                matches.fire(0, games[rows], cells)
        while len(games := np.flatnonzero(matches.turn == 1)):
            matches.fire(1, games, enemy.act(matches.shooter_observations(1, games), rng))
    return np.where(matches.winner == 0, 1.0, 0.0)


def climb(play: Play, rate: float, games: int, rng: np.random.Generator) -> Floats:
    """Return the parameters that do best, as the mean of the later half of the search."""
    point, path = np.zeros(len(PARAMETERS)), []
    for turn in range(ROUNDS):
        halves = rng.normal(size=(max(games // ROUNDS // 2, 1), len(point)))
        changes = np.stack([halves, -halves], axis=1).reshape(-1, len(point))
        batches = np.split(
            parameters_at(point + NOISE * changes), range(BATCH, len(changes), BATCH)
        )
        results = np.concatenate([play(batch, rng) for batch in batches])
        slope = (results - results.mean()) @ changes / len(results)
        point = point + NOISE * (rate * slope / (1 + turn / 8)).clip(-LONGEST_STEP, LONGEST_STEP)
        path.append(point)
        print(
            f"{results.mean():.3f} while exploring, {time.process_time():.0f} s of CPU so far; "
            f"parameters {parameters_at(point).round(2)}",
            flush=True,
        )
    return parameters_at(np.mean(path[ROUNDS // 2 :], axis=0))


def fit(games: int, seed: int) -> Floats:
    """Return the parameters for the one-player game and for duels, whose results are noisier."""
    alone = climb(shots_saved, 4, games // 6, stream(Purpose.TRAINING, seed, 0))
    duel = climb(duels_won, 50, games - games // 6, stream(Purpose.TRAINING, seed, 1))
    return np.array([alone, duel])


if __name__ == "__main__":
    fitting.run(__doc__, fit, GAMES, VOLLEYS)
