"""From a config file or a mapping, with overrides, to a validated config, and back to YAML."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from battleship_env import InputError
from battleship_env.internal import (
    RENAMED_KEYS,
    RULE_FIELDS,
    StrPath,
    as_written,
    find_name,
    guess_types,
    is_shadowed,
    located,
    match_name,
    parse_yaml,
    quote,
    read_document,
    to_yaml,
    unknown,
    user_path,
)

from ...support.importing import import_path_of, is_import_path
from . import ALGORITHMS, Config, OwnConfig
from .other_tools import advice

RUN_CONFIG = "config.yaml"
_COMMAND_LINE, _ARGUMENTS = "the command line", "the arguments"
_KEYS = tuple(dict.fromkeys(key for kind in ALGORITHMS.values() for key in kind.model_fields))
_PATH_KEYS = ("run_dir", "init_from", "opponent", "teacher", "placement")
_MAX_FAULTS = 10

ConfigLike = StrPath | Mapping[str, Any] | Config


@dataclass(frozen=True)
class Settings:
    """Values not yet validated.

    Attributes:
        path: The file that they came from. Its stem names the run.
        values: The value of each key.
        origins: Where each key was set, for messages.
        parts: What dotted overrides set inside a key's value. They are applied last, so that
            `rules.rows=8` holds whether `rules=salvo` comes before or after it.
    """

    path: Path
    values: dict[str, Any]
    origins: dict[str, str] = field(default_factory=dict)
    parts: dict[str, dict[str, Any]] = field(default_factory=dict)

    def override(self, key: str, value: Any, origin: str = _COMMAND_LINE) -> "Settings":
        """Return these settings with one more. A dotted key reaches into a mapping."""
        top, inner = _split_key(key)
        if top in ("network", "algorithm") and callable(value):
            value = import_path_of(value)
        values, parts = self.values | {top: value}, self.parts
        if inner:
            parts = parts | {top: parts.get(top, {}) | {inner: value}}
            values = {top: {}} | self.values
        return Settings(self.path, values, self.origins | {top: origin}, parts)

    def validate(self) -> Config:
        """Return the config, or raise one error that names every key at fault."""
        values, key = self._whole_values(), "algorithm"
        if not is_import_path(algorithm := values.get(key, "ppo")):
            with located(f"{self._origin(key)}: {key}"):
                values[key] = algorithm = match_name(key, algorithm, ALGORITHMS)
        if isinstance(values.get(key := "network_kwargs"), Mapping):
            with located(f"{self._origin(key)}: {key}"):
                values[key] = _network_options(values.get("network"), values[key])
        try:
            return ALGORITHMS.get(algorithm, OwnConfig).model_validate(values)
        except ValidationError as error:
            faults = error.errors()
            # A config from a later release is not at fault for keys that this one lacks.
            faults = [fault for fault in faults if fault["loc"] == ("version",)] or faults
            lines = dict.fromkeys(self._explain(fault, algorithm) for fault in faults[:_MAX_FAULTS])
            raise InputError("\n".join(lines)) from None

    def _whole_values(self) -> dict[str, Any]:
        """Return the values with the parts that dotted keys set."""
        values = dict(self.values)
        for key, parts in self.parts.items():
            whole = values.get(key) or {}
            if key == "rules":
                values[key] = {"rules": whole} | {f"rules.{name}": parts[name] for name in parts}
            elif isinstance(whole, Mapping):
                # An override replaces the entry that it spells, under that entry's own name.
                names = list(map(str, whole))
                values[key] = dict(whole) | {
                    name if name in whole else find_name(name, names) or name: value
                    for name, value in parts.items()
                }
            else:
                raise InputError(
                    f"{self._origin(key)}: {key} is {quote(whole)}, which has no keys to set"
                )
        return values

    def _origin(self, key: str) -> str:
        return self.origins.get(key, str(self.path))

    def _blame(self, reason: str) -> str:
        """Return where the keys that a reason names were set. An override goes before the file."""
        origins = [self.origins[key] for key in re.findall(r"\w+", reason) if key in self.origins]
        overrides = [origin for origin in origins if origin in (_COMMAND_LINE, _ARGUMENTS)]
        return [*overrides, *origins, str(self.path)][0]

    def _explain(self, fault: ErrorDetails, algorithm: str) -> str:
        key = str(fault["loc"][0]) if fault["loc"] else ""
        where = self._origin(key) if key else self._blame(fault["msg"])
        if fault["type"] == "extra_forbidden" and key in _KEYS:
            owners = [name for name, kind in ALGORITHMS.items() if key in kind.model_fields]
            return f"{where}: {key} is a key of {' and '.join(owners)}, not of {algorithm}"
        if algorithm in ALGORITHMS and (instead := advice(key, fault["input"])):
            return f"{where}: {instead}"
        if fault["type"] == "extra_forbidden":
            return f"{where}: {unknown('key', key, ALGORITHMS[algorithm].model_fields)}"
        reason = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if fault["type"] != "value_error":
            reason += f", not {quote(as_written(fault['input']))}"
        return f"{where}: {key}: {reason}" if key else f"{where}: {reason}"


def _snake_case(key: object) -> str:
    return "_".join(re.split(r"[\s-]+", str(key).lower().strip(" \t-")))


def _split_key(key: object) -> tuple[str, str]:
    """Return a key's proper name and what follows its dot. A bare rule is a part of `rules`."""
    top, _, inner = str(key).partition(".")
    if not inner and find_name(top, RULE_FIELDS):
        top, inner = "rules", top
    top = find_name(top, (*_KEYS, *RENAMED_KEYS)) or _snake_case(top)
    top = RENAMED_KEYS.get(top, top)
    return top, (top == "rules" and find_name(inner, RULE_FIELDS)) or inner.strip()


