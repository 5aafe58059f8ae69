"""A rule set as a value, the four presets, and the one reader of rules in any form."""

import dataclasses
import os
import re
import unicodedata
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import starmap
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .errors import InputError, located, quote
from .formats.arguments import known_keywords
from .formats.config_keys import CONFIG_KEYS, CONFIG_VERSION
from .formats.files import StrPath, user_path
from .formats.values import as_flag, as_written, find_name, match_name, unknown, whole_number

MAX_SIDE = 26
MAX_SHIPS = 32
MAX_NAME_LENGTH = 40
MAX_SHOTS_PER_TURN = MAX_SHIPS  # the engine's room for a volley
SINKINGS = ("shown", "named", "unnamed", "silent")
"""What may be said of a sinking, from most to least."""
NO_SHAPES = "shaped ships are not supported: every ship is a straight line"
NO_ISLANDS = "islands are not supported: every cell is water or part of a ship"
NO_COUNTS = "a salvo that reports only the number of hits is not supported: each shot is answered"
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")  # control codes, lone surrogates and line breaks
_FLAGS = ("touching", "named_hits", "extra_shot", "salvo")
_MAX_CHAIN = 8  # of files and mappings whose `rules` is another one
_PASSED_OVER = [key for key in CONFIG_KEYS if key != "rules"]
_OTHER_WORDS = {
    **dict.fromkeys(("columns", "width"), "cols"),
    "height": "rows",
    **dict.fromkeys(("size", "board", "board_size", "grid_size"), "rows and cols"),
    **dict.fromkeys(("ships", "ship_sizes", "ship_lengths", "lengths"), "fleet"),
    **dict.fromkeys(("adjacent", "no_touching"), "touching"),
    **dict.fromkeys(("shots", "volley", "volley_size", "salvo_size"), "shots_per_turn"),
    **dict.fromkeys(("sunk", "announce", "announce_sunk", "silent"), "sinkings"),
}
_UNSUPPORTED = {
    **dict.fromkeys(("shape", "shapes", "shaped", "shaped_ships", "ship_shapes"), NO_SHAPES),
    **dict.fromkeys(("island", "islands", "land", "rocks", "obstacles", "blocked"), NO_ISLANDS),
    **dict.fromkeys(("count", "counts", "counted", "counted_salvo", "count_only"), NO_COUNTS),
    **dict.fromkeys(("hit_count", "hits_only", "report_hits", "salvo_report"), NO_COUNTS),
}
_LATER_FIELDS = ("sinkings", "shots_per_turn")  # stored only when they differ from their defaults
_SINGLE_RULES = re.compile(r"(?:^|[\s,;]+)([\w.-]+)\s*=")
_CLASSIC = {"Carrier": 5, "Battleship": 4, "Cruiser": 3, "Submarine": 3, "Destroyer": 2}
_Count = TypeVar("_Count", int, NDArray[Any])


@dataclass(frozen=True)
class Ship:
    """A ship's name and its length in cells."""

    name: str
    length: int

    def __post_init__(self) -> None:
        name = self.name
        is_text = isinstance(name, str) and name.strip()
        if not is_text or any(unicodedata.category(c) in _UNPRINTABLE for c in name):
            raise InputError(f"a ship's name must be one line of text, not {quote(name)}")
        if len(name) > MAX_NAME_LENGTH:
            raise InputError(f"the ship name {quote(name)} is over {MAX_NAME_LENGTH} characters")
        length = whole_number(f"the length of {name}", self.length, 1, MAX_SIDE)
        object.__setattr__(self, "name", str(name))
        object.__setattr__(self, "length", length)


