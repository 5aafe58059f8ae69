import gc
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import small_rules

from battleship_agents import evaluate, load, tournament
from battleship_agents.opponent_model import model
from battleship_env import Game, InputError, PastGame, Rules
from battleship_env.core.placements import placements
from battleship_env.placement.biased import GibbsPlacer
from battleship_env.placement.placers import as_placer
from battleship_env.placement.uniform import uniform_placer

RULES = Rules()
BOTTOM = GibbsPlacer.from_cells(RULES, 20.0 * (np.indices((10, 10))[0] >= 5))
TOP = GibbsPlacer.from_cells(RULES, 20.0 * (np.indices((10, 10))[0] < 5))


class Series:
    """Deals each series of six with a function of a generator."""

    def __init__(self, deal):
        self.deal = deal

    def place(self, count, rng):
        return np.concatenate([self.deal(rng) for _ in range(count // 6)])


def by_game(placement, agent="density+memory", games=90):
    (score,) = evaluate(agent, placement=placement, games=games, series=6).values()
    return score.shots.reshape(-1, 6).mean(axis=0)


def history(placer, games, shots=()):
    layouts = placer.place(games, np.random.default_rng(0))
    shots = np.array(shots, int)
    return [PastGame(layout, layout, shots[:0], shots, True) for layout in layouts]


def test_a_repeated_layout_is_sunk_without_a_miss():
    repeated = Series(lambda rng: uniform_placer(RULES).place(1, rng).repeat(6, axis=0))
    assert by_game(repeated, "league", 30)[2:].tolist() == [17] * 4


@pytest.mark.parametrize("sinkings", ["shown", "unnamed", "silent"])
def test_it_learns_under_every_kind_of_sinking(sinkings):
    repeated = Series(lambda rng: uniform_placer(RULES).place(1, rng).repeat(6, axis=0))
    for placer, gain in ((repeated, 20), (Series(lambda rng: BOTTOM.place(6, rng)), 5)):
        games = {"placement": placer, "games": 48, "series": 6}
        plain, learning = evaluate(
            ["density", "density+memory"], Rules(sinkings=sinkings), **games
        ).values()
        assert learning.shots.reshape(-1, 6)[:, 2:].mean() < plain.mean_shots - gain


def test_a_mirrored_layout_is_seen_through():
    mirrored = Series(
        lambda rng: placements(RULES).mirror_images(uniform_placer(RULES).place(1, rng))[0, :6]
    )
    assert by_game(mirrored, games=30)[2:].max() < 24


def test_a_habit_is_learned_and_dropping_it_is_noticed():
    shots = by_game(Series(lambda rng: np.vstack([BOTTOM.place(3, rng), TOP.place(3, rng)])))
    assert max(shots[2], shots[5]) < shots[0] - 5
    assert shots.mean() < by_game(BOTTOM, "density").mean()


def test_uniform_fleets_teach_next_to_nothing():
    agent = load("density+memory").adapted(history(uniform_placer(RULES), 20))
    opening = Game().observation(0)[None]
    assert abs(np.log(agent.scores(opening) / load("density").scores(opening))).mean() < 0.05
    assert agent.lessons() == []


def test_it_hides_where_the_opponent_searches_late():
    sweeps = history(as_placer("edges", RULES), 3, shots=range(60))
    agent = load("density+memory").adapted(sweeps)
    layouts = agent.placer.place(50, np.random.default_rng(0))
    assert np.mean(layouts % 100 >= 50) > 0.85
    assert "you search the bottom half late" in agent.lessons()


@pytest.mark.slow
def test_league_wins_most_of_a_series_against_density():
    table = tournament(["league", "density"], games=160, series=8)
    assert table.interval95("league", "density")[0] > 0.65


@pytest.mark.parametrize(
    ("placer", "phrase"),
    [
        (as_placer("edges", RULES), "you favour the edge"),
        (BOTTOM, "you favour the bottom half"),
        (as_placer("apart", RULES), "your ships seldom touch"),
        (
            GibbsPlacer(RULES, np.tile(20.0 * (np.arange(200) < 100), (5, 1)), np.zeros(26)),
            "across",
        ),
    ],
)
def test_it_says_what_it_has_noticed(placer, phrase):
    assert phrase in "; ".join(load("league").adapted(history(placer, 12)).lessons())


def test_adapting_changes_nothing_and_keeps_nothing():
    agent, games, opening = load("league"), history(BOTTOM, 4), Game().observation(0)[None]
    before, known = agent.scores(opening), len(model._LATEST)
    stepwise = [agent.adapted(games[: count + 1]) for count in range(4)][-1]
    assert (agent.adapted(games[1:]).scores(opening) != stepwise.scores(opening)).any()
    copied = pickle.loads(pickle.dumps(agent.adapted(games)))
    assert (copied.scores(opening) == stepwise.scores(opening)).all()
    assert (agent.scores(opening) == before).all()
    del games
    gc.collect()
    assert len(model._LATEST) <= known


@given(small_rules(house=True), st.integers(0, 100))
def test_memory_plays_any_rules(rules, seed):
    agents = ["hunt+memory", "random+memory"]
    with np.errstate(all="raise", under="ignore"):
        table = tournament(agents, rules, games=6, series=3, seed=seed)
    assert len(table.wins[tuple(agents)]) == 6


def test_memory_is_on_request_and_needs_scores():
    assert [hasattr(load(name), "adapted") for name in ("league", "ppo")] == [True, False]
    assert not hasattr(load("league", memory=False), "adapted")
    with pytest.raises(InputError, match="takes `scores`"):
        load("user_code:FirstOpen+memory")


def test_a_league_is_still_tuned_through_its_attributes():
    league, openings = load("league"), Game().observation(0)[None].repeat(20, axis=0)
    assert len(set(league.act(openings))) > 1
    league.temperature = 0
    assert len(set(league.act(openings))) == 1
