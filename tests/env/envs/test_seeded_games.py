"""Under a `-v0` id, a seed and the same actions give the same game in every release."""

import json
import pickle
from pathlib import Path

import pytest
from seeded_games import RULES, digests, finish

STORED = Path(__file__).parents[2] / "stored/v1"
EXPECTED = json.loads((STORED / "seeded-games.json").read_text())


@pytest.mark.parametrize("rules", RULES)
def test_seeded_games_are_those_of_the_first_release(rules):
    assert digests(rules) == EXPECTED[rules]


def test_pickles_of_the_first_release_play_on():
    things = pickle.loads((STORED / "games.pickle").read_bytes())
    assert {name: finish(thing) for name, thing in things.items()} == EXPECTED["pickled"]
