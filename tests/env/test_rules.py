import dataclasses
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from hypothesis import given
from hypothesis import strategies as st
from strategies import make_rules, small_rules

from battleship_env import Game, InputError, Rules, Ship
from battleship_env.notation.wording import explain_rules
from battleship_env.rules import (
    as_rules,
    check_same_rules,
    describe_rules,
    equivalent_preset,
    preset_name,
    rules_from_data,
    rules_to_data,
)

SLOOP = (Ship("Sloop", 3), Ship("Skiff", 2))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["name", "length"]), inner),
)


def test_presets():
    assert Rules.preset("classic") == Rules()
    assert Rules.preset("Ten Ship").lengths == (4, 3, 3, 2, 2, 2, 1, 1, 1, 1)
    assert Rules.preset("salvo") == Rules(salvo=True, named_hits=True)
    with pytest.raises(dataclasses.FrozenInstanceError):
        Rules().rows = 5
    with pytest.raises(InputError, match="did you mean 'salvo'"):
        Rules.preset("slavo")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: Rules(rows=27), "rows must be from 1 to 26"),
        (lambda: Rules(cols=np.array([5, 6])), "whole number"),
        (lambda: Rules(cols=5.5), "whole number"),
        (lambda: Rules(salvo=True, extra_shot=True), "cannot be combined"),
        (lambda: Rules(shots_per_turn=2, extra_shot=True), "fixed number of shots"),
        (lambda: Rules(sinkings="unnamed", named_hits=True), "which ship sinks"),
        (lambda: Rules(sinkings="silent", named_hits=True), "which ship sinks"),
        (lambda: Rules(sinkings="silent", salvo=True), "would give each sinking away"),
        (lambda: Rules(sinkings="silnt"), "did you mean 'silent'"),
        (lambda: Rules(2, 2, [1], shots_per_turn=5), "shots_per_turn must be from 1 to 4"),
        (lambda: as_rules("rows=8,Rows=9"), "rows is given twice"),
        (lambda: as_rules("slavo,rows=8"), "did you mean 'salvo'"),
        (lambda: as_rules("shots=3"), "write shots_per_turn"),
        (lambda: Rules(touching="no"), "true or false"),
        (lambda: Rules(fleet=()), "number of ships"),
        (lambda: Rules(fleet=[{"length": 1, "count": 0}]), "count must be from 1 to 32"),
        (lambda: Rules(fleet=[{"length": 1, "count": 17}] * 2), "number of ships .* not 34"),
        (lambda: as_rules({"rules": "classic", "mines": 2}), "unknown rule 'mines'"),
        (lambda: Ship("two\nlines", 2), "one line"),
        (lambda: make_rules(26, 26, [1] * 33), "number of ships"),
        (lambda: Rules(rows=4, cols=4), "Carrier, of length 5, does not fit"),
        (lambda: make_rules(3, 3, [3, 3, 2, 2]), "10 cells do not fit"),
        (lambda: Game(make_rules(3, 3, [1] * 3 + [1], touching=False, salvo=2)), "true or false"),
        (lambda: Game(make_rules(2, 6, [3, 3], touching=False)), "cannot be laid out"),
        (lambda: gym.make("Battleship-v0", rules=make_rules(10, 10, [5] * 20)), "too dense"),
    ],
)
def test_impossible_rules_are_refused(make, reason):
    with pytest.raises(InputError, match=reason):
        make()


def test_rules_as_other_programs_write_them():
    data = {"rows": "8", "cols": 6.0, "fleet": [3.0, ["Tug 👨\u200d🔧", "2"]]}
    assert rules_from_data(data) == Rules(8, 6, (Ship("Ship 1", 3), Ship("Tug 👨\u200d🔧", 2)))


@given(small_rules())
def test_rules_survive_storage(rules):
    assert rules_from_data(rules_to_data(rules)) == rules


@given(st.dictionaries(st.sampled_from(["rows", "fleet", "salvo", "x"]), JSON) | JSON)
def test_any_data_gives_rules_or_an_input_error(data):
    try:
        rules = rules_from_data(data)
    except InputError:
        return
    assert rules_from_data(rules_to_data(rules)) == rules


