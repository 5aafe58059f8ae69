"""How long the game keeps a person waiting: `python benchmarks/play.py [start] [review]`.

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
    "full screen": ([], [(b"Place your fleet", b"\r"), (b"Your turn", b"")]),
    "`--plain`": (["--plain"], [(b"or auto>", b"auto\nready\n"), (b"Fire at", b"")]),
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


def until_ready(form: str, folder: str) -> float:
    """Return the seconds until a new game takes a shot."""
    flags, steps = FORMS[form]
    command = ["-m", "battleship_agents.cli", "play", "--rules", "classic", "--first", "me"]
    settings = {"XDG_DATA_HOME": folder, "TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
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
    os.waitpid(child, 0)
    os.close(terminal)
    return seconds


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
                _, *warm = (until_ready(form, folder) for _ in range(4))
                rows.append([form, f"{count:,}", f"{median(warm):.2f}"])
    report.table("play-ready", ["Front end", "Saved games", "Seconds until ready"], rows)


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
    for part in report.parts("start", "review"):
        {"start": start, "review": reviews}[part]()
