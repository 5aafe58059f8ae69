import itertools
import json
import pickle
import threading
import warnings

import gymnasium as gym
import numpy as np
import pytest
from scripted_models import SMALL, slow_learner, sweeper
from user_code import FirstOpen

from battleship_agents import TextAgent, evaluate, load, review, tournament, watch
from battleship_agents.evaluation.few_games import with_pilot_weights
from battleship_agents.evaluation.solo import play_fleets
from battleship_agents.evaluation.statistics import mean_and_margin
from battleship_env import DuelPlane, InputError, Rules, observe
from battleship_env.internal import as_player, uniform_placer


@pytest.mark.parametrize(
    "extra", [{}, {"salvo": True}, {"touching": False, "sinkings": "shown"}, {"sinkings": "silent"}]
)
def test_a_model_scores_as_the_agent_that_it_imitates(extra):
    agents = {"model": TextAgent(slow_learner), "plain": FirstOpen()}
    results = evaluate(agents, SMALL | extra, games=12)
    model, plain = results.values()
    assert model.shots.tolist() == plain.shots.tolist()
    assert (model.adjusted_shots, model.finishing_misses) == (
        plain.adjusted_shots,
        plain.finishing_misses,
    )
    assert model.adjusted_shots is not None
    assert (model.illegal_rate, model.random_shot_rate, plain.illegal_rate) == (0.5, 0, None)
    assert results.table().rows[0][5:8] == ["12", "50.0%", "0.0%"]


def test_after_so_many_illegal_replies_a_random_open_cell_is_fired():
    seen = []
    agent = TextAgent(lambda messages: seen.append(messages) or "A1", attempts=2, seed=0)
    cells = agent.act(np.stack([observe("classic", "A1 miss")] * 30))
    assert cells.min() > 0
    assert len(set(cells.tolist())) > 20
    assert agent.counts == {"replies": 60, "illegal_replies": 60, "random_shots": 30}
    _, reply, correction = max(seen, key=len)
    assert reply == {"role": "assistant", "content": "A1"}
    assert "A1 has already been fired at" in correction["content"]


def test_games_run_at_once_and_repeat_whatever_their_order():
    barrier, calls = threading.Barrier(4, timeout=20), itertools.count()

    def waits_for_others(messages):
        if next(calls) < 4:
            barrier.wait()
        return ""

    agents = [TextAgent(waits_for_others, concurrency=4), TextAgent(lambda _: "", concurrency=1)]
    one, other = evaluate(agents, SMALL, games=6).values()
    assert not barrier.broken
    assert one.shots.tolist() == other.shots.tolist()
    assert (one.illegal_rate, one.random_shot_rate) == (1, 1)


def failing(fails):
    calls = itertools.count()

    def function(messages):
        if fails(next(calls)):
            raise ConnectionError("no route")
        return sweeper(messages)

    return TextAgent(function, concurrency=1)


def test_a_failed_call_loses_no_finished_game():
    agents = {"flaky": failing(lambda n: n % 7 == 0), "dies": failing(lambda n: n > 50)}
    agents |= {"dead": failing(lambda n: True), "plain": FirstOpen()}
    with pytest.warns(UserWarning, match="ConnectionError: no route") as notes:
        results = evaluate(agents, SMALL, games=8)
    assert [str(note.message).split()[0] for note in notes] == ["dies", "dead"]
    flaky, dies, plain = results.values()
    finished = int((plain.shots.cumsum() <= 51).sum())
    assert flaky.shots.tolist() == plain.shots.tolist()
    assert dies.shots.tolist() == plain.shots[:finished].tolist()
    assert results.difference("dies", "plain") == (0, 0)
    assert [row["games"] for row in json.loads(results.to_json())] == [8, finished, 8]
    with (
        pytest.warns(UserWarning, match="left out"),
        pytest.raises(InputError, match=r"no game was finished.*no route"),
    ):
        evaluate(agents["dead"], SMALL, games=2)


def test_the_default_number_of_games_comes_with_a_warning():
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="set games"):
        evaluate(TextAgent(sweeper), SMALL)


def test_a_model_plays_in_a_tournament():
    agents = {"model": TextAgent(slow_learner), "twin": FirstOpen(), "hunt": "hunt"}
    with pytest.warns(UserWarning, match="left out"):
        table = tournament(agents | {"dead": failing(lambda n: True)}, SMALL, games=8)
    assert set(table.ratings) == set(agents)
    assert (len(table.wins["model", "twin"]), table.win_rate("model", "twin")) == (8, 0.5)
    assert "model: 50.0% of replies were illegal" in str(table)
    assert {row["agent"]: row.get("illegal_rate") for row in table.to_data()}["model"] == 0.5


def test_a_model_takes_the_rules_that_it_meets():
    env = gym.make("BattleshipDuel-v0", rules=SMALL, opponent=TextAgent(sweeper))
    assert env.reset(options={"first": 1})[0][DuelPlane.INCOMING, 0, 0] == 1
    game = watch(TextAgent(sweeper), rules=SMALL).game
    assert [report.cell for report in game.reports] == list(range(len(game.reports)))
    assert 0 < review(game).sides[0].accuracy < 1
    with pytest.raises(InputError, match="made for salvo"):
        evaluate(TextAgent(sweeper, "salvo"), "classic", games=1)
    with pytest.raises(InputError, match="its aim cannot be shown"):
        as_player(TextAgent(sweeper), Rules()).cell_scores(observe("classic")[None])
    agent = pickle.loads(pickle.dumps(load(TextAgent(sweeper), "salvo")))
    assert agent.act(observe("salvo", "A1")[None]) == [1]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: TextAgent("gpt"), "takes a function"),
        (lambda: TextAgent(sweeper, attempts=0), "attempts must be from 1"),
        (lambda: TextAgent(lambda messages: 3).act(observe("classic")[None]), "must return text"),
    ],
)
def test_a_mistake_is_named(make, reason):
    with pytest.raises(InputError, match=reason):
        make()


@pytest.mark.slow
def test_the_estimate_without_luck_covers_at_20_games():
    rules, rng, kept = Rules(), np.random.default_rng(0), []

    def keep(*games):
        kept.extend(games[:3])
        return with_pilot_weights(*games)

    layouts = uniform_placer(rules).place(4000, rng)
    truth = play_fleets(load("parity"), rules, layouts, rng, uniform=True, adjust=keep).adjusted
    samples = (rng.choice(4000, 20, replace=False) for _ in range(1000))
    estimates = [with_pilot_weights(*(each[rows] for each in kept), rules) for rows in samples]
    means, margins = np.transpose(list(map(mean_and_margin, estimates)))
    assert abs(means.mean() - truth.mean()) < 0.2
    assert 0.935 < np.mean(abs(means - truth.mean()) <= margins) < 0.985
    assert margins.mean() < 2.5
