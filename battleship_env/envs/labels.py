"""A note on an observation space that says which rules and view it belongs to.

Learning libraries hand a policy nothing but the spaces, and save them with the model. Shapes alone
cannot tell classic from salvo, so the note is how a policy, or a saved model, knows its game. It is
plain data, so a file that holds it still opens where this package is not installed.
"""

from typing import Any, NamedTuple, TypeVar

from gymnasium import Space

from ..rules import Rules, rules_from_data, rules_to_data

_ATTRIBUTE = "battleship"
_VERSION = 1
_SpaceT = TypeVar("_SpaceT", bound=Space[Any])


class Label(NamedTuple):
    """The game that an observation space belongs to."""

    rules: Rules
    view: str


def labelled(space: _SpaceT, rules: Rules, view: str) -> _SpaceT:
    """Note the rules and the view's name on `space`, and return it."""
    setattr(space, _ATTRIBUTE, {"version": _VERSION, "rules": rules_to_data(rules), "view": view})
    return space


def label_of(space: Space[Any]) -> Label | None:
    """Return a space's label. A wrapper that changes the space, such as flattening, drops it."""
    note = getattr(space, _ATTRIBUTE, None)
    return None if note is None else Label(rules_from_data(note["rules"]), note["view"])
