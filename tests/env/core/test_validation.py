import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from strategies import small_rules

from battleship_agents import load
from battleship_env import InputError, Plane, Rules, parse_cell
from battleship_env.core.validation import checked_observations, shooter_planes

LAYOUT = ["A10-E10", "G7-J7", "D3-D5", "E3-E5", "I1-J1"]


@pytest.fixture
def batch():
    """Two classic games, each with a miss on A1, the Destroyer sunk on J1 and a hit on D4."""
    env = gym.make("Battleship-v0")
    env.reset(options={"layout": LAYOUT})
    observation = [env.step(parse_cell(cell))[0] for cell in ("A1", "I1", "J1", "D4")][-1]
    return np.stack([observation, observation])


@given(small_rules())
def test_every_observation_of_a_duel_passes_unchanged(rules):
    envs = gym.make_vec("BattleshipDuel-v0", 4, rules=rules)
    observations, shooter = envs.reset(seed=0)[0], load("random", rules, 0)
    for _ in range(rules.cells + 2):  # the last observation of each game is among them
        assert checked_observations(observations, rules) is observations
        observations = envs.step(shooter.act(observations))[0]


@pytest.mark.parametrize(
    "disguise",
    [
        *(lambda batch, kind=kind: batch.astype(kind) for kind in [*"?BqefO", ">f8"]),
        np.ndarray.tolist,
        np.asfortranarray,
        lambda batch: np.broadcast_to(batch[0], batch.shape),
    ],
)
def test_any_type_or_order_of_array_is_read_alike(batch, disguise):
    planes = shooter_planes(disguise(batch), Rules())
    assert (planes.dtype, planes.flags.carray) == (np.int8, True)
    assert np.array_equal(planes, batch)


def test_padding_and_empty_batches_pass(batch):
    batch[0] = 0
    assert np.array_equal(shooter_planes(batch, Rules()), batch)
    assert shooter_planes(batch[:0].astype(float), Rules()).shape == (0, 13, 10, 10)


@pytest.mark.parametrize("name", ["random", "hunt", "parity", "density", "expert", "ppo", "league"])
@pytest.mark.parametrize("scale", [1 / 255, np.uint8(255), np.int64(256), np.int8(-1), np.nan])
def test_scaled_observations_are_refused(batch, name, scale):
    with pytest.raises(InputError, match="only 0 and 1"):
        load(name).act(batch * scale)


def test_samples_of_the_observation_space_are_refused():
    space = gym.make("Battleship-v0").observation_space
    space.seed(0)
    with pytest.raises(InputError, match="exactly one of the first five planes"):
        load("density").act(np.array([space.sample() for _ in range(20)]))


@pytest.mark.parametrize(
    ("plane", "cell", "cause"),
    [
        (Plane.OPEN, "A1", "exactly one of the first five planes"),
        (Plane.MISS, "A1", "exactly one of the first five planes"),
        (Plane.SINKING, "A1", "only a hit sinks"),
        (Plane.SINKING, "D4", "afloat or else have one sinking hit"),
        (Plane.AFLOAT, "E1", "afloat or else have one sinking hit"),
        (Plane.AFLOAT, "J10", "afloat or else have one sinking hit"),
        (Plane.SHIPS, "A1", "own plane must hold only hits"),
        (Plane.SHIPS, "J1", "own plane must hold only hits"),
        (Plane.SHIPS + 4, "J1", "one sinking hit once it is sunk"),
    ],
)
def test_planes_that_contradict_each_other_are_refused(batch, plane, cell, cause):
    batch[1, plane].flat[parse_cell(cell)] ^= 1
    with pytest.raises(InputError, match=rf"{cause}.*\(row 1 of the batch\)"):
        shooter_planes(batch, Rules())


def test_what_is_no_array_of_numbers_is_refused(batch):
    for wrong in ([batch[0], batch[1, :5]], {"observation": batch}, batch.astype(str), None):
        with pytest.raises(InputError, match="observation"):
            shooter_planes(wrong, Rules())
