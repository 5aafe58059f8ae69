"""From a config file and `key=value` overrides to a validated config, and back to YAML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from battleship_env.errors import InputError, quote
from battleship_env.reading import match_name, simplify, unknown
from battleship_env.rules import Rules, rules_to_data

from ..support.yaml_files import parse_yaml, read_document
from .config import ALGORITHMS, Config

RUN_CONFIG = "config.yaml"


@dataclass(frozen=True)
class Settings:
    """Values not yet validated, and where each key was set, for messages."""

    path: Path
    values: dict[str, Any]
    origins: dict[str, str] = field(default_factory=dict)

    def override(self, key: str, value: Any) -> "Settings":
        """Return these settings with one more. A dotted key reaches into a mapping."""
        top, _, inner = key.partition(".")
        top = _key_name(top)
        if inner:
            old = self.values.get(top)
            if top == "rules" and isinstance(old, str):
                old = rules_to_data(Rules.preset(old))
            value = {**(old if isinstance(old, dict) else {}), inner: value}
        origins = self.origins | {top: "the command line"}
        return Settings(self.path, self.values | {top: value}, origins)

    def validate(self) -> Config:
        """Return the config, or raise one error that names every key at fault."""
        try:
            algorithm = match_name("algorithm", self.values.get("algorithm", "ppo"), ALGORITHMS)
        except ValueError as error:
            raise InputError(f"{self.origins['algorithm']}: {error}") from None
        try:
            return ALGORITHMS[algorithm].model_validate(self.values | {"algorithm": algorithm})
        except ValidationError as error:
            faults = error.errors()
            # A config from a later release is not at fault for keys that this one lacks.
            faults = [fault for fault in faults if fault["loc"] == ("version",)] or faults
            raise InputError("\n".join(self._explain(f, algorithm) for f in faults[:10])) from None

    def _explain(self, fault: ErrorDetails, algorithm: str) -> str:
        key = str(fault["loc"][0]) if fault["loc"] else ""
        where = self.origins.get(key, str(self.path))
        if fault["type"] == "extra_forbidden":
            if owners := [name for name, kind in ALGORITHMS.items() if key in kind.model_fields]:
                return f"{where}: {key} is a key of {' and '.join(owners)}, not of {algorithm}"
            return f"{where}: {unknown('key', key, ALGORITHMS[algorithm].model_fields)}"
        if fault["type"] == "value_error":
            reason = fault["msg"].removeprefix("Value error, ")
        else:
            reason = f"{fault['msg'].removeprefix('Input ')}, not {quote(fault['input'])}"
        return f"{where}: {key}: {reason}" if key else f"{where}: {reason}"


def _key_name(key: str) -> str:
    return "_".join(key.lower().replace("-", " ").split())


def shipped_configs() -> dict[str, Path]:
    """Return the configs that come with the package, by name."""
    folder = Path(str(resources.files("battleship_agents.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def read_settings(source: str) -> Settings:
    """Read a config file, a shipped config's name, or a run folder."""
    path = Path(source).expanduser()
    shipped = shipped_configs()
    if not path.is_file() and simplify(source) in map(simplify, shipped):
        path = shipped[match_name("config", source, shipped)]
    elif path.is_dir():
        if not (path / RUN_CONFIG).is_file():
            raise InputError(f"{path} is not a run folder: it has no {RUN_CONFIG}")
        # The folder may have been moved since it was made.
        return read_settings(str(path / RUN_CONFIG)).override("run_dir", str(path))
    elif not path.exists():
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"there is no config file or run folder at {path}")
        raise InputError(unknown("config", source, shipped))
    document = read_document(path)
    settings = Settings(path, {})
    for written, value in document.items():
        key, line = _key_name(written), document.lines.get(written)
        if key in settings.values:
            raise InputError(f"{path}: line {line}: {key} is given twice")
        settings.values[key] = value
        settings.origins[key] = f"{path}: line {line}" if line else str(path)
    return settings


def split_overrides(overrides: Sequence[str]) -> dict[str, str]:
    """Return the text of each `key=value` by its key."""
    texts: dict[str, str] = {}
    for override in overrides:
        key, equals, text = override.partition("=")
        if not (equals and key.strip()):
            raise InputError(f"an override is written key=value, not {quote(override)}")
        if _key_name(key) in map(_key_name, texts):
            raise InputError(f"{key} is given twice on the command line")
        texts[key.strip()] = text
    return texts


def parse_value(key: str, text: str) -> Any:
    """Read an override's value as YAML, except that a path or a name is taken as typed."""
    if _key_name(key) in ("run_dir", "init_from", "opponent", "placement") and text != "null":
        return text
    try:
        return parse_yaml(text)
    except ValueError as error:
        reason = str(error).removeprefix("line 1: ")
        raise InputError(f"the command line: {key}: {reason}") from None


def with_overrides(settings: Settings, texts: Mapping[str, str]) -> Settings:
    """Return `settings` with the values that were typed on the command line."""
    for key, text in texts.items():
        settings = settings.override(key, parse_value(key, text))
    return settings


class _Dumper(yaml.SafeDumper):
    """Quotes any text that `parse_yaml`, which knows more numbers than PyYAML, would misread."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        is_word = text.replace("_", "").replace("-", "").isalpha() and parse_yaml(text) == text
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if is_word else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def config_to_yaml(config: Config) -> str:
    """Write every key of a config, so that the file repeats the run whatever the defaults."""
    text = yaml.dump(config.model_dump(), Dumper=_Dumper, sort_keys=False, allow_unicode=True)
    return text.replace("\u00a0", "\\_")  # an escape, which no reader takes for a space
