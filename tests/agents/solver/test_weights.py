import json
import runpy

import numpy as np
import pytest
from strategies import make_rules

from battleship_agents.evaluation.solo import play_fleets
from battleship_agents.solver import ExpertShooter
from battleship_agents.solver.expert.features import FEATURES, PHASES
from battleship_agents.solver.expert.weights import SHOTS, VOLLEYS, shipped_weights
from battleship_env import InputError
from battleship_env.placement.uniform import uniform_placer


@pytest.fixture
def script(pytestconfig, monkeypatch):
    monkeypatch.syspath_prepend(folder := pytestconfig.rootpath / "scripts")
    return lambda name: runpy.run_path(str(folder / f"{name}.py"))


def test_one_part_is_written_and_the_other_kept(script, tmp_path):
    volleys = np.arange(14).reshape(2, 7) / 8
    script("fitting")["write_table"](VOLLEYS, volleys, path := tmp_path / "weights.json")
    assert np.array_equal(VOLLEYS._replace(path=path).read(), volleys)
    assert np.array_equal(SHOTS._replace(path=path).read(), shipped_weights().shots)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 2}, "version 2"), ({"volleys": {}}, "lacks 'one player'"), ({"shots": 3}, "int")],
)
def test_other_files_are_refused(change, cause, tmp_path):
    (path := tmp_path / "other.json").write_text(
        json.dumps(json.loads(SHOTS.path.read_text()) | change)
    )
    with pytest.raises(InputError, match=f"other.json is not a version 1 file.*{cause}"):
        [table._replace(path=path).read() for table in (SHOTS, VOLLEYS)]


@pytest.mark.slow
def test_the_fitter_mends_a_shooter_that_seeks_unlikely_cells(script):
    rules, rng = make_rules(5, 5, (3, 2)), np.random.default_rng(0)
    layouts, shots = uniform_placer(rules).place(150, rng), np.zeros((len(PHASES), len(FEATURES)))
    shots[:, FEATURES.index("chance, here")] = -0.05
    shooter = ExpertShooter(rules, weights=shipped_weights()._replace(shots=shots))
    before = play_fleets(shooter, rules, layouts, rng).shots.mean()
    improve = script("fit_expert_shots")["improve"]
    improve.__globals__["ROUNDS"] = 3
    improve(shots, np.arange(10), rules, 0.05, 1_500, rng)
    assert play_fleets(shooter, rules, layouts, rng).shots.mean() < before - 1.5


def test_the_volley_fitter_climbs_and_scores_both_games(script):
    fitter, rng = script("fit_expert_volleys"), np.random.default_rng(0)
    peak = np.array([2, 0.5, 1, 0.3, -0.2, 1.5, 0.7])

    def hill(constants, _):  # round in the coordinates of the search, whose noise cannot shift it
        gaps = np.where(fitter["IS_POWER"], constants - peak, np.log(np.abs(constants / peak)))
        return -(gaps**2).sum(axis=1)

    np.testing.assert_allclose(fitter["climb"](hill, 4, 48_000, rng), peak, atol=0.1)
    alone, duel = (np.tile(row, (150, 1)) for row in shipped_weights().volleys)
    assert fitter["shots_saved"](alone, rng).mean() > fitter["shots_saved"](duel, rng).mean() + 0.5
    assert 0.4 < fitter["duels_won"](duel, rng).mean() < 0.65
