"""How long the game keeps a person waiting: `python benchmarks/play.py [start] [fresh] [review]`.

The game is run on a pseudo-terminal with a scratch data folder, so this needs Linux.
"""

import os
import pty
import signal
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import report

from battleship_agents import load, review
from battleship_env import Game, Rules, Ship
from battleship_env.game.referee import record_of

# What to wait for and what to type then, from the command to the first chance to fire.
FORMS = {
    "full screen": (["--rules", "classic"], [(b"Place your fleet", b"\r"), (b"Your turn", b"")]),
    "`--plain`": (
        ["--plain", "--rules", "classic"],
        [(b"or auto>", b"auto\nready\n"), (b"Fire at", b"")],
    ),
}
HUGE = Rules(26, 26, tuple(Ship(f"Ship {number}", 2 + number % 4) for number in range(32)))


def played(rules: Rules, seed: int = 0) -> Game:
    """Return a finished game in which `parity` stands in for a person against itself."""
    game, shooter, rng = Game(rules, seed), load("parity", rules), np.random.default_rng(seed)
    game.notes["opponent"] = "parity"
    for player in (0, 1):
        game.place(player)
        game.ready(player)
    while game.turn is not None:
        game.fire(shooter.act(game.observation(game.turn)[None], rng)[0])
    return game


def run_until(
    flags: list[str], steps: list[tuple[bytes, bytes]], folder: str, **settings: str
) -> tuple[float, float]:
    """Return the wall and processor seconds until a new game has shown `steps`."""
    command = ["-m", "battleship_agents.cli", "play", "--first", "me"]
    settings |= {"XDG_DATA_HOME": folder, "TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    settings["PYTHONDONTWRITEBYTECODE"] = ""  # a warm start reads compiled modules
    start = time.perf_counter()
    child, terminal = pty.fork()
    if not child:
        os.chdir(folder)
        os.execve(sys.executable, [sys.executable, *command, *flags], {**os.environ, **settings})
    screen = b""
    for shown, typed in steps:
        while shown not in screen:
            screen += os.read(terminal, 1 << 16)
        os.write(terminal, typed)
    seconds = time.perf_counter() - start
    os.kill(child, signal.SIGKILL)
    usage = os.wait4(child, 0)[2]
    os.close(terminal)
    return seconds, usage.ru_utime + usage.ru_stime


def start() -> None:
    """Time a warm start against the default opponent, which learns from the saved games."""
    rows = []
    for count in (0, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            games = Path(folder, "battleship-rl", "games")
            games.mkdir(parents=True)
            records = [record_of(played(Rules(), seed)).to_json() for seed in range(50)]
            for number in range(count):
                (games / f"2020-01-01-{number:06}.json").write_text(records[number % len(records)])
            for form in FORMS:
                _, *warm = (run_until(*FORMS[form], folder)[0] for _ in range(4))
                rows.append([form, f"{count:,}", f"{median(warm):.2f}"])
    report.table("play-ready", ["Front end", "Saved games", "Seconds until ready"], rows)


def fresh() -> None:
    """Time the way to the placing screen with no kernel compiled, as after installing."""
    rows = []
    for rules in ("classic", "ten-ship"):
        times = []
        for _ in range(4):  # the first also writes the compiled modules, as installing does
            with tempfile.TemporaryDirectory() as folder:
                steps = [(b"Place your fleet", b"")]
                times.append(
                    run_until(["--rules", rules], steps, folder, NUMBA_CACHE_DIR=folder)[1]
                )
        rows.append([rules, f"{median(times[1:]):.2f}"])
    report.table("play-fresh", ["Rules", "Processor seconds to the placing screen"], rows)


def reviews() -> None:
    """Time the review of a whole game, with the kernels loaded."""
    review(played(Rules(6, 6, (*Rules().fleet, Ship("Tug", 1)))))
    games = {"classic": Rules(), "ten-ship": Rules.preset("ten-ship"), "26×26, 32 ships": HUGE}
    rows = []
    for name, rules in games.items():
        game, began = played(rules), time.process_time()
        shots = len(review(game).players[0].shots)
        rows.append([name, str(shots), f"{time.process_time() - began:.1f}"])
    report.table("review-time", ["Rules", "Shots", "Processor seconds"], rows)


if __name__ == "__main__":
    for part in report.parts("start", "fresh", "review"):
        {"start": start, "fresh": fresh, "review": reviews}[part]()