@pytest.mark.parametrize("fleet", [[3, 2], np.array([3, 2]), (np.int8(3), "2"), "3-2", "3, 2"])
def test_a_fleet_of_lengths(fleet):
    assert Rules(fleet=fleet).fleet == (Ship("Ship 1", 3), Ship("Ship 2", 2))


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("fleet:\n  - Sloop: 3\n  - Skiff: 2", Rules(fleet=SLOOP)),
        ("fleet: [{Name: Sloop, LENGTH: 3}, [Skiff, 2]]", Rules(fleet=SLOOP)),
        ("fleet: [[007, 3], {name: no, length: 2}]", Rules(fleet={"007": 3, "no": 2})),
        (
            "Version: 1\nRows: 7\nnamed-hits: true\nextra shot: 'Yes'",
            Rules(rows=7, named_hits=True, extra_shot=True),
        ),
        ('{"fleet": {"Tug \\ud83d\\udea2": 2}}', Rules(fleet={"Tug 🚢": 2})),
        ("```yaml\nrows: 8\n```\n", Rules(rows=8)),
        ("rules: classic\nsalvo: true\nrows: 8", Rules(rows=8, salvo=True)),
        ("Rules: base.yaml\nalgorithm: dqn\nseed: 1", Rules(6, 6, SLOOP)),
        ("version: 2\nrules: classic\nWorth-Coef: 1\nnetwork_kwargs.layers: 2", Rules()),
        ("fleet: [{name: Tug, length: 2, Count: 2}]", Rules(fleet={"Tug 1": 2, "Tug 2": 2})),
        ("fleet: [{name: Tug, length: 2, count: 1}]", Rules(fleet={"Tug": 2})),
        ("fleet: [4, {length: 3, count: 2}, 1]", Rules(fleet=[4, 3, 3, 1])),
        ("fleet: [A: 3, A 1: 1, A: 2]", Rules(fleet={"A 2": 3, "A 1": 1, "A 3": 2})),
        ("fleet: Sloop 3, Skiff 2", Rules(fleet=SLOOP)),
        ("algorithm: mine:Learner\nrules: classic\nlambda: 1\nrows: 8", Rules(rows=8)),
        ("fleet: [count: 3]", Rules(fleet={"count": 3})),
        ("rules: base.yaml\nrules.cols: 7", Rules(6, 7, SLOOP)),
        ("rules: {rows: 3, cols: 3}\nfleet: {Sloop: 3, Skiff: 2}", Rules(3, 3, SLOOP)),
    ],
)
def test_rules_files(tmp_path, monkeypatch, text, rules):
    monkeypatch.chdir(tmp_path)
    Path("base.yaml").write_text("rows: 6\ncols: 6\nfleet: {Sloop: 3, Skiff: 2}")
    Path("mine.yaml").write_text(text)
    assert as_rules("mine.yaml") == as_rules(Path("mine.yaml")) == rules


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("rules: classic\nslavo: true", "unknown rule 'slavo'; did you mean 'salvo'"),
        ("rules: classic\nsize: 8", "unknown rule 'size'; write rows and cols"),
        ("rules: salvo\nalgorithm: ppo\nislands: 3", "unknown rule 'islands'"),
        ("rules: salvo\nversion: 3", "version '3' is not this release's"),
        ("islands: [C3]", "islands are not supported"),
        ("salvo: counted", "only the number of hits is not supported"),
        ("fleet: [{name: Tee, shape: T}]", "shaped ships are not supported"),
        ("fleet: {Ell: [[0, 0], [0, 1], [1, 0]]}", "shaped ships are not supported"),
        ("fleet: {Raft: 2x2}", "shaped ships are not supported"),
        ("columns: 8", "write cols"),
        ("rules: mine.yaml", "the key `rules` leads round in a circle"),
        ("rules: absent.yaml", "no rules file at absent.yaml"),
        ("rules:", "not None"),
        ("rows: 8\nRows: 9", "rows is given twice"),
        ("Version: 2", "version '2' is not this release's"),
        ("salvo: maybe", "true or false"),
        ("fleet: 3", "fleet must be a list"),
        ("fleet: [{name: Sloop}]", "ship 1 must be"),
        ("rows: 2\ncols: 2", "does not fit"),
    ],
)
def test_a_faulty_rules_file_is_named_with_its_fault(tmp_path, monkeypatch, text, reason):
    monkeypatch.chdir(tmp_path)
    Path("mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"^mine.yaml: (?!mine).*{reason}"):
        as_rules("mine.yaml")


@pytest.mark.parametrize("text", ["", "x" * 5000, "~nobody-here/r.yaml", "a\0b", "."])
def test_text_that_names_no_rules(text):
    with pytest.raises(InputError):
        as_rules(text)


def test_stored_rules_never_open_another_file(tmp_path):
    (tmp_path / "r.yaml").write_text("rows: 8")
    for data in (str(tmp_path / "r.yaml"), {"rules": str(tmp_path / "r.yaml")}):
        with pytest.raises(InputError, match="unknown rule"):
            rules_from_data(data)


def test_custom_rules_survive_an_environments_spec():
    env = gym.make("Battleship-v0", rules=Rules(6, 6, SLOOP, touching=False))
    again = gym.make(EnvSpec.from_json(env.spec.to_json()))
    assert again.unwrapped.rules == env.unwrapped.rules


def test_ships_names_do_not_change_the_game():
    renamed = Rules(fleet=[5, 4, 3, 3, 2])
    assert (equivalent_preset(renamed), describe_rules(renamed)) == ("classic", "classic")
    assert preset_name(renamed) is None
    check_same_rules("it", renamed, Rules())
    for other in (Rules(fleet=[5, 4, 3, 2, 3]), Rules(touching=False)):
        with pytest.raises(InputError, match="made for classic rules, not custom"):
            check_same_rules("it", renamed, other)


def test_the_rules_say_how_many_shots_are_answered_together():
    for rules, sizes in [(Rules(), [1, 1]), (Rules(salvo=True), [5, 2])]:
        assert [rules.max_volley, rules.volley_size(2)] == sizes
        assert rules.volley_size(np.array([5, 2])).tolist() == sizes
        assert rules.has_volleys == rules.volley_shrinks == (sizes[0] > 1)


def test_a_fixed_turn_never_shrinks():
    one_by_one, together = Rules(shots_per_turn=3), Rules(shots_per_turn=7, salvo=True)
    assert (one_by_one.turn_size(2), one_by_one.max_volley, one_by_one.has_volleys) == (3, 1, False)
    assert together.volley_size(np.array([5, 2])).tolist() == [7, 7]
    assert not together.volley_shrinks
    assert Rules(shots_per_turn=1) == Rules()


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("sinkings=Silent", Rules(sinkings="silent")),
        ("salvo,shots-per-turn=3", Rules(salvo=True, named_hits=True, shots_per_turn=3)),
        ("rows=6 cols = 7, fleet=3,2;touching=no,", Rules(6, 7, [3, 2], touching=False)),
        ("fleet={Sloop: 3, Skiff: 2}, rules.rows=8", Rules(8, 10, SLOOP)),
        ("my rules.yaml,shots_per_turn=null", Rules(rows=8)),
        ("cols=9", Rules(rows=7)),  # a file of that name
    ],
)
def test_single_rules(tmp_path, monkeypatch, text, rules):
    monkeypatch.chdir(tmp_path)
    Path("my rules.yaml").write_text("rows: 8\nshots_per_turn: 2")
    Path("cols=9").write_text("rows: 7")
    assert as_rules(text) == rules


def test_a_later_rule_is_stored_only_where_it_differs_and_older_pickles_have_its_default():
    house = Rules(sinkings="shown", shots_per_turn=3)
    assert rules_to_data(house).keys() - rules_to_data(Rules()) == {"sinkings", "shots_per_turn"}
    assert rules_from_data(rules_to_data(house)) == house
    assert describe_rules(house).endswith("3 shots a turn, shown sinkings)")
    old = Rules()
    del vars(old)["sinkings"], vars(old)["shots_per_turn"]
    assert equivalent_preset(pickle.loads(pickle.dumps(old))) == "classic"


def test_rules_that_differ_are_explained_differently():
    turns = ["salvo=no", "extra_shot=yes", "shots_per_turn=3", "shots_per_turn=3,salvo=yes"]
    kinds = ["shown", "named", "unnamed", "silent"]
    every = [as_rules(f"touching=no,sinkings={kind},{turn}") for kind in kinds for turn in turns]
    texts = {" ".join(explain_rules(rules)) for rules in every}
    assert len(texts) == len(every)
    assert all(("marked" in text) != ("not announced" in text) for text in texts)
