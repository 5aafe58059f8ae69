"""The real app, from the start screen to the end of the game. Each test plays a long game."""

import pytest
from driving import open_cells, playing, ship_cells, synchronous

from battleship_agents.analysis import saves
from battleship_env import Game, Rules
from battleship_env.rules import PRESETS

pytestmark = pytest.mark.slow


def assert_hides_fleet(person, owner):
    """Unhit ships must be drawn just as open water is, on either colour of the checkerboard."""
    game = person.game
    cells, ships = open_cells(game, 1 - owner), ship_cells(game, owner)
    looks = dict(zip(cells, person.looks(cells, owner), strict=True))
    water = {look for cell, look in looks.items() if cell not in ships}
    assert {look for cell, look in looks.items() if cell in ships} <= water
    assert {characters for characters, *_ in water} == {" · "}


async def play_out(person, by, hidden):
    """Play to the end, starting with a miss each, and check the screen before every turn."""
    game = person.game
    while (shooter := game.turn) is not None:
        for owner in hidden:
            assert_hides_fleet(person, owner)
        ships, is_first = ship_cells(game, 1 - shooter), len(open_cells(game, shooter)) == 100
        cells = sorted(open_cells(game, shooter), key=lambda cell: (cell in ships) == is_first)
        answered, volley = len(game.reports), cells[: person.app.session.shots_left]
        for cell in volley:
            await person.choose(cell, by)
        if game.rules.salvo:
            assert len(game.reports) == answered
            await (person.click("Fire!") if by == "mouse" else person.press("enter"))
        assert [report.cell for report in game.reports[answered:]][: len(volley)] == volley


@pytest.mark.parametrize(
    ("preset", "by"),
    [
        ("classic", "mouse"),
        ("named-hits", "keyboard"),
        ("salvo", "mouse"),
        ("ten-ship", "keyboard"),
    ],
)
@synchronous
async def test_a_whole_game_against_an_agent(preset, by):
    async with playing() as person:
        if by == "mouse":
            for label in (preset, "easy", f"Play {preset} against easy", "Ready "):
                await person.click(label)
        else:
            await person.tap(*["down"] * list(PRESETS).index(preset), "enter", "home", "enter")
            await person.until("Place your fleet")
            await person.press("enter")
        await person.until("Your turn")
        assert person.game.rules == Rules.preset(preset)
        await play_out(person, by, hidden=[1])
        assert "You win in" in person.text
        assert all(offer in person.text for offer in ("Rematch", "Review"))
    assert Game.load(saves.last_played()).winner == 0


@pytest.mark.parametrize(("preset", "by"), [("salvo", "keyboard"), ("ten-ship", "mouse")])
@synchronous
async def test_two_people_see_no_ships_until_the_end(preset, by):
    async with playing(opponent="human", rules=Rules.preset(preset)) as person:
        await person.press("enter", "enter")
        assert "Pass the keyboard to Player 2" in person.text
        assert "■" not in person.text
        await person.press("space")
        await person.press("enter")
        await person.until("'s turn")
        await play_out(person, by, hidden=[0, 1])
        winner = person.game.winner
        assert f"Player {winner + 1} wins" in person.text
        unhit = set(ship_cells(person.game, winner)) & set(open_cells(person.game, 1 - winner))
        assert {person.glyph(cell, winner) for cell in unhit} == {"■"}
