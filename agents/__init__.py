"""Everything that plays Battleship: baselines, a solver, networks, and the tools to train them.

Only the names in `__all__` are public; the modules behind them may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .loading import load
    from .solver import posterior

__all__ = ["load", "posterior"]

# Imported on first use, so that `battleship --help` waits for neither Numba nor torch.
_HOMES = {
    "BattleshipPolicy": ".networks.policy",
    "compare": ".training.comparison",
    "evaluate": ".arena.evaluation",
    "exploit": ".training.league.exploit",
    "export": ".exporting",
    "load": ".loading",
    "make_sb3_env": ".training.sb3_env",
    "posterior": ".solver",
    "review": ".play.review",
    "sweep": ".training.sweep",
    "tournament": ".arena.tournament",
    "train": ".training.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
