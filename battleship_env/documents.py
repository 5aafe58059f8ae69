"""The YAML that users write, read with every value left as text.

What `007` or `no` means depends on the key that it stands under, so the reader of that key decides.
"""

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.representer import SafeRepresenter

from .errors import InputError, quote
from .files import StrPath, read_text
from .reading import FLAG_WORDS, as_number, refuse_comma

MAX_DEPTH = 16
MAX_VALUES = 10_000  # with every alias written out
MAX_CHARACTERS = 100_000

_NOTHING = ("", "~", "null")
# Text pasted from a web page has no-break spaces for its indents and after its colons.
_PASTED_SPACES = re.compile(r"(?:^|(?<=:))[ \u00a0]+", re.MULTILINE)
_TAB_INDENT = re.compile(r' *\t\s*([^\s#"{}\]][^:]*)')  # JSON and comments may be indented so


class Unquoted(str):
    """A value that was written without quotes, and so may be a number or a flag."""


class Document(dict[str, Any]):
    """A mapping read from YAML, which knows the line of each of its keys."""

    lines: dict[str, int]


def read_document(path: StrPath) -> Document:
    """Read a YAML or JSON file that holds one mapping."""
    text = read_text(path)
    try:
        data = parse_yaml(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not isinstance(data, Document):
        found = "nothing" if data is None else quote(data)
        raise InputError(f"{path} must hold `key: value` lines, but holds {found}")
    return data


def parse_yaml(text: str) -> Any:
    """Return the documents, lists, text and Nones in `text`, or name the line at fault."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it is over the limit of {MAX_CHARACTERS:,} characters")
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer, yaml.Constructor = _CheckingComposer, _TextConstructor
    try:
        return yaml.load(_with_plain_spaces(text))
    except InputError:
        raise
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        where = f"line {mark.line + 1}: " if mark else ""
        raise InputError(f"{where}not valid YAML: {error.problem}") from None
    # The library leaves a bad escape or `%YAML` version to fail with these built-in errors.
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}") from None


def guess_types(data: Any) -> Any:
    """Read unquoted numbers and flags by their looks, for values whose type nothing declares."""
    match data:
        case dict():
            return {key: guess_types(value) for key, value in data.items()}
        case list():
            return [guess_types(item) for item in data]
        case Unquoted():
            refuse_comma(data)
            return FLAG_WORDS.get(data.lower(), as_number(str(data)))
    return data


def to_yaml(data: dict[str, Any]) -> str:
    """Write plain data so that readers of YAML 1.1 and 1.2 alike get the same back."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer = _QuotingRepresenter
    yaml.version, yaml.width = (1, 1), MAX_CHARACTERS
    yaml.default_flow_style = yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(data, text)
    return text.getvalue().removeprefix("%YAML 1.1\n---\n").replace("\u00a0", r"\_")


def _with_plain_spaces(text: str) -> str:
    """Turn tabs and pasted spaces into spaces, but refuse a tab as an indent, of unknown width."""
    text = _PASTED_SPACES.sub(lambda run: " " * len(run[0]), text)
    for number, line in enumerate(text.split("\n"), 1):
        if key := _TAB_INDENT.match(line):
            raise InputError(f"line {number}: {quote(key[1])} is indented with a tab; use spaces")
    return text.replace("\t", " ").rstrip("\x1a")


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _text(node: ScalarNode) -> str:
    """Return a scalar's text, joining the two surrogates that JSON escapes an emoji as."""
    return str(node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass"))


def _name(key: ScalarNode) -> str:
    return _text(key).strip()


class _CheckingComposer(Composer):
    """Refuses deep, huge or mistaken input while it is parsed, before anything is built from it."""

    _level = _values = 0

    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self.warn_double_anchors = False

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._level += 1
        self._count(self._level)
        node = super().compose_node(parent, index)
        self._level -= 1
        if not re.fullmatch(r"tag:yaml.org,2002:\w+", str(node.tag)):
            raise InputError(f"line {_line(node)}: the tag {quote(str(node.tag))} is not allowed")
        if isinstance(node, MappingNode):
            _check_keys(node)
        return node

    def return_alias(self, a: Any) -> Any:
        if a.end_mark is None:
            raise InputError(f"line {_line(a)}: nesting never ends, as a value contains itself")
        self._count_inside(a, self._level)
        return a

    def _count_inside(self, node: Node, level: int) -> None:
        if not isinstance(node, ScalarNode):
            for entry in node.value:
                for child in entry if isinstance(node, MappingNode) else [entry]:
                    self._count(level + 1)
                    self._count_inside(child, level + 1)

    def _count(self, level: int) -> None:
        self._values += 1
        if level > MAX_DEPTH:
            raise InputError(f"nesting is over the limit of {MAX_DEPTH} levels")
        if self._values > MAX_VALUES:
            raise InputError(
                f"it is over the limit of {MAX_VALUES:,} values, with aliases written out"
            )


def _check_keys(mapping: MappingNode) -> None:
    """Refuse a key that is no name, half a number or a repeat, which ruamel allows beside `<<`."""
    lines: dict[str, int] = {}
    before = None
    for key, value in mapping.value:
        if not isinstance(key, ScalarNode):
            raise InputError(f"line {_line(key)}: a key must be a name")
        name = _name(key)
        if before and value.value == "" and mapping.flow_style:
            try:  # between braces, `gamma: 0,3` is `gamma: 0` and a key `3` with no value
                refuse_comma(f"{before[1]},{name}")
            except InputError as error:
                raise InputError(f"line {_line(key)}: {before[0]}: {error}") from None
        if name in lines:
            raise InputError(
                f"line {_line(key)}: {name} is given twice, first on line {lines[name]}"
            )
        lines[name] = _line(key)
        before = (name, value.value) if isinstance(value, ScalarNode) else None


class _TextConstructor(SafeConstructor):
    """Builds lists, documents and text, and no other kind of object."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        if isinstance(node, SequenceNode):
            return self.construct_sequence(node)
        if isinstance(node, MappingNode):
            return self._document(node)
        if node.style:
            return _text(node)
        text = node.value.strip()
        return None if text.lower() in _NOTHING else Unquoted(text)

    def _document(self, node: MappingNode) -> Document:
        self.flatten_mapping(node)  # puts what `<<` brings in front, so that the last entry wins
        entries = {_name(key): (key, value) for key, value in node.value}
        own = [_name(key) for key, _ in node.value[len(node.merge or ()) :]]
        document = Document(dict.fromkeys(own))  # own keys first: their order can be a fleet's
        document.update({name: self.construct_object(v) for name, (_, v) in entries.items()})
        document.lines = {name: _line(key) for name, (key, _) in entries.items()}
        return document


class _QuotingRepresenter(SafeRepresenter):
    """Quotes all text but ordinary words and paths, so that none can pass for another type."""

    def represent_text(self, text: str) -> ScalarNode:
        is_word = re.fullmatch(r"[A-Za-z][\w./-]*", text, re.ASCII)
        is_plain = is_word and text.lower() not in (*FLAG_WORDS, *_NOTHING)
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if is_plain else '"')


_QuotingRepresenter.add_representer(str, _QuotingRepresenter.represent_text)
