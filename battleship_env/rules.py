"""A rule set as a value, and the four presets."""

import dataclasses
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .errors import InputError, quote
from .reading import as_written, match_name, unknown, whole_number

MAX_SIDE = 26
MAX_SHIPS = 32
MAX_NAME_LENGTH = 40
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")  # control codes, lone surrogates and line breaks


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
        object.__setattr__(self, "length", length)


_CLASSIC_FLEET = (
    Ship("Carrier", 5),
    Ship("Battleship", 4),
    Ship("Cruiser", 3),
    Ship("Submarine", 3),
    Ship("Destroyer", 2),
)


@dataclass(frozen=True)
class Rules:
    """The board, the fleet and how a turn goes. The defaults are the classic game.

    Attributes:
        rows: Rows of the board, numbered from 1.
        cols: Columns of the board, lettered from A.
        fleet: The ships that each player hides.
        touching: Whether ships may touch. If not, the water around a sunk ship is marked at once.
        named_hits: Whether a plain hit names its ship. A sinking always does.
        extra_shot: Whether a hit earns another shot.
        salvo: Whether a turn is a volley of one shot for each of the shooter's ships afloat.
    """

    rows: int = 10
    cols: int = 10
    fleet: tuple[Ship, ...] = _CLASSIC_FLEET
    touching: bool = True
    named_hits: bool = False
    extra_shot: bool = False
    salvo: bool = False

    def __post_init__(self) -> None:
        for side in ("rows", "cols"):
            object.__setattr__(self, side, whole_number(side, getattr(self, side), 1, MAX_SIDE))
        for flag in ("touching", "named_hits", "extra_shot", "salvo"):
            if getattr(self, flag) not in (True, False):
                raise InputError(f"{flag} must be true or false, not {quote(getattr(self, flag))}")
            object.__setattr__(self, flag, bool(getattr(self, flag)))
        if self.salvo and self.extra_shot:
            raise InputError("salvo and extra_shot cannot be combined: a turn is one volley")
        fleet: object = self.fleet
        if not (isinstance(fleet, list | tuple) and all(isinstance(s, Ship) for s in fleet)):
            raise InputError("fleet must be a sequence of Ship(name, length)")
        object.__setattr__(self, "fleet", tuple(fleet))
        self._check_fleet()

    def _check_fleet(self) -> None:
        whole_number("the number of ships", len(self.fleet), 1, MAX_SHIPS)
        board = f"a {self.rows}x{self.cols} board"
        names = [ship.name for ship in self.fleet]
        for ship in self.fleet:
            if names.count(ship.name) > 1:
                raise InputError(f"two ships are named {ship.name!r}; a sinking must say which")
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

    @staticmethod
    def preset(name: str) -> "Rules":
        """Return `classic`, `named-hits`, `salvo` or `ten-ship`."""
        return PRESETS[match_name("rule set", name, PRESETS)]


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


def as_rules(rules: Rules | str) -> Rules:
    """Return the rules that a `rules` argument stands for."""
    return rules if isinstance(rules, Rules) else Rules.preset(rules)


def preset_name(rules: Rules) -> str | None:
    """Return the name of the preset that equals `rules`, if one does."""
    return next((name for name, preset in PRESETS.items() if preset == rules), None)


def describe_rules(rules: Rules) -> str:
    """Name a rule set in a few words, for messages and titles."""
    options = {
        "no touching": not rules.touching,
        "named hits": rules.named_hits,
        "extra shot": rules.extra_shot,
        "salvo": rules.salvo,
    }
    parts = [f"{rules.rows}x{rules.cols}", "ships " + "-".join(map(str, rules.lengths))]
    parts += [option for option, chosen in options.items() if chosen]
    return preset_name(rules) or f"custom ({', '.join(parts)})"


def check_same_rules(what: str, own: Rules, wanted: Rules) -> None:
    """Refuse to use `what`, made for `own`, under `wanted`. Ships' names make no difference."""
    if rules_to_data(own) | {"fleet": own.lengths} != (
        rules_to_data(wanted) | {"fleet": wanted.lengths}
    ):
        raise InputError(
            f"{what} was made for {describe_rules(own)} rules, not {describe_rules(wanted)}"
        )


def rules_to_data(rules: Rules) -> dict[str, Any]:
    """Spell the rules out as JSON data, so that no stored file depends on a preset's meaning."""
    data = dataclasses.asdict(rules)
    return data | {"fleet": list(data["fleet"])}


def rules_from_data(data: object) -> Rules:
    """Read rules from a preset's name or from a mapping of `Rules` fields.

    The fleet is a mapping of names to lengths, or a list whose items are lengths,
    `[name, length]` pairs or `{name, length}` mappings.
    """
    if isinstance(data, Rules | str):
        return as_rules(data)
    if not isinstance(data, Mapping):
        raise InputError(f"rules must be a preset's name or a mapping, not {quote(data)}")
    names = [field.name for field in dataclasses.fields(Rules)]
    for key in data:
        if key not in names:
            raise InputError(unknown("rule", key, names))
    fleet = data.get("fleet", _CLASSIC_FLEET)
    if isinstance(fleet, Mapping):
        fleet = list(fleet.items())
    if not isinstance(fleet, list | tuple):
        raise InputError(f"fleet must be a list of ships, not {quote(fleet)}")
    ships = tuple(_ship_from_data(ship, number) for number, ship in enumerate(fleet, 1))
    fields: dict[str, Any] = {key: as_written(data[key]) for key in data} | {"fleet": ships}
    return Rules(**fields)


def _ship_from_data(data: Any, number: int) -> Ship:
    match data := as_written(data):
        case Ship():
            return data
        case int():
            return Ship(f"Ship {number}", data)
        case [name, length]:
            return Ship(name, as_written(length))
        case {"name": name, "length": length, **rest} if not rest:
            return Ship(name, as_written(length))
    raise InputError(f"ship {number} must be a length, or a name and a length, not {quote(data)}")
