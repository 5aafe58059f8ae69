"""The paths under which earlier releases pickled this package's classes and public functions.

A pickle names a class by its module, so `OldPaths` makes those modules importable again.
"""

import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

MOVED = {
    "boards.Matches": "core.state.Matches",
    "boards.SoloBoards": "core.state.SoloBoards",
    "cells.cell_name": "notation.cells.cell_name",
    "cells.parse_cell": "notation.cells.parse_cell",
    "dealing.UniformPlacer": "placement.uniform.UniformPlacer",
    "dealing.uniform_placer": "placement.uniform.uniform_placer",
    "documents.Document": "formats.yaml_text.Document",
    "documents.Unquoted": "formats.yaml_text.Unquoted",
    "envs.seats.Seat": "compat._Seat",
    "game.Game": "game.referee.Game",
    "game.Outcome": "game.referee.Outcome",
    "game.Report": "game.referee.Report",
    "habits.Habit": "placement.biased.GibbsPlacer",
    "habits.Mixture": "placement.biased.MixturePlacer",
    "observation.DuelPlane": "core.observation.DuelPlane",
    "observation.Plane": "core.observation.Plane",
    "placers.FixedPlacer": "placement.placers.FixedPlacer",
    "placers.FleetSupply": "placement.placers.LayoutBuffer",
    "players.Player": "players.player.Player",
    "protocols.PastGame": "players.protocols.PastGame",
    "protocols.Placer": "placement.placers.Placer",
    "protocols.Shooter": "players.protocols.Shooter",
    "protocols.StatefulShooter": "players.protocols.StatefulShooter",
    "random_shooter.RandomShooter": "players.random_shooter.RandomShooter",
    "rewards.Rewards": "core.rewards.Rewards",
    "seating.Seated": "players.env_policy.EnvPolicy",
    "seating.take_seat": "players.env_policy.take_seat",
    "sides.Side": "players.runner.Runner",
    "styles.FleetSupply": "placement.placers.LayoutBuffer",
    "tracking.Tracker": "game.tracking.Tracker",
    "tracking.observe": "game.tracking.observe",
    "views.View": "core.views.View",
}


class _Seat:
    """One player's placing masks, which pickles of release 0.2 keep beside their matches."""

    _matches: Any
    _player: int
    _placing_masks: Any

    def merged(self, *others: "_Seat") -> Any:
        """Return the matches as `TwoPlayerGames`, which hold every player's masks."""
        from .envs.two_player import TwoPlayerGames

        matches, place_ships = self._matches, self._placing_masks is not None
        games = TwoPlayerGames(matches.rules, matches.count, None, None, place_ships)
        vars(games).update(vars(matches))
        for seat in (self, *others) if place_ships else ():
            games._placing_masks[seat._player] = seat._placing_masks
        return games


def old_modules(package: str, moved: Mapping[str, str]) -> set[str]:
    """Return every module and sub-package on the old paths."""
    paths = [path.split(".") for path in moved]
    return {".".join([package, *path[:end]]) for path in paths for end in range(1, len(path))}


class OldPaths:
    """An import hook that gives each old module its old names, whether or not it still exists."""

    def __init__(self, package: str, moved: Mapping[str, str]) -> None:
        self._moved = {f"{package}.{old}": f"{package}.{new}" for old, new in moved.items()}
        self._modules = old_modules(package, moved)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Return the spec of an old module, and leave any other to Python."""
        if name not in self._modules:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:  # gone, or a folder that only bytecode keeps
            spec = ModuleSpec(name, None, is_package=True)
        spec.loader = _Loader(name, spec.origin or "", self._moved)
        return spec


class _Loader(SourceFileLoader):
    """Runs a module's file if it has one, and imports a class's new home when it is asked for."""

    def __init__(self, name: str, path: str, moved: Mapping[str, str]) -> None:
        super().__init__(name, path)
        self._moved = moved

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = self._find
        if self.path:
            super().exec_module(module)

    def _find(self, name: str) -> Any:
        if (new := self._moved.get(f"{self.name}.{name}")) is None:
            raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
        module, _, name = new.rpartition(".")
        return getattr(import_module(module), name)


sys.meta_path.insert(0, OldPaths("battleship_env", MOVED))
