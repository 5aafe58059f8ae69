"""`observe`: the environment's observation from answers alone."""

from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import PRESETS, make_rules, small_rules

from battleship_env import Game, InputError, Outcome, Plane, Report, Rules, Ship, cell_name
from battleship_env.core.placements import placements
from battleship_env.game.calls import Call, call_text, parse_calls
from battleship_env.game.tracking import Tracker, observe
from battleship_env.notation.layouts import clashes, parse_layout


def answers(rules, layout, cells):
    """Answer shots from a layout, without the engine."""
    hulls = [set(placements(rules).cells_of(*pair)) for pair in enumerate(layout)]
    for cell in cells:
        ship = next((ship for ship, hull in enumerate(hulls) if cell in hull), None)
        if ship is None:
            yield Report(0, cell, Outcome.MISS, None)
            continue
        hulls[ship].remove(cell)
        name = rules.fleet[ship].name
        if hulls[ship] or rules.sinkings == "silent":
            yield Report(0, cell, Outcome.HIT, name if rules.named_hits else None)
        else:
            whole = placements(rules).cells_of(ship, layout[ship]) * (rules.sinkings == "shown")
            name = None if rules.sinkings == "unnamed" else name
            yield Report(0, cell, Outcome.SUNK, name, tuple(whole))


def check_against_the_environment(rules, seed, every=1):
    env, rng = gym.make("Battleship-v0", rules=rules), np.random.default_rng(seed)
    names = Game(rules, seed).place(0)
    observation, _ = env.reset(options={"layout": names})
    layout = parse_layout(names, env.unwrapped.rules).tolist()
    cells, over = [], False
    while not over:
        cells.append(int(rng.choice(np.flatnonzero(observation[Plane.OPEN]))))
        observation, _, over, *_ = env.step(cells[-1])
        if over or len(cells) % every == 0:
            answered = len(cells) - observation[Plane.CALLED].sum()
            calls = [call_text(each, rules) for each in answers(rules, layout, cells[:answered])]
            seen = observe(rules, calls + [cell_name(cell, rules) for cell in cells[answered:]])
            np.testing.assert_array_equal(seen, observation, strict=True)


@given(small_rules(house=True), st.integers(0, 2**32))
def test_it_equals_the_environments_observation_under_any_rules(rules, seed):
    check_against_the_environment(rules, seed, every=3)


@pytest.mark.parametrize("preset", PRESETS)
def test_it_equals_the_environments_observation_under_the_presets(preset):
    check_against_the_environment(Rules.preset(preset), 0, every=23)


@given(small_rules(max_side=4, house=True), st.integers(0, 2**32))
def test_a_duels_reports_give_each_players_observation(rules, seed):
    game, rng = Game(rules, seed), np.random.default_rng(seed)
    for player in (0, 1):
        game.place(player)
        game.ready(player)
    while (player := game.turn) is not None:
        known = game.observation(player)
        if not known[Plane.CALLED].any():
            reports = [report for report in game.reports if report.player == player]
            seen = observe(rules, reports, volley=known[Plane.SHOTS_LEFT].sum())
            np.testing.assert_array_equal(seen, known)
        game.fire(rng.choice(np.flatnonzero(known[Plane.OPEN])))


@given(small_rules(max_side=3, max_ships=3, house=True), st.randoms())
def test_an_answer_is_taken_just_when_some_layout_gives_it(rules, random):
    every = product(*(np.flatnonzero(fits).tolist() for fits in placements(rules).valid))
    layouts = every_layout = [layout for layout in every if not clashes(np.array(layout), rules)]
    tracker = Tracker(rules)
    while tracker.shots_left:
        cell = random.choice(np.flatnonzero(tracker.observation()[Plane.OPEN]).tolist())
        cells = [*(report.cell for report in tracker.reports), cell]
        given_by = {layout: list(answers(rules, layout, cells))[-1] for layout in layouts}
        # Every answer that some fleet gives to this shot, after these shots or after any others.
        said = {
            list(answers(rules, layout, [*others, cell]))[-1]
            for layout in every_layout
            for others in ([], [c for c in range(rules.cells) if c != cell])
        }
        true = set(given_by.values())
        for report in sorted(said - true, key=repr):
            with pytest.raises(InputError):
                tracker.read([report])
        tracker.read([random.choice(sorted(true, key=repr))])
        layouts = [layout for layout in layouts if given_by[layout] == tracker.reports[-1]]


