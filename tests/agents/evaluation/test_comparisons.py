"""Differences without luck, intervals over seeds, and the mask of a memory task."""

import json
import shutil
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from battleship_agents import evaluate, tournament
from battleship_agents.networks.checkpoints.reader import load_checkpoint
from battleship_agents.registry import find_checkpoint
from battleship_env import InputError, Rules


@pytest.fixture(scope="module")
def results():
    return evaluate(["parity", "density"], games=500)


def test_the_difference_without_luck_is_paired_and_narrower(results):
    one, other = (score.adjusted_per_game for score in results.values())
    assert one.mean() == pytest.approx(results["parity"].adjusted_shots)
    mean, margin = results.adjusted_difference("parity", "density")
    assert (mean - margin, mean + margin) == pytest.approx(
        stats.ttest_rel(one, other).confidence_interval()
    )
    assert margin < results.difference("parity", "density")[1] / 2
    assert f"{mean:+.2f} ± {margin:.2f}" in str(results)
    row = json.loads(results.to_json(per_game=True))[0]
    assert (row["adjusted_behind_best"], row["adjusted_per_game"]) == (mean, one.tolist())


def test_ranks_ignore_luck_but_old_keys_do_not(results):
    good = results["density"]
    lucky = replace(results["parity"], shots=good.shots - 1, mean_shots=good.mean_shots - 1)
    mixed = replace(results, scores={"lucky": lucky, "good": good})
    assert [row[0] for row in mixed.table().rows] == ["good", "lucky"]
    row = mixed.to_data()[1]
    assert (row["behind_best"], row["adjusted_behind_best"]) == (1, 0)


def test_without_an_estimate_the_difference_is_the_plain_one():
    results = evaluate(["hunt", "parity"], games=8)
    assert results.adjusted_difference("hunt", "parity") == results.difference("hunt", "parity")
    assert results.to_data()[0]["adjusted_behind_best"] is None


def save_run(folder, **config):
    ppo, folder = load_checkpoint(find_checkpoint("ppo", Rules())), Path(folder)
    rng = np.random.default_rng(config["seed"])
    weights = {k: (w * rng.normal(1, 0.2, w.shape)).astype(w.dtype) for k, w in ppo.weights.items()}
    folder.mkdir(parents=True)
    replace(ppo, weights=weights, training={"config": config}).save(folder / "best.safetensors")


def test_a_sweep_gives_an_interval_over_the_seeds_of_each_config(cli):
    for gamma, seed in [(0.1, 0), (0.1, 1), (0.1, 2), (0.5, 0)]:
        save_run(f"s/gamma={gamma},seed={seed}", gamma=gamma, seed=seed, threads=seed)
    Path("s/sweep.json").write_text("{}")
    results = evaluate(["s", "hunt"], games=10)
    assert len(results) == 5
    ((label, group),) = results.over_seeds.items()
    means = [results[name].mean_shots for name in group.runs]
    low, high = stats.ttest_1samp(means, 0).confidence_interval()
    assert (Path(label), len(set(means))) == (Path("s/gamma=0.1"), 3)
    assert (group.mean_shots - group.ci95, group.mean_shots + group.ci95) == pytest.approx(
        (low, high)
    )
    assert results.table().rows[0][:2] == [
        f"{label}, over 3 seeds",
        f"{np.mean(means):.2f} ± {group.ci95:.2f}",
    ]
    rows = json.loads(cli("evaluate", *group.runs, "--games=10", "--json").out)
    assert rows[2]["over_seeds"]["ci95"] == group.ci95
    assert not evaluate([group.runs[0]] * 2, games=2).over_seeds
    assert next(iter(tournament({"mine": "s"}, games=2).wins))[0] == "mine/gamma=0.1,seed=0"
    for run in Path("s").glob("gamma*"):
        shutil.rmtree(run)
    with pytest.raises(InputError, match="no finished run"):
        evaluate("s")


class NeedsMask:
    observation_view = "hit-only"

    def __init__(self, use_mask):
        self.training = {"config": {"use_mask": use_mask}}

    def initial_state(self, count, rng):
        return np.zeros(count)

    def act_with_state(self, observations, masks, state, rng):
        return masks.argmax(axis=1), state


def test_a_task_says_that_it_takes_the_mask_and_can_keep_it():
    with pytest.warns(UserWarning, match="mine was trained with a mask.*--keep-mask"):
        bare = evaluate({"mine": NeedsMask(True)}, task="popgym-easy", games=4)
    with warnings.catch_warnings(action="error"):
        kept = evaluate({"mine": NeedsMask(True)}, task="popgym-easy", games=4, keep_mask=True)
        evaluate(NeedsMask(False), task="popgym-easy", games=4)
        assert not evaluate(NeedsMask(True), task="pobax", games=4, keep_mask=True).kept_mask
    assert (bare["mine"].unfinished, kept["mine"].unfinished) == (1, 0)
    assert "with the mask kept" in str(kept)
