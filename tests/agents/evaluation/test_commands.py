import json
from pathlib import Path

import numpy as np
import pytest
from strategies import PRESETS

from battleship_agents import evaluate, load
from battleship_agents.evaluation.duels import play_duels, win_interval
from battleship_agents.evaluation.solo import play_fleets
from battleship_agents.evaluation.statistics import bradley_terry, mean_and_margin, share_interval
from battleship_agents.support.seeds import Purpose, stream
from battleship_env import Rules
from battleship_env.notation.layouts import parse_layout


def test_evaluate_prints_figures_that_match_its_games(cli):
    result = cli("evaluate", "hunt", "Density", "--games", 600, "--per-game")
    hunt, density = json.loads(result.out)
    assert (density["agent"], density["games"], density["behind_best"]) == ("density", 600, 0)
    shots = np.array(hunt["shots"])
    assert (hunt["mean_shots"], hunt["median"]) == (shots.mean(), np.median(shots))
    assert np.mean(shots <= hunt["p90"]) >= 0.9 > np.mean(shots < hunt["p90"])
    assert hunt["ci95"] == pytest.approx(1.964 * shots.std(ddof=1) / 600**0.5, rel=1e-3)
    assert hunt["behind_best"] == (shots - density["shots"]).mean()


def test_agents_face_the_same_fleets_whoever_else_plays(cli):
    def shots(*arguments):
        return [
            row["shots"]
            for row in json.loads(cli("evaluate", *arguments, "--games", 50, "--per-game").out)
        ]

    _, one, twin = shots("random", "parity", "parity")
    assert one == twin == shots("parity")[0] != shots("parity", "--seed", 1)[0]


def test_the_distance_from_expert_is_shown():
    assert "behind expert" in str(evaluate({"hunt": "hunt", "expert": "density"}, games=2))


def test_misses_are_split_between_hunting_and_finishing():
    layout = parse_layout(["B1-F1", "A2-D2", "A3-C3", "D3-F3", "H3-H4"], Rules())
    result = play_fleets(
        load("user_code:FirstOpen"), Rules(), layout[None], np.random.default_rng()
    )
    assert (result.shots[0], result.finishing_misses[0]) == (38, 9)


def test_a_users_shooter_and_placer(cli):
    result = cli(
        "evaluate",
        "user_code:FirstOpen",
        "--placement",
        "user_code:TopRows",
        "--games",
        1,
        "--json",
    )
    (row,) = json.loads(result.out)
    assert (row["mean_shots"], row["ci95"]) == (18, None)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["evaluate", "tournament"])
def test_figures_do_not_depend_on_the_workers(cli, command):
    arguments = (command, "hunt", "parity", "--games", 1200, "--json")
    alone = cli(*arguments)
    assert alone.status == 0
    assert cli(*arguments, "--workers", 2).out == alone.out


def test_plots_keep_names_as_text_and_replace_nothing_unasked(cli):
    name = Path("_[bold]$\\x$.safetensors")
    name.write_bytes(
        (Path(__file__).parents[3] / "agents/shipped/ppo-classic.safetensors").read_bytes()
    )
    arguments = ("evaluate", name, "--games", 4, "--plot", "a.svg", "--plot-misses", "b.png")
    assert str(name) in cli(*arguments).out
    assert "[bold]" in Path("a.svg").read_text()
    assert Path("b.png").read_bytes().startswith(b"\x89PNG")
    assert "--force" in cli(*arguments).err
    assert cli("tournament", name, "hunt", "--games", 4, "--plot", "a.svg", "--force").status == 0


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("evaluate densty", "did you mean 'density'"),
        ("evaluate runs/none", "no checkpoint or run folder"),
        ("evaluate .", "not a run folder"),
        ("evaluate hunt --rules clasic", "did you mean 'classic'"),
        ("evaluate hunt --rules none.yaml", "no rules file at none.yaml"),
        ("evaluate hunt --placement edge", "did you mean 'edges'"),
        ("evaluate hunt --placement density", "has no placer"),
        ("evaluate hunt --games 0", "games must be from 1"),
        ("evaluate hunt --games 100000000000", "games must be from 1"),
        ("evaluate hunt --plot a.doc", "must end in"),
        ("evaluate hunt --plot no/a.png", "does not exist"),
        ("evaluate user_code:Stuck", "user_code:Stuck fired at B2, which is closed"),
        ("evaluate user_code:Crashing", "user_code:Crashing failed: KeyError"),
        ("evaluate user_code:TopRows", "has no act"),
        ("evaluate no_such_module:make", "No module named"),
        ("tournament hunt", "from 2 to 64 agents"),
        ("tournament hunt user_code:Stuck", "fired at B2"),
    ],
)
def test_a_mistake_gets_one_message(cli, arguments, reason):
    result = cli(*arguments.split())
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert reason in result.err


@pytest.mark.parametrize("rules", PRESETS)
def test_a_tournament_ranks_by_strength(cli, rules):
    table = json.loads(
        cli(
            "tournament", "hunt", "density", "random", "--rules", rules, "--games", 300, "--json"
        ).out
    )
    assert [row["agent"] for row in table] == ["density", "hunt", "random"]
    match, reverse = table[0]["matches"][0], table[1]["matches"][0]
    assert match["wins"] + reverse["wins"] == match["games"] == 300
    assert 0.5 < match["interval95"][0] < match["win_rate"] < match["interval95"][1]


def test_seats_and_fleets_are_swapped():
    twin = load("user_code:FirstOpen")
    wins = play_duels(twin, twin, Rules(), 100, seed=0)
    assert (wins[::2] != wins[1::2]).all()
    assert 0 < wins[::2].sum() < 50


def test_ratings_recover_known_strengths():
    true = np.array([1700.0, 1500.0, 1300.0])
    chance = 1 / (1 + 10 ** ((true[None] - true[:, None]) / 400))
    assert bradley_terry(1e6 * chance * (1 - np.eye(3))) == pytest.approx(true, abs=0.1)
    assert np.isfinite(bradley_terry(np.array([[0, 1e7], [0, 0]]))).all()


def test_intervals():
    for count, quantile in [(2, 12.706), (3, 4.303), (7, 2.447), (31, 2.042)]:
        values = np.arange(count)
        error = values.std(ddof=1) / count**0.5
        assert mean_and_margin(values)[1] == pytest.approx(quantile * error, rel=1e-3)
    assert share_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    alike = np.repeat(np.arange(100) % 2 == 0, 2)  # 200 games that say no more than 100 would
    assert win_interval(alike) == pytest.approx(share_interval(0.5, 99))


def test_purposes_and_seeds_share_no_stream():
    draws = {stream(purpose, seed, 0).random() for purpose in Purpose for seed in range(8)}
    assert len(draws) == 8 * len(Purpose)
