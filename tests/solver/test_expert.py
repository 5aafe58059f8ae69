import itertools
import pickle

import gymnasium as gym
import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from referee import all_layouts
from strategies import PRESETS, make_rules, small_rules

from battleship_agents import load
from battleship_agents.arena.evaluation import play_fleets
from battleship_agents.arena.tournament import play_tournament
from battleship_agents.solver import ExpertShooter, expert, posterior
from battleship_agents.solver.cover import smallest_covers
from battleship_env import Plane, Rules
from battleship_env.dealing import uniform_placer


def shots(shooter, rules, games):
    """Play the same fleets whoever shoots. A shot at a closed cell raises."""
    layouts = uniform_placer(rules).place(games, np.random.default_rng(0))
    return play_fleets(shooter, rules, layouts, np.random.default_rng(1)).shots


def positions(rules, steps, count):
    """Return the observations of games that `density` has played for some steps."""
    envs, shooter = gym.make_vec("Battleship-v0", count, rules=rules), load("density", rules, 0)
    observations, _ = envs.reset(seed=0)
    for _ in range(steps):
        observations = envs.step(shooter.act(observations))[0]
    return observations


@settings(max_examples=40)
@given(small_rules())
def test_it_plays_any_rules(rules):
    taken = shots(ExpertShooter(rules), rules, 4)
    assert ((sum(rules.lengths) <= taken) & (taken <= rules.cells)).all()


def test_it_plays_the_largest_game():
    rules = make_rules(26, 26, [2, 3, 4, 5] * 8)
    assert shots(ExpertShooter(rules), rules, 1)[0] < 450  # random fire takes 671


@pytest.mark.parametrize(
    ("preset", "most"), [("classic", 45.5), ("named-hits", 45), ("salvo", 51), ("ten-ship", 57.3)]
)
def test_it_is_strong_on_every_preset(preset, most):
    rules = Rules.preset(preset)
    assert shots(ExpertShooter(rules), rules, 150).mean() < most


def test_it_sinks_ships_early_enough_to_hold_its_own_in_salvo_duels():
    rules = Rules.preset("salvo")
    shooters = {name: load(name, rules) for name in ("expert", "density")}
    assert play_tournament(shooters, rules, 200, seed=0)["expert", "density"].mean() > 0.38


def test_it_is_close_to_optimal_on_a_solved_board():
    rules, optimal = make_rules(4, 4, (3, 2)), 2_311  # from Canon-Regularis/mayflower
    layouts = [
        [min(ship) + rules.cells * (min(ship) + 1 not in ship) for ship in layout]
        for layout in all_layouts(rules)
    ]
    total = play_fleets(ExpertShooter(rules), rules, np.array(layouts), FirstLot()).shots.sum()
    assert optimal <= total <= 1.015 * optimal


class FirstLot:
    """Breaks all ties alike, so that the games form one decision tree."""

    def random(self, shape):
        return np.zeros(shape)


@pytest.mark.parametrize("preset", PRESETS)
def test_scores_depend_on_the_observation_alone(preset, monkeypatch):
    rules = Rules.preset(preset)
    batch, shooter = positions(rules, 22, 24), ExpertShooter(rules)
    alone = np.array([shooter.scores(observation[None])[0] for observation in batch])
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        expert._opening_likings.cache_clear()
        assert (shooter.scores(batch[::-1]) == alone[::-1]).all()
    assert ((alone > 0) == batch[:, Plane.OPEN]).all()
    assert (alone.reshape(24, -1)[np.arange(24), shooter.act(batch)] == 1).all()


def test_scores_turn_with_the_board():
    batch, shooter = positions(Rules(), 25, 8), ExpertShooter(Rules())
    turned = np.rot90(batch, axes=(2, 3)).copy()
    turned[:, [Plane.AFLOAT, Plane.SHOTS_LEFT]] = batch[:, [Plane.AFLOAT, Plane.SHOTS_LEFT]]
    assert (shooter.scores(turned) == np.rot90(shooter.scores(batch), axes=(1, 2))).all()


def test_chance_comes_from_the_seed_or_the_callers_generator():
    empty = positions(Rules(), 0, 32)
    first = ExpertShooter(Rules(), seed=1).act(empty)
    assert len(set(first)) > 1
    assert (pickle.loads(pickle.dumps(ExpertShooter(Rules(), seed=1))).act(empty) == first).all()
    assert (ExpertShooter(Rules(), seed=2).act(empty, np.random.default_rng(1)) == first).all()


def test_a_volley_spreads_out_where_the_likeliest_cells_huddle():
    rules = Rules.preset("salvo")
    env, shooter = gym.make("Battleship-v0", rules=rules), ExpertShooter(rules, seed=0)
    observation, _ = env.reset(seed=0)
    assert set(np.argsort(-posterior(observation, rules).probabilities, None)[:4]) == {
        44,
        45,
        54,
        55,
    }
    volley = []
    for _ in range(5):
        volley.append(shooter.act(observation[None])[0])
        observation = env.step(volley[-1])[0]
    rows, cols = np.divmod(volley, 10)
    assert len(set((rows + cols) % 2)) == 1
    for one, other in itertools.combinations(range(5), 2):
        apart = sorted([abs(rows[one] - rows[other]), abs(cols[one] - cols[other])])
        assert apart[0] > 0 or apart[1] > 2


@pytest.mark.parametrize("preset", PRESETS)
def test_finished_games_and_empty_batches_are_harmless(preset):
    rules = Rules.preset(preset)
    env, shooter = gym.make("Battleship-v0", rules=rules), ExpertShooter(rules)
    env.reset(seed=0)
    finished = next(step[0] for step in map(env.step, range(100)) if step[2])
    batch = np.stack([finished, np.zeros_like(finished)])
    assert (shooter.scores(batch) == batch[:, Plane.OPEN]).all()
    assert shooter.act(batch).shape == (2,)
    assert shooter.act(batch[:0]).shape == (0,)


def test_bad_observations_are_refused():
    shooter, batch = ExpertShooter(Rules()), positions(Rules(), 0, 2)
    with pytest.raises(ValueError, match="shape"):
        shooter.act(batch[0])
    batch[1, Plane.MISS] = 1
    with pytest.raises(ValueError, match="no layout can explain"):
        shooter.act(batch)


@given(
    arrays(np.bool_, array_shapes(min_dims=2, max_dims=2, max_side=4).filter(lambda s: s != (4, 4)))
)
def test_smallest_covers_match_brute_force(is_open):
    cells = [tuple(cell) for cell in np.argwhere(is_open)]
    pairs = [{(r, c), end} for r, c in cells for end in ((r + 1, c), (r, c + 1)) if end in cells]
    for size in range(len(cells) + 1):
        choices = map(set, itertools.combinations(cells, size))
        if covers := [chosen for chosen in choices if all(chosen & pair for pair in pairs)]:
            break
    found = np.argwhere(smallest_covers(is_open[None])[0])
    assert set(map(tuple, found)) == set().union(*covers)
