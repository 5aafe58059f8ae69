"""A user's own algorithm."""

import subprocess
import sys
from collections import deque
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
import torch
from clusters import local_cluster
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from tiny import TINY, logged_steps, tiny_config

from battleship_agents import Learner, compare, load, make_sb3_env, sweep, tournament, train
from battleship_env import InputError

pytestmark = pytest.mark.usefixtures("undrawn")


class Bandit(Learner):
    """Learns each shot's reward, by way of every kind of state that resuming restores."""

    defaults: ClassVar = {
        "rate": 0.01,
        "plays": 2,
        "greedy": False,
        "rewards": {"hit": 1, "miss": 0},
    }

    def __init__(self, config, network, games):
        super().__init__(config, network, games)
        self.scale = torch.ones((), requires_grad=True)
        self.optimizer = torch.optim.Adam([*network.parameters(), self.scale], config.rate)
        self.schedule = torch.optim.lr_scheduler.ExponentialLR(self.optimizer, 0.99)
        self.memory, self.rng = deque(maxlen=5), np.random.default_rng(config.seed)
        self.counts, self.loss = {"updates": np.float32(0)}, torch.nn.functional.mse_loss

    def update(self):
        for _ in range(self.config.plays):
            seen, actions = self.games.observations, torch.multinomial(self.games.masks.float(), 1)
            on_a_ship = self.games.hidden_fleets.gather(1, actions)[:, 0] > 0
            rewards, _ = self.games.step(actions[:, 0])
            assert self.config.opponent or torch.equal(rewards, on_a_ship.float())
            self.memory.append((seen, actions, rewards))
        self.counts["updates"] += 1
        seen, actions, rewards = self.memory[self.rng.integers(len(self.memory))]
        chances = self.network(seen).preferences.gather(1, actions)[:, 0].exp()
        loss = self.loss(self.scale * chances, rewards + 1 / float(self.counts["updates"]))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.schedule.step()
        return {"loss": loss, "progress": self.games.progress}


BANDIT = f"{__name__}:Bandit"


def weights(run):
    return torch.nn.utils.parameters_to_vector(load(f"{run}/last.safetensors").network.parameters())


def test_it_gets_a_run_folder_a_log_and_exact_resuming():
    whole = train(tiny_config(BANDIT), run_dir="whole", opponent="self", Rate="2e-2")
    assert (whole.config.rate, whole.config.plays) == (0.02, 2)
    assert logged_steps("whole", "train/loss") == [512, 1024]
    stop = lambda variables, _: variables["self"].num_timesteps < 590  # noqa: E731
    run = train("tiny.yaml", algorithm=Bandit, opponent="self", rate=0.02, callback=stop)
    assert run.steps == 608  # the end of that update
    with pytest.raises(InputError, match=r"importing that runs its code.*--trust"):
        train("run", resume=True)
    with pytest.raises(InputError, match=r"with rate 0\.1: it began with 0\.02"):
        train("run", resume=True, trust=True, rate=0.1)
    train("tiny.yaml", resume=True)
    assert torch.equal(weights("run"), weights("whole"))
    assert tournament(["run", "hunt"], games=10).win_rate("run", "hunt") > 0


class Whole(torch.nn.Sequential):
    def __init__(self, rules):
        super().__init__(torch.nn.Flatten(), torch.nn.Linear(10 * rules.cells, rules.cells))


def test_it_may_train_a_whole_network_of_its_own_which_ours_refuse():
    keys = {"network": Whole, "network_kwargs": {}, "total_timesteps": 64}
    network = train(tiny_config(BANDIT), **keys).agent.network
    seen = torch.ones(1, 10, 4, 4)
    seen[0, 0, 0, 0] = 0
    scores = network(seen).preferences[0]
    assert scores[0] < -1000
    assert torch.equal(scores[1:], network.trunk(seen)[0, 1:])
    with pytest.raises(InputError, match="--trust"):
        load("run")
    for more in ({}, {"init_from": "run", "trust": True}):
        with pytest.raises(InputError, match="serves only a Learner"):
            train(tiny_config(), run_dir="other", **keys, **more)
    assert not Path("other").exists()


def test_sb3s_callbacks_play_and_save_it():
    games = make_sb3_env(2, {"rows": 4, "cols": 4, "fleet": [3, 2]})
    callback = MaskableEvalCallback(games, eval_freq=4, best_model_save_path=".", verbose=0)
    train(tiny_config(BANDIT), total_timesteps=64, callback=callback)
    assert -16 <= callback.last_mean_reward <= -5
    assert load("best_model.zip", trust=True).rules.rows == 4


@pytest.mark.slow
def test_its_keys_are_swept_and_compared_without_importing_it(monkeypatch):
    Path("mine.py").write_text(
        Path(__file__).read_text().split("BANDIT =")[0].replace("from tiny", "#")
    )
    Path("tiny.yaml").write_text(f"algorithm: mine:Bandit\n{TINY}")
    with local_cluster(1) as cluster:
        result = sweep(
            "tiny.yaml", rate=[0.01, 0.02], total_timesteps=64, scheduler=cluster.scheduler_address
        )
    assert "rate=0.02" in str(result)
    Path("mine.py").unlink()
    monkeypatch.delitem(sys.modules, "mine")
    assert "rate=0.02" in str(compare(["run"]))


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"rat": 1}, "did you mean 'rate'"),
        ({"plays": 1.5}, "plays: expected a value like 2, not 1.5"),
        ({"greedy": "maybe"}, "greedy: expected a value like False"),
        ({"rate": object()}, "must be JSON data"),
        ({"rewards": {"hti": 1}}, "did you mean 'hit'"),
        ({"algorithm": "nowhere:Thing"}, "importing nowhere:Thing failed"),
        ({"algorithm": deque}, "must be a subclass of battleship_agents.Learner"),
    ],
)
def test_a_mistake_in_its_config_writes_nothing(keys, reason):
    with pytest.raises(InputError, match=reason):
        train(tiny_config(BANDIT), **keys)
    assert not Path("run").exists()


def diverge(self):
    Bandit.update(self)
    next(self.network.parameters()).data[:] = torch.nan


@pytest.mark.parametrize(
    ("update", "error", "reason"),
    [
        (lambda self: None, InputError, "must call games.step"),
        (lambda self: 1 / 0, InputError, "Faulty.* failed: ZeroDivisionError"),
        (
            lambda self: [self.games.step([0] * 16) for _ in "ab"],
            InputError,
            r"\(A1\) is not legal",
        ),
        (diverge, FloatingPointError, "stopped being finite"),
    ],
)
def test_a_faulty_update_stops_the_run_and_spares_its_checkpoint(update, error, reason):
    with pytest.raises(error, match=reason):
        train(tiny_config(), algorithm=type("Faulty", (Bandit,), {"update": update}))
    assert weights("run").isfinite().all()


def test_what_resuming_cannot_restore_is_named():
    class Hoarder(Bandit):
        def update(self):
            self.seen = {1, 2}
            super().update()

    with pytest.warns(UserWarning, match="will not restore the learner's seen: a set"):
        train(tiny_config(), algorithm=Hoarder, total_timesteps=1)


@pytest.mark.slow
def test_the_contract_imports_no_sb3():
    code = "import sys; from battleship_agents import Learner; print(*sys.modules)"
    assert b"stable_baselines3" not in subprocess.check_output([sys.executable, "-c", code])