def _read_fleet(fleet: Any) -> tuple[Ship, ...]:
    """Read names mapped to lengths, a list of ships, or text: `5-4-3` or `Sloop 3, Tug 2`."""
    if isinstance(fleet, Mapping):
        fleet = list(fleet.items())
    elif isinstance(fleet, np.ndarray):
        fleet = fleet.tolist()
    elif isinstance(fleet, str) and re.fullmatch(r"[0-9]+(?:[ ,-]+[0-9]+)+", fleet):
        fleet = re.findall("[0-9]+", fleet)
    elif isinstance(fleet, str) and re.fullmatch(r"(?:[^,;]+[ :][0-9]+(?:[,;] *|$))+", fleet):
        fleet = re.findall(r" *([^,;]+?)[ :]+([0-9]+)(?:[,;]|$)", fleet)
    if not isinstance(fleet, list | tuple):
        raise InputError(f"fleet must be a list of ships, such as [3, 2], not {quote(fleet)}")
    whole_number("the number of ships", len(fleet), 1, MAX_SHIPS)
    ships: list[Ship] = []
    for entry in fleet:
        name, length, count = _read_entry(entry, len(ships) + 1)
        if isinstance(length, list | tuple) or re.search(r"(?i)[x#\n]|^[ltsz]$", str(length)):
            raise InputError(f"{quote(length)} is not a length, and {NO_SHAPES}")
        for _ in range(whole_number("a ship's count", as_written(count), 1, MAX_SHIPS)):
            default = f"Ship {len(ships) + 1}"
            ships.append(Ship(default if name is ... else name, as_written(length)))
    whole_number("the number of ships", len(ships), 1, MAX_SHIPS)
    return _numbered(ships)


def _read_entry(entry: Any, number: int) -> tuple[Any, Any, Any]:
    """Return the name, or `...` for none, the length and the count in an entry of a fleet."""
    if isinstance(entry, Mapping):
        rest = dict(entry)
        name, length = _pop(rest, "name", ...), _pop(rest, "length", ...)
        count = _pop(rest, "count", 1)
        if length is not ... and not rest:
            return name, length, count
        if len(entry) == 1 and name is ...:  # {Sloop: 3}
            (entry,) = entry.items()
    match as_written(entry):
        case Ship(name, length) | [name, length]:
            return name, length, 1
        case int() | np.integer():
            return ..., entry, 1
    is_shaped = re.search(r"(?i)shape|cells|width|\[\[", quote(entry, 1000))
    raise InputError(
        f"ship {number} must be a length, or a name and a length, not {quote(entry)}"
        + f"; {NO_SHAPES}" * bool(is_shaped)
    )


def _numbered(ships: list[Ship]) -> tuple[Ship, ...]:
    """Number the ships that share a name, since a sinking must say which one went down."""
    names, numbered = [ship.name for ship in ships], list[Ship]()
    for ship in ships:
        if names.count(ship.name) > 1:
            taken = {*names, *(other.name for other in numbered)}
            labels = (f"{ship.name} {number}" for number in range(1, MAX_SHIPS + 1))
            ship = Ship(next(label for label in labels if label not in taken), ship.length)
        numbered.append(ship)
    return tuple(numbered)


def _pop(data: dict[Any, Any], name: str, default: object) -> object:
    keys = [key for key in data if find_name(key, [name])]
    if len(keys) > 1:
        raise InputError(f"{name} is given twice")
    return data.pop(keys[0]) if keys else default


