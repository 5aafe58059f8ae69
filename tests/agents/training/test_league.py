import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from contract_agents import Fixed
from hypothesis import given
from hypothesis import strategies as st
from strategies import make_rules, small_rules
from tiny import logged_steps, tiny_config

from battleship_agents import exploit, load, train
from battleship_agents.evaluation.solo import count_shots, play_fleets
from battleship_agents.loading import load_placer
from battleship_agents.registry import default_opponent
from battleship_agents.training.config import LeagueConfig
from battleship_agents.training.league import run as league_run
from battleship_agents.training.league.best_response import best_response
from battleship_agents.training.league.payoffs import LOSS_IN_SHOTS, duels_lost
from battleship_agents.training.league.population import Population, solve, training_shares
from battleship_agents.training.league.random_placers import hardest_random_placers, random_placer
from battleship_env import InputError, Rules
from battleship_env.core.placements import placements
from battleship_env.placement.biased import MixturePlacer
from battleship_env.placement.uniform import uniform_placer

RULES = make_rules(4, 4, [3, 2])

pytestmark = pytest.mark.usefixtures("undrawn")


def test_the_table_is_solved():
    table = np.array([[3.0, 0.0, -5.0], [0.0, 1.0, -5.0]])
    assert solve(table, smoothing=0.01) == pytest.approx([0.25, 0.75, 0], abs=0.01)
    assert solve(table, smoothing=0.01, floor=np.array([0, 0, 0.5])) == pytest.approx(
        [0.125, 0.375, 0.5], abs=0.01
    )
    assert solve(np.array([[0.0, 1.0]]), smoothing=1) == pytest.approx(
        np.array([1, np.e]) / (1 + np.e)
    )


def test_the_search_finds_that_density_neglects_the_rim():
    rules, shooter, rng = Rules(), load("density"), np.random.default_rng(0)
    placer = best_response(shooter, rules, 4000, rng)
    on_rim = placements(rules).occupancy(placer.place(500, rng))[
        :, placements(rules).rim.ravel() == 0
    ]
    assert on_rim.sum(axis=1).mean() > 7
    assert count_shots({"": shooter}, rules, placer, 1000, seed=0)[""].shots.mean() > 48


@given(small_rules(), st.integers(0, 2**32))
def test_random_placers_hide_legal_fleets(rules, seed):
    rng = np.random.default_rng(seed)
    for layout in random_placer(rules, rng).place(3, rng):
        assert placements(rules).valid[np.arange(len(layout)), layout].all()
        assert (placements(rules).pair_gaps(layout) > placements(rules).margin).all()


def test_hard_placers_cost_more_than_random_placers_in_general():
    rules, shooter, rng = Rules(), load("density"), np.random.default_rng(0)

    def cost(placers):
        placer = MixturePlacer(tuple(placers), np.ones(len(placers)))
        return count_shots({"": shooter}, rules, placer, 1000, seed=0)[""].shots.mean()

    hard = hardest_random_placers(shooter, rules, 1000, rng)
    assert len(hard) == 25
    assert cost(hard) > cost([random_placer(rules, rng) for _ in range(100)]) + 2


def test_every_floor_is_kept_in_a_shooters_fleets():
    config = LeagueConfig(uniform_share=0.3, style_share=0.1, newest_share=0.2, smoothing=0.01)
    table = np.array([[0.0, 9, 0, 0, 0, 0]] * 2)
    assert training_shares(table, config) == pytest.approx([0.32, 0.42, 0.02, 0.02, 0.02, 0.2])


def test_a_league_leaves_a_whole_opponent(cli):
    assert cli("train", tiny_config("league")).status == 0
    assert logged_steps("run", "league/exploitability") == [512, 1024]
    assert Population.load(Path("run/resume.safetensors"), RULES).table.shape == (3, 8)
    assert load("run").temperature > 0
    assert len(load("run").placer.components) == 8
    assert getattr(load("run/round-01"), "placer") is None  # noqa: B009
    assert cli("tournament", "run", "density", "--games", 10).status == 0
    assert "made for custom" in cli("evaluate", "hunt", "--placement", "run").err
    report = json.loads(
        cli("exploit", "run", "--games", 50, "--search-games", 200, "--timesteps", 1, "--json").out
    )
    assert report["worst_layout"]["mean_shots"] > report["uniform"]["mean_shots"]
    assert report["fresh_shooter"]["timesteps"] > 0