@pytest.mark.parametrize(
    "typed",
    [
        ["b4 miss", "c5 HIT", "c6 sunk destroyer"],
        ["b,4 miss", "c,5 hit", "c:6 sunk"],
        ["b4miss", "c 5 h", "6C s d"],
        ["B4: Miss.", "C5: Hit.", "C6: You sank my Destroyer!"],
        ["miss at B4", "hit c5", "sunk the Destroyer at C6"],
        ["fire at B-4, missed", "(C5) = x", "C6 hit and sunk"],
        ["Ｂ４ water", "", "\ufeffC5\u00a0hit\r\n", "'C6 destroyer sunk'"],
        ["b4 m c5 h c6 s dest"],
        "B4 miss; C5 hit, and C6 sunk Destroyer.",
        "B4 miss\r\nC5 hit\r\nC6 sunk Destroyer\r\n",
        "miss b4, hit c5, sunk c6 destroyer",
    ],
)
def test_calls_are_read_as_people_type_them(typed):
    clean = observe("classic", ["B4 miss", "C5 hit", "C6 sunk Destroyer"])
    np.testing.assert_array_equal(observe("Classic", typed), clean)


def test_cells_may_share_an_answer_and_answers_may_go_without_cells():
    rules, carrier = Rules.preset("salvo"), Call(2, Outcome.HIT, (0,))
    calls = [Call(0, Outcome.MISS), Call(1, Outcome.MISS), carrier]
    assert parse_calls("a1 b1 miss c1 hit car", rules) == calls
    assert parse_calls("miss, m, hit Carrier", rules, expected=[0, 1, 2]) == calls


def test_numbered_ships_are_taken_in_turn():
    tracker = Tracker(Rules.preset("ten-ship"))
    tracker.read("a1 sunk submarine 2 c1 sunk sub e1 sunk a3 hit a4 sunk")
    names = ["Submarine 2", "Submarine 1", "Submarine 3", None, "Destroyer 1"]
    assert [report.ship for report in tracker.reports] == names


@pytest.mark.parametrize(
    "typed",
    [
        "C6 sunk Destroyer C5-C6, d1 miss",
        "c6 sunk (c6 - c5) d1 miss",
        ["you sank my destroyer at C6, from C5 to C6", "D1 miss"],
        ["C6 s dest c5-6", "D1 miss"],
        ["C6 sunk Destroyer C5 C6", "D1 miss"],
    ],
)
def test_a_shown_sinking_is_read_as_people_type_it(typed):
    tracker = Tracker(Rules(sinkings="shown"))
    tracker.read("C5 C7 hit")
    tracker.read(typed)
    texts = [call_text(report, tracker.rules) for report in tracker.reports[2:]]
    assert texts == ["C6 sunk Destroyer C5-C6", "D1 miss"]


def test_the_end_of_a_silent_game_may_be_called_a_sinking():
    rules = make_rules(1, 3, [2], sinkings="silent")
    np.testing.assert_array_equal(observe(rules, "a1 hit b1 sunk"), observe(rules, "a1 b1 hit"))
    assert not observe(rules, "a1 b1 hit")[Plane.AFLOAT].any()


APART = Rules(touching=False)


def test_where_ships_may_not_touch_a_sinking_needs_no_name_and_a_later_name_corrects_it():
    tracker = Tracker(APART)
    tracker.read("a1 a2 hit a3 sunk c1 c2 hit")
    assert tracker.reports[2].ship == "Cruiser"
    with pytest.raises(InputError, match="Cruiser has length 3"):
        tracker.read("j9 sunk cruiser")
    assert tracker.reports[2].ship == "Cruiser"
    tracker.read("c3 sunk cruiser")
    assert [report.ship for report in tracker.heard()[2::3]] == [None, "Cruiser"]
    np.testing.assert_array_equal(observe(APART, tracker.heard()), tracker.observation())
    named = observe(APART, "a1 a2 hit a3 sunk submarine c1 c2 hit c3 sunk cruiser")
    np.testing.assert_array_equal(tracker.observation(), named)
    with pytest.raises(InputError, match="already been sunk"):
        observe(APART, "a1 a2 hit a3 sunk cruiser c1 c2 hit c3 sunk cruiser")


def test_a_miss_on_marked_water_is_true_and_changes_nothing():
    calls = "a1 hit a2 sunk"
    np.testing.assert_array_equal(observe(APART, f"{calls} b2 miss"), observe(APART, calls))