@dataclass(frozen=True)
class Rules:
    """The board, the fleet and how a turn goes. The defaults are the classic game.

    Attributes:
        rows: Rows of the board, numbered from 1.
        cols: Columns of the board, lettered from A.
        fleet: The ships that each player hides. Lengths, or a mapping of names to lengths, will do.
            Ships that share a name are numbered.
        touching: Whether ships may touch. If not, the water around a sunk ship is marked at once,
            unless sinkings are silent.
        named_hits: Whether a plain hit names its ship.
        extra_shot: Whether a hit earns another shot.
        salvo: Whether a turn is a volley of one shot for each of the shooter's ships afloat.
        sinkings: What is said of a sinking. `named` names the ship, `shown` also shows its cells,
            `unnamed` says only "sunk", and `silent` answers it as a hit.
        shots_per_turn: A fixed number of shots in a turn. With `salvo` they are one volley that
            never shrinks, and without it each is answered at once.
    """

    rows: int = 10
    cols: int = 10
    fleet: tuple[Ship, ...] = tuple(starmap(Ship, _CLASSIC.items()))
    touching: bool = True
    named_hits: bool = False
    extra_shot: bool = False
    salvo: bool = False
    sinkings: str = "named"
    shots_per_turn: int | None = None

    def __post_init__(self) -> None:
        for side in ("rows", "cols"):
            object.__setattr__(self, side, whole_number(side, getattr(self, side), 1, MAX_SIDE))
        for flag in _FLAGS:
            if (value := getattr(self, flag)) not in (True, False):
                is_count = flag == "salvo" and re.search("(?i)count|number|total|hits", str(value))
                hint = f"; {NO_COUNTS}" * bool(is_count)
                raise InputError(f"{flag} must be true or false, not {quote(value)}{hint}")
            object.__setattr__(self, flag, bool(value))
        object.__setattr__(self, "sinkings", match_name("kind of sinking", self.sinkings, SINKINGS))
        if self.shots_per_turn is not None:
            most = min(MAX_SHOTS_PER_TURN, self.cells)
            shots = whole_number("shots_per_turn", self.shots_per_turn, 1, most)
            # One shot that is answered at once is the usual turn, and has one spelling.
            object.__setattr__(self, "shots_per_turn", shots if self.salvo or shots > 1 else None)
        self._check_combination()
        object.__setattr__(self, "fleet", _read_fleet(self.fleet))
        self._check_fleet()

    def _check_combination(self) -> None:
        if self.salvo and self.extra_shot:
            raise InputError("salvo and extra_shot cannot be combined: a turn is one volley")
        if self.shots_per_turn and self.extra_shot:
            raise InputError(
                "shots_per_turn and extra_shot cannot be combined: "
                "a turn has a fixed number of shots, or else goes on until a miss"
            )
        if self.named_hits and not self.names_sinkings:
            raise InputError(
                f"named_hits and {self.sinkings} sinkings cannot be combined: hits that name "
                "their ship would tell which ship sinks, and when; set named_hits to false"
            )
        if self.volley_shrinks and not self.announces_sinkings:
            raise InputError(
                "salvo and silent sinkings need shots_per_turn: "
                "a volley that shrinks would give each sinking away"
            )

    def _check_fleet(self) -> None:
        board = f"a {self.rows}x{self.cols} board"
        for ship in self.fleet:
            if ship.length > max(self.rows, self.cols):
                raise InputError(f"{ship.name}, of length {ship.length}, does not fit on {board}")
        # A ship that may not be touched also takes up the cells to its right and below it.
        margin = 0 if self.touching else 1
        needed = sum((length + margin) * (1 + margin) for length in self.lengths)
        if needed > (self.rows + margin) * (self.cols + margin):
            how = "" if self.touching else " without touching"
            raise InputError(f"the fleet's {sum(self.lengths)} cells do not fit on {board}{how}")

    @property
    def cells(self) -> int:
        """The number of cells on the board."""
        return self.rows * self.cols

    @property
    def lengths(self) -> tuple[int, ...]:
        """The ships' lengths in fleet order."""
        return tuple(ship.length for ship in self.fleet)

    @property
    def has_volleys(self) -> bool:
        """Whether all of a turn's shots are called before any is answered."""
        return self.salvo

    @property
    def volley_shrinks(self) -> bool:
        """Whether a player who loses a ship also loses a shot from each later volley."""
        return self.salvo and not self.shots_per_turn

    @property
    def max_volley(self) -> int:
        """The most shots that are answered together."""
        return self.volley_size(len(self.fleet))

    def volley_size(self, afloat: _Count) -> _Count:
        """Return the shots answered together, for a shooter with `afloat` ships or an array."""
        return self.turn_size(afloat) if self.salvo else 0 * afloat + 1

    def turn_size(self, afloat: _Count) -> _Count:
        """Return the shots in a turn, answered together or not, less any that hits earn."""
        return afloat if self.volley_shrinks else 0 * afloat + (self.shots_per_turn or 1)

    @property
    def announces_sinkings(self) -> bool:
        """Whether a sinking is told from a hit."""
        return self.sinkings != "silent"

    @property
    def names_sinkings(self) -> bool:
        """Whether a sinking says which ship went down."""
        return self.sinkings in ("named", "shown")

    @property
    def shows_sinkings(self) -> bool:
        """Whether a sinking shows the cells of its ship."""
        return self.sinkings == "shown"

    @property
    def marks_water(self) -> bool:
        """Whether the cells around a sunk ship are marked as water, and closed to shots."""
        return not self.touching and self.announces_sinkings

    @staticmethod
    def preset(name: str) -> "Rules":
        """Return `classic`, `named-hits`, `salvo` or `ten-ship`."""
        return PRESETS[match_name("rule set", name, PRESETS)]


