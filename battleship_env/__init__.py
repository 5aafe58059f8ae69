"""Battleship: the rules, a compiled engine, a referee, and environments for learning.

Importing the package registers `Battleship-v0`, `BattleshipDuel-v0`, `BattleshipText-v0` and the
memory tasks of POPGym and POBAX with Gymnasium. Only the names in `__all__` are public; the modules
behind them may change.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import gymnasium
from numpy.typing import DTypeLike

from . import compat  # noqa: F401 - first, so that it sees every other module imported
from .core.observation import DuelPlane, Plane
from .core.views import View
from .envs.memory_tasks import MEMORY_TASKS
from .envs.text import BattleshipTools
from .errors import IllegalLayoutError, IllegalMoveError, InputError
from .formats.arguments import checked
from .game.referee import Game, Outcome, Report
from .game.tracking import observe
from .notation.cells import cell_name, parse_cell
from .placement.placers import Placer
from .players.env_policy import take_seat
from .players.protocols import PastGame, Shooter, StatefulShooter
from .rules import Rules, RulesLike, Ship

if TYPE_CHECKING:
    from pettingzoo import AECEnv

__all__ = [
    "BattleshipTools",
    "DuelPlane",
    "Game",
    "IllegalLayoutError",
    "IllegalMoveError",
    "InputError",
    "Outcome",
    "PastGame",
    "Placer",
    "Plane",
    "Report",
    "Rules",
    "Ship",
    "Shooter",
    "StatefulShooter",
    "View",
    "aec_env",
    "cell_name",
    "observe",
    "parse_cell",
    "take_seat",
]

gymnasium.register(
    "Battleship-v0",
    entry_point="battleship_env.envs.solo:BattleshipEnv",
    vector_entry_point="battleship_env.envs.solo:BattleshipVectorEnv",
)
gymnasium.register(
    "BattleshipDuel-v0",
    entry_point="battleship_env.envs.duel:BattleshipDuelEnv",
    vector_entry_point="battleship_env.envs.duel:BattleshipDuelVectorEnv",
)
gymnasium.register("BattleshipText-v0", entry_point="battleship_env.envs.text:BattleshipTextEnv")
for _task in MEMORY_TASKS.values():
    gymnasium.register(
        _task.env_id,
        entry_point="battleship_env.envs.solo:BattleshipEnv",
        vector_entry_point="battleship_env.envs.solo:BattleshipVectorEnv",
        kwargs=_task.arguments(),
    )


@checked
def aec_env(
    rules: RulesLike = "classic",
    *,
    place_ships: bool = False,
    rewards: Mapping[str, float] | None = None,
    strict: bool = False,
    max_steps: int | None = None,
    render_mode: str | None = None,
    observation_view: str = "duel",
    observation_dtype: DTypeLike | None = None,
) -> "AECEnv":
    """Return the two-player game as a PettingZoo environment for `player_0` and `player_1`.

    Actions, rewards and arguments are those of `BattleshipDuel-v0`. An observation is a dict of
    the duel's planes, `observation`, and `action_mask`. The reset options are `first`, 0 or 1, and
    `layouts`, one for each player. `state()` gives both players' planes, for a centralised critic.
    """
    # PettingZoo is imported only by those who use it.
    from pettingzoo.utils import OrderEnforcingWrapper

    from .envs.aec import BattleshipAECEnv

    env = BattleshipAECEnv(
        rules,
        place_ships,
        rewards,
        strict,
        max_steps,
        render_mode,
        observation_view,
        observation_dtype,
    )
    return OrderEnforcingWrapper(env)
