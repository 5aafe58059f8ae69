"""The reference shooter, which plays on hits alone."""

import itertools
import json

import gymnasium as gym
import numpy as np
import pytest
from strategies import make_rules

from battleship_agents import evaluate, load, tournament
from battleship_agents.solver import reference
from battleship_agents.solver.counting import count_layouts
from battleship_agents.solver.expert.features import FEATURES, PHASES
from battleship_agents.solver.expert.weights import SILENT, ExpertWeights
from battleship_env import InputError, take_seat
from battleship_env.core.observation import HIT, MISS, OPEN
from battleship_env.envs.memory_tasks import MEMORY_TASKS


def every_fleet(rules):
    """Return the cells of each legal layout, found without the package's geometry."""
    grid = np.arange(rules.cells).reshape(rules.rows, rules.cols)
    ships = [
        {
            frozenset(line[start : start + length])
            for line in [*grid.tolist(), *grid.T.tolist()]
            for start in range(len(line) - length + 1)
        }
        for length in rules.lengths
    ]
    fleets = (frozenset().union(*layout) for layout in itertools.product(*ships))
    return [fleet for fleet in fleets if len(fleet) == sum(rules.lengths)]


@pytest.mark.parametrize("fleet", [[3, 2], [2, 2, 1], [4]])
def test_its_evidence_allows_just_the_layouts_that_give_the_same_hits(fleet):
    rules, rng = make_rules(3, 4, fleet), np.random.default_rng(0)
    fleets = every_fleet(rules)
    for shots in range(rules.cells + 1):
        truth, fired = fleets[rng.integers(len(fleets))], set(rng.permutation(12)[:shots].tolist())
        answers = [(HIT if c in truth else MISS) if c in fired else OPEN for c in range(12)]
        evidence = reference.read_answers(np.array([answers]), rules)[0]
        counted = count_layouts(evidence, np.arange(1), exact=True, budget=np.inf).layouts
        assert counted == sum(other & fired == truth & fired for other in fleets)


@pytest.mark.slow
def test_it_needs_far_fewer_shots_than_pobax_marks_as_optimal():
    score = evaluate("reference", task="pobax", games=150)["reference"]
    assert score.mean_shots + score.ci95 < 46
    assert score.mean_return == pytest.approx(101 - score.mean_shots)


@pytest.mark.slow
def test_its_fitted_weights_beat_firing_at_the_likeliest_cell(monkeypatch):
    rules = MEMORY_TASKS["popgym-medium"].rules
    fitted = evaluate("reference", rules, games=400)["reference"]
    greedy = np.tile([term == "chance, here" for term in FEATURES], (len(PHASES), 1))
    monkeypatch.setattr(reference, "shipped_weights", lambda silent: ExpertWeights(greedy, None))
    assert (
        fitted.adjusted_shots < evaluate("reference", rules, games=400)["reference"].adjusted_shots
    )


def test_it_never_repeats_a_shot_without_the_mask_over_many_games_of_a_batch():
    rules = MEMORY_TASKS["popgym-easy"].rules
    envs, seat = gym.make_vec("BattleshipPOPGymEasy-v0", 4), take_seat(load("reference", rules))
    (observations, infos), wins = envs.reset(seed=0), 0
    for _ in range(130):
        observations, _, won, _, infos = envs.step(seat(observations, infos["action_mask"]))
        assert not infos["illegal_action"].any()
        wins += won.sum()
    assert wins >= 12


@pytest.mark.parametrize(
    "rules",
    [
        make_rules(1, 5, [2, 1]),
        make_rules(2, 2, [2, 2]),
        make_rules(7, 7, [4, 3, 3, 2, 2, 2, 1, 1]),
        make_rules(4, 6, [3, 2], named_hits=True, extra_shot=True),
    ],
)
def test_it_plays_any_rules_of_its_view(rules):
    scores = evaluate(["reference", "random"], rules, games=30)
    assert scores["reference"].mean_shots <= scores["random"].mean_shots


def test_it_keeps_its_games_apart_in_duels():
    table = tournament(["reference", "random"], make_rules(6, 6, [3, 2]), games=100)
    assert table.win_rate("reference", "random") > 0.9


@pytest.mark.parametrize("rules", ["salvo", "ten-ship"])
def test_it_refuses_rules_that_hits_alone_cannot_show(rules):
    with pytest.raises(InputError, match="hit-only view cannot be used"):
        load("reference", rules)


def test_it_refuses_answers_that_no_fleet_explains():
    agent, rng = load("reference", make_rules(1, 5, [2])), np.random.default_rng(0)
    state = np.array([[HIT, OPEN, OPEN, OPEN, HIT]], np.int8)
    with pytest.raises(InputError, match="cannot cover every hit"):
        agent.act_with_state(np.zeros((1, 6), np.int8), np.ones((1, 5), bool), state, rng)


def test_its_file_of_weights_fits_the_terms_and_phases():
    stored = json.loads(SILENT.path.read_text(encoding="utf-8"))
    assert (stored["format"], stored["version"]) == ("battleship-reference-weights", 1)
    assert list(stored["shots"]) == [phase for phase in PHASES if "apart" not in phase]
    assert list(stored["shots"]) == list(PHASES[: len(stored["shots"])])
    assert {tuple(terms) for terms in stored["shots"].values()} == {FEATURES}
