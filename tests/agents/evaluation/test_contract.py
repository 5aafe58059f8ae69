import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from contract_agents import (
    BOTTOM,
    TOP,
    Copycat,
    Counter,
    Fixed,
    Stubborn,
    Together,
    Watcher,
    first_open,
)

from battleship_agents import evaluate, load, tournament
from battleship_env import Game, InputError, Rules, aec_env, take_seat
from battleship_env.game.history import calls_of, past_game
from battleship_env.game.referee import info_state_of
from battleship_env.notation.layouts import parse_layout
from battleship_env.players.player import as_player
from battleship_env.players.runner import Runner


def play_out(env, **reset):
    """Fire from the top until the game ends, and return the last observation and reward."""
    observation, _ = env.reset(**reset)
    done = False
    while not done:
        observation, reward, done, _, _ = env.step(first_open(observation[None])[0])
    return observation, reward


def test_state_follows_each_game_in_evaluation_and_tournaments():
    results = evaluate({"state": Counter(), "plain": "user_code:FirstOpen"}, games=60, series=3)
    assert (results["state"].shots == results["plain"].shots).all()
    table = tournament({"state": Counter(), "plain": "user_code:FirstOpen"}, games=60, series=3)
    assert table.win_rate("state", "plain") == 0.5


@pytest.mark.parametrize("mode", list(gym.vector.AutoresetMode)[:2])
def test_state_restarts_with_each_game_of_a_batched_duel(mode):
    envs = gym.make_vec("BattleshipDuel-v0", 8, opponent=Counter(), autoreset_mode=mode)
    seat, (observations, _) = take_seat(load("density"), seed=0), envs.reset(seed=0)
    finished = 0
    for _ in range(150):
        observations, _, terminated, _, _ = envs.step(seat(observations))
        finished += terminated.sum()
    assert finished >= 16


def test_an_agent_gets_its_view_whatever_its_opponent_sees():
    alone, duelling, opposing = Watcher(), Watcher(), Watcher()
    evaluate(alone, games=5)
    tournament([duelling, "hunt"], games=4)
    env = gym.make("BattleshipDuel-v0", opponent=opposing, observation_view="board")
    assert play_out(env, seed=0)[0].shape == (13, 10, 10)
    assert alone.own_cells == duelling.own_cells == opposing.own_cells == {17}
    assert alone.most_incoming == 0
    assert min(duelling.most_incoming, opposing.most_incoming) > 16


@pytest.mark.parametrize("kind", [Copycat, Together])
def test_agents_remember_within_a_series_and_no_longer(kind):
    (score,) = evaluate(kind(), placement=Fixed(), games=7, series=4).values()
    assert score.shots.tolist() == [99, 17, 17, 17] * 2
    assert score.ci95 == 0  # the series are alike, however much their games differ
    (score,) = evaluate(kind(), placement=Fixed(), games=4).values()
    assert score.shots.tolist() == [99] * 4


def test_a_tournament_in_series_lets_an_agent_learn():
    table = tournament([Copycat(), Stubborn()], games=40, series=5)
    assert table.wins["Copycat", "Stubborn"].reshape(8, 5)[:, 1:].all()
    assert tournament([Copycat(), Stubborn()], games=40).win_rate("Copycat", "Stubborn") < 0.5


def test_the_duels_opponent_learns_from_finished_games_until_a_seed_is_given():
    histories = []

    class Spy(Copycat):
        def adapted(self, history):
            histories.append(history)
            return super().adapted(history)

    env = gym.make("BattleshipDuel-v0", opponent=Spy(), series=3).unwrapped
    options = {"own_layout": BOTTOM, "first": 0}
    assert play_out(env, seed=0, options=options | {"layout": TOP})[1] == 1
    env.reset(options=options)  # left unfinished, so it teaches nothing
    assert (np.flatnonzero(env.hidden_fleets()) >= 80).all()
    assert play_out(env, options=options)[1] == -1
    ((game,),) = histories
    assert game.own_layout.tolist() == parse_layout(TOP, Rules()).tolist()
    assert game.enemy_layout.tolist() == parse_layout(BOTTOM, Rules()).tolist()
    assert (game.enemy_shots.tolist(), game.own_shots.tolist()) == ([*range(18)], [*range(17)])
    assert not game.won
    play_out(env), play_out(env), play_out(env), play_out(env, seed=1), play_out(env)
    assert [len(history) for history in histories] == [1, 2, 1, 1]


def test_a_duel_with_state_can_be_copied_in_mid_game():
    env = gym.make("BattleshipDuel-v0", opponent=Counter())
    env.reset(seed=0)
    env.step(0)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = env.step(1)[0]
    assert all((twin.step(1)[0] == expected).all() for twin in twins)


def test_any_agent_takes_a_seat_and_places_its_own_fleet():
    env = aec_env(place_ships=True, strict=True)
    seats = {"player_0": take_seat(Stubborn()), "player_1": take_seat(Counter(), seed=0)}
    for seed in (0, 1):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            observation, _, done, _, _ = env.last()
            last_state = env.state()
            env.step(None if done else seats[agent](observation))
        assert np.flatnonzero(last_state[13:18].sum(axis=0)).min() == 80