def canonical_key(key: object) -> str:
    """Return the one name of a key, whatever its spelling or alias: `Rows` is `rules.rows`."""
    top, inner = _split_key(key)
    return f"{top}.{_snake_case(inner)}".rstrip(".")


def _network_options(network: object, options: Mapping[str, Any]) -> dict[str, Any]:
    """Read a built-in network's options as our keys, but keep the spelling of a user's own."""
    typed: dict[str, Any] = guess_types(dict(options))
    try:
        json.dumps(typed, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"a run stores them, so they must be JSON data: {error}") from None
    if isinstance(network, str) and is_import_path(network):
        return typed
    read = {_snake_case(key): as_written(value) for key, value in typed.items()}
    if len(read) < len(typed):
        raise InputError(f"an option is given twice among {', '.join(typed)}")
    if "net_arch" in read:
        raise InputError("our options for net_arch are channels, the width, and layers, the depth")
    return read


def _with_all(settings: Settings, entries: Sequence[tuple[Any, Any, str]]) -> Settings:
    """Apply keys, values and origins from one source, in which no key may be spelt twice."""
    seen = set()
    for key, value, origin in entries:
        if (name := canonical_key(key)) in seen:
            raise InputError(f"{origin}: {name} is given twice")
        seen.add(name)
        settings = settings.override(key, value, origin)
    return settings


def shipped_configs() -> dict[str, Path]:
    """Return the configs that come with the package, by name."""
    folder = Path(str(resources.files("battleship_agents.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def read_settings(source: ConfigLike, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Read a shipped config's name, a file, a run folder or a mapping, and Python overrides."""
    if isinstance(source, Config):
        source = source.model_dump()
    if isinstance(source, Mapping):
        settings = _settled(Path(), [(key, value, "the config") for key, value in source.items()])
        algorithm = settings.values.get("algorithm")
        own = is_import_path(algorithm) and str(algorithm).partition(":")[2].lower()
        name = own or find_name(algorithm, ALGORITHMS) or "ppo"
        settings = replace(settings, path=Path(name))
    elif isinstance(source, str | os.PathLike):
        settings = _read_file(source)
    else:
        raise InputError(f"a config is a name, a file or a mapping, not {quote(source)}")
    entries = [(key, value, _ARGUMENTS) for key, value in (overrides or {}).items()]
    return _with_all(settings, entries)


def _read_file(source: StrPath) -> Settings:
    path = user_path(source)
    shipped = shipped_configs()
    name = find_name(source, shipped)
    if name and not (path.is_file() and is_shadowed(str(source), "config")):
        path = shipped[name]
    elif path.is_dir():
        if not (path / RUN_CONFIG).is_file():
            raise InputError(f"{path} is not a run folder: it has no {RUN_CONFIG}")
        # The folder may have been moved since it was made.
        return _read_file(path / RUN_CONFIG).override("run_dir", str(path))
    elif not path.exists():
        if path.suffix or len(path.parts) > 1 or not isinstance(source, str):
            raise InputError(f"there is no config file or run folder at {path}")
        raise InputError(unknown("config", source, shipped))
    document = read_document(path)
    return _settled(
        path, [(key, document[key], f"{path}: line {document.lines[key]}") for key in document]
    )


def _settled(path: Path, entries: Sequence[tuple[Any, Any, str]]) -> Settings:
    """Return a config's own settings, made whole, so that an override replaces all of a value."""
    settings = _with_all(Settings(path, {}), entries)
    return Settings(path, settings._whole_values(), settings.origins)


def split_overrides(overrides: Sequence[str]) -> dict[str, str]:
    """Return the text of each `key=value` by its key."""
    entries = []
    for override in overrides:
        key, equals, text = override.partition("=")
        if not (equals and key.strip()):
            raise InputError(f"an override is written key=value, not {quote(override)}")
        entries.append((key.strip(), text, _COMMAND_LINE))
    _with_all(Settings(Path(), {}), entries)  # refuses a key that is given twice
    return {key: text for key, text, _ in entries}


def parse_value(key: str, text: str) -> Any:
    """Read an override's value as YAML, except that a path or a name is taken as typed."""
    top, inner = _split_key(key)
    is_list = top == "opponent" and text.startswith("[") and text.endswith("]")
    is_path = top in _PATH_KEYS and text != "null" and not is_list
    if is_path or (not inner and top in ("rules", "opponent") and os.path.exists(text)):  # noqa: PTH110
        return text
    try:
        return parse_yaml(text)
    except InputError as error:
        reason = str(error).removeprefix("line 1: ")
        raise InputError(f"{_COMMAND_LINE}: {key}: {reason}") from None


def with_overrides(settings: Settings, texts: Mapping[str, str]) -> Settings:
    """Return `settings` with the values that were typed on the command line."""
    return _with_all(
        settings, [(k, parse_value(k, text), _COMMAND_LINE) for k, text in texts.items()]
    )


def config_to_yaml(config: Config) -> str:
    """Write every key of a config, so that the file repeats the run whatever the defaults."""
    return to_yaml(config.model_dump(mode="json"))
