import copy
import pickle
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from referee import all_layouts, all_positions, around
from strategies import PRESETS, make_rules, small_rules

from battleship_env import Game, InputError, Plane, Rules, aec_env, cell_name, take_seat
from battleship_env.game.referee import info_state_of
from battleship_env.players.player import as_player
from battleship_env.players.runner import Runner

LAYOUT = ["A1-A5", "C3-F3", "H1-J1", "C7-C9", "I10-J10"]
FLAT = [("last-shot", rules) for rules in PRESETS] + [("hit-only", "named-hits")]


class Memory:
    """Rebuilds the `board` view from nothing but the `last-shot` observations of a game."""

    def __init__(self, rules):
        self.rules, self.ships = rules, len(rules.fleet)
        self.planes = np.zeros((8 + self.ships, rules.cells), np.int8)
        self.planes[Plane.OPEN] = self.planes[Plane.AFLOAT, : self.ships] = 1

    def see(self, observation):
        rules, planes = self.rules, self.planes
        slots = observation[: -self.ships] if rules.salvo else observation
        slots = slots.reshape(-1, rules.cells + 3 + self.ships)
        called = slots[:, : rules.cells].any(axis=0) & (planes[Plane.OPEN] == 1)
        planes[Plane.OPEN, called], planes[Plane.CALLED, called] = 0, 1
        for slot in slots:
            parts = np.split(slot, [rules.cells, rules.cells + 3])
            cell, outcome, ship = map(np.flatnonzero, parts)
            if len(outcome):
                self.answer(cell.item(), outcome.item(), ship)
        left = observation[-self.ships :] if rules.salvo else [planes[Plane.AFLOAT].any()]
        planes[Plane.SHOTS_LEFT, : len(left)] = left
        return planes.reshape(-1, rules.rows, rules.cols)

    def answer(self, cell, outcome, named):
        rules, planes = self.rules, self.planes
        planes[Plane.CALLED, cell] = 0
        planes[Plane.HIT if outcome else Plane.MISS, cell] = 1
        planes[Plane.SHIPS + named, cell] = 1
        if outcome < 2:
            return
        ship = named.item()
        for cells in map(list, all_positions(rules, rules.lengths[ship])):
            fits = planes[Plane.HIT, cells].all() and not planes[Plane.SINKING, cells].any()
            if cell in cells and fits and not rules.named_hits:
                planes[Plane.SHIPS + ship, cells] = 1
        planes[Plane.SINKING, cell], planes[Plane.AFLOAT, ship] = 1, 0
        if not rules.touching:
            water = list(around(rules, np.flatnonzero(planes[Plane.SHIPS + ship])))
            planes[Plane.CLEARED, water] |= planes[Plane.OPEN, water]
            planes[Plane.OPEN, water] = 0


class Recorder:
    """Fires at the first cell allowed, and keeps what it is shown and how long each game is."""

    def __init__(self, view):
        self.observation_view, self.seen, self.ages = view, [], []

    def initial_state(self, count, rng):
        return np.zeros(count, int)

    def act_with_state(self, observations, masks, state, rng):
        self.seen.append(observations.copy())
        self.ages.append(state.copy())
        return masks.argmax(axis=1), state + 1


def make(view, rules="classic", env_id="Battleship-v0", **options):
    return gym.make(env_id, rules=rules, observation_view=view, **options).unwrapped


@given(small_rules(), st.sampled_from(["Battleship-v0", "BattleshipDuel-v0"]), st.integers(0, 999))
def test_the_last_shot_history_rebuilds_the_board(rules, env_id, seed):
    flat, board = (make(view, rules, env_id) for view in ("last-shot", "board"))
    memory, rng, over = Memory(rules), np.random.default_rng(seed), False
    (shown, info), (planes, _) = flat.reset(seed=seed), board.reset(seed=seed)
    while not over:
        legal = np.flatnonzero(info["action_mask"])
        if not planes[Plane.SHOTS_LEFT].any():
            return  # the opponent won before the agent's first shot
        assert np.array_equal(memory.see(shown), planes)
        cell = rng.integers(rules.cells) if rng.random() < 0.2 else rng.choice(legal)
        shown, _, terminated, truncated, info = flat.step(cell)
        planes, over = board.step(cell)[0], terminated or truncated
    known = np.arange(len(planes)) != Plane.SHOTS_LEFT  # a lost duel leaves no shot
    assert np.array_equal(memory.see(shown)[known], planes[known])


@pytest.mark.parametrize("named_hits", [False, True])
def test_hit_only_never_gives_away_a_sinking(named_hits):
    """Fleets that cover the same cells sink at different times, yet play exactly alike."""
    rules = make_rules(3, 4, [3, 2, 1], named_hits=named_hits)
    env, board = make("hit-only", rules, rewards={"hit": 1}), make("board", rules)
    order = np.random.default_rng(0).permutation([*range(rules.cells), 0, 5])
    games, sinkings = defaultdict(set), defaultdict(set)
    for layout in all_layouts(rules):
        names = ["-".join(cell_name(c, rules) for c in (min(s), max(s))) for s in layout]
        steps = [env.reset(options={"layout": names})] + [env.step(cell) for cell in order]
        board.reset(options={"layout": names})
        planes = [board.step(cell)[0] for cell in order][-1]
        games[frozenset().union(*layout)].add(pickle.dumps(steps))
        sinkings[frozenset().union(*layout)].add(planes[Plane.SINKING].tobytes())
    assert {len(each) for each in games.values()} == {1}
    assert sum(len(each) > 1 for each in sinkings.values()) > 100