@pytest.mark.slow
def test_exploit_trains_a_shooter_that_finds_a_placer_out():
    class Careless:
        rules, placer, act = RULES, Fixed(["A1-C1", "A2-B2"]), load("hunt", RULES).act

    results = exploit(Careless(), games=20, search_games=16, timesteps=10_000)
    assert results["fresh_shooter"].mean_shots == 5 < results["uniform"].mean_shots


@pytest.mark.slow
def test_exploit_in_series_meets_an_agents_memory_and_agrees_with_its_command(cli):
    results = exploit("hunt+memory", games=40, search_games=40, series=4)
    assert results["worst_layout"].mean_shots < results["uniform"].mean_shots - 10
    arguments = "exploit hunt+memory --games=40 --search-games=40 --series=4 --json"
    assert cli(*arguments.split()).out == results.to_json() + "\n"


@pytest.mark.parametrize("name", ["games", "search_games", "timesteps", "series", "seed", "trust"])
def test_exploit_names_a_bad_argument(name):
    with pytest.raises(InputError, match=f"{name} must be"):
        exploit("hunt", **{name: -1})


@pytest.mark.slow
def test_a_league_can_be_scored_by_wins(cli):
    keys = ("score=wins", "opponent=density", "observation_view=duel", "rules.salvo=true")
    assert cli("train", tiny_config("league"), *keys).status == 0
    assert logged_steps("run", "league/uniform_wins") == [512, 1024]
    assert logged_steps("run/round-02", "eval/win_rate")
    assert load("run").observation_view == "duel"
    assert "only with `score: wins`" in cli("train", "league", "opponent=density").err


def test_duels_cost_a_weak_shooter_more():
    rules, rng = Rules(), np.random.default_rng(0)
    layouts = uniform_placer(rules).place(300, rng)
    weak, equal = (duels_lost(load(name), rules, layouts, rng) for name in ("random", "density"))
    assert weak.mean() == LOSS_IN_SHOTS
    assert equal.mean() / LOSS_IN_SHOTS == pytest.approx(0.5, abs=0.08)


@pytest.mark.slow
def test_a_league_that_dies_resumes_to_the_same_table(cli, monkeypatch):
    cli("train", tiny_config("league"), "run_dir=whole")
    searches = iter([best_response] * 2)
    with monkeypatch.context() as patch:
        patch.setattr(league_run, "best_response", lambda *given: next(searches)(*given))
        with pytest.raises(StopIteration):
            train("tiny.yaml")
    assert len(load("run").placer.components) == 7
    assert cli("train", "run", "--resume").status == 0
    whole, resumed = (
        Population.load(Path(run, "resume.safetensors"), RULES) for run in ("whole", "run")
    )
    assert np.array_equal(whole.table, resumed.table)
    assert logged_steps("run", "league/exploitability") == [512, 1024]


@pytest.mark.slow
def test_the_shipped_league_is_the_default_opponent_and_hides_well():
    rules = Rules()
    assert default_opponent(rules) == "league"
    assert default_opponent(RULES) == "density"
    results = count_shots(
        {"": load("density")}, rules, load_placer("league", rules), 10_000, seed=0
    )
    assert results[""].shots.mean() > 46


def test_a_layout_that_once_troubled_the_league_does_much_less_when_repeated():
    rules, league, rng = Rules(), load("league"), np.random.default_rng(0)
    layouts = uniform_placer(rules).place(400, rng)
    once = play_fleets(league, rules, layouts, rng).shots
    again = play_fleets(league, rules, layouts[once >= 55], rng).shots
    assert again.mean() < once[once >= 55].mean() - 7


def test_the_duel_uses_the_opponents_placer():
    rules, league = Rules(), load("league")
    rim = placements(rules).rim.ravel() == 0

    def rim_cells(**options):
        envs = gym.make_vec("BattleshipDuel-v0", 3000, opponent=league, **options)
        envs.reset(seed=0, options={"first": 0})
        return (envs.hidden_fleets()[:, rim] > 0).sum(axis=1).mean()

    assert rim_cells() == pytest.approx(rim_cells(placement=league.placer), abs=0.25)
    assert rim_cells() > rim_cells(placement=uniform_placer(rules)) + 0.5
