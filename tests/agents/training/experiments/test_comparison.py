import json
from pathlib import Path

import pytest
from tiny import STORED
from torch.utils.tensorboard import SummaryWriter

from battleship_agents import compare
from battleship_agents.networks.checkpoints.container import write_tensors
from battleship_agents.training.config.settings import config_to_yaml, read_settings
from battleship_agents.training.resume_state import KIND
from battleship_env import InputError


def write_run(folder, curve, config="ppo", **keys):
    """Write a run folder whose curve is (steps, mean shots[, win rate]) for each measurement."""
    settings = read_settings(config)
    for key, value in keys.items():
        settings = settings.override(key, value)
    Path(folder).mkdir(parents=True)
    Path(folder, "config.yaml").write_text(config_to_yaml(settings.validate()))
    scores = [
        [steps, shots, 0.5, *([*wins, 0.02, 3000 * wins[0]] if wins else [])]
        for steps, shots, *wins in curve
    ]
    header = {"steps": curve[-1][0] if curve else 0, "curve": scores}
    write_tensors(Path(folder, "resume.safetensors"), KIND, 1, header, {})


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_seeds_are_averaged_over_the_steps_that_they_share():
    write_run("runs/a", [(0, 96), (100, 50), (200, 46)], gamma=0.1, seed=0)
    write_run("runs/b", [(0, 94), (200, 44), (300, 43)], gamma=0.1, seed=1, threads=3)
    write_run("runs/c", [(0, 95), (200, 44.5)], gamma=0.9)
    result = compare(["runs", "runs/../runs/a"])
    assert list(result) == ["gamma=0.9", "gamma=0.1"]
    pair = result["gamma=0.1"]
    assert pair.folders == [Path("runs/a"), Path("runs/b")]
    assert [score[:2] for score in pair.curve] == [(0, 95), (100, 59.5), (200, 45)]
    assert pair.final.ci95 == pytest.approx(12.706, abs=1e-3)  # Student's t for two seeds
    assert result["gamma=0.9"].final.ci95 == 0.5
    assert "over games" in str(result)


def test_groups_are_named_by_their_folders_where_keys_would_not_do():
    for sweep in ("before", "after"):
        for seed in (0, 1):
            write_run(f"{sweep}/seed={seed}", [(0, 95), (9, 45 + seed)], seed=seed)
    repeated = compare(["before", "after"])
    assert {label: len(g.folders) for label, g in repeated.items()} == {"before": 2, "after": 2}
    assert list(compare({"all": ["before", "after"]})) == ["all"]
    write_run("wide", [(0, 95)], network_kwargs={"channels": 99})
    write_run("narrow", [(0, 96)], network_kwargs={"channels": 9})
    labels = [f"network_kwargs.channels={channels}" for channels in (99, 9)]
    assert list(compare(["narrow", Path("wide")])) == labels


def test_duels_are_ranked_and_drawn_by_their_win_rate():
    write_run("quick", [(0, 95, 0.0), (9, 44, 0.4)], gamma=0.1)
    write_run("winner-0", [(0, 95, 0.0), (9, 46, 0.5)], gamma=0.2)
    write_run("winner-1", [(0, 95, 0.0), (9, 46, 0.7)], gamma=0.2, seed=1)
    duels = compare(".")
    assert [group.final.win_rate for group in duels.values()] == pytest.approx([0.6, 0.4])
    assert duels["gamma=0.2"].final.rating == pytest.approx(1800)
    assert "40.0% ± 2.0%" in str(duels)
    write_run("solo", [(0, 95), (9, 43)], gamma=0.3)
    mixed = compare(".")
    assert list(mixed) == ["gamma=0.3", "gamma=0.1", "gamma=0.2"]
    shots, _, wins = mixed.plot().axes
    assert list(wins.lines[1].get_ydata()) == [0, 40]
    assert [line.get_color() for line in wins.lines] == [line.get_color() for line in shots.lines]


@pytest.mark.parametrize(
    ("keys", "games"),
    [
        ({"rules": "ten-ship"}, "ten-ship rules"),
        ({"rules": {"rows": 6, "cols": 6, "fleet": [3]}}, "custom (6x6, ships 3) rules"),
        ({"placement": "edges"}, "classic rules, placement edges"),
        ({"opponent": ["self", "league"]}, "classic rules, against league"),
    ],
)
def test_runs_measured_on_other_games_have_a_ranking_of_their_own(keys, games):
    write_run("a", [(0, 95), (9, 50)], gamma=0.1)
    write_run("b", [(0, 35), (9, 48)], gamma=0.1, **keys)
    write_run("c", [(0, 95), (9, 46)], gamma=0.2, placement="uniform")
    write_run("d", [(0, 35), (9, 15)], gamma=0.2, **keys)
    result = compare({name: name for name in "abcd"})
    assert list(result) == ["c", "a", "d", "b"]
    names = [row[0] for row in result.table().rows]
    assert names == ["classic rules:", "  c", "  a", f"{games}:", "  d", "  b"]
    assert [row["measured_on"] for row in result.to_data()] == ["classic rules"] * 2 + [games] * 2
    ends = [[line.get_ydata()[-1] for line in axes.lines] for axes in result.plot().axes]
    assert ends == [[46, 50], [46, 50], [15, 48], [15, 48]]


