import json
import weakref
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from contract_agents import BOTTOM, Copycat, Counter, Fixed, Stubborn, Together

from battleship_agents import evaluate, load, tournament
from battleship_agents.cli import main
from battleship_agents.evaluation.control_variate import luck_terms, without_luck
from battleship_agents.evaluation.solo import play_fleets
from battleship_agents.evaluation.statistics import mean_and_margin
from battleship_agents.registry import find_checkpoint
from battleship_env import InputError, Rules, observe
from battleship_env.core.placements import placements
from battleship_env.core.state import SoloBoards
from battleship_env.internal import as_rules, uniform_placer


@pytest.mark.parametrize("function", [evaluate, tournament])
def test_a_function_prints_nothing_and_agrees_with_its_command(cli, capsys, function):
    result = function(["hunt", "parity"], "salvo", games=120, series=4, seed=3)
    assert capsys.readouterr() == ("", "")
    command = (function.__name__, "hunt", "parity", "--rules=salvo", "--games=120", "--series=4")
    assert cli(*command, "--seed=3").out == f"{result}\n"
    assert cli(*command, "--seed=3", "--json").out == result.to_json() + "\n"


@pytest.mark.slow
def test_workers_honour_state_and_memory():
    agents = {"memory": Copycat(), "state": Counter()}
    terms = {"games": 30, "series": 3, "placement": Fixed()}
    assert evaluate(agents, **terms, workers=1).to_json() == evaluate(agents, **terms).to_json()


def test_results_keep_names_as_text_and_replace_no_file(tmp_path):
    for result in (f({"<b>": "hunt", "b": "random"}, games=4) for f in (evaluate, tournament)):
        assert "&lt;b&gt;" in result._repr_html_()
        assert result.plot().axes
        result.plot(tmp_path / "a.png", overwrite=True)
        with pytest.raises(InputError, match="already exists"):
            result.plot(tmp_path / "a.png")


def test_plots_show_the_figures():
    results = evaluate(["random", "hunt"], games=20)
    for line, score in zip(results.plot().axes[0].lines, results.values(), strict=True):
        assert line.get_ydata() == pytest.approx(
            [100 * np.mean(score.shots <= x) for x in line.get_xdata()]
        )
    widths = [bar.get_width() for bar in results.plot_misses().axes[0].patches]
    assert widths[1::2] == pytest.approx(
        [results["hunt"].hunting_misses, results["hunt"].finishing_misses]
    )
    table = tournament(["hunt", "parity"], games=20)
    shown = table.plot().axes[0].images[0].get_array()
    assert shown[0, 1] == pytest.approx(100 * table.win_rate(*table.ratings))


def test_rules_and_agents_come_in_any_form(tmp_path):
    fields = {"rows": 4, "cols": 5, "fleet": [3, 2]}
    (tmp_path / "r.yaml").write_text(json.dumps(fields))
    rules = evaluate("hunt", fields, games=2).rules
    assert (rules.cells, evaluate("hunt", tmp_path / "r.yaml", games=2).rules) == (20, rules)
    results = evaluate(["hunt", load("hunt", rules), "hunt"], games=2)
    assert (results.rules, list(results)) == (rules, ["hunt", "HuntShooter", "hunt (2)"])


def test_no_agent_is_dropped_or_taken_apart():
    class Layers(list):
        act = Stubborn.act

    assert list(evaluate({1: "hunt", "1": "random"}, games=2)) == ["1", "1 (2)"]
    assert list(evaluate(Layers(["hunt", "random"]), games=2)) == ["Layers"]


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: load("hunt", seed=-1), "seed must be at least 0"),
        (lambda: load("ppo", temperature="0.1"), "temperature must be a number"),
        (lambda: load("hunt+memory", temperature=1), "only a network has a temperature"),
        (lambda: load(load("hunt+memory"), temperature=1), "only a network has a temperature"),
        (lambda: load("~nobody.zip"), "no checkpoint or run folder"),
        (lambda: evaluate("hunt", placement="missing.txt"), "cannot read missing.txt"),
        (lambda: evaluate("hunt", games=2).difference("hnt", "hunt"), "did you mean 'hunt'"),
        (lambda: evaluate("hunt", repeats="perhaps"), "repeats must be true or false"),
        (lambda: tournament(["hunt", "random"], game=4), "did you mean 'games'"),
    ],
)
def test_a_bad_argument_is_named(call, reason):
    with pytest.raises(InputError, match=reason):
        call()


@pytest.mark.parametrize("function", [evaluate, tournament])
def test_numpy_numbers_are_plain_numbers(function):
    terms = {"games": 4, "series": 2, "seed": 1}
    given = function(["hunt", "random"], **{key: np.int64(n) for key, n in terms.items()})
    assert given.to_json() == function(["hunt", "random"], **terms).to_json()


def test_memory_can_be_taken_from_a_loaded_agent_and_given_back():
    def shots(agent):
        return evaluate({"it": agent}, placement=Fixed(), games=3, series=3)["it"].shots.tolist()

    learner = load("density+memory")
    plain = load(load(learner, memory=False))
    assert not hasattr(plain, "adapted")
    assert shots(plain) == shots("density") != shots(learner) == shots(load(plain, memory=True))
    assert shots(load(Copycat(), memory=False)) == [99] * 3


def test_a_loaded_league_takes_a_temperature_and_gives_up_its_memory():
    league, empty = load("league"), np.stack([observe("classic")] * 30)
    cold, hot = (load(league, temperature=each, seed=0) for each in (0, 5))
    assert len(set(cold.act(empty).tolist())) == 1 < len(set(hot.act(empty).tolist()))
    assert (hot.temperature, league.temperature) == (5, load("league").temperature)
    assert hasattr(hot, "adapted")
    plain = load(league, memory=False, temperature=5)
    assert not hasattr(plain, "adapted")
    assert (plain.placer, plain.training) == (league.placer, league.training)