def test_a_resumed_game_rebuilds_the_state_from_the_shots_that_were_fired():
    class Wanderer:
        def initial_state(self, count, rng):
            return np.ones((count, 100), bool)

        def act_with_state(self, observations, masks, state, rng):
            assert (state == observations[:, 0].reshape(-1, 100)).all()
            cells = (masks * (1 + rng.random(100))).argmax(axis=1)
            state[np.arange(len(cells)), cells] = False
            return cells, state

    game, player = Game(seed=0, first=0), as_player(Wanderer(), Rules())
    for seat in (0, 1):
        game.place(seat, TOP)
        game.ready(seat)
    for cell in range(18):
        game.fire(cell)
        if game.winner is None:
            rng = np.random.default_rng(cell)
            game.fire(
                Runner.resume(player, calls_of(game, 1), rng).call(info_state_of(game, 1), rng)
            )
    seen = past_game(game, 1)
    assert (len(seen.own_shots), seen.enemy_shots.tolist(), seen.won) == (17, [*range(18)], False)


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (np.array("h"), np.array("hunt")),
        (np.int8(0), np.int64(150)),
        (np.float32(0), np.float64(2**24 + 1)),
        (np.zeros((), [("mode", "U1")]), np.array(("hunt",), [("mode", "U4")])),
    ],
)
@pytest.mark.parametrize("series", [1, 2])
def test_a_state_comes_back_as_it_was_returned(first, then, series):
    class Changer:
        def initial_state(self, count, rng):
            return np.full(count, first)

        def act_with_state(self, observations, masks, state, rng):
            assert state.tolist() == [(first if mask.all() else then).item() for mask in masks]
            return masks.argmax(axis=1), np.full(len(state), then)

        def adapted(self, history):
            return Changer()

    assert evaluate(Changer(), games=4, series=series)["Changer"].unfinished == 0


def broken(base=Counter, **changes):
    return type("Broken", (base,), changes)()


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        (broken(observation_view="dual"), "Broken: unknown observation view 'dual'; did you mean"),
        (broken(initial_state=lambda *_: np.zeros(3)), "a row for each of 4 games"),
        (broken(act_with_state=lambda _, o, m, s, r: (s, s[:1])), r"one of shape \(1,\)"),
        (broken(act_with_state=lambda _, o, m, s, r: (s, s + 0.5)), "cannot hold the float64"),
        (broken(act_with_state=lambda _, o, m, s, r: (s, np.uint64(s))), "cannot hold the uint64"),
        (broken(act_with_state=lambda _, o, m, s, r: s), r"must return \(cells, state\)"),
        (broken(object, act_with_state=print), "needs initial_state"),
        (broken(adapted=lambda *_: None), "adapted must return an agent, not None"),
        (broken(adapted=lambda *_: 1 / 0), "Broken failed: ZeroDivisionError"),
        (broken(placer=3), "Broken: placement must be"),
        (broken(rules=Rules(rows=8)), "made for custom"),
        (broken(Watcher, placer=broken(object, place=lambda _: [])), "placer failed: TypeError"),
        (Counter, "Counter is the class Counter; pass an object"),
        (3, "has no act"),
    ],
)
def test_a_broken_agent_gets_a_message_that_names_the_cause(agent, reason):
    with pytest.raises(InputError, match=reason):
        evaluate([agent], "classic", games=4, series=2)


def test_an_agent_that_cannot_travel_is_named():
    agent = Stubborn()
    agent.shots = (cell for cell in range(3))
    with pytest.raises(InputError, match=r"mine cannot be sent to workers.*generator"):
        evaluate({"mine": agent}, workers=1)


def test_a_seat_can_be_pickled_in_mid_game():
    env, seat = gym.make("Battleship-v0"), take_seat(Counter())
    observation = env.step(seat(env.reset(seed=0)[0]))[0]
    assert pickle.loads(pickle.dumps(seat))(observation) == seat(observation) == 1


def test_a_player_with_another_placer_leaves_its_agent_alone():
    player, rng = as_player(agent := Stubborn(), Rules()), np.random.default_rng(0)
    other = player.with_placer(Fixed(TOP))
    assert (other.deal(1, rng).max(), player.deal(1, rng).min()) == (16, 80)
    assert agent.placer.layout == BOTTOM


@pytest.mark.parametrize("sinkings", ["shown", "unnamed", "silent"])
@pytest.mark.parametrize("turn", [{}, {"salvo": True, "shots_per_turn": 4}, {"shots_per_turn": 2}])
def test_a_seat_shows_what_the_environment_would_under_house_rules(sinkings, turn):
    class Recorder(Counter):
        observation_view = "last-shot"

        def act_with_state(self, observations, masks, state, rng):
            self.seen = observations[0]
            return super().act_with_state(observations, masks, state, rng)

    rules = Rules(4, 4, [3, 2], sinkings=sinkings, **turn)
    views = ("board", "last-shot")
    envs = [gym.make("Battleship-v0", rules=rules, observation_view=view) for view in views]
    seat, done = take_seat(agent := Recorder(), rules), False
    (planes, _), (shown, _) = (env.reset(seed=0) for env in envs)
    while not done:
        cell = seat(planes)
        assert (agent.seen == shown).all()
        (planes, _, done, *_), (shown, *_) = (env.step(cell) for env in envs)
