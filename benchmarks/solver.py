"""The speed of `expert`, the posterior and `density`, and what the duel view is worth to `expert`.

Times are process CPU time on one thread.
"""

import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import report

from battleship_agents import evaluate, load, posterior, sample_fleets
from battleship_agents.evaluation.duels import play_duels, win_interval
from battleship_agents.evaluation.statistics import mean_and_margin, plus_minus
from battleship_agents.support.threads import limit_threads
from battleship_env import Rules, Ship
from battleship_env.rules import PRESETS, SINKINGS

SEED = 20261226
GAMES, DUELS, BATCH = 500, 2_000, 128
FLEETS, PLANNED_GAMES = 5_000, 400
LARGEST = Rules(26, 26, tuple(Ship(f"Ship {number}", 2 + number % 4) for number in range(32)))

COMPILING = """
import json, time, gymnasium, battleship_env
from battleship_agents import load, posterior
empty, times = gymnasium.make("Battleship-v0").reset(seed=0)[0], []
for work in (lambda: posterior(empty), lambda: load("expert").act(empty[None])):
    start = time.process_time()
    work()
    times.append(time.process_time() - start)
print(json.dumps(times))
"""


def games() -> None:
    """Report the time that a whole game takes in a batch, beside `density`'s."""
    rows = []
    for preset in PRESETS:
        expert, density = (game_milliseconds(agent, preset) for agent in ("expert", "density"))
        rows.append([f"`{preset}`", f"{expert:.1f}", f"{expert / density:.0f}"])
    header = [f"`expert`, {GAMES:,} games", "A game, ms", "Times `density`"]
    report.table("expert-speed", header, rows)


def game_milliseconds(agent: str, preset: str) -> float:
    """Return the mean time of a game, once the kernels are loaded."""
    evaluate(agent, preset, games=100)
    return milliseconds(partial(evaluate, agent, preset, games=GAMES, seed=SEED)) / GAMES


class BoardOnly:
    """The expert, shown only the one-player planes."""

    def __init__(self, rules: Rules) -> None:
        self.act = load("expert", rules).act


def duels() -> None:
    """Report what the duel view is worth under salvo."""
    rules, rows = Rules.preset("salvo"), []
    for view, shooter in (("duel", load("expert", rules)), ("board", BoardOnly(rules))):
        wins = play_duels(shooter, load("density", rules), rules, DUELS, SEED)
        low, high = win_interval(wins)
        rows.append([f"`{view}`", f"{DUELS:,}", f"{wins.mean():.1%} ({low:.1%} to {high:.1%})"])
    report.table("expert-duels", ["`expert` is shown", "Games", "Wins against `density`"], rows)


def milliseconds(work: Callable[[], object]) -> float:
    """Return how long one call takes."""
    start = time.process_time()
    work()
    return 1e3 * (time.process_time() - start)


def positions(agent: str, rules: Rules | str, games: int) -> Iterator[np.ndarray]:
    """Yield the observation before each shot of some games."""
    env, shooter = gym.make("Battleship-v0", rules=rules), load(agent, rules, seed=0)
    for seed in range(games):
        observation, finished = env.reset(seed=seed)[0], False
        while not finished:
            yield observation
            observation, _, finished, _, _ = env.step(shooter.act(observation[None])[0])


def speed() -> None:
    """Report the time of one call, as in play, over the positions of whole games."""
    rows = []

    def measure(name: str, call: Callable[[np.ndarray], object], seen: list[np.ndarray]) -> None:
        call(seen[0])
        times = [milliseconds(partial(call, observation)) for observation in seen]
        rows.append([name, f"{len(times):,}", f"{np.median(times):.2f}", f"{max(times):.1f}"])

    for agent, preset, games in (
        ("expert", "classic", 20),
        ("random", "classic", 5),
        ("expert", "ten-ship", 2),
    ):
        seen = list(positions(agent, preset, games))
        measure(
            f"`posterior`, `{preset}`, games of `{agent}`", partial(posterior, rules=preset), seen
        )
    seen = list(positions("density", LARGEST, 1))[::40]
    for effort in (1, 0.02):
        call = partial(posterior, rules=LARGEST, effort=effort)
        measure(f"`posterior`, 26×26 with 32 ships, `effort={effort}`", call, seen)
    for preset in PRESETS:
        seen = [observation[None] for observation in positions("expert", preset, 10)]
        measure(f"a shot of `expert`, `{preset}`", load("expert", preset).act, seen)
    report.table("solver-speed", ["One call", "Positions", "Median, ms", "Worst, ms"], rows)


