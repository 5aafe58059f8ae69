"""`BattleshipText-v0`, its prompts, the reading of replies, and the game as a tool."""

import inspect
import json
import re

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from strategies import small_rules

from battleship_env import Plane, Rules, cell_name, observe, parse_cell
from battleship_env.envs.text import BattleshipTextEnv, BattleshipTools
from battleship_env.notation.prompts import PROMPT_VERSION, board_prompt, read_move

SMALL = Rules(3, 4, {"Sloop": 3, "Tug": 2})
LAYOUT = {"layout": ["A1-C1", "D2-D3"]}
EMPTY = observe("classic")


@pytest.mark.parametrize(
    "reply",
    [
        "B4",
        "b 4",
        "4B",
        "I will fire at **b4**.",
        "**B**4",
        "__B4__",
        "`B-4`",
        r"$\boxed{\text{B}4}$",
        "<h1>B4</h1>",
        '{"why": "A1 missed.\\nB4", "confidence": 0.5}',
        '```json\n{"row": 4, "col": "B"}\n```',
        "Column B, row 4!",
        "(B, 4)",
        "A1 missed, so B4. A 5-cell ship fits, and it's 2 from a 3 cell gap on this 10x10 grid.",
        "<think>A1? C3?</think>B4<THINK>or J10</THINK>",
        "B4 (the Carrier is a 5, so it fits), as in a 10×10 grid, with a 1/3 chance.",
        "B4. A 50/50 guess, or a 25 % one.",
        "Fire at B 4 now",
        "B4 <think>a<think>b</think>A1</think>",
        "C3 perhaps</think>B4",
        "B4 <think>though C3 is",
        "射击Ｂ４。",
        pytest.param("B4" + " <think>a1</think> row col" * 20_000, id="long"),
    ],
)
def test_replies_are_read_as_models_write_them(reply):
    assert read_move(reply, EMPTY, Rules()) == (31, "")