def log_curve(folder, shots, tag="eval/mean_shots"):
    with SummaryWriter(folder) as writer:
        writer.add_scalar("loss", 1.0, 5)
        for step, value in shots:
            writer.add_scalar(tag, value, step)


def test_an_outside_curve_is_ranked_beside_ours():
    write_run("runs/ours", [(0, 95), (100, 46)])
    log_curve("runs/pqn-seed0", [(0, 96), (100, 70), (100, 44)])
    log_curve("runs/pqn-seed1", [(100, 45), (0, 94)])
    log_curve("runs/lone", [(50, 47)])
    result = compare("runs")
    pqn, ours, lone = result.values()
    assert (pqn.label, ours.folders) == (str(Path("runs/pqn")), [Path("runs/ours")])
    assert [score[:2] for score in pqn.curve] == [(0, 95), (100, 44.5)]
    assert lone.final[:3] == (50, 47, None)
    assert "taken to be measured on the same games" in str(result)
    assert [line.get_ydata()[-1] for line in result.plot().axes[0].lines] == [44.5, 46, 47]
    write_run("runs/salvo", [(0, 95)], rules="salvo")
    assert "games that are not stated:" in str(compare("runs"))
    log_curve("other", [(0, 1)], tag="reward")
    with pytest.raises(InputError, match="logs no scalar eval/mean_shots"):
        compare("other")


@pytest.mark.parametrize(("opponent", "groups"), [(None, 1), ("self", 2)])
def test_keys_that_leave_the_weights_alone_split_no_group(opponent, groups):
    write_run("a", [(0, 95)], opponent=opponent)
    fleet = dict(zip("ABCDE", (5, 4, 3, 3, 2), strict=True))
    keys = {"eval_interval": 7, "eval_games": 9, "curve_games": 5, "pool_size": 9}
    write_run("b", [(0, 95)], opponent=opponent, seed=1, rules={"fleet": fleet}, **keys)
    assert len(compare(".")) == groups


def test_runs_on_a_task_are_ranked_by_return_beside_its_floors():
    for name, shots, paid in (("a", 50, 0.1), ("b", 60, 0.3)):
        write_run(name, [(9, shots)], "memory-popgym", task="popgym-easy")
        header = {"steps": 9, "curve": [[9, shots, 0.5, None, None, None, paid, 0.01]]}
        write_tensors(Path(name, "resume.safetensors"), KIND, 1, header, {})
    result = compare({"a": "a", "b": "b"})
    assert [row[:4:3] for row in result.table().rows] == [
        ["b", "0.300 ± 0.010"],
        ["a", "0.100 ± 0.010"],
    ]
    assert "random, no repeats: 0.077; random: -0.449" in str(result)
    levels = [line.get_ydata()[-1] for line in result.plot().axes[0].lines]
    assert levels == pytest.approx([0.3, 0.1, 0.632, 0.077, -0.449], abs=0.03)


def test_the_command_reads_version_1_runs_as_the_function_does(cli):
    runs = [STORED / "v1" / name for name in ("ppo-run", "dqn-run", "league-run", "sweep")]
    printed = json.loads(cli("compare", *runs, "--json", "--plot", "curves.svg").out)
    assert printed == compare(runs).to_data()
    assert len(printed) == 5
    assert Path("curves.svg").read_text().count('id="line2d_') > 2 * len(printed)
    assert "gamma=0.5" in Path("curves.svg").read_text()
    assert "already exists" in cli("compare", *runs, "--plot", "curves.svg").err
    assert "gamma=0.5" in cli("compare", STORED / "v1/sweep").out


def test_labels_stay_text():
    write_run("run", [(0, 95)])
    result = compare({r"_$\nosuch$ [red]": "run"})
    assert r"_$\nosuch$ [red]" in str(result)
    (text,) = result.plot("plot.png").legends[0].get_texts()
    assert "nosuch" in text.get_text()


@pytest.mark.parametrize(
    ("runs", "reason"),
    [
        ([], "at least one run"),
        ({"mine": []}, "at least one"),
        ("missing", "no run folder at missing"),
        ("empty", "holds none"),
        ("new", "has no scores"),
        ([7], "a run is a folder"),
        (None, "a run is a folder"),
        ({1: "early", "1": "late"}, "labels must differ"),
        ({"both": ["early", "salvo"]}, "their rules are classic and salvo"),
        ({"both": ["early", "late"]}, "do not overlap"),
    ],
)
def test_what_cannot_be_compared_is_refused(runs, reason):
    Path("empty").mkdir()
    for folder, curve in {"new": [], "early": [(1, 50)], "late": [(2, 50)]}.items():
        write_run(folder, curve)
    write_run("salvo", [(1, 50)], rules="salvo")
    with pytest.raises(InputError, match=reason):
        compare(runs)
