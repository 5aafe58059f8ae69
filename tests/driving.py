"""Driving the game as a person would, and reading what is on the screen."""

import asyncio
import functools
import io
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from unittest.mock import patch

import pytest
from textual import events
from textual._compositor import Compositor

from battleship_agents.analysis import saves
from battleship_agents.play import hints, threads
from battleship_agents.play.options import GameOptions
from battleship_agents.play.tui.game import BattleshipApp
from battleship_agents.play.tui.single import SinglePageApp
from battleship_agents.play.tui.widgets.board import BoardWidget
from battleship_env import Game, Plane, Rules, Ship, cell_name
from battleship_env.core.placements import placements
from battleship_env.game.referee import record_of
from battleship_env.notation.layouts import parse_layout

TINY = Rules(3, 3, (Ship("Tug", 2),))


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    """Keep every test's games out of the user's own folder."""
    folder = tmp_path / "data"
    monkeypatch.setattr(saves, "data_folder", lambda: folder)
    monkeypatch.setattr(threads, "PAUSE", 0)
    monkeypatch.setattr(hints, "prepare", lambda rules: None)  # no test waits for it unasked
    monkeypatch.chdir(tmp_path)
    for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def battleship(cli, monkeypatch):
    """Run a command on some lines of input, and return what it printed."""

    def run(command, *lines, status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        printed = cli(*command.split())
        assert printed.status == status, printed.err
        return printed

    return run


def synchronous(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(asyncio.wait_for(test(*args, **kwargs), 300))

    return run


def ship_cells(game, owner):
    """Peek at a hidden fleet."""
    layout = parse_layout(record_of(game).layouts[owner], game.rules)
    return placements(game.rules).occupancy(layout[None])[0].nonzero()[0].tolist()


def open_cells(game, shooter):
    return game.observation(shooter)[Plane.OPEN].ravel().nonzero()[0].tolist()


def started_game(rules="classic", opponent="random", layout=None, first=0):
    game = Game(rules, seed=0, first=first)
    game.notes["opponent"] = opponent
    for player in (0, 1):
        game.place(player, layout)
        game.ready(player)
    return game


def finished_game(rules=TINY, opponent="random", layout="A3-B3", won=True, misses=0):
    """Play a tiny game in which the loser always misses, and the winner `misses` times."""
    game = Game(rules, first=int(not won))
    game.notes["opponent"] = opponent
    for player, ship in enumerate((layout, "A1-B1")):
        game.place(player, [ship])
        game.ready(player)
    while (shooter := game.turn) is not None:
        ships, fired = ship_cells(game, 1 - shooter), 9 - len(open_cells(game, shooter))
        hits = shooter == int(not won) and fired >= misses
        game.fire(next(cell for cell in open_cells(game, shooter) if (cell in ships) == hits))
    return game


def save_in(*games):
    """Save games in the data folder, as if they had been played in this order."""
    paths = []
    for game in games:
        paths.append(saves.new_game_path())
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        game.save(paths[-1])
    return paths


@asynccontextmanager
async def driving(app, size, settle=True, drawn=False):
    """Run an app. Unless it is to be `drawn`, a frame is painted only when a test reads it."""
    unpainted = patch.object(Compositor, "render_update", lambda *_, **__: None)
    with nullcontext() if drawn else unpainted:
        async with app.run_test(size=size) as pilot:
            person = Person(pilot)
            await (person.settle() if settle else pilot.pause())
            yield person


def playing(size=(80, 24), settle=True, drawn=False, **choices):
    return driving(BattleshipApp(GameOptions(**{"seed": 0} | choices)), size, settle, drawn)


def showing(page, size=(80, 24)):
    return driving(SinglePageApp(page), size)


def resuming(game, **choices):
    game.save("game.json")
    return playing(resume=Path("game.json"), **choices)


class Person:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def game(self):
        return self.app.session.game

    @property
    def page(self):
        return type(self.app.screen).__name__.removesuffix("Screen")

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    async def settle(self):
        """Wait until nothing is loading or thinking."""
        await self.pilot.pause(0)
        while self._is_busy:
            while self._is_busy:
                await asyncio.sleep(0.005)
            await self.pilot.pause(0)
        await self.pilot.pause(0)

    @property
    def _is_busy(self):
        app = self.app
        return app.is_running and (
            app.between_pages
            or any(worker.node is not app for worker in app.workers)
            or (self.page == "Placing" and app.screen._session is None)
        )

    async def until(self, text):
        while text not in self.text:
            await self.pilot.pause(0.01)

    async def press(self, *keys):
        """Press keys as fast as they can come."""
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await self.settle()

    async def tap(self, *keys):
        """Press keys one by one, waiting for each to take effect."""
        for key in keys:
            await self.press(key)

    def spots(self, cells, board=0):
        """Find cells on the screen, from the board's size alone."""
        board = self.app.screen.query(BoardWidget)[board]
        (x, y, width, height), rules = board.region, board.rules
        across, down = (width - 3) // rules.cols, (height - 1) // rules.rows
        x, y = x + 3 + (across - 1) // 2, y + 1 + (down - 1) // 2
        return [(x + cell % rules.cols * across, y + cell // rules.cols * down) for cell in cells]

    def spot(self, cell, board=0):
        return self.spots([cell], board)[0]

    def glyph(self, cell, board=0):
        x, y = self.spot(cell, board)
        return self.lines[y][x]

    def looks(self, cells, board):
        """Return how each of some cells is drawn: its characters and its colours."""
        strips = self.app.screen._compositor.render_strips()
        crops = [strips[y].crop(x - 1, x + 2) for x, y in self.spots(cells, board)]
        return [(crop.text, *(part.style.bgcolor for part in crop)) for crop in crops]

    async def mouse(self, kind, spot, button=1):
        """Send an event as the terminal does, so that the app itself makes the clicks."""
        self.app.post_message(kind(None, *spot, 0, 0, button, False, False, False, *spot))
        await self.pilot.pause(0)

    async def click_at(self, spot, button=1):
        await self.mouse(events.MouseDown, spot, button)
        await self.mouse(events.MouseUp, spot, button)
        await self.settle()

    async def click(self, label):
        """Click the first place where some words show."""
        await self.until(label)
        y = next(y for y, line in enumerate(self.lines) if label in line)
        await self.click_at((self.lines[y].index(label) + 1, y))

    async def drag(self, start, end):
        await self.mouse(events.MouseDown, start)
        await self.mouse(events.MouseMove, end)
        await self.mouse(events.MouseUp, end)
        await self.settle()

    async def choose(self, cell, by):
        """Fire at a cell, or mark it."""
        if by == "mouse":
            await self.click_at(self.spot(cell, 1 - self.game.turn))
        else:
            await self.press(*cell_name(cell, self.game.rules).lower(), "enter")