def test_a_loaded_agent_takes_a_seed_and_settings():
    empty = np.stack([observe("classic")] * 20)
    one, twin = (load(load("random"), seed=3).act(empty) for _ in range(2))
    assert one.tolist() == twin.tolist()
    agent = load(load("user_code:FirstOpen"))
    agent.placer = Fixed()
    assert evaluate(Counter(), placement=load(agent), games=2)["Counter"].mean_shots == 99
    assert load(agent).deal(1, np.random.default_rng(0)).tolist() == [[90, 95, 80, 83, 86]]


@pytest.mark.parametrize("function", [evaluate, tournament])
def test_few_adapted_agents_play_at_once_on_a_large_board(function):
    alive, peaks = weakref.WeakSet(), []

    class Learner:
        def act(self, observations, rng=None):
            return shooter.act(observations, rng)

        def adapted(self, history):
            alive.add(agent := Learner())
            peaks.append(len(alive))
            return agent

        @staticmethod
        def act_together(agents, observations, rng):
            return agents[0].act(observations, rng)

    rules = Rules(26, 26, [2] * 32)
    shooter = load("random", rules)
    function([Learner(), "random"], rules, games=28, series=2)
    assert (len(peaks), max(peaks)) == (14, 12)


def test_a_layout_in_a_file_is_a_placement(cli):
    Path("fleet.txt").write_text("\n".join(BOTTOM))
    result = cli("evaluate", "user_code:FirstOpen", "--placement=fleet.txt", "--games=3", "--json")
    assert json.loads(result.out)[0]["mean_shots"] == 99


def test_a_newer_built_in_name_yields_to_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert type(load("medium")) is type(load("density"))
    Path("medium").mkdir(), Path("density").mkdir()
    load("density")
    with (
        pytest.warns(UserWarning, match=r"folder \./medium, which hides the built-in agent"),
        pytest.raises(InputError, match="not a run folder"),
    ):
        load("medium")


def test_a_fault_of_ours_says_so(monkeypatch, capsys):
    monkeypatch.delenv("BATTLESHIP_DEBUG", raising=False)
    monkeypatch.setattr(
        "battleship_agents.evaluation.evaluate.count_shots", lambda *_, **__: int("x")
    )
    with pytest.raises(SystemExit):
        main(["evaluate", "hunt"])
    assert "a fault in battleship-rl" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"touching": False},
        {"salvo": True},
        {"sinkings": "shown"},
        {"sinkings": "unnamed", "touching": False},
        {"sinkings": "silent", "salvo": True, "shots_per_turn": 2},
    ],
)
def test_luck_sums_to_zero_over_all_layouts(options):
    rules = Rules(4, 5, [3, 2, 1], **options)
    table = placements(rules)
    layouts = np.stack(np.meshgrid(*map(np.flatnonzero, table.valid)), -1).reshape(-1, 3)
    layouts = layouts[(table.pair_gaps(layouts) > table.margin).all(axis=1)]
    boards, active = SoloBoards(rules, len(layouts)), np.ones(len(layouts), bool)
    boards.start(np.arange(len(layouts)), layouts)
    calls, shooter = np.zeros((len(layouts), rules.cells), np.int16), load("hunt", rules)
    for shot in range(rules.cells):
        cells = np.zeros(len(layouts), np.int64)
        cells[active] = shooter.scores(boards.observations()[active]).reshape(-1, 20).argmax(axis=1)
        calls[:, shot] = cells
        active &= ~boards.step(cells, active)[1]
    terms = luck_terms(calls, boards.boards["shots"].astype(np.int16), boards.ship_at + 1, rules)
    assert terms.std(axis=0).max() > 0.1
    assert abs(terms.mean(axis=0)).max() < 1e-12


def test_taking_luck_out_narrows_the_interval_around_the_true_mean():
    results = evaluate(["random", "density"], games=500)
    assert results["density"].adjusted_ci95 < results["density"].ci95 / 4
    chance = results["random"]
    assert abs(chance.adjusted_shots - 17 * 101 / 18) < 1.5 * chance.adjusted_ci95
    assert evaluate("density", games=100, placement="edges")["density"].adjusted_shots is None
    assert evaluate(Together(), games=200, series=2)["Together"].adjusted_shots is None


@pytest.mark.slow
def test_the_interval_without_luck_covers_95_percent_at_100_games():
    chunks = []

    def keep(calls, shots, fleets, rules):
        chunks.append((calls, shots, fleets))
        return without_luck(calls, shots, fleets, rules)

    rng = np.random.default_rng(1)
    layouts = np.split(uniform_placer(Rules()).place(20_000, rng), 40)
    play = partial(play_fleets, load("density"), Rules(), rng=rng, uniform=True, adjust=keep)
    truth = np.mean([play(part).adjusted for part in layouts])
    games, rng = list(map(np.concatenate, zip(*chunks, strict=True))), np.random.default_rng(0)
    covered = []
    for _ in range(3000):
        rows = rng.choice(20_000, 100, replace=False)
        mean, margin = mean_and_margin(without_luck(*(each[rows] for each in games), Rules()))
        covered.append(abs(mean - truth) <= margin)
    assert 0.94 < np.mean(covered) < 0.965


@pytest.mark.parametrize(
    ("rules", "preset"),
    [("salvo=true,shots_per_turn=3", "classic"), ("salvo,shots_per_turn=3", "salvo")],
)
def test_house_rules_get_the_shipped_network_that_is_told_the_same(rules, preset):
    assert find_checkpoint("ppo", as_rules(rules)).stem == f"ppo-{preset}"