Rules.__init__ = known_keywords(Rules.__init__)  # type: ignore[method-assign]

PRESETS = {
    "classic": Rules(),
    "named-hits": Rules(named_hits=True),
    "salvo": Rules(salvo=True, named_hits=True),
    "ten-ship": Rules(
        fleet=(
            Ship("Battleship", 4),
            *(Ship(f"Cruiser {number}", 3) for number in (1, 2)),
            *(Ship(f"Destroyer {number}", 2) for number in (1, 2, 3)),
            *(Ship(f"Submarine {number}", 1) for number in (1, 2, 3, 4)),
        ),
        touching=False,
        extra_shot=True,
    ),
}

RULE_FIELDS = tuple(field.name for field in dataclasses.fields(Rules))

RulesLike = Rules | StrPath | Mapping[str, Any]
"""What any `rules` argument may be: `Rules`, a preset's name, a mapping of fields, or a file."""


def _values(rules: Rules) -> dict[str, Any]:
    """Return every field. An older pickle has only the class's default for a later one."""
    return {name: getattr(rules, name) for name in RULE_FIELDS}


def same_game(one: Rules, other: Rules) -> bool:
    """Return whether two rule sets differ at most in their ships' names."""
    return _values(one) | {"fleet": one.lengths} == _values(other) | {"fleet": other.lengths}


def preset_name(rules: Rules) -> str | None:
    """Return the name of the preset that equals `rules`, ships' names included, if one does."""
    return next((name for name, preset in PRESETS.items() if preset == rules), None)


def equivalent_preset(rules: Rules) -> str | None:
    """Return the name of the preset that is the same game, whatever the ships are called."""
    return next((name for name, preset in PRESETS.items() if same_game(preset, rules)), None)


def describe_rules(rules: Rules) -> str:
    """Name a rule set in a few words, for messages and titles."""
    shots = rules.shots_per_turn
    options = {
        "no touching": not rules.touching,
        "named hits": rules.named_hits,
        "extra shot": rules.extra_shot,
        "salvo": rules.salvo,
        f"{shots} shot{'s' * (shots != 1)} a turn": shots,
        f"{rules.sinkings} sinkings": rules.sinkings != Rules.sinkings,
    }
    parts = [f"{rules.rows}x{rules.cols}", "ships " + "-".join(map(str, rules.lengths))]
    parts += [option for option, chosen in options.items() if chosen]
    return equivalent_preset(rules) or f"custom ({', '.join(parts)})"


def check_same_rules(what: str, own: Rules, wanted: Rules) -> None:
    """Refuse to use `what`, made for `own`, under `wanted`. Ships' names make no difference."""
    if not same_game(own, wanted):
        raise InputError(
            f"{what} was made for {describe_rules(own)} rules, not {describe_rules(wanted)}"
        )


def rules_to_data(rules: Rules) -> dict[str, Any]:
    """Spell the rules out as JSON data, so that no stored file depends on a preset's meaning."""
    data = dataclasses.asdict(rules)
    for name in _LATER_FIELDS:  # so that a release without the rule still opens the file
        if data[name] == getattr(Rules, name):
            del data[name]
    return data | {"fleet": list(data["fleet"])}


def rules_from_data(data: object) -> Rules:
    """Read the rules inside a record or a checkpoint, which may not point to another file."""
    if isinstance(data, str):
        return Rules.preset(data)
    if not isinstance(data, Rules | Mapping):
        raise InputError(f"rules must be a preset's name or a mapping, not {quote(data)}")
    return data if isinstance(data, Rules) else Rules(**_own_fields(data))


