"""House rules as a few questions that both front ends ask, and the last answers to them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from battleship_env import InputError, Rules
from battleship_env.internal import (
    SINKINGS,
    as_rules,
    quote,
    rules_to_data,
    simplify,
    write_atomically,
)

from ..analysis import saves

_FILE, _AFLOAT = "house-rules.json", "ships"


class Question(NamedTuple):
    """What is asked, and the answers on offer if there are only a few."""

    text: str
    choices: tuple[str, ...] = ()


QUESTIONS = {
    "size": Question("Rows and columns"),
    "fleet": Question("Lengths of the ships"),
    "touching": Question("Ships may touch", ("yes", "no")),
    "sinkings": Question("A sunk ship is", SINKINGS),
    "shots": Question(f'Shots in a turn, or "{_AFLOAT}"'),
    "salvo": Question("Answered together", ("no", "yes")),
}


def as_answers(rules: Rules) -> dict[str, str]:
    """Return the answer that `rules` give to each of `QUESTIONS`."""
    return {
        "size": f"{rules.rows}x{rules.cols}",
        "fleet": " ".join(map(str, rules.lengths)),
        "touching": "yes" if rules.touching else "no",
        "sinkings": rules.sinkings,
        "shots": _AFLOAT if rules.volley_shrinks else str(rules.shots_per_turn or 1),
        "salvo": "yes" if rules.has_volleys else "no",
    }


def from_answers(answers: Mapping[str, str], start: Rules) -> Rules:
    """Return `start` as the answers change it. Ships keep their names while their lengths stay."""
    sides, lengths = (
        re.findall(r"\w+", re.sub("[xX×]", " ", answers[k])) for k in ("size", "fleet")
    )
    if len(sides) not in (1, 2):
        raise InputError(f"a size is rows and columns, such as 8x10, not {quote(answers['size'])}")
    if re.search("[xX×]", answers["fleet"]):
        raise InputError("write a length for every ship, such as 4 3 3 2")
    fields = {"rules": start, "rows": sides[0], "cols": sides[-1], "sinkings": answers["sinkings"]}
    fields |= {"touching": answers["touching"], "salvo": answers["salvo"]}
    if lengths != list(map(str, start.lengths)):
        fields["fleet"] = lengths
    if simplify(answers["shots"]) == _AFLOAT:
        return as_rules(fields | {"salvo": True, "shots_per_turn": None})
    return as_rules(fields | {"shots_per_turn": answers["shots"]})


def remember(rules: Rules) -> Rules:
    """Keep `rules` as a rules file in the data folder, if that can be written, and return them."""
    with suppress(OSError):
        saves.data_folder().mkdir(parents=True, exist_ok=True)
        text = json.dumps({"version": 1, **rules_to_data(rules)}, indent=2)
        write_atomically(saves.data_folder() / _FILE, text + "\n")
    return rules


def remembered() -> Rules | None:
    """Return the last house rules. They are only a convenience, so a damaged file means none."""
    with suppress(InputError, OSError):
        return as_rules(saves.data_folder() / _FILE)
    return None