@pytest.mark.parametrize(
    "name", ["B2", "R2-D2", "Miss Daisy", "hit", "sloop", "The [b]Tug!", "?", "7"]
)
def test_a_ship_may_have_any_name(name):
    rules = Rules(3, 3, (Ship("Sloop", 1), Ship(name, 1)))
    assert parse_calls(f"A1 sunk {name}", rules) == [Call(0, Outcome.SUNK, (1,))]


@pytest.mark.parametrize(
    ("rules", "calls", "reason"),
    [
        ("classic", ["B4 miss", "b4 hit"], "call 2: B4 has already been answered: miss"),
        ("classic", "B4 sunk Destroyer", "Destroyer has length 2, and no such line of hits"),
        ("classic", "B4 sunk", "B4 cannot have sunk a ship: no ship afloat fits there"),
        ("classic", "a2 b1 miss a1 hit", "A1 cannot be a hit: no ship could cover the hit on A1"),
        ("classic", "a1 hit a2 b1 miss", "B1 cannot be a miss: no ship could cover the hit on A1"),
        ("classic", "a1 h a2 s d c1 h c2 s d", "Destroyer has already been sunk"),
        ("classic", "a1 a2 hit b1 b2 miss a3 sunk", "sunk at A3: Cruiser or Submarine"),
        ("classic", "B4 hit Carrier", "only a sinking names its ship"),
        ("classic", "B4", "B4 needs an answer"),
        ("classic", "miss", "'miss' names no cell"),
        ("classic", "B4 mis", "did you mean miss?"),
        ("classic", "B4 hit miss", "says more than a miss can"),
        ("classic", "B4 sunk Destroyr", "did you mean 'Destroyer'?"),
        ("classic", "K4 miss", "off the board"),
        ("classic", "\u04124 miss", "not a plain Latin letter"),
        ("classic", "B4 miss " * 1000, "over the limit"),
        ("classic", [31], "neither text"),
        ("classic", None, "must be a list"),
        ("classic", [Report(p, p, Outcome.MISS, None) for p in (0, 1)], "both players'"),
        ("named-hits", "B4 hit", "say which ship was hit at B4"),
        ("named-hits", "a1 a2 hit destroyer", "so it would have sunk"),
        ("named-hits", "a1 b2 hit carrier", "could not cover the hits on it"),
        ("salvo", "a1 a2 a3 a4 a5", "A5 completes the volley"),
        ("salvo", ["a1", "a2 miss"], "a cell before it has none"),
        ("ten-ship", "a1 sunk b2 hit", "touches a sunk ship"),
        (
            "classic",
            "a1 hit a2 sunk dest a1-a2",
            "show its cells; that fits the rule sinkings=shown",
        ),
        ("classic", "a1 a2 hit b1 b2 miss a3 sunk", "fits the rule sinkings=unnamed"),
        ("classic", "a1 a2 a3 a4 a5 hit b1 b2 b3 b4 b5 a6 miss", "fits the rule sinkings=silent"),
        ("classic", "B4 hit Carrier", "fits the rule named_hits=true"),
        ("ten-ship", "a1 b2 hit", "fits the rule touching=true"),
        ("sinkings=silent", "a1 hit a2 sunk", "fits the rule sinkings=unnamed"),
        ("sinkings=unnamed", "a1 hit a2 sunk dest", "fits the rule sinkings=named"),
        ("sinkings=unnamed", "a1 sunk", "no line of hits"),
        ("sinkings=shown", "a1 a3 hit a2 sunk dest", "Destroyer A1-A2 or A2 sunk Destroyer A2-A3"),
        ("sinkings=shown", "a1 hit a2 sunk dest a2-a3", "no such line of hits"),
        ("sinkings=shown", "a1 hit a2 sunk dest b1-b2", "does not include the cell"),
        ("salvo", "a1 b2 c3 d4 e5: 2 hits", "only the number of hits is not supported"),
        ("salvo", "two hits", "only the number of hits is not supported"),
        ("classic", "B4 island", "islands are not supported"),
        (make_rules(1, 5, [3]), "c1 miss", "no room left for S0"),
        (make_rules(1, 5, [2, 2]), "b1 miss", "could not all fit"),
        (make_rules(1, 2, [1]), "a1 sunk b1 miss", "the game is over"),
    ],
)
def test_a_call_is_refused_with_its_reason(rules, calls, reason):
    with pytest.raises(InputError) as refusal:
        observe(rules, calls)
    assert reason in str(refusal.value)


@given(st.text("abchms145 ,.:-xé") | st.text())
def test_any_text_is_read_or_refused(text):
    try:
        seen = observe("salvo", text)
    except InputError:
        return
    assert seen[Plane.OPEN].all() == (not text.strip())
