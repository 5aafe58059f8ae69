"""Networks that read the duel, and weights that move to other networks or other rules."""

import json
import warnings
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from strategies import make_rules

from battleship_agents import load
from battleship_agents.evaluation.solo import count_shots
from battleship_agents.networks.checkpoints import Checkpoint, carry_over, transfer
from battleship_agents.networks.checkpoints.container import read_file
from battleship_agents.networks.checkpoints.conversion import TrainedElsewhereWarning
from battleship_agents.networks.checkpoints.reader import load_checkpoint
from battleship_agents.networks.feed_forward import Network
from battleship_agents.networks.trunks.features import status
from battleship_agents.registry import find_checkpoint
from battleship_env import DuelPlane, Game, Plane, Rules
from battleship_env.core.observation import observation_shape
from battleship_env.placement.uniform import uniform_placer

TRUNKS = ["placement", "adaptive", "conv", "mlp"]
SMALL = make_rules(4, 5, [4, 3, 2])
STORED = Path(__file__).parents[2] / "stored"


def duel_bits(rules, batch=6):
    shape = (batch, *observation_shape(rules, duel=True))
    return torch.from_numpy(np.random.default_rng(0).integers(2, size=shape, dtype=np.int8))


def saved(folder, network):
    Checkpoint.of(network).save(folder / "a.safetensors")
    return folder / "a.safetensors"


def test_the_duel_adds_own_ships_afloat_their_damage_and_the_enemys_shots():
    planes = torch.zeros(1, *observation_shape(SMALL, duel=True))
    for ship, length in enumerate(SMALL.lengths):
        planes[0, Plane.SHIPS + 3 + ship, ship, :length] = 1
    incoming = planes[0, DuelPlane.INCOMING]
    incoming[0, 0] = incoming[2, :2] = incoming[3, :2] = 1
    assert status(planes, 3)[0, 4:].tolist() == [1, 1, 0, 0.25, 0, 0, 0.25]


@pytest.mark.parametrize("trunk", TRUNKS)
def test_only_a_duel_network_heeds_the_shots_at_it(trunk):
    quiet, under_fire = duel_bits(SMALL), duel_bits(SMALL)
    quiet[:, DuelPlane.INCOMING] = 0
    for view in ("board", "duel"):
        network = Network(SMALL, trunk, {"channels": 8}, view)
        same = torch.equal(network(quiet).occupancy, network(under_fire).occupancy)
        assert same == (view == "board")


def test_a_checkpoint_keeps_its_view_in_a_version_that_older_releases_refuse(tmp_path):
    for view, version in (("board", 1), ("duel", 2)):
        path = saved(tmp_path, Network(SMALL, "placement", {}, view))
        assert read_file(path, {"checkpoint": 2})[1]["version"] == version
        assert load(path).observation_view == load(path).network.view == view
    with pytest.raises(ValueError, match='observation_view="duel"'):
        load(path).act(gym.make_vec("Battleship-v0", 2, rules=SMALL).reset(seed=0)[0])


def test_the_version_2_checkpoint_scores_shots_as_it_did():
    stored = json.loads((STORED / "v2/duel-scores.json").read_text())
    scores = load(STORED / "v2/duel.safetensors").scores(np.array(stored["observations"]))
    assert np.allclose(scores, stored["scores"], atol=1e-3)


@pytest.mark.parametrize(
    ("trunk", "change"),
    [
        *[(trunk, {"view": "duel"}) for trunk in TRUNKS],
        ("placement", {"trunk": "adaptive"}),
        ("placement", {"trunk": "adaptive", "view": "duel"}),
    ],
)
def test_a_network_carried_over_plays_as_before(trunk, change):
    network, before = Network(SMALL, trunk, {"channels": 8}), torch.get_rng_state()
    wider = carry_over(Checkpoint.of(network), **change).module()
    assert (wider.trunk_name, wider.view) == (
        change.get("trunk", trunk),
        change.get("view", "board"),
    )
    torch.testing.assert_close(wider(duel_bits(SMALL)), network(duel_bits(SMALL)))
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize(
    ("trunk", "view", "change"),
    [
        ("adaptive", "board", {"trunk": "placement"}),
        ("conv", "duel", {"view": "board"}),
        ("user_code:Trunk", "board", {"view": "duel"}),
    ],
)
def test_weights_that_would_be_lost_are_not_carried_over(trunk, view, change):
    with pytest.raises(ValueError, match="do not fit"):
        carry_over(Checkpoint.of(Network(SMALL, trunk, {}, view)), **change)


