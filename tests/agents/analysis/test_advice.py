"""`advise`: the function, the command, and both interactive forms."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from contract_agents import Counter, Watcher
from driving import showing, synchronous
from textual import events

from battleship_agents import load, posterior
from battleship_agents.analysis.advice import advise
from battleship_agents.analysis.advice.answers import split_volleys
from battleship_agents.play.advice_session import AdviceSession
from battleship_agents.play.tui.screens.advice import AdviserScreen
from battleship_env import Game, InputError, Plane, Rules, cell_name, observe, parse_cell
from battleship_env.core.views import View
from battleship_env.game.calls import call_text
from battleship_env.game.referee import info_state_of

STORED = Path(__file__).parents[2] / "stored" / "v1" / "calls.json"
STRIP = Rules(1, 5, {"[b]Tug": 2})
SMALL = Rules(5, 5, {"Cruiser": 3, "Destroyer": 2})
SALVO = Rules(6, 6, {"Cruiser": 3, "Destroyer": 2, "Tug": 2}, salvo=True, named_hits=True)


def session_for(rules=SMALL, agent="density", **files):
    return AdviceSession((), rules, agent, None, **files)


def stored_calls(path):
    return json.loads(Path(path).read_text())["calls"]


def test_advice_worked_out_by_hand():
    advice = advise(["A1 miss", "B1 hit"], STRIP)
    assert advice.to_data() == {
        "cell": "C1",
        "volley": ["C1"],
        "probabilities": [[0, 1, 1, 0, 0]],
        "layouts": 1,
        "exact": True,
        "calls": ["A1 miss", "B1 hit"],
    }
    assert str(advice).splitlines()[-2].split() == ["1", "•", "X", ">99", "0", "0"]
    (axes,) = advice.plot().axes
    assert axes.get_xlabel() == "Fire at C1 (100%)."
    assert [(text.get_position()[0], text.get_text()) for text in axes.texts] == [
        (2, "99"),
        (3, "0"),
        (4, "0"),
    ]
    assert advise("B1 hit C1 sunk", STRIP).cell is None


@pytest.mark.parametrize(
    "words", [["B4 miss", "hit C5"], ["b4", "miss", "c5", "hit"], ["b4", "miss", "c5 hit"]]
)
def test_the_command_gives_the_posterior_and_the_agents_shot(cli, words):
    data, known = json.loads(cli("advise", *words, "--json").out), observe("classic", "b4 m c5 h")
    np.testing.assert_allclose(data["probabilities"], posterior(known).probabilities)
    assert load("expert").scores(known[None]).flat[parse_cell(data["cell"])] == 1
    assert not list(Path().iterdir())


def test_an_answer_that_cannot_be_true_is_refused_with_its_number(cli):
    printed = cli("advise", "A2 miss", "B1 miss", "A1 hit", "--agent", "density")
    assert printed.status == 1
    assert "call 3: A1 cannot be a hit: no ship could cover" in printed.err


def test_a_volley_has_a_shot_for_each_ship_and_stays_while_its_answers_come_in():
    assert [len(set(advise([], SALVO, volley=size).volley)) for size in (None, 2)] == [3, 2]
    session = session_for(SALVO, "expert")
    first, *rest = session.advice.volley
    assert session.obey("hit cruiser") == f"Noted: {first} hit Cruiser."
    assert session.advice.volley == rest
    assert session.advice.suggestion().startswith(f"Still to answer: {rest[0]}")
    assert session.obey("all miss") == f"Noted: {rest[0]} miss, {rest[1]} miss."
    assert len(session.advice.volley) == 3
    session.obey("volley 1")
    assert len(session.advice.volley) == 1


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("All missed.", "A1 miss, B1 miss, C1 miss"),
        ("b1 hit tug, and the rest miss", "B1 hit Tug, A1 miss, C1 miss"),
        ("hit cruiser; all others missed", "A1 hit Cruiser, B1 miss, C1 miss"),
        ("a3 a5 all miss", "A3 miss, A5 miss"),
        ("1. B4 miss; 2) C5 hit Tug", "B4 miss, C5 hit Tug"),
    ],
)
def test_a_volley_is_answered_as_people_say_it(line, read):
    session = session_for(SALVO, "opponents:InOrder")
    with pytest.raises(InputError, match="'rest miss' does not say which cells"):
        session.obey("f6 hit tug, rest miss")
    assert session.obey(line) == f"Noted: {read}."


def test_under_salvo_the_agent_is_shown_that_it_is_under_fire():
    watcher = Watcher()
    advise([], "salvo", agent=watcher)
    assert watcher.most_incoming == 0
    advise("A1 B1 C1 D1 E1 miss", "salvo", agent=watcher)
    assert (watcher.own_cells, watcher.most_incoming) == ({17}, 1)


def test_any_agent_of_the_contract_can_advise():
    assert advise("A1 B1 C1 miss", agent=Counter()).cell == "D1"
    watcher = Watcher()
    assert advise("A1 miss", agent=watcher).cell == "B1"
    assert (watcher.own_cells, watcher.most_incoming) == ({17}, 0)
    with pytest.raises(InputError, match="fired at A1, which is closed"):
        advise("A1 miss", agent="opponents:Stubborn")


class Diarist:
    """Fires in order, and keeps all that it has been shown."""

    def __init__(self, view):
        self.observation_view, self.shown = view, []

    def initial_state(self, count, rng):
        self.shown = []
        return np.zeros(count)

    def act_with_state(self, observations, masks, state, rng):
        self.shown.append(observations[0].copy())
        return masks.argmax(axis=1), state


@pytest.mark.parametrize("view", [View.BOARD, View.LAST_SHOT])
def test_under_salvo_an_agent_with_state_is_shown_the_history_of_the_real_game(view):
    game, real, agent = Game(SALVO, first=0), [], Diarist(view)
    for player, layout in enumerate((["A3-C3", "A1-B1", "A5-B5"], ["B1-D1", "A6-B6", "E6-F6"])):
        game.place(player, layout)
        game.ready(player)
    session = session_for(SALVO, agent, save=Path("calls.json"))
    while len(real) < 11:  # a volley of 3, and then the Destroyer is lost: four of 2
        turn = game.turn
        if turn == 0:
            real.append(info_state_of(game, 0).show(view, np.arange(1))[0])
        answers = game.fire(game.observation(turn)[Plane.OPEN].argmax())
        if turn == 0 and answers and len(real) < 11:
            session.obey(", ".join(call_text(answer, SALVO) for answer in answers))
        elif any(answer.outcome == "sunk" for answer in answers):
            session.obey("volley 2")
    np.testing.assert_array_equal(agent.shown, real)
    session_for(SALVO, agent, resume=Path("calls.json"))
    np.testing.assert_array_equal(agent.shown, real)
    advise([each for each in game.reports if each.player == 0][:5], SALVO, agent=agent, volley=2)
    np.testing.assert_array_equal(agent.shown, real[:7])


@pytest.mark.parametrize(
    ("answers", "least", "ends"),
    [(10, 5, (5, 10)), (17, 3, (5, 10, 14, 17)), (8, 4, (4, 8)), (7, 4, (5, 7)), (0, 1, ())],
)
def test_ships_are_taken_to_be_lost_as_late_as_the_answers_allow(answers, least, ends):
    assert split_volleys((), answers, 5, least) == ends


@pytest.mark.parametrize("name", ["All Miss", "Hit", "B2", "the rest miss", "Tug, 1. C3"])
def test_the_stored_answers_open_whatever_a_ship_is_called(name):
    rules = Rules(5, 5, {name: 2, "Cruiser": 3})
    session_for(rules, save=Path("calls.json")).obey("a1 hit, b1 sunk")
    reports = session_for(rules, resume=Path("calls.json")).advice.tracker.reports
    assert [(report.cell, report.ship) for report in reports] == [(0, None), (1, name)]


def test_answers_that_another_process_saved_are_not_overwritten(cli):
    session = session_for(save=Path("calls.json"))
    session.obey("a1 miss")
    cli("advise", "b2 miss", "--resume", "calls.json", "--agent", "density")
    with pytest.warns(UserWarning, match="calls.json was changed by another window"):
        session.obey("c3 miss")
    session.obey("d4 miss")
    assert stored_calls("calls.json") == ["A1 miss", "B2 miss"]
    assert stored_calls(session.path) == ["A1 miss", "C3 miss", "D4 miss"]
    assert str(session.path) in session.farewell()


def test_where_ships_may_not_touch_a_bare_sinking_and_a_miss_beside_it_are_taken():
    rules = Rules(touching=False)
    session = session_for(rules, save=Path("calls.json"))
    assert session.obey("a1 hit, b1 hit, c1 sunk").endswith("C1 sunk Cruiser.")
    before = session.advice
    assert "already known to be water" in session.obey("b2 miss")
    assert session.advice is before
    resumed = session_for(rules, resume=Path("calls.json"))
    resumed.obey("a3 hit, b3 hit, c3 sunk cruiser")
    assert stored_calls("calls.json")[2::3] == ["C1 sunk", "C3 sunk Cruiser"]
    assert resumed.advice.to_data()["calls"][2] == "C1 sunk Submarine"


def test_a_refused_line_changes_nothing_and_undo_takes_a_whole_line_back():
    session = session_for(save=Path("calls.json"))
    session.obey("a2 miss")
    session.obey("c3 miss d4 miss")
    for line in ("b1 miss a1 hit", "volley 2", "b1", "", "udno", "save /no/such/folder.json"):
        with pytest.raises(InputError):
            session.obey(line)
    assert stored_calls("calls.json") == ["A2 miss", "C3 miss", "D4 miss"]
    assert session.obey("Undo") == "Taken back: C3 miss, D4 miss."
    assert stored_calls("calls.json") == ["A2 miss"]
    resumed = session_for(resume=Path("calls.json"))
    assert resumed.obey("undo") == "Taken back: A2 miss."
    with pytest.raises(InputError, match="nothing to undo"):
        resumed.obey("undo")


def test_a_choice_that_is_not_the_likeliest_cell_has_a_reason_and_no_count_of_layouts(battleship):
    printed = battleship("advise b4 miss --agent opponents:InOrder").out
    assert "E5 is likelier to hit, but A1 is the agent's choice." in printed
    assert "layouts" not in printed
    assert advise("A1 miss, B1 hit", STRIP).reason() == ""


def test_an_early_answer_is_corrected_without_losing_those_after_it():
    session = session_for(save=Path("calls.json"))
    session.obey("a1 miss, c3 miss, d4 hit, e4 sunk")
    with pytest.raises(InputError, match="to change that, type fix c3 hit"):
        session.obey("c3 hit")
    for line, reason in {
        "fix d4 miss": "a later answer would then be wrong: call 4",
        "fix b2 hit": "B2 has no answer",
        "fix": "name one cell",
    }.items():
        with pytest.raises(InputError, match=reason):
            session.obey(line)
    assert session.obey("fix c3 hit") == "Corrected: C3 hit."
    assert stored_calls("calls.json") == ["A1 miss", "C3 hit", "D4 hit", "E4 sunk Destroyer"]
    assert session.obey("undo") == "Taken back: C3 hit."
    assert stored_calls("calls.json")[1] == "C3 miss"


def test_a_new_game_keeps_the_old_one_and_continue_takes_the_latest(battleship, data_folder):
    assert "no saved answers" in battleship("advise --continue", status=1).err
    battleship("advise --agent hunt", "a1 miss", "new", "b2 miss")
    kept = sorted(map(stored_calls, (data_folder / "advice").iterdir()))
    assert kept == [["A1 miss"], ["B2 miss"]]
    printed = battleship("advise c3 miss --continue --agent hunt --json").out
    assert json.loads(printed)["calls"] == ["B2 miss", "C3 miss"]


def test_no_file_is_replaced_unasked(cli):
    Path("mine.json").write_text("precious")
    assert "already exists" in cli("advise", "a1 miss", "--save", "mine.json").err
    assert "not a Battleship list of" in cli("advise", "a1 miss", "--resume", "mine.json").err
    with pytest.raises(InputError, match="already exists"):
        session_for().obey("save mine")
    assert Path("mine.json").read_text() == "precious"
    cli("advise", "a1 miss", "--save", "mine.json", "--force", "--agent", "hunt")
    assert stored_calls("mine.json") == ["A1 miss"]


def test_the_version_1_file_opens_and_takes_more_answers(cli):
    shutil.copy(STORED, "calls.json")
    data = json.loads(cli("advise", "F6 miss", "--resume", "calls.json", "--json").out)
    assert data["calls"] == ["B2 miss", "C3 hit Destroyer", "C4 sunk Destroyer", "F6 miss"]
    assert (len(data["volley"]), stored_calls("calls.json")) == (2, data["calls"])
    assert "not classic" in cli("advise", "--resume", "calls.json", "--rules", "classic").err
    Path("calls.json").write_text(STORED.read_text()[:-20])
    assert "it is cut off" in cli("advise", "--resume", "calls.json").err


def test_the_version_2_file_keeps_its_volleys():
    path = STORED.parents[1] / "v3" / "calls.json"
    answers = session_for(None, resume=path).advice.answers
    assert [len(volley) for volley in answers.volleys()] == [3, 2, 2, 2]
    assert answers.to_json() == path.read_text()
    Path("calls.json").write_text(json.dumps(json.loads(path.read_text()) | {"volley_ends": [4]}))
    with pytest.raises(InputError, match="volley_ends must split"):
        session_for(None, resume=Path("calls.json"))


def test_the_plain_form_takes_answers_and_keeps_them(battleship, data_folder):
    lines = ("help", "miss", "a1 sunk", "a1 hit", " ", "undo", "quit")
    printed = battleship("advise --agent opponents:InOrder", *lines)
    for said in ("take the last line", "Noted: A1 miss.", "already been answered", "Taken back"):
        assert said in printed.out
    assert "empty" not in printed.out.partition("Noted")[2].partition("Taken back")[0]
    assert max(map(len, printed.out.splitlines())) <= 100
    (kept,) = (data_folder / "advice").iterdir()
    assert f"--resume {kept}" in printed.err


@pytest.mark.slow
@synchronous
async def test_the_screen_obeys_lines_in_the_order_typed():
    session = session_for(Rules(), "opponents:InOrder")
    async with showing(AdviserScreen(session)) as person:
        await person.press(*"miss", "enter", *"hit", "enter", *"c1 sunk destroyer", "enter")
        assert [person.glyph(cell) for cell in range(3)] == ["●", "▒", "▒"]
        assert "3 C1 sunk Destroyer" in person.text
        assert "Fire at D1" in person.text
        await person.press("ctrl+z")
        await person.click_at(person.spot(55))
        await person.press(*"sunk", "enter")
        assert "Sorry, F6 cannot have sunk a ship" in person.text
        person.app.post_message(events.Paste("a9 miss\r\nb9 miss\r\n"))
        await person.until("b9 miss")
        await person.press("enter")
    cells = [cell_name(report.cell) for report in session.advice.tracker.reports]
    assert cells == ["A1", "B1", "A9", "B9"]
