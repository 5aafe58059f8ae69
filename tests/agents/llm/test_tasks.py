"""The Inspect tasks and `llm:` names, with scripted models. Importing Inspect takes seconds."""

import io
import itertools

import numpy as np
import pytest
from scripted_models import SMALL, first_open, slow_learner

from battleship_agents import TextAgent, evaluate, load
from battleship_agents.llm.positions import benchmark_positions
from battleship_env import Game, InputError, cell_name, observe

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))


def output(text):
    from inspect_ai.model import ModelOutput, ModelUsage

    reply = ModelOutput.from_content("mockllm", text)
    reply.usage = ModelUsage()  # or the mock would download a vocabulary to count tokens
    return reply


def run(task, function, **options):
    from inspect_ai import eval as inspect_eval
    from inspect_ai.model import get_model

    def reply(messages, *_):
        return output(function([{"content": message.text} for message in messages]))

    model = get_model("mockllm/model", custom_outputs=reply)
    (log,) = inspect_eval(f"battleship_agents/{task}", model, display="none", **options)
    return log, {name: each.value for name, each in log.results.scores[0].metrics.items()}


def test_games_agrees_with_evaluate():
    log, found = run("games", slow_learner, task_args={"rules": SMALL, "count": 10})
    model, expert = evaluate([TextAgent(slow_learner), "expert"], SMALL, games=10).values()
    assert (log.status, found["games"], found["illegal_rate"]) == ("success", 10, 0.5)
    for prefix, score in (("", model), ("expert_", expert)):
        keys = ("mean_shots", "mean_shots_ci95", "adjusted_shots", "adjusted_shots_ci95")
        expected = (score.mean_shots, score.ci95, score.adjusted_shots, score.adjusted_ci95)
        assert [found[prefix + key] for key in keys] == pytest.approx(expected)
    assert 0.3 < found["accuracy"] < 0.9


def test_a_failed_call_loses_no_finished_game_and_a_retry_plays_only_its_own():
    from inspect_ai import eval as inspect_eval
    from inspect_ai import eval_retry
    from inspect_ai.model import ModelAPI, modelapi

    calls = itertools.count()

    @modelapi("flaky")
    class Flaky(ModelAPI):
        async def generate(self, input, **_):
            if next(calls) == 20:
                raise ValueError("no credit")
            return output(first_open(input[0].text))

    task_args = {"rules": SMALL, "count": 4}
    (log,) = inspect_eval("battleship_agents/games", "flaky/x", task_args=task_args, display="none")
    assert log.results.scores[0].metrics["games"].value == 3
    before, (again,) = next(calls), eval_retry(log, display="none")
    assert (again.status, again.results.scores[0].metrics["games"].value) == ("success", 4)
    assert next(calls) - before <= 17


def test_positions_are_scored_exactly():
    chosen = benchmark_positions(9, SMALL)
    best = {each.prompt: cell_name(each.values.argmax(), SMALL) for each in chosen}
    best[chosen[0].prompt] = "I resign."
    task_args = {"rules": SMALL, "count": 9}
    _, found = run("positions", lambda messages: best[messages[0]["content"]], task_args=task_args)
    assert (found["score"], found["illegal_rate"]) == pytest.approx((8 / 9, 1 / 9))
    assert (found["search"], found["endgame"]) == pytest.approx((2 / 3, 1))
    by_chance = [each.values.sum() / each.observation[0].sum() for each in chosen]
    assert found["random_score"] == pytest.approx(np.mean(by_chance))
    assert found["random_score"] < found["density_score"] <= 1


def test_a_name_stands_for_any_model_that_inspect_knows(cli, monkeypatch):
    from inspect_ai.model import ModelAPI, modelapi

    @modelapi("scripted")
    class Scripted(ModelAPI):
        async def generate(self, input, tools, tool_choice, config):
            return output(first_open(input[0].text))

    name, rules = "llm:scripted/sweeper", "--rules=rows=4,cols=4,fleet=3-2"
    assert load(name).act(observe("classic", "A1 miss")[None]) == [1]
    assert "illegal replies" in cli("evaluate", name, rules, "--games=2").out
    assert "0.0% of replies" in cli("tournament", name, "hunt", rules, "--games=2").out
    assert name in cli("watch", name, rules, "--plain").out
    cells = [f"{col}{row}" for col in "ABCD" for row in range(1, 5)]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(["auto", "ready", *cells, ""])))
    assert cli("play", "--opponent", name, rules, "--plain", "--save=g.json").status == 0
    game = Game.load("g.json")
    assert (game.winner is not None, game.notes["opponent"]) == (True, name)
    assert name in cli("review", "g.json").out
    with pytest.raises(InputError, match="loading the model nobody/x failed"):
        load("llm:nobody/x")
