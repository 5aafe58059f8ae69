import itertools
import pickle
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from referee import all_layouts
from strategies import PRESETS, make_rules, small_rules

from battleship_agents import load
from battleship_agents.evaluation.duels import play_duels
from battleship_agents.evaluation.solo import play_fleets
from battleship_agents.solver import ExpertShooter, posterior
from battleship_agents.solver.expert import playouts
from battleship_agents.solver.expert.vertex_cover import minimum_covers
from battleship_agents.support.threads import limit_threads
from battleship_env import DuelPlane, InputError, Plane, Rules
from battleship_env.core.placements import Grid
from battleship_env.placement.uniform import uniform_placer

SALVO = Rules.preset("salvo")


def play(shooter, rules, games):
    """Play the same fleets whoever shoots. A shot at a closed cell raises."""
    layouts = uniform_placer(rules).place(games, np.random.default_rng(0))
    return play_fleets(shooter, rules, layouts, np.random.default_rng(1), uniform=True)


def positions(rules, steps, count, env_id="Battleship-v0"):
    """Return the observations of games that `density` has played for some steps."""
    envs, shooter = gym.make_vec(env_id, count, rules=rules), load("density", rules, 0)
    observations, _ = envs.reset(seed=0)
    for _ in range(steps):
        observations = envs.step(shooter.act(observations))[0]
    return observations


@given(small_rules(house=True))
def test_it_plays_any_rules_and_never_fires_where_no_ship_can_be(rules):
    env, shooter = gym.make("Battleship-v0", rules=rules), ExpertShooter(rules, seed=0)
    observation, done = env.reset(seed=0)[0], False
    while not done:
        cell = shooter.act(observation[None])[0]
        # A volley must be filled, and a relaxed count of four ships may leave a little hope.
        if not rules.has_volleys and len(rules.fleet) < 4:
            assert posterior(observation, rules).probabilities.flat[cell] > 0
        observation, _, done, _, info = env.step(cell)
        assert not info["illegal_action"]


@pytest.mark.slow
def test_it_plays_the_largest_game():
    rules = make_rules(26, 26, [2, 3, 4, 5] * 8)
    assert play(ExpertShooter(rules), rules, 1).shots[0] < 400  # random fire takes 671


@pytest.mark.parametrize(
    ("preset", "games", "lead"),
    [("classic", 500, 0.3), ("named-hits", 500, 0.2), ("salvo", 300, 0.7), ("ten-ship", 200, 1.0)],
)
@pytest.mark.slow
def test_it_is_clearly_ahead_of_density_on_every_preset(preset, games, lead):
    rules = Rules.preset(preset)
    density = play(load("density", rules), rules, 3_000).adjusted.mean()
    assert play(ExpertShooter(rules), rules, games).adjusted.mean() < density - lead


@pytest.mark.slow
def test_it_needs_fewer_shots_the_more_it_is_told_and_always_beats_density():
    means = []
    for sinkings in ("named", "unnamed", "silent"):
        rules = make_rules(7, 7, (4, 3, 3, 2), sinkings=sinkings)
        means.append(play(ExpertShooter(rules), rules, 400).adjusted.mean())
        assert means[-1] < play(load("density", rules), rules, 3_000).adjusted.mean()
    assert means == sorted(means)


@pytest.mark.slow
def test_the_duel_view_brings_it_level_with_density_in_salvo_duels():
    expert, density = ExpertShooter(SALVO), load("density", SALVO)
    unaware = SimpleNamespace(act=expert.act)
    assert play_duels(expert, density, SALVO, 600, seed=0).mean() > 0.46
    assert play_duels(unaware, density, SALVO, 100, seed=0).mean() < 0.35


def test_it_plays_for_the_win_only_once_its_own_grid_is_fired_at():
    shooter, duel = ExpertShooter(SALVO), positions(SALVO, 15, 32, "BattleshipDuel-v0")
    assert (shooter.observation_view, load("expert").observation_view) == ("duel", "board")
    alone, unopposed = shooter.scores(duel[:, :13]), duel.copy()
    unopposed[:, DuelPlane.INCOMING] = 0
    assert np.array_equal(shooter.scores(unopposed), alone)
    finishing = posterior(duel, SALVO).probabilities  # beside a hit, the chance is high
    assert finishing[shooter.scores(duel) == 1].mean() > finishing[alone == 1].mean() + 0.01


def test_a_volley_is_judged_as_the_expert_plans_it():
    shooter, empty = ExpertShooter(SALVO), positions(SALVO, 0, 1)[0]
    huddled = shooter.judge_volley(empty, [44, 45, 54, 55, 43])
    assert huddled.value < 0.8 * huddled.best_value
    assert (shooter.scores(empty[None]).flat[list(huddled.best)] == 1).all()
    own = shooter.judge_volley(empty, huddled.best[::-1])
    assert (own.best, own.value, own.best_value) == (huddled.best, *[huddled.best_value] * 2)
    for cells in ([3, 3], [100], [-1]):
        with pytest.raises(InputError, match="different open cells"):
            shooter.judge_volley(empty, cells)


def test_playouts_bring_it_close_to_optimal_on_a_solved_board(monkeypatch):
    rules, optimal = make_rules(4, 4, (3, 2)), 2_311  # from Canon-Regularis/mayflower
    layouts = [
        [min(ship) + rules.cells * (min(ship) + 1 not in ship) for ship in layout]
        for layout in all_layouts(rules)
    ]
    game = ExpertShooter(rules), rules, np.array(layouts), FirstLot()
    total = play_fleets(*game).shots.sum()
    assert optimal <= total <= 1.015 * optimal
    monkeypatch.setattr(playouts, "MAX_LAYOUTS", 0)
    assert play_fleets(*game).shots.sum() > total


class FirstLot:
    """Breaks all ties alike, so that the games form one decision tree."""

    def random(self, shape):
        return np.zeros(shape)


@pytest.mark.parametrize("preset", PRESETS)
def test_scores_depend_on_the_observation_alone(preset):
    rules = Rules.preset(preset)
    batch, shooter = positions(rules, 22, 24), ExpertShooter(rules)
    alone = np.array([shooter.scores(observation[None])[0] for observation in batch])
    for threads in (1, 3):
        with limit_threads(threads):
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
    with pytest.raises(InputError, match="shape"):
        shooter.act(batch[0])
    batch[1, Plane.MISS] = 1
    with pytest.raises(InputError, match="no layout can explain"):
        shooter.act(batch)


@given(
    arrays(np.bool_, array_shapes(min_dims=2, max_dims=2, max_side=4).filter(lambda s: s != (4, 4)))
)
def test_minimum_covers_match_brute_force(is_open):
    cells = [tuple(cell) for cell in np.argwhere(is_open)]
    pairs = [{(r, c), end} for r, c in cells for end in ((r + 1, c), (r, c + 1)) if end in cells]
    for size in range(len(cells) + 1):
        choices = map(set, itertools.combinations(cells, size))
        if covers := [chosen for chosen in choices if all(chosen & pair for pair in pairs)]:
            break
    grid = Grid.of(*is_open.shape)
    found = np.argwhere(grid.board(minimum_covers(grid.pad(is_open[None]), grid.width))[0])
    assert set(map(tuple, found)) == set().union(*covers)
