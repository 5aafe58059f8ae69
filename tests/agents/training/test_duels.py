"""Training against opponents."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from strategies import make_rules
from tiny import STORED, logged_steps, tiny_config

from battleship_agents import load, tournament, train
from battleship_agents.training.envs.opponents import OpponentPool
from battleship_agents.training.resume_state import RunHistory, Validation, read_history
from battleship_agents.training.validation import performance_rating
from battleship_env import InputError, Plane
from battleship_env.placement.placers import as_placer
from battleship_env.players.player import as_player

RULES = make_rules(4, 4, [3, 2])


pytestmark = pytest.mark.usefixtures("undrawn")


class Sweeper:
    """Fires from the first cell to the last, and notes what it is shown."""

    def __init__(self):
        self.planes = set()

    def act(self, observations, rng=None):
        self.planes.add(observations.shape[1])
        return observations[:, Plane.OPEN].reshape(len(observations), -1).argmax(axis=1)


class Countdown:
    """Fires from the last cell to the first, by memory. It fails if a game changes hands."""

    observation_view = "duel"

    def __init__(self):
        self.shots = 0

    def initial_state(self, count, rng):
        return np.full((count, 1), 15)

    def act_with_state(self, observations, masks, state, rng):
        assert observations.shape[1] == 14
        assert (masks.sum(axis=1) == state[:, 0] + 1).all()
        self.shots += len(state)
        return state[:, 0], state - 1


def pool_steps():
    return sorted(int(path.stem[5:]) for path in Path("run/pool").iterdir())


def test_each_of_a_list_plays_whole_games_with_its_own_view_and_state():
    sweeper, countdown = Sweeper(), Countdown()
    run = train(tiny_config(), opponent=[sweeper, countdown, "density"])
    assert sweeper.planes == {10}
    assert countdown.shots > 200  # the measurements alone make fewer than that in each
    assert run.config.opponent == ["<Sweeper object>", "<Countdown object>", "density"]
    for tag in ("eval/win_rate", "eval/rating", "eval/win_rate_against/density"):
        assert logged_steps("run", tag) == [0, 512, 1024]
    assert logged_steps("run", "rollout/win_rate") == [512, 1024]
    with pytest.raises(InputError, match=r"<Sweeper object>.*pass opponent again"):
        train("run", resume=True, total_timesteps=1280)


def test_placement_leaves_the_placer_of_a_given_opponent_alone():
    opponent = Sweeper()
    opponent.placer = own = as_placer("clustered", RULES)
    assert train(tiny_config(), opponent=opponent, placement="edges", total_timesteps=1).duels
    assert opponent.placer is own


def test_a_pool_shares_its_games_evenly():
    members = [as_player(agent, RULES) for agent in (Sweeper(), Countdown())]
    pool, rng = OpponentPool(members, RULES), np.random.default_rng(0)
    observations = np.zeros((1000, 14, 4, 4), np.int8)
    observations[:, Plane.OPEN] = 1
    state = pool.initial_state(1000, rng)
    cells, _ = pool.act_with_state(observations, np.ones((1000, 16), bool), state, rng)
    assert set(cells) == {0, 15}
    assert (cells == 0).mean() == pytest.approx(0.5, abs=0.05)


def test_a_pool_keeps_its_members_states_whole():
    class Moody:
        def initial_state(self, count, rng):
            return np.full(count, "h")

        def act_with_state(self, observations, masks, state, rng):
            return (state == "hunt").astype(int), np.full(len(state), "hunt")

    pool, rng = OpponentPool([as_player(Moody(), RULES)], RULES), np.random.default_rng(0)
    seen = np.zeros((2, 14, 4, 4), np.int8), np.ones((2, 16), bool)
    _, state = pool.act_with_state(*seen, pool.initial_state(2, rng), rng)
    assert pool.act_with_state(*seen, state, rng)[0].tolist() == [1, 1]


def test_self_play_leaves_what_is_not_its_own_in_the_pool():
    def drop_files(*_):
        Path("run/pool/.ipynb_checkpoints").mkdir(exist_ok=True)
        if not Path("run/pool/step-000000000512.safetensors").exists():
            Path("run/pool/notes.txt").touch()

    train(tiny_config(), opponent="self", pool_size=1, callback=drop_files)
    names = [".ipynb_checkpoints", "notes.txt", *(f"step-{n:012}.safetensors" for n in (512, 1024))]
    assert sorted(path.name for path in Path("run/pool").iterdir()) == names


def test_a_folder_called_self_is_the_opponent_and_that_is_said(finished_run):
    Path("run").rename("self")
    with pytest.warns(UserWarning, match="self is taken to mean the folder"):
        train("tiny.yaml", opponent="self", total_timesteps=1)
    assert not Path("run/pool").exists()


@pytest.mark.slow
def test_self_play_keeps_a_pool_and_resumes_with_it(cli):
    arguments = "opponent=self", "pool_size=2", "eval_interval=256", "observation_view=duel"
    result = cli("train", tiny_config(), *arguments)
    assert "Wins of run" in result.out
    assert "battleship watch ./run" in result.err
    assert load("run").observation_view == "duel"
    assert pool_steps() == [512, 768, 1024]
    shutil.copytree("run", "poolless", ignore=shutil.ignore_patterns("pool"))
    runs = [train(name, resume=True, total_timesteps=1536) for name in ("run", "poolless")]
    assert runs[0].curve[:5] == runs[1].curve[:5]
    assert runs[0].curve[5].rating != runs[1].curve[5].rating
    assert pool_steps() == [1024, 1280, 1536]
    assert logged_steps("run", "eval/win_rate_against/self") == [*range(256, 1537, 256)]


def test_the_final_wins_are_a_tournaments(undrawn):
    run = train(tiny_config("dqn"), opponent="hunt", eval_games=100)
    wins = {duel["opponent"]: duel["win_rate"] for duel in run.duels}
    table = tournament({"run": run.agent, "density": "density"}, RULES, games=100)
    assert wins["density"] == table.win_rate("run", "density")
    assert set(wins) == {"random", "hunt", "parity", "density"}
    assert list(undrawn(run).axes[1].lines[0].get_ydata()) == [100 * s.win_rate for s in run.curve]


def test_best_is_chosen_by_wins_and_only_among_games_against_the_same_enemies():
    history = RunHistory(0, [Validation(1, 55, 0.1, 0.6, 0.02), Validation(2, 50, 0.1, 0.4, 0.02)])
    history.set_enemies([None, "hunt"])
    history.set_enemies([None, "hunt"])
    assert history.best.steps == 1
    history.set_enemies([None, "expert"])
    history.curve.append(Validation(3, 60, 0.1, 0.3, 0.02))
    assert history.best.steps == 3


def test_ratings_are_on_the_elo_scale():
    def wins(share):
        return np.arange(11_000) < share * 11_000

    assert performance_rating([(1500, wins(10 / 11))]) == pytest.approx(1900, abs=1)
    assert performance_rating([(1100, wins(0.9)), (1700, wins(0.1))]) == pytest.approx(1400, abs=1)
    assert 0 < performance_rating([(1500, np.zeros(20, bool))]) < 1000


@pytest.mark.parametrize(
    ("override", "reason"),
    [
        ("opponent=[]", "expected an agent, `self` or a list"),
        ("opponent=[self,densty]", "did you mean 'density'"),
        ("observation_view=dual", "did you mean 'duel'"),
    ],
)
def test_bad_duels_are_refused(cli, override, reason):
    assert reason in cli("train", tiny_config(), override).err
    assert not Path("run").exists()


def test_a_version_2_run_resumes():
    shutil.copytree(STORED / "v2/selfplay-run", "run")
    before = read_history(Path("run/resume.safetensors"))
    assert before.enemies == [None, "self"]
    run = train("run", resume=True, total_timesteps=512)
    assert run.curve[:2] == before.curve
    assert before.curve[1].rating is not None
    assert pool_steps() == [0, 256, 512]
