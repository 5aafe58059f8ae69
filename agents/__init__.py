"""Everything that plays Battleship: baselines, a solver, networks, and the tools to train them.

Only the names in `__all__` are public; the modules behind them may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import compat  # noqa: F401 - lets old pickles open

if TYPE_CHECKING:
    from .analysis.advice import advise
    from .analysis.review import review
    from .analysis.stats import stats
    from .analysis.watch import watch
    from .evaluation.evaluate import evaluate
    from .evaluation.tournament import tournament
    from .exporting import export
    from .llm.positions import text_positions
    from .loading import load
    from .networks.policy import BattleshipPolicy
    from .solver import posterior, sample_fleets
    from .text_agent import TextAgent
    from .training.envs.sb3_env import make_sb3_env
    from .training.experiments import sweep
    from .training.experiments.comparison import compare
    from .training.league.exploit import exploit
    from .training.learner import Learner
    from .training.run import train

__all__ = [
    "BattleshipPolicy",
    "Learner",
    "TextAgent",
    "advise",
    "compare",
    "evaluate",
    "exploit",
    "export",
    "load",
    "make_sb3_env",
    "posterior",
    "review",
    "sample_fleets",
    "stats",
    "sweep",
    "text_positions",
    "tournament",
    "train",
    "watch",
]

# Imported on first use, so that `battleship --help` waits for neither Numba nor torch.
_HOMES = {
    "BattleshipPolicy": ".networks.policy",
    "Learner": ".training.learner",
    "TextAgent": ".text_agent",
    "advise": ".analysis.advice",
    "compare": ".training.experiments.comparison",
    "evaluate": ".evaluation.evaluate",
    "exploit": ".training.league.exploit",
    "export": ".exporting",
    "load": ".loading",
    "make_sb3_env": ".training.envs.sb3_env",
    "posterior": ".solver",
    "review": ".analysis.review",
    "sample_fleets": ".solver",
    "stats": ".analysis.stats",
    "sweep": ".training.experiments",
    "text_positions": ".llm.positions",
    "tournament": ".evaluation.tournament",
    "train": ".training.run",
    "watch": ".analysis.watch",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
