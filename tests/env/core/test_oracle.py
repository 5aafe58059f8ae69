import numpy as np
import pytest
from strategies import make_rules

from battleship_env.core.oracle import oracle_posterior
from battleship_env.core.placements import placements
from battleship_env.envs.solo import BattleshipVectorEnv
from battleship_env.errors import InputError

RULES = [
    make_rules(5, 6, [4, 3, 2, 2]),
    make_rules(6, 5, [3, 2, 1], touching=False),
    make_rules(4, 4, [3, 2], salvo=True),
    make_rules(1, 7, [3, 2]),
]


def positions_after_random_fire(rules, games, shots):
    envs, rng = BattleshipVectorEnv(games, rules), np.random.default_rng(0)
    envs.reset(seed=0)
    for _ in range(shots):
        envs.step((rng.random((games, rules.cells)) * envs.action_masks()).argmax(axis=1))
    return envs.action_masks(), envs.hidden_fleets()


def plain_alternatives(is_open, fleet, ship, rules):
    """Return the cells of each position of `ship` that is legal and would be hit just as it was."""
    own = fleet == ship + 1
    others = np.argwhere(((fleet > 0) & ~own).reshape(rules.rows, rules.cols))
    kept = []
    for cells in placements(rules).coverage(ship)[placements(rules).valid[ship]]:
        mine = np.argwhere(cells.reshape(rules.rows, rules.cols))
        gap = np.abs(mine[:, None] - others).max(axis=2).min()
        if gap > (not rules.touching) and np.array_equal(cells & ~is_open, own & ~is_open):
            kept.append(cells)
    return np.array(kept)


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("shots", [0, 3, 11])
def test_each_ship_gets_the_positions_that_change_no_answer(rules, shots):
    is_open, fleets = positions_after_random_fire(rules, 8, shots)
    seen = oracle_posterior(is_open, fleets, rules, uniform=True)
    for game, ship in np.ndindex(seen.hits.shape):
        expected = plain_alternatives(is_open[game], fleets[game], ship, rules)
        assert seen.positions[game, ship] == len(expected)
        assert seen.hits[game, ship] == ((fleets[game] == ship + 1) & ~is_open[game]).sum()
        assert seen.chances[game, ship] == pytest.approx(expected.mean(axis=0))


@pytest.mark.parametrize("rules", RULES)
def test_the_chances_have_the_mean_of_the_true_fleets(rules):
    is_open, fleets = positions_after_random_fire(rules, 20_000, 3)
    chances = oracle_posterior(is_open, fleets, rules, uniform=True).chances.sum(axis=1)
    assert np.abs((chances - (fleets > 0)).mean(axis=0)).max() < 0.015


def test_fleets_that_are_not_uniform_stay_where_they_are():
    is_open, fleets = positions_after_random_fire(RULES[0], 50, 5)
    seen = oracle_posterior(is_open, fleets, RULES[0], uniform=False)
    assert np.array_equal(seen.chances, fleets[:, None] == np.arange(1, 5)[:, None])
    assert (seen.positions == 1).all()


def test_arrays_of_another_board_or_fleet_are_refused():
    is_open, fleets = positions_after_random_fire(RULES[2], 2, 0)
    with pytest.raises(InputError, match="shape"):
        oracle_posterior(is_open, fleets, RULES[0], uniform=True)
    with pytest.raises(InputError, match="0 to 2"):
        oracle_posterior(is_open, fleets * 2, RULES[2], uniform=True)
