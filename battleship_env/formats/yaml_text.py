"""The YAML that users write, read with every value left as text.

What `007` or `no` means depends on the key that it stands under, so the reader of that key decides.
"""

import io
import re
from collections import ChainMap
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import SafeRepresenter

from ..errors import InputError, located, quote
from .files import StrPath, read_text
from .values import FLAG_WORDS, as_number, refuse_comma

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

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


def read_document(path: StrPath) -> Document:
    """Read a YAML or JSON file that holds one mapping."""
    text = read_text(path)
    with located(path):
        data = parse_yaml(text)
    if not isinstance(data, Document):
        found = "nothing" if data is None else quote(data)
        raise InputError(f"{path} must hold `key: value` lines, but holds {found}")
    return data


def parse_yaml(text: str) -> Any:
    """Return the documents, lists, text and Nones in `text`, or name the line at fault."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it is over the limit of {MAX_CHARACTERS:,} characters")
    try:
        return _Builder(YAML(typ="safe", pure=True).parse(_with_plain_spaces(text))).build()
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


def _fault(event: events.Event, reason: str) -> InputError:
    return InputError(f"line {event.start_mark.line + 1}: {reason}")


def _text(scalar: events.ScalarEvent) -> str:
    """Return a scalar's text, joining the two surrogates that JSON escapes an emoji as."""
    return str(scalar.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass"))


class _Builder:
    """Builds lists, documents and text from the parser's events, stopping at the first limit."""

    def __init__(self, stream: Iterator[events.Event]) -> None:
        self._stream, self._anchors, self._values = stream, dict[str, Any](), 0

    def build(self) -> Any:
        data, starts = None, (e for e in self._stream if isinstance(e, events.DocumentStartEvent))
        for earlier, start in enumerate(starts):
            if earlier:
                raise _fault(start, "not valid YAML: a second document begins")
            data = self._value(next(self._stream), 1)
        return data

    def _value(self, event: Any, level: int) -> Any:
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise _fault(event, f"not valid YAML: found undefined alias {quote(event.anchor)}")
            if (value := self._anchors[event.anchor]) is ...:
                raise _fault(event, "nesting never ends, as a value contains itself")
            self._count(value, level)
            return value
        self._count(None, level)
        if event.tag and not re.fullmatch(r"!|tag:yaml.org,2002:\w+", event.tag):
            raise _fault(event, f"the tag {quote(event.tag)} is not allowed")
        self._anchors[event.anchor] = ...  # until the value is complete
        if isinstance(event, events.MappingStartEvent):
            value = self._document(event.flow_style, level + 1)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self._value(item, level + 1) for item in self._until_end()]
        elif event.style:
            value = _text(event)
        else:
            text = event.value.strip()
            value = None if text.lower() in _NOTHING else Unquoted(text)
        self._anchors[event.anchor] = value
        return value

    def _until_end(self) -> Iterator[Any]:
        return takewhile(lambda e: not isinstance(e, events.CollectionEndEvent), self._stream)

    def _document(self, is_flow: bool, level: int) -> Document:
        document, merged, name = Document(), list[Document](), ""
        for key in self._until_end():
            before, name = name, self._value(key, level)
            name = _text(key) if isinstance(key, events.ScalarEvent) else name
            if not isinstance(name, str):
                raise _fault(key, "a key must be a name")
            name, value = name.strip(), self._value(next(self._stream), level)
            if is_flow and value is None:
                # Between braces, `gamma: 0,3` is `gamma: 0` and a key `3` with no value.
                with located(f"line {key.start_mark.line + 1}: {before}"):
                    refuse_comma(f"{document.get(before)},{name}")
            if name in document.lines:
                raise _fault(key, f"{name} is given twice, first on line {document.lines[name]}")
            document.lines[name] = key.start_mark.line + 1
            if name != "<<" or getattr(key, "style", None):
                document[name] = value
                continue
            merged = value if isinstance(value, list) else [value]
            if not all(isinstance(source, Document) for source in merged):
                raise _fault(key, "not valid YAML: expected a mapping or a list of them to merge")
        # Own keys win, and come first, since their order can be a fleet's. Then earlier ones win.
        for name in ChainMap(*merged):
            source = next(source for source in (document, *merged) if name in source)
            document[name], document.lines[name] = source[name], source.lines[name]
        return document

    def _count(self, value: object, level: int) -> None:
        """Count a value, and all that it holds, against the limits."""
        self._values += 1
        if level > MAX_DEPTH:
            raise InputError(f"nesting is over the limit of {MAX_DEPTH} levels")
        if self._values > MAX_VALUES:
            raise InputError(
                f"it is over the limit of {MAX_VALUES:,} values, with aliases written out"
            )
        if isinstance(value, dict | list):
            for part in [*value, *value.values()] if isinstance(value, dict) else value:
                self._count(part, level + 1)


class _QuotingRepresenter(SafeRepresenter):
    """Quotes all text but ordinary words and paths, so that none can pass for another type."""

    def represent_text(self, text: str) -> ScalarNode:
        is_word = re.fullmatch(r"[A-Za-z][\w./-]*", text, re.ASCII)
        is_plain = is_word and text.lower() not in (*FLAG_WORDS, *_NOTHING)
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if is_plain else '"')


_QuotingRepresenter.add_representer(str, _QuotingRepresenter.represent_text)