def sinkings() -> None:
    """Report what each kind of announcement is worth, in shots without luck on the same fleets."""
    rows = []
    scores = {
        kind: evaluate(["expert", "density"], Rules(sinkings=kind), games=FLEETS, seed=SEED)
        for kind in SINKINGS
    }
    named = scores["named"]["expert"].adjusted_per_game
    for kind, results in scores.items():
        shots = [
            plus_minus(score.adjusted_shots, score.adjusted_ci95) for score in results.values()
        ]
        extra = plus_minus(
            *mean_and_margin(results["expert"].adjusted_per_game - named), "+", digits=3
        )
        rows.append([f"`{kind}`", *shots, "" if kind == "named" else extra])
    header = [f"Sinkings, {FLEETS:,} games", "`expert`", "`density`", "`expert` against `named`"]
    report.table("sinkings", header, rows)


def fleets() -> None:
    """Report the speed of `sample_fleets`, and the slowest posterior, over whole classic games."""
    rows = []
    for kind in ("named", "unnamed", "silent"):
        rules = Rules(sinkings=kind)
        for agent, games in (("expert", 5), ("random", 2)):
            seen = list(positions(agent, rules, games))
            sample_fleets(seen[0], rules)
            rates = [1e6 / milliseconds(partial(sample_fleets, each, rules, 1000)) for each in seen]
            slowest = max(milliseconds(partial(posterior, each, rules)) for each in seen)
            figures = (f"{figure:,.0f}" for figure in (np.median(rates), min(rates), slowest))
            rows.append([f"`{kind}`, games of `{agent}`", str(len(seen)), *figures])
    header = [
        "Sinkings",
        "Positions",
        "Fleets a second, median",
        "Least",
        "Slowest `posterior`, ms",
    ]
    report.table("sample-fleets", header, rows)


def planner() -> None:
    """Report the example planner beside two baselines, on its 6×6 board."""
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "planner.py"))
    rules, rows = example["RULES"], []
    agents = {"planner": example["Planner"](rules), "density": "density", "parity": "parity"}
    for name, agent in agents.items():
        evaluate(agent, rules, games=2)
        games, start = PLANNED_GAMES if name == "planner" else 20_000, time.process_time()
        (score,) = evaluate(agent, rules, games=games, seed=SEED).values()
        move = 1e3 * (time.process_time() - start) / score.shots.sum()
        rows.append(
            [
                name,
                f"{games:,}",
                plus_minus(score.adjusted_shots, score.adjusted_ci95),
                f"{move:.3f}",
            ]
        )
    report.table("planner", ["Agent", "Games", "Shots without luck", "ms a move"], rows)


def compiling() -> None:
    """Report the wait for the compiler, the first time after installing."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_NUM_THREADS": "1", "NUMBA_CACHE_DIR": cache}
        printed = subprocess.check_output([sys.executable, "-c", COMPILING], env=environment)
    first, second = json.loads(printed)
    times = {"`posterior` on `classic`": first, "then `expert`": second, "both": first + second}
    rows = [[name, f"{seconds:.1f}"] for name, seconds in times.items()]
    report.table("solver-compiling", ["First use", "Seconds"], rows)


def density() -> None:
    """Report the cost of a shot, checks included, and how that of a game grows with the board."""
    boards = {f"`{name}`": Rules.preset(name) for name in ("classic", "salvo", "ten-ship")}
    rows = []
    for name, rules in (boards | {"the classic fleet on 26×26": Rules(26, 26)}).items():
        envs, shooter = gym.make_vec("Battleship-v0", BATCH, rules=rules), load("density", rules, 0)
        observations, playing, batches = envs.reset(seed=0)[0], np.ones(BATCH, bool), []
        while playing.any():
            batches.append(observations[playing])
            observations, _, finished, _, _ = envs.step(shooter.act(observations))
            playing &= ~finished
        times = [sum(milliseconds(partial(shooter.act, b)) for b in batches) for _ in range(5)]
        shots = sum(map(len, batches))
        rows.append([name, f"{shots / BATCH:.0f}", f"{1e3 * min(times) / shots:.1f}"])
    report.table("density-speed", ["Rules", "Shots a game", "µs a shot"], rows)


if __name__ == "__main__":
    PARTS = {
        part.__name__: part
        for part in (games, duels, speed, sinkings, fleets, planner, compiling, density)
    }
    with limit_threads(1):
        for chosen in report.parts(*PARTS):
            PARTS[chosen]()