def as_rules(rules: RulesLike) -> Rules:
    """Return the rules that a `rules` argument stands for.

    A mapping or a YAML file holds the fields of `Rules`. It may start from other rules, given under
    the key `rules` as in a training config, and change some of their fields beside it. Text
    does the same with single rules, as in `salvo,rows=8,shots_per_turn=3` or `sinkings=silent`.
    """
    if isinstance(rules, Rules):
        return rules
    if preset := find_name(rules, PRESETS):
        return PRESETS[preset]
    fields = _fields(rules)
    with nullcontext() if isinstance(rules, Mapping) else located(rules):
        return Rules(**fields)


def _fields(source: object, links: int = 0) -> dict[str, Any]:
    """Gather fields without checking them together, since a later one may mend an earlier one."""
    if links > _MAX_CHAIN:
        raise InputError("the key `rules` leads round in a circle")
    if isinstance(source, Rules):
        return _values(source)
    if preset := find_name(source, PRESETS):
        return _values(PRESETS[preset])
    if isinstance(source, str) and _SINGLE_RULES.search(source) and not os.path.lexists(source):
        return _single_rules(source, links)
    if isinstance(source, str | os.PathLike):
        return _file_fields(source, links)
    if not isinstance(source, Mapping):
        raise InputError(f"rules must be a preset's name, a mapping or a file, not {quote(source)}")
    rest = dict(source)
    version, base = _pop(rest, "version", 1), _pop(rest, "rules", dataclasses.MISSING)
    newest = 1 if base is dataclasses.MISSING else CONFIG_VERSION
    if as_written(version) not in range(1, newest + 1):
        raise InputError(f"format version {quote(version)} is not this release's, {newest}")
    if base is dataclasses.MISSING:
        return _own_fields(rest)
    changes = {k: v for k, v in rest.items() if not find_name(str(k).split(".")[0], _PASSED_OVER)}
    if ":" in str(_pop(rest, "algorithm", "")):  # a user's learner declares keys of its own
        changes = {k: v for k, v in rest.items() if find_name(str(k).split(".")[-1], RULE_FIELDS)}
    return _fields(base, links + 1) | _own_fields(changes)


def _single_rules(text: str, links: int) -> dict[str, Any]:
    """Read `name=value` pairs, after any preset or file that they change."""
    from .formats.yaml_text import parse_yaml

    base, *parts = _SINGLE_RULES.split(text.strip(" ,;"))
    names = [_field_name(key) for key in parts[::2]]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{repeated[0]} is given twice")
    changes = _own_fields(dict(zip(names, map(parse_yaml, parts[1::2]), strict=True)))
    return _fields(base or "classic", links + 1) | changes


def _file_fields(source: StrPath, links: int) -> dict[str, Any]:
    from .formats.yaml_text import read_document  # only files need the YAML library

    path = user_path(source)
    if not path.exists() or path.is_dir():
        if isinstance(source, str) and not path.suffix and len(path.parts) <= 1:
            raise InputError(unknown("rule set", source, PRESETS))
        raise InputError(f"there is no rules file at {path}")
    document = read_document(path)
    with located(path):
        return _fields(document, links)


def _field_name(key: object) -> str:
    """Return the field of `Rules` that a key such as `Extra Shot` or `rules.rows` spells."""
    name = re.sub(r"(?i)^rules\.", "", key) if isinstance(key, str) else key
    if word := find_name(name, _UNSUPPORTED):
        raise InputError(f"unknown rule {quote(key)}: {_UNSUPPORTED[word]}")
    if word := find_name(name, _OTHER_WORDS):
        raise InputError(f"unknown rule {quote(key)}; write {_OTHER_WORDS[word]}")
    return match_name("rule", name, RULE_FIELDS)


def _own_fields(data: Mapping[Any, Any]) -> dict[str, Any]:
    """Return each value under its field's name, as that field's type."""
    fields: dict[str, Any] = {}
    for key, value in data.items():
        if (name := _field_name(key)) in fields:
            raise InputError(f"{name} is given twice")
        read = _read_fleet if name == "fleet" else as_flag if name in _FLAGS else as_written
        fields[name] = read(value)
    return fields
