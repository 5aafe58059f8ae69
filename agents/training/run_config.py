"""The config of one run: what the caller gave, over what a resumed run has stored."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from battleship_env import InputError

from ..support.importing import is_import_path
from .config import Config
from .config.settings import RUN_CONFIG, ConfigLike, Settings, read_settings, shipped_configs
from .plan import AGENT_KEYS, Sources
from .run_folder import RESUME, default_folder, folder_of, stored_config


def resolve_config(
    source: ConfigLike | Settings, keys: Mapping[str, Any], sources: Sources, *, resume: bool
) -> tuple[Config, Config | None]:
    """Return the config to train with, which names its folder, and that of the run to resume.

    Objects given for keys that name agents are moved into `sources`.
    """
    assert not (keys and isinstance(source, Settings)), "settings have their overrides already"
    settings = source if isinstance(source, Settings) else read_settings(source, keys)
    settings = name_objects(settings, sources)
    config = settings.validate()
    if config.run_dir is None:
        folder = default_folder(settings.path.stem, latest=resume)
        settings = settings.override("run_dir", str(folder))
        config = settings.validate()
    stored = stored_config(folder_of(config), resume=resume)
    return (continued(settings, stored) if stored else config), stored


def continued(settings: Settings, stored: Config) -> Config:
    """Return a stored run's config, changed only in the keys that the user has set."""
    config = settings.validate()
    if config.algorithm != stored.algorithm:  # for `changes_on_resume` to refuse
        return config
    config = replace(settings, values=stored.model_dump() | _chosen_by_user(settings)).validate()
    if config.network.lower() == stored.network.lower():
        options = stored.network_kwargs | config.network_kwargs
        config = config.model_copy(update={"network_kwargs": options})
    return config


def name_objects(settings: Settings, sources: Sources) -> Settings:
    """Return the settings with a stand-in for each agent object, which moves into `sources`.

    A run folder may be someone else's, so an algorithm that only it names needs `trust`.
    """
    path, algorithm = settings.path, settings.values.get("algorithm")
    is_stored = (
        settings.origins.get("algorithm", "").startswith(f"{path}:") and path.name == RUN_CONFIG
    )
    if (
        is_stored
        and is_import_path(algorithm)
        and (path.parent / RESUME).exists()
        and not sources.trust
    ):
        raise InputError(
            f"the algorithm of {path.parent} is {algorithm}, and importing that runs its code. "
            "If you trust the run, pass --trust (trust=True in Python)"
        )
    names = {k: named(v, sources) for k, v in settings.values.items() if k in AGENT_KEYS}
    return replace(settings, values=settings.values | names)


def named(value: object, sources: Sources) -> object:
    """Return the value of a key that names agents, with stand-ins for any objects."""
    if isinstance(value, list | tuple):
        return [named(each, sources) for each in value]
    is_data = isinstance(value, str | PathLike | int | float | Mapping | None)
    return value if is_data else sources.name(value)


def _chosen_by_user(settings: Settings) -> dict[str, Any]:
    """Leave out the values of a shipped config, which may have changed since the run began."""
    if settings.path not in shipped_configs().values():
        return settings.values
    shipped = read_settings(str(settings.path)).origins
    return {k: v for k, v in settings.values.items() if settings.origins[k] != shipped.get(k)}
