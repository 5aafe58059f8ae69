"""Cells as people write them: `B4`, or several on a line."""

import re
import unicodedata
from string import ascii_uppercase

from ..errors import IllegalMoveError, MalformedCellError, quote
from ..rules import Rules, RulesLike, as_rules

DASHES = "‐-―−-"  # for the end of a character class
SEPARATOR = rf"[\s,:.{DASHES}]*"
_LETTER = r"[^\W\d_]"  # of any script, so that a look-alike gets a message of its own
CELL = rf"(?:{_LETTER}{SEPARATOR}\d{{1,3}}(?!\d)|\d{{1,3}}{SEPARATOR}{_LETTER})"

_SEVERAL = re.compile(rf"{CELL}(?:[\s,;.&/]*{CELL})*")
_WRAPPING = re.compile(r"""["'`‘’“”()\[\]]|(?:[.,;。]|[!?]+)\s*$""")
_MAX_LENGTH = 400


def as_seen(text: str) -> str:
    """Return text with full-width and other variant forms made plain, and no unseen marks."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text)
    return "".join(c for c in text if unicodedata.category(c) != "Cf")


def normalise(text: object) -> str:
    """Return text in capitals, without quotes, brackets, closing punctuation or unseen marks."""
    if not isinstance(text, str) or len(text) > _MAX_LENGTH:
        return ""
    return _WRAPPING.sub(" ", as_seen(text)).strip().upper()


def cell_name(cell: int, rules: RulesLike = "classic") -> str:
    """Return the name of a cell index: 31 is `B4` on a 10×10 board."""
    rules = as_rules(rules)
    if not hasattr(cell, "__index__"):
        raise MalformedCellError(f"a cell's index is a whole number, not {quote(cell)}")
    if not 0 <= cell < rules.cells:
        raise IllegalMoveError(f"cell {cell} is off the board, which has 0 to {rules.cells - 1}")
    row, col = divmod(int(cell), rules.cols)
    return f"{ascii_uppercase[col]}{row + 1}"


def parse_cell(text: str, rules: RulesLike = "classic") -> int:
    """Return the index of a cell written as `B4`, `b 4`, `B-4`, `4B` or `B4.`."""
    rules, name = as_rules(rules), normalise(text)
    if not re.fullmatch(CELL, name):
        raise MalformedCellError(f"{quote(text)} is not a cell; write a letter and a number, as B4")
    letter, number = re.findall(_LETTER, name)[0], int(re.sub(r"\D", "", name))
    if letter not in ascii_uppercase:
        raise MalformedCellError(
            f"{letter} ({unicodedata.name(letter, 'unnamed').lower()}) is not a plain Latin "
            f"letter; the columns are A to {ascii_uppercase[rules.cols - 1]}"
        )
    row, col = number - 1, ascii_uppercase.index(letter)
    if not (0 <= row < rules.rows and col < rules.cols):
        last = cell_name(rules.cells - 1, rules)
        raise IllegalMoveError(f"{letter}{number} is off the board, which runs from A1 to {last}")
    return row * rules.cols + col


def parse_cells(line: str, rules: Rules) -> list[int]:
    """Return the cells on a line such as `B4`, `b2 c3, d4` or `fire at B4 and C5`, in order."""
    names = re.sub(r"^(?:FIRE|SHOOT)\b[\s:]*(?:AT\b\s*)?|\bAND\b", " ", normalise(line)).strip()
    if _SEVERAL.fullmatch(names):
        return [parse_cell(name, rules) for name in re.findall(CELL, names)]
    words = re.split(r"[\s,;]+", names)
    if any(re.fullmatch(CELL, word) for word in words):
        return [parse_cell(word, rules) for word in words]  # names the word that is no cell
    return [parse_cell(line, rules)]
