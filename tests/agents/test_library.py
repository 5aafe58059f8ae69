import json
from pathlib import Path

import numpy as np
import pytest
from contract_agents import BOTTOM, Copycat, Counter, Fixed

from battleship_agents import evaluate, load, tournament
from battleship_agents.arena.luck import luck_terms
from battleship_agents.cli import main
from battleship_env import InputError, Rules
from battleship_env.boards import SoloBoards
from battleship_env.notation import clashes
from battleship_env.positions import on_board


@pytest.mark.parametrize("function", [evaluate, tournament])
def test_a_function_prints_nothing_and_agrees_with_its_command(cli, capsys, function):
    result = function(["hunt", "parity"], "salvo", games=120, series=4, seed=3)
    assert capsys.readouterr() == ("", "")
    command = (function.__name__, "hunt", "parity", "--rules=salvo", "--games=120", "--series=4")
    assert cli(*command, "--seed=3").out == f"{result}\n"
    assert cli(*command, "--seed=3", "--json").out == result.to_json() + "\n"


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


def test_rules_and_agents_come_in_any_form(tmp_path):
    fields = {"rows": 4, "cols": 5, "fleet": [3, 2]}
    (tmp_path / "r.yaml").write_text(json.dumps(fields))
    rules = evaluate("hunt", fields, games=2).rules
    assert (rules.cells, evaluate("hunt", tmp_path / "r.yaml", games=2).rules) == (20, rules)
    results = evaluate(["hunt", load("hunt", rules), "hunt"], games=2)
    assert (results.rules, list(results)) == (rules, ["hunt", "HuntShooter", "hunt (2)"])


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
    monkeypatch.setattr("battleship_agents.arena.evaluation.count_shots", lambda *_, **__: int("x"))
    with pytest.raises(SystemExit):
        main(["evaluate", "hunt"])
    assert "a fault in battleship-rl" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{}, {"touching": False}, {"salvo": True}])
def test_luck_sums_to_zero_over_all_layouts(options):
    rules = Rules(4, 5, [3, 2, 1], **options)
    layouts = np.stack(np.meshgrid(*map(np.flatnonzero, on_board(rules))), -1).reshape(-1, 3)
    layouts = np.array([layout for layout in layouts if not clashes(layout, rules)])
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
