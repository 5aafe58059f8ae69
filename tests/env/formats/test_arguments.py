"""Public arguments are checked against their annotations."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pytest

from battleship_env import InputError, Rules, Shooter
from battleship_env.formats.arguments import Between, Seed, checked
from battleship_env.formats.files import StrPath
from battleship_env.rules import RulesLike


@checked
def echo(
    seed: Seed | None = None,
    share: Annotated[float, Between(0, 1)] = 0.5,
    *,
    flag: bool = False,
    choice: bool | None = None,
    name: str = "",
    file: Rules | StrPath | None = None,
    rules: RulesLike = "classic",
    agent: Shooter | str = "",
    anything: Any = None,
):
    return locals()


@pytest.mark.parametrize(
    ("name", "given", "read"),
    [
        ("seed", np.uint8(3), 3),
        ("seed", np.array(3), 3),
        ("seed", 2**80, 2**80),
        ("seed", None, None),
        ("share", np.float32(0.25), 0.25),
        ("share", 1, 1.0),
        ("flag", "false", False),
        ("flag", "Yes", True),
        ("flag", np.True_, True),
        ("flag", 0, False),
        ("flag", None, False),
        ("choice", None, None),
        ("name", np.str_("a"), "a"),
        ("file", Path("a"), Path("a")),
        ("file", Rules(), Rules()),
        ("rules", 7, 7),
        ("agent", 7, 7),
        ("anything", "no", "no"),
    ],
)
def test_values_arrive_as_pythons_own(name, given, read):
    value = echo(**{name: given})[name]
    assert (value, type(value)) == (read, type(read))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"seed": -1}, "seed must be at least 0, not -1"),
        ({"seed": True}, "seed must be a whole number, not True"),
        ({"seed": 1.5}, "seed must be a whole number, not 1.5"),
        ({"share": "0.1"}, "share must be a number, not '0.1'"),
        ({"share": np.nan}, "share must be a number, not nan"),
        ({"share": 2}, "share must be from 0 to 1, not 2"),
        ({"share": None}, "share must be a number, not None"),
        ({"flag": "maybe"}, "flag must be true or false, not 'maybe'"),
        ({"flag": np.ones(2)}, "flag must be true or false"),
        ({"name": 3}, "name must be text, not 3"),
        ({"file": True}, "file must be a Rules or a path, not True"),
        ({"file": "a\0"}, "file must be a Rules or a path"),
        ({"sede": 1}, "unknown argument 'sede'; did you mean 'seed'"),
    ],
)
def test_a_wrong_value_is_refused_by_name(keywords, message):
    with pytest.raises(InputError, match=message):
        echo(**keywords)


def test_positional_arguments_are_checked_and_the_signature_stays():
    with pytest.raises(InputError, match="share must be from 0 to 1"):
        echo(0, 7)
    assert list(inspect.signature(echo).parameters)[:3] == ["seed", "share", "flag"]


def test_an_unknown_rule_is_refused_in_python_too():
    with pytest.raises(InputError, match="unknown argument 'mines'; choose from rows, cols"):
        Rules(mines=2)
