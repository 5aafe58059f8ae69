"""`watch`, `advise`, `review` and `stats` under each kind of sinking and of turn."""

from pathlib import Path

import numpy as np
import pytest
from driving import save_in

from battleship_agents import advise, posterior, review, stats, watch
from battleship_agents.analysis.notes import helped_shots
from battleship_agents.analysis.review import fleets
from battleship_agents.analysis.wording import answer
from battleship_agents.play.advice_session import AdviceSession
from battleship_env import Game, Rules
from battleship_env.internal import call_text

FLEET = {"All Miss": 3, "Tug": 2}
HOUSES = [
    {"sinkings": "shown"},
    {"sinkings": "unnamed", "shots_per_turn": 2},
    {"sinkings": "silent", "touching": False},
    {"sinkings": "silent", "salvo": True, "shots_per_turn": 3},
    pytest.param({"sinkings": "unnamed", "salvo": True}, marks=pytest.mark.slow),
    pytest.param({"sinkings": "shown", "named_hits": True}, marks=pytest.mark.slow),
]


@pytest.fixture(autouse=True)
def few_tries(monkeypatch):
    monkeypatch.setattr(fleets, "_FULL_EFFORT", 1)


def played(rules, enemy, calls, **options):
    game = Game(rules, first=0, **options)
    game.notes["opponent"] = "hunt"
    for player, layout in enumerate((["A4-C4", "E1-E2"], enemy)):
        game.place(player, layout)
        game.ready(player)
    for call in calls.split():
        game.fire(call)
    return game


@pytest.mark.parametrize("house", HOUSES)
def test_a_game_is_watched_advised_on_reviewed_and_counted(house):
    rules = Rules(5, 5, FLEET, **house)
    game = watch("density", "hunt", rules=rules, seed=0).game
    won = [report for report in game.reports if report.player == game.winner]
    session = AdviceSession(won, rules, "density", None, save=Path("calls.json"))
    resumed = AdviceSession((), None, "density", None, resume=Path("calls.json")).advice
    assert resumed.to_data() == session.advice.to_data()
    assert resumed.to_data()["calls"] == [call_text(report, rules) for report in won]
    assert resumed.cell is None
    result = review(game)
    assert result.course[-1].chance == (game.winner == 0)
    assert 0.3 < result.course[0].chance < 0.7
    shot = result.sides[0].shots[-1]
    known = [each for each in game.reports if each.player == 0][: -len(shot.volley.rivals)]
    np.testing.assert_allclose(shot.chances, advise(known, rules).probabilities)
    np.testing.assert_allclose(shot.chances, posterior(shot.observation, rules).probabilities)
    del game.notes["watched"]
    save_in(game)
    assert stats().games[0].accuracy == result.sides[0].accuracy


@pytest.mark.parametrize(
    ("sinkings", "said"), [("unnamed", "You sank a ship!"), ("silent", "Hit.")]
)
def test_fleets_that_give_the_same_answers_look_the_same(battleship, sinkings, said):
    one, other = ["A1-C1", "D4-D5"], ["A1-A3", "B1-C1"]  # C1 sinks the long ship, or the short
    looks = []
    for enemy in (one, other):
        game = played(Rules(5, 5, FLEET, sinkings=sinkings), enemy, "A1 A1 B1 A2 C1")
        game.save("game.json", overwrite=True)
        assert answer(game, game.reports[-1]) == said
        battleship("watch game.json --gif game.gif --force")
        commands = ("watch game.json", "review game.json --maps", "review game.json --json")
        looks.append([Path("game.gif").read_bytes(), *(battleship(c).out for c in commands)])
    assert looks[0] == looks[1]


def test_a_shown_sinking_says_where_the_ship_lay():
    game = played(Rules(5, 5, FLEET, sinkings="shown"), ["A5-C5", "B1-C1"], "B1 A1 C1")
    assert answer(game, game.reports[-1]) == "You sank my Tug at B1-C1!"


def test_where_nobody_fires_back_a_hint_helps_only_its_own_volley():
    rules = Rules(5, 5, FLEET, salvo=True, shots_per_turn=2)
    game = played(rules, ["A5-C5", "B1-C1"], "A2 B2 C2 D2 E2 A3", solo=True)
    game.notes["hints"] = [[1, 5], []]
    assert helped_shots(game, 0, "hints") == [1, 2, 5, 6]
