"""The keys of a training config, each with its default, limits and description.

Nothing here imports torch, so a mistake in a config is reported at once.
"""

from .common import Config
from .league import LeagueConfig
from .learners import DQNConfig, ImitationConfig, PPOConfig
from .own import OwnConfig
from .recurrent import RecurrentConfig

__all__ = [
    "ALGORITHMS",
    "Config",
    "DQNConfig",
    "ImitationConfig",
    "LeagueConfig",
    "OwnConfig",
    "PPOConfig",
    "RecurrentConfig",
]

ALGORITHMS: dict[str, type[Config]] = {
    "ppo": PPOConfig,
    "dqn": DQNConfig,
    "imitation": ImitationConfig,
    "league": LeagueConfig,
    "recurrent-ppo": RecurrentConfig,
}
