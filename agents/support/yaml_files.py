"""Reading the YAML that users write: configs, overrides and custom rules."""

import re
from pathlib import Path
from typing import Any

import yaml

from battleship_env import Rules
from battleship_env.errors import InputError, quote
from battleship_env.files import StrPath, read_text
from battleship_env.reading import as_written
from battleship_env.rules import rules_from_data

MAX_DEPTH = 16
MAX_VALUES = 10_000  # with every alias written out
MAX_CHARACTERS = 100_000

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_INTEGER = re.compile(rf"[-+]?{_DIGITS}")
_DECIMAL = re.compile(rf"[-+]?(?:{_DIGITS}\.?(?:{_DIGITS})?|\.{_DIGITS})(?:[eE][-+]?[0-9]+)?")
_COMMA_NUMBER = re.compile(r"[-+]?[0-9]+(?:,[0-9]+)+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
# Text pasted from a web page has no-break spaces for its indents and after its colons.
_PASTED_SPACES = re.compile(r"(?:^|(?<=:))[ \u00a0]+", re.MULTILINE)
_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NOTHING = ("", "~", "null")
_MAX_NUMBER_LENGTH = 40


class Document(dict[str, Any]):
    """A mapping read from YAML, which knows the line of each of its keys."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[str, int] = {}


class _Loader(yaml.SafeLoader):
    """Refuses deep or huge input as it composes, before any recursion limit is near."""

    depth = nodes = 0

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        self.depth += 1
        self.nodes += 1
        _check_size(self.depth, self.nodes)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _check_size(depth: int, values: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"nesting is over the limit of {MAX_DEPTH} levels")
    if values > MAX_VALUES:
        raise InputError(f"it is over the limit of {MAX_VALUES:,} values, with aliases written out")


class _Builder:
    """Turns nodes into plain data.

    PyYAML's own constructor follows YAML 1.1, where `3e-4` is text, `010` is 8 and a repeated key
    silently wins.
    """

    def __init__(self) -> None:
        self._values = 0

    def build(self, node: yaml.Node, key: str, depth: int) -> Any:
        self._values += 1
        _check_size(depth, self._values)
        line = node.start_mark.line + 1
        if not re.fullmatch(r"tag:yaml.org,2002:\w+", node.tag):
            raise InputError(f"line {line}: the tag {quote(node.tag)} is not allowed")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, key, depth + 1) for item in node.value]
        assert isinstance(node, yaml.ScalarNode)
        if node.style is None and _COMMA_NUMBER.fullmatch(node.value):
            raise _comma_error(line, key, node.value)
        return node.value if node.style else _scalar(node.value)

    def _mapping(self, node: yaml.MappingNode, depth: int) -> Document:
        document, inherited, previous = Document(), {}, None
        for key_node, value in node.value:
            line = key_node.start_mark.line + 1
            if not isinstance(key_node, yaml.ScalarNode):
                raise InputError(f"line {line}: a key must be a name")
            key = key_node.value.strip()
            # Between braces, `gamma: 0,3` reads as `gamma: 0` and a key `3` with no value.
            if previous and value.value == "" and _COMMA_NUMBER.fullmatch(f"{previous[1]},{key}"):
                raise _comma_error(line, previous[0], f"{previous[1]},{key}")
            if key in document:
                first = document.lines[key]
                raise InputError(f"line {line}: {key} is given twice, first on line {first}")
            data = self.build(value, key, depth + 1)
            if key == "<<" and isinstance(data, dict):
                inherited.update(data)
            else:
                document[key], document.lines[key] = data, line
            previous = (key, value.value) if isinstance(value, yaml.ScalarNode) else None
        document.update({key: data for key, data in inherited.items() if key not in document})
        return document


def _comma_error(line: int, key: str, text: str) -> ValueError:
    return InputError(
        f"line {line}: {key or 'the value'} has a comma in {quote(text)}; "
        "write decimals with a point, as 0.5, and thousands as 1_000"
    )


def _scalar(text: str) -> Any:
    word = text.strip().lower().replace("−", "-")
    if len(word) <= _MAX_NUMBER_LENGTH:
        if _INTEGER.fullmatch(word):
            return int(word)
        if _DECIMAL.fullmatch(word):
            return float(word)
    return None if word in _NOTHING else _WORDS.get(word, text.strip())


def parse_yaml(text: str) -> Any:
    """Return the plain data in `text`, or raise a `ValueError` that names the line at fault."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it is over the limit of {MAX_CHARACTERS:,} characters")
    lines = _PASTED_SPACES.sub(lambda run: " " * len(run[0]), text).split("\n")
    for number, line in enumerate(lines, 1):
        content = line.strip()
        if (
            re.match(r" *\t", line)
            and content
            and not content.startswith(("#", '"', "{", "}", "]"))
        ):
            name = content.split(":")[0]
            raise InputError(f"line {number}: {quote(name)} is indented with a tab; use spaces")
    try:
        node = yaml.compose("\n".join(lines).replace("\t", " ").rstrip("\x1a"), _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        where = f"line {mark.line + 1}: " if mark else ""
        raise InputError(f"{where}not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}") from None
    return None if node is None else _Builder().build(node, "", 1)


def read_document(path: StrPath) -> Document:
    """Read a YAML file that holds one mapping."""
    text = read_text(path)
    try:
        data = parse_yaml(text)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if not isinstance(data, Document):
        found = "nothing" if data is None else quote(data)
        raise InputError(f"{path} must hold `key: value` lines, but holds {found}")
    return data


def read_rules(source: str) -> Rules:
    """Return the rules that a `--rules` value names: a preset, or a YAML or JSON file.

    The file holds the fields of `Rules`, or has them under `rules`, as a config does.
    """
    path = Path(source).expanduser()
    try:
        return Rules.preset(source)
    except ValueError:
        if not (path.suffix or path.is_file()):
            raise
    data = read_document(path)
    try:
        if as_written(data.get("version", 1)) != 1:
            raise InputError(f"format version {quote(data['version'])} is not this release's, 1")
        fields = {key: value for key, value in data.items() if key != "version"}
        return rules_from_data(fields.get("rules", fields))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