def test_flat_views_hold_the_newest_answer_alone():
    envs = make("hit-only"), make("last-shot")
    assert not any(env.reset(options={"layout": LAYOUT})[0].any() for env in envs)
    miss, hit, sunk, destroyer = 100, 101, 102, 107
    expected = [
        (1, [1], [1, miss]),
        (98, [98, 100], [98, hit]),
        (98, [98], [98]),
        (99, [99, 100], [99, sunk, destroyer]),
        (1, [1], [1]),
    ]
    for cell, *set_indices in expected:
        assert [np.flatnonzero(env.step(cell)[0]).tolist() for env in envs] == set_indices


@pytest.mark.parametrize(("view", "rules"), FLAT)
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_shows_what_single_environments_do(view, rules, mode):
    options = {"rules": rules, "observation_view": view, "max_steps": 60}
    batch = gym.make_vec("Battleship-v0", 3, autoreset_mode=mode, **options)
    singles = [gym.make("Battleship-v0", **options) for _ in range(3)]
    earlier, _ = batch.reset(seed=[0, 1, 2])
    kept = earlier.copy()
    assert np.array_equal(earlier, [env.reset(seed=i)[0] for i, env in enumerate(singles)])
    for cells in np.random.default_rng(0).integers(100, size=(60, 3)):
        shown, *_, infos = batch.step(cells)
        shown = np.stack(infos["final_obs"]) if "final_obs" in infos else shown
        assert np.array_equal(shown, [e.step(c)[0] for e, c in zip(singles, cells, strict=True)])
    assert np.array_equal(earlier, kept)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_its_own_way(clone):
    env = make("hit-only", show_mask=False)
    env.reset(options={"layout": LAYOUT})
    env.step(0)
    twin = clone(env)
    assert np.flatnonzero(twin.step(10)[0]).tolist() == [10, 100]
    assert np.flatnonzero(env.step(10)[0]).tolist() == [10, 100]


def test_a_study_can_do_without_the_mask():
    env = make("hit-only", show_mask=False)
    batch = gym.make_vec("Battleship-v0", 2, observation_view="hit-only", show_mask=False)
    env.reset(seed=0), batch.reset(seed=0)
    masks = [env.step(3)[-1]["action_mask"], batch.step(np.array([3, 4]))[-1]["action_mask"]]
    masks += [env.action_masks(), batch.action_masks(), batch.info_state().masks(np.arange(2))]
    assert all(mask.all() for mask in masks)
    assert env.step(3)[-1]["illegal_action"]
    strict = make("hit-only", show_mask=False, strict=True)
    strict.reset(seed=0), strict.step(3)
    with pytest.raises(InputError, match="not legal"):
        strict.step(3)


@pytest.mark.parametrize(("rules", "reason"), [("salvo", "a volley"), ("ten-ship", "cleared")])
def test_hit_only_refuses_rules_that_it_cannot_show(rules, reason):
    seat = lambda: take_seat(Recorder("hit-only"), rules)(make("board", rules).reset()[0])  # noqa: E731
    duel = lambda: aec_env(rules, observation_view="hit-only")  # noqa: E731
    for attempt in (lambda: make("hit-only", rules), duel, seat):
        with pytest.raises(InputError, match=reason):
            attempt()


@pytest.mark.parametrize(("view", "rules"), FLAT)
def test_a_seat_shows_the_same_view_whatever_the_environment_shows(view, rules):
    records = []
    for shown in (view, "board", "duel"):
        envs = gym.make_vec("BattleshipDuel-v0", 2, rules=rules, observation_view=shown)
        records.append(agent := Recorder(view))
        seat, over, playing = take_seat(agent, rules), np.zeros(2, bool), []
        observations, infos = envs.reset(seed=0)
        while len(playing) < 130:
            asked = len(agent.seen)
            cells = seat(observations, infos["action_mask"])
            if not over.any():  # the answer for a finished game is ignored
                playing.append((agent.seen[asked].tolist(), agent.ages[asked].tolist()))
            observations, _, over, _, infos = envs.step(cells)
        records[-1] = playing
    assert records[0] == records[1] == records[2]
    assert sum(0 in ages for _, ages in records[0]) > 1


def test_a_seat_asks_for_the_mask_that_a_flat_view_lacks():
    observation, _ = make("hit-only").reset()
    with pytest.raises(InputError, match=r"pass info\['action_mask'\]"):
        take_seat(Recorder("hit-only"))(observation)


@pytest.mark.parametrize(("view", "rules"), FLAT)
def test_opponents_pettingzoo_and_play_show_the_same_history(view, rules):
    game = Game(rules, seed=0, first=1)
    layouts = [game.place(player) for player in (0, 1)]
    game.ready(0), game.ready(1)
    opponent, seated, refereed = (Recorder(view) for _ in range(3))
    duel = make("duel", rules, "BattleshipDuel-v0", opponent=opponent)
    _, info = duel.reset(options={"own_layout": layouts[0], "layout": layouts[1], "first": 1})
    over = False
    while not over:
        _, _, over, _, info = duel.step(info["action_mask"].argmax())
    env, seat = aec_env(rules, observation_view=view), take_seat(seated, rules)
    env.reset(options={"layouts": layouts, "first": 1})
    rng = np.random.default_rng(0)
    runner = Runner.resume(as_player(refereed, Rules.preset(rules)), (), rng)
    while game.winner is None:
        observation = env.last()[0]
        if game.turn == 1:
            assert (cell := seat(observation)) == runner.call(info_state_of(game, 1), rng)
        else:
            cell = observation["action_mask"].argmax()
        env.step(cell), game.fire(cell)
    assert len(opponent.seen) > 20
    assert np.array_equal(opponent.seen, seated.seen)
    assert np.array_equal(opponent.seen, refereed.seen)
