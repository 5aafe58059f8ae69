"""Make the pictures in docs/images by playing the real game: `python scripts/screenshots.py`."""

import asyncio
import tempfile
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageDraw, ImageFont
from rich.segment import Segment
from rich.style import Style
from textual.pilot import Pilot

from battleship_agents import load, watch
from battleship_agents.analysis import saves
from battleship_agents.play import threads
from battleship_agents.play.options import GameOptions
from battleship_agents.play.tui.game import BattleshipApp
from battleship_env import Rules, cell_name

IMAGES = Path(__file__).parent.parent / "docs" / "images"
TERMINAL = (104, 36)
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE = 10, 20, 16.6
RULES = Rules.preset("named-hits")
SEED, SHOTS_BEFORE_PICTURE = 3, 20
# Blocks are filled by quarters, as terminals do, because a font leaves gaps between them.
QUARTERS = dict(zip("▘▝▀▖▌▞▛▗▚▐▜▄▙▟█", range(1, 16), strict=True))
FONTS = {
    bold: ImageFont.truetype(
        findfont(FontProperties(family="DejaVu Sans Mono", weight="bold" if bold else "normal")),
        FONT_SIZE,
    )
    for bold in (False, True)
}


def paint(lines: Iterable[Iterable[Segment]], size: tuple[int, int]) -> Image.Image:
    """Draw styled lines of text as a terminal would."""
    image = Image.new("RGB", (size[0] * CELL_WIDTH, size[1] * CELL_HEIGHT))
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        characters = [(each, part.style or Style()) for part in line for each in part.text]
        for col, (character, style) in enumerate(characters):
            paint_character(pen, col * CELL_WIDTH, row * CELL_HEIGHT, character, style)
    return image


def paint_character(pen: ImageDraw.ImageDraw, x: int, y: int, character: str, style: Style) -> None:
    """Draw one character and its background."""
    ink = style.color.get_truecolor() if style.color else (220, 220, 220)
    paper = style.bgcolor.get_truecolor(foreground=False) if style.bgcolor else (0, 0, 0)
    if style.reverse:
        ink, paper = paper, ink
    width, height = CELL_WIDTH // 2, CELL_HEIGHT // 2
    for bit, (top, left) in enumerate(product((y, y + height), (x, x + width))):
        colour = ink if QUARTERS.get(character, 0) >> bit & 1 else paper
        pen.rectangle((left, top, left + width - 1, top + height - 1), tuple(colour))
    if character not in QUARTERS:
        pen.text((x, y), character, tuple(ink), FONTS[bool(style.bold)])


async def press(pilot: Pilot[Exception], *keys: str) -> None:
    """Press keys, and wait for the work that they start."""
    await pilot.press(*keys)
    app = cast("BattleshipApp", pilot.app)
    while app.between_pages or any(worker.node is not app for worker in app.workers):
        await pilot.pause(0.02)
    await pilot.pause()


def photograph(app: BattleshipApp, name: str) -> None:
    """Save the screen, with few enough colours to keep the file small."""
    image = paint(app.screen._compositor.render_strips(), TERMINAL)
    image.quantize(kmeans=1).save(IMAGES / name, optimize=True)


async def main() -> None:
    """Play a game as a fair player might, and photograph its middle and its review."""
    app = BattleshipApp(GameOptions("hard", RULES, SEED))
    player, rng = load("parity", RULES), np.random.default_rng(SEED)
    async with app.run_test(size=TERMINAL) as pilot:
        await press(pilot)
        await press(pilot, "enter")
        assert app.session is not None
        game, shots = app.session.game, 0
        while game.winner is None:
            if shots == SHOTS_BEFORE_PICTURE:
                await press(pilot, "m", "t")
                photograph(app, "game.png")
                await press(pilot, "m")
            await press(pilot, *cell_name(player.act(game.observation(0)[None], rng)[0]), "enter")
            shots += 1
        await press(pilot, "v")
        photograph(app, "review.png")
        await press(pilot, "c")
        photograph(app, "review-shot.png")


if __name__ == "__main__":
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        saves.data_folder = lambda: Path(folder)  # leave the user's own games alone
        threads.PAUSE = 0
        asyncio.run(main())
    watch("expert", "ppo", seed=SEED, gif=IMAGES / "watch.gif", chances=True, overwrite=True)
