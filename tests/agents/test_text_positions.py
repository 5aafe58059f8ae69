"""Single positions for language models."""

from itertools import product

import numpy as np
import pytest

from battleship_agents.llm.positions import KINDS, benchmark_positions, text_positions
from battleship_env import InputError, Plane, Rules, cell_name
from battleship_env.core.placements import placements

SMALL = Rules(4, 4, [3, 2], sinkings="silent")


def boards(positions):
    return [position.observation.tobytes() for position in positions]


def test_positions_are_seeded_balanced_and_apart_from_the_benchmarks():
    positions = text_positions(63, seed=1)
    assert boards(text_positions(5, seed=1)) == boards(positions[:5])
    others = boards(benchmark_positions(63, seed=1)) + boards(text_positions(63, seed=2))
    assert len({*boards(positions), *others}) == 3 * 63
    assert [position.kind for position in positions] == [*KINDS] * 21
    for position in positions:
        afloat = position.observation[Plane.AFLOAT].ravel()[:5]
        live_hits = position.observation[Plane.HIT].sum() - (1 - afloat) @ Rules().lengths
        kind = "endgame" if afloat.sum() == 1 else "follow-up" if live_hits else "search"
        assert position.kind == kind


def test_a_score_is_the_exact_chance_over_the_best_cells():
    table = placements(SMALL)
    layouts = np.array(list(product(*(np.flatnonzero(valid) for valid in table.valid))))
    fleets = table.occupancy(layouts)
    fleets = fleets[fleets.sum(axis=1) == 5]
    for position in text_positions(6, SMALL):
        is_open, hits = position.observation[[Plane.OPEN, Plane.HIT]].reshape(2, -1) == 1
        counts = fleets[((fleets & ~is_open) == hits).all(axis=1)].sum(axis=0) * is_open
        scores = [position.score(f"I choose {cell_name(cell, SMALL)}.") for cell in range(16)]
        assert scores == pytest.approx(counts / counts.max())
        assert (position.score("no idea"), position.exact) == (0, True)
        assert "most likely" in position.prompt


def test_no_position_lies_inside_a_volley_and_a_bad_count_is_refused():
    assert not any(p.observation[Plane.CALLED].any() for p in text_positions(9, "salvo"))
    with pytest.raises(InputError, match="count must be from 0"):
        text_positions(-1)