@pytest.mark.filterwarnings("ignore:.*less well here")
@pytest.mark.parametrize("trunk", TRUNKS)
def test_the_order_of_a_fleet_changes_no_shot(trunk):
    network, order = Network(SMALL, trunk, {"channels": 8}, "duel"), [2, 0, 1]
    rules = replace(SMALL, fleet=tuple(SMALL.fleet[ship] for ship in order))
    planes, reordered = duel_bits(SMALL), duel_bits(SMALL)
    for first in (Plane.SHIPS, Plane.SHIPS + 3):
        reordered[:, first : first + 3] = planes[:, first : first + 3][:, order]
    reordered[:, Plane.AFLOAT, 0, :3] = planes[:, Plane.AFLOAT, 0, order]
    moved = transfer(Checkpoint.of(network), rules, "it").module()
    torch.testing.assert_close(moved(reordered), network(planes))


def test_the_shipped_weights_play_another_board_about_as_well_as_density():
    rules = Rules(rows=7, cols=9)
    with pytest.warns(TrainedElsewhereWarning, match=r"made for classic rules, not custom \(7x9"):
        shooter = load(find_checkpoint("ppo", Rules()), rules)
    shooters = {"ppo": shooter, "density": load("density", rules)}
    results = count_shots(shooters, rules, uniform_placer(rules), 400, seed=0)
    assert results["ppo"].shots.mean() < 1.05 * results["density"].shots.mean()


def test_other_names_for_the_ships_are_the_same_game():
    rules = make_rules(10, 10, [5, 4, 3, 3, 2])
    with warnings.catch_warnings(action="error"):
        shooter = load(find_checkpoint("league", Rules()), rules)
    assert shooter.rules == shooter.placer.rules == shooter.network.rules == rules
    opening = Game().observation(0)[None]
    assert np.array_equal(shooter.scores(opening), load("league").scores(opening))


def test_a_placer_moves_only_where_the_same_layouts_are_legal():
    path = find_checkpoint("league", Rules())
    with pytest.warns(TrainedElsewhereWarning, match="less well here$"):
        placer = load_checkpoint(path, make_rules(10, 10, [2, 3, 3, 4, 5], salvo=True)).placer
    wanted = load_checkpoint(path).placer.components[0].position_logits[[4, 2, 3, 1, 0]]
    assert np.array_equal(placer.components[0].position_logits, wanted)
    for rules in (Rules(rows=9), Rules(touching=False)):
        with pytest.warns(TrainedElsewhereWarning, match="hides its fleet uniformly"):
            assert load_checkpoint(path, rules).placer is None


@pytest.mark.parametrize(
    ("trunk", "rules", "reason"),
    [
        ("placement", make_rules(4, 5, [3, 2]), "each of 3 ships, and this fleet has 2"),
        ("mlp", make_rules(5, 4, [4, 3, 2]), "each cell of its 4x5 board"),
        ("user_code:Trunk", make_rules(4, 5, [3, 2]), "size mismatch for trunk.conv.weight"),
    ],
)
def test_weights_that_cannot_fit_say_why(tmp_path, trunk, rules, reason):
    path = saved(tmp_path, Network(SMALL, trunk, {}))
    with pytest.raises(ValueError, match=f"was made for custom .* rules, not custom .*{reason}"):
        load(path, rules, trust=True)


@pytest.mark.parametrize("trunk", ["adaptive", "conv", "user_code:Trunk"])
def test_weights_that_are_shared_among_cells_fit_any_board(tmp_path, trunk):
    path, rules = saved(tmp_path, Network(SMALL, trunk, {})), replace(SMALL, rows=7)
    with pytest.warns(TrainedElsewhereWarning):
        shooter = load(path, rules, trust=True)
    assert shooter.scores(Game(rules).observation(0)[None]).shape == (1, 7, 5)
