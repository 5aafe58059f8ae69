"""Each kind of sinking and number of shots a turn, against the plain referee."""

import pickle
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from referee import Grid, Referee, all_layouts
from strategies import make_rules, small_rules

from battleship_env import InputError, Plane, Rules, aec_env, cell_name
from battleship_env.core.sunk_ships import sunk_cells
from battleship_env.core.validation import checked_observations
from battleship_env.notation.layouts import layout_names
from battleship_env.placement.uniform import uniform_placer

REWARDS = {"miss": -1, "hit": 2, "sunk": 30, "win": 400, "loss": -5000}


def written(rules, layout):
    return ["-".join(cell_name(c, rules) for c in (min(ship), max(ship))) for ship in layout]


@given(small_rules(house=True), st.integers(0, 2**32))
def test_both_seats_agree_with_the_plain_referee(rules, seed):
    rng = np.random.default_rng(seed)
    layouts = [layout_names(each, rules) for each in uniform_placer(rules).place(2, rng)]
    env, referee = aec_env(rules, rewards=REWARDS), Referee(rules, layouts, 0)
    env.reset(options={"layouts": layouts, "first": 0})
    while (player := referee.turn) is not None:
        assert env.agent_selection == f"player_{player}"
        left = env.unwrapped._games.shots_left_in_turn(player)[0]
        grid = referee.targets[player]
        if rules.salvo:
            assert left == grid.shots_left(referee.guns(player))
        elif not rules.extra_shot:
            assert left == (rules.shots_per_turn or 1) - referee.fired
        env.step(cell := rng.choice(grid.open()))
        paid = sum(REWARDS[outcome] for _, outcome, _ in referee.fire(cell))
        assert env.rewards[f"player_{player}"] == paid + 400 * (referee.winner is not None)
        for seat, agent in enumerate(env.possible_agents):
            seen = env.observe(agent)["observation"]
            assert np.array_equal(seen[: 8 + len(rules.fleet)], referee.observation(seat))
            checked_observations(seen[None], rules)
        owners = sunk_cells(grid.observation(1).reshape(1, -1, rules.cells), rules).owners[0]
        for owner in set(owners) - {0}:
            (sinking,) = grid.own[owner - 1] & grid.sinkings
            (ship,) = (ship for ship in grid.ships if sinking in ship)
            assert set(np.flatnonzero(owners == owner)) <= ship
    assert all(env.terminations.values())


@pytest.mark.parametrize("sinkings", ["shown", "unnamed", "silent"])
@pytest.mark.parametrize(
    "others", [{}, {"touching": False}, {"salvo": True, "shots_per_turn": 2}], ids=str
)
def test_two_fleets_look_the_same_just_when_they_give_the_same_answers(sinkings, others):
    """Everything that the environment gives out is compared, in two views."""
    rules, rng = make_rules(3, 4, [3, 2, 1], sinkings=sinkings, **others), np.random.default_rng(0)
    envs = [
        gym.make("Battleship-v0", rules=rules, rewards=REWARDS, **shown).unwrapped
        for shown in ({"render_mode": "ansi"}, {"observation_view": "last-shot"})
    ]
    layouts, order = all_layouts(rules), rng.permutation(rules.cells)
    seen, heard, fleets = defaultdict(set), defaultdict(set), defaultdict(set)
    for layout in map(layouts.__getitem__, rng.permutation(len(layouts))[:120]):
        grid, answers = Grid(rules, written(rules, layout)), ()
        for env in envs:
            env.reset(options={"layout": written(rules, layout)})
        for cell in (cell for cell in order if cell in grid.open() and grid.afloat()):
            for answer in grid.fire(cell, 3):
                cells = [s for s in layout if answer[0] in s and answer[1] == "sunk"]
                answers += (answer, *(cells if sinkings == "shown" else ()))
            steps, key = [env.step(cell) for env in envs], (cell, answers)
            seen[key].add(pickle.dumps([steps, envs[0].render()]))
            heard[cell, steps[0][0].tobytes()].add(answers)
            fleets[key].add(layout)
    assert {len(each) for each in (*seen.values(), *heard.values())} == {1}
    assert sum(len(each) > 1 for each in fleets.values()) > 10


def test_what_each_kind_of_sinking_shows():
    """The Destroyer on C1-D1 sinks at D1, after hits on B1, of the Cruiser, and on C1."""
    found = {}
    for sinkings in ("shown", "named", "unnamed", "silent"):
        env = gym.make("Battleship-v0", rules=Rules(sinkings=sinkings), rewards=REWARDS)
        env.reset(options={"layout": ["A10-E10", "A9-D9", "B1-B3", "A8-C8", "C1-D1"]})
        planes, reward, *_ = [env.step(cell) for cell in (1, 2, 4, 3)][-1]
        marks = np.argwhere(planes[Plane.SHIPS :].reshape(5, -1)).tolist()
        found[sinkings] = reward, planes[Plane.AFLOAT, 0, :5].tolist(), marks
    assert found == {
        "shown": (30, [1, 1, 1, 1, 0], [[4, 2], [4, 3]]),
        "named": (30, [1, 1, 1, 1, 0], [[4, 2], [4, 3]]),
        "unnamed": (30, [0, 1, 1, 1, 1], [[0, 1], [0, 2], [0, 3]]),
        "silent": (2, [1, 1, 1, 1, 1], []),
    }
    with pytest.raises(InputError, match="one sinking hit"):
        checked_observations(np.where(np.arange(13)[:, None, None] == 6, 0, planes)[None], Rules())


def test_a_sinking_is_refused_where_they_are_silent():
    env = gym.make("Battleship-v0", rules=make_rules(2, 2, [1, 1]))
    env.reset(options={"layout": ["A1", "B2"]})
    with pytest.raises(InputError, match="silent"):
        checked_observations(env.step(0)[0][None], make_rules(2, 2, [1, 1], sinkings="silent"))


@pytest.mark.parametrize(
    ("sinkings", "expected"),
    [("shown", [0, 1, 8, 9]), ("named", [1, 8, 9]), ("unnamed", [1, 8]), ("silent", [1, 7])],
)
def test_the_last_shot_view_of_a_sinking(sinkings, expected):
    rules = make_rules(2, 3, [2, 1], sinkings=sinkings)
    env = gym.make("Battleship-v0", rules=rules, observation_view="last-shot")
    env.reset(options={"layout": ["A1-B1", "C2"]})
    env.step(0)
    assert np.flatnonzero(env.step(1)[0]).tolist() == expected


def test_hit_only_suits_ships_that_may_not_touch_if_no_water_is_marked():
    rules = Rules(touching=False, sinkings="silent")
    assert gym.make("Battleship-v0", rules=rules, observation_view="hit-only").reset()[0].sum() == 0
