"""Everything that plays Battleship: baselines, a solver, networks, and the tools to train them.

Only the names in `__all__` are public; the modules behind them may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .arena.evaluation import evaluate
    from .arena.tournament import tournament
    from .exporting import export
    from .loading import load
    from .networks.policy import BattleshipPolicy
    from .play.adviser import advise
    from .play.review import review
    from .play.stats import stats
    from .play.watching import watch
    from .solver import posterior
    from .training.comparison import compare
    from .training.league.exploit import exploit
    from .training.run import train
    from .training.sb3_env import make_sb3_env
    from .training.sweep import sweep

__all__ = [
    "BattleshipPolicy",
    "advise",
    "compare",
    "evaluate",
    "exploit",
    "export",
    "load",
    "make_sb3_env",
    "posterior",
    "review",
    "stats",
    "sweep",
    "tournament",
    "train",
    "watch",
]

# Imported on first use, so that `battleship --help` waits for neither Numba nor torch.
_HOMES = {
    "BattleshipPolicy": ".networks.policy",
    "advise": ".play.adviser",
    "compare": ".training.comparison",
    "evaluate": ".arena.evaluation",
    "exploit": ".training.league.exploit",
    "export": ".exporting",
    "load": ".loading",
    "make_sb3_env": ".training.sb3_env",
    "posterior": ".solver",
    "review": ".play.review",
    "stats": ".play.stats",
    "sweep": ".training.sweep",
    "tournament": ".arena.tournament",
    "train": ".training.run",
    "watch": ".play.watching",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
