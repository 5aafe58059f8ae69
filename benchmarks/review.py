"""Review, adviser and record: `python benchmarks/review.py [calibration] [advice] [record]`."""

import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import report

from battleship_agents import load
from battleship_agents.analysis.advice import advise
from battleship_agents.analysis.review.win_probability import win_probabilities
from battleship_agents.analysis.watch import watch
from battleship_agents.support.seeds import Purpose, stream
from battleship_env import Rules
from battleship_env.players.player import as_player
from battleship_env.rules import PRESETS

FIT_SCRIPT = Path(__file__).parents[1] / "scripts" / "fit_winning_chance.py"
EDGES, SHARE = (0, 0.2, 0.4, 0.6, 0.8, 1), 0.1
# The weights were fitted to `density` on the standard board, and not to the last seven cases.
CASES = (
    *((name, "density", rules, 4000) for name, rules in PRESETS.items()),
    *(
        (f"{kind} sinkings", "density", Rules(sinkings=kind), 2000)
        for kind in ("unnamed", "silent")
    ),
    ("shown sinkings", "density", Rules(sinkings="shown"), 2000),
    ("3 shots a turn", "density", Rules(shots_per_turn=3), 2000),
    ("volleys of 3", "density", Rules(salvo=True, shots_per_turn=3), 2000),
    ("classic", "expert", Rules(), 1000),
    ("classic", "parity", Rules(), 4000),
    ("7×7, ships 4-3-2", "density", Rules(7, 7, (4, 3, 2)), 4000),
    ("14×14, classic fleet", "density", Rules(14, 14), 2000),
)


def calibration() -> None:
    """Set the chances that are given against how often the game is then won."""
    rows, sample_positions = [], runpy.run_path(str(FIT_SCRIPT))["sample_positions"]
    for number, (name, agent, rules, games) in enumerate(CASES):
        player, rng = as_player(load(agent, rules), rules), stream(Purpose.EVALUATION, 0, number)
        samples = sample_positions(player, games, SHARE, rng)
        chances = win_probabilities(samples.observations, samples.turns, samples.left, rules)
        bands, cells = np.digitize(chances, EDGES[1:-1]), []
        for band in range(len(EDGES) - 1):
            given, won, game = (
                each[bands == band] for each in (chances, samples.won, samples.games)
            )
            # Positions of one game share its result, so errors are summed game by game.
            margin = 1.96 * np.linalg.norm(np.bincount(game, won - won.mean())) / len(won)
            cells.append(f"{100 * given.mean():.0f} → {100 * won.mean():.0f} ± {100 * margin:.0f}")
        brier = np.mean((chances - samples.won) ** 2)
        rows.append([name, f"`{agent}`", f"{games:,}", *cells, f"{brier:.3f}"])
    bands = [f"{low:.0%} to {low + 0.2:.0%}" for low in EDGES[:-1]]
    report.table("winning-chance", ["Rules", "Players", "Games", *bands, "Brier score"], rows)


def advice() -> None:
    """Time `advise` before every turn of a game by `expert` and one by `hunt`, kernels loaded."""
    rows = []
    for name in PRESETS:
        advise([], name)
        seconds = []
        for agent in ("expert", "hunt"):
            for frame in watch(agent, rules=name, seed=0).frames[:-1]:
                began = time.process_time()
                advise(frame.reports, name)
                seconds.append(time.process_time() - began)
        rows.append([name, str(len(seconds)), f"{np.median(seconds):.3f}", f"{max(seconds):.3f}"])
    report.table("advice-time", ["Rules", "Positions", "Median seconds", "Longest"], rows)


def record() -> None:
    """Time the whole `stats` command on 5,000 saved games, which are 100 copies each of 50."""
    with tempfile.TemporaryDirectory() as home:
        (folder := Path(home, "battleship-rl", "games")).mkdir(parents=True)
        for seed in range(50):
            game = watch("hunt", "density", seed=seed).game
            del game.notes["watched"]
            game.save(first := folder / f"2020-01-01-0000{seed:02}.json")
            for copy in range(1, 100):
                first.with_stem(f"2020-01-01-{copy:04}{seed:02}").write_bytes(first.read_bytes())
        rows = []
        for call in ("first", "second", "third"):
            began = sum(os.times()[2:4])
            command = [sys.executable, "-m", "battleship_agents.cli", "stats"]
            environment = os.environ | {"XDG_DATA_HOME": home}
            printed = subprocess.run(command, env=environment, capture_output=True, check=True)
            assert b"of 5,000 games" in printed.stdout, "this part needs Linux's data folder"
            rows.append([call, f"{sum(os.times()[2:4]) - began:.1f}"])
    report.table("stats-time", ["Call of `stats` on 5,000 games", "Processor seconds"], rows)


if __name__ == "__main__":
    for part in report.parts("calibration", "advice", "record"):
        {"calibration": calibration, "advice": advice, "record": record}[part]()