@pytest.mark.parametrize(
    ("reply", "correction"),
    [
        ("", "names no cell"),
        (None, "names no cell"),
        (31, "names no cell"),
        ("<think>B4</think>", "names no cell"),
        ("B4, I think</think> Hmm.", "names no cell"),
        ("B4" + "9" * 5000, "names no cell"),
        ("Not B4, but K11", "K11 is off the board"),
        ("a1", "A1 has already been fired at"),
        ("b2", "B2 is known to be water"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_any_other_reply_gets_a_correction(reply, correction):
    rules = Rules.preset("ten-ship")
    cell, said = read_move(reply, observe(rules, "A1 sunk"), rules)
    assert cell is None
    assert correction in said


@given(st.text() | st.text("aB14 -<>/think*\\", max_size=20))
def test_no_reply_raises(reply):
    cell, said = read_move(reply, EMPTY, Rules())
    assert (cell is None) == bool(said)


def planes_in(text, rules):
    """Rebuild an observation from the words alone."""
    planes = np.zeros((Plane.SHIPS + len(rules.fleet), rules.cells), np.int8)
    symbols = "".join(re.findall(r"(?m)^[ \d]\d (.*)$", text)).replace(" ", "")
    planes[[".oX-?".index(symbol) for symbol in symbols], np.arange(rules.cells)] = 1
    names = [ship.name for ship in rules.fleet]
    lines = re.findall(r"(?m)^(.*) (?:is hit at|sank at (\w+)\. Its cells are)(.*)\.$", text)
    for slot, (name, sinking, cells) in enumerate(lines):
        cells = [parse_cell(cell, rules) for cell in cells.removeprefix(" among").split()]
        planes[Plane.SHIPS + (names.index(name) if name in names else slot), cells] = 1
        if sinking:
            planes[Plane.SINKING, parse_cell(sinking, rules)] = 1
    afloat = re.search(r"Ships afloat: (.*)", text)[1]
    count = int(afloat.split()[0]) if afloat[0].isdigit() else len(names) * ("out of" in afloat)
    for ship, name in enumerate(names):
        planes[Plane.AFLOAT, ship] = name in afloat or ship >= len(names) - count
    planes[Plane.SHOTS_LEFT, : int(re.search(r"this turn: (\d+)", text)[1])] = 1
    return planes.reshape(-1, rules.rows, rules.cols)


@given(small_rules(house=True), st.integers(0, 999))
def test_it_is_the_same_game_and_its_text_holds_the_whole_observation(rules, seed):
    plain, rng = gym.make("Battleship-v0", rules=rules), np.random.default_rng(seed)
    env, blind = BattleshipTextEnv(rules), BattleshipTextEnv(rules, show_board=False)
    observation, over, answers = plain.reset(seed=seed)[0], False, []
    env.reset(seed=seed), blind.reset(seed=seed)
    while not over:
        cell = rng.choice(np.flatnonzero(observation[Plane.OPEN]))
        observation, reward, over, _, info = plain.step(cell)
        text, *ending, text_info = env.step(cell_name(cell, rules))
        assert (ending, text_info["shots"]) == ([reward, over, False], info["shots"])
        assert text in env.observation_space
        assert board_prompt(observation, rules) in text
        np.testing.assert_array_equal(planes_in(text, rules), observation)
        said = blind.step(cell_name(cell, rules))[0]
        assert "Key:" not in said
        answers += [] if "is called" in said else said.split(".\n")[0].split(". ")
    np.testing.assert_array_equal(observe(rules, answers), observation)


def test_illegal_replies_cost_a_miss_are_counted_and_end_in_truncation():
    env = BattleshipTextEnv(SMALL, max_steps=3)
    env.reset(options=LAYOUT)
    steps = [env.step(reply) for reply in ("A1", "A1", "pass")]
    assert [step[1:4] for step in steps] == [(-1, False, False)] * 2 + [(-1, False, True)]
    counts = [(i["shots"], i["illegal_action"], i["illegal_actions"]) for *_, i in steps]
    assert counts == [(1, False, 0), (1, True, 1), (1, True, 2)]
    assert steps[1][0].startswith("A1 has already been fired at.")


def test_a_setting_takes_effect_and_the_spec_can_be_written():
    env = gym.make("BattleshipText-v0", max_steps=np.int64(9))
    assert json.loads(env.spec.to_json())["kwargs"] == {"max_steps": 9}
    env.set_wrapper_attr("max_steps", 1)
    env.set_wrapper_attr("rewards", {"illegal": -7})
    env.reset(seed=0)
    assert env.step("pass")[1:4] == (-7, False, True)


def test_gymnasiums_checker_passes():
    check_env(BattleshipTextEnv(Rules(3, 3, {"Böötli": 2})), skip_render_check=True)


def transcripts():
    games = {}
    for rules in [
        "touching=no",
        "salvo=yes,named_hits=yes",
        *(f"sinkings={kind}" for kind in KINDS),
    ]:
        env = BattleshipTextEnv(f"rows=3,cols=4,fleet=3-1,{rules}")
        opening, _ = env.reset(options={"layout": ["A1-C1", "D3"]})
        replies = ["A1", "A3", "?", "A1", "K1", "D3", "B1", "C1", "B3"]
        games[rules] = [opening, *(env.step(reply)[0] for reply in replies)]
    return games


KINDS = ("shown", "unnamed", "silent")


def test_the_prompts_are_those_of_their_version(pytestconfig):
    stored = pytestconfig.rootpath / "tests" / "stored" / "v3" / f"prompts-{PROMPT_VERSION}.json"
    assert transcripts() == json.loads(stored.read_text(encoding="utf-8"))


def test_the_tool_offers_one_method_and_pays_for_the_whole_game():
    tools = BattleshipTools(SMALL)
    public = {name for name, _ in inspect.getmembers(tools) if not name.startswith("_")}
    assert public == {"reset", "fire", "get_reward"}
    assert "`fire`" in tools.reset(seed=3, prompt="unused")
    assert tools.get_reward() == -(26 + 5)  # the cap on replies, and the fleet's cells
    env = gym.make("Battleship-v0", rules=SMALL)
    env.reset(seed=3)
    for cell in ["nowhere", *map(cell_name_of, np.flatnonzero(env.unwrapped.hidden_fleets()))]:
        said = tools.fire(cell)
    assert said.endswith("sunk, in 5 shots.")
    assert tools.fire("A1") == "The game is over."
    assert tools.get_reward() == -6


def cell_name_of(cell):
    return cell_name(cell, SMALL)
