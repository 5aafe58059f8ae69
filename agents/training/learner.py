"""The contract for a user's own algorithm. It is plain torch."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Protocol

from torch import Tensor, nn


class Games(Protocol):
    """A learner's `n_envs` games. Every tensor is on the network's device, and is never reused."""

    @property
    def observations(self) -> Tensor:
        """`(games, planes, rows, cols)` int8."""

    @property
    def masks(self) -> Tensor:
        """`(games, cells)`, True where a shot is legal."""

    @property
    def hidden_fleets(self) -> Tensor:
        """`(games, cells)`: 0 for water, `i + 1` for ship `i`. A label, never an input."""

    @property
    def progress(self) -> float:
        """The share of `total_timesteps` that has been played, from 0 to 1."""

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Fire at a legal cell in each game. Return float rewards, and whether each game ended.

        A game that ends is replaced at once, and none is ever truncated.
        """


class Learner(ABC):
    """An algorithm that `algorithm: module:Class` names. Subclass it, and write `update`.

    Resuming restores the network, torch's generator, the games and the learner's attributes:
    numbers, arrays, tensors, generators, anything with `state_dict` and `load_state_dict`, and
    containers of these. So make modules, optimisers and generators in `__init__`.

    Attributes:
        defaults: Its own config keys, each with a default that also gives its type. It may also
            hold other defaults for the keys of every run.
        config: Every key as an attribute.
        network: What the config's `network` names. On observations it returns `preferences`, a
            `(games, cells)` score that is very low on closed cells, and `value`, `(games,)`. A
            checkpoint holds it alone, and fires at the highest preference.
        games: The games to learn from.
    """

    defaults: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, config: Any, network: nn.Module, games: Games) -> None:
        self.config, self.network, self.games = config, network, games

    @abstractmethod
    def update(self) -> Mapping[str, float | Tensor] | None:
        """Take some steps in `games`, learn, and return any figures to log as `train/NAME`.

        A run measures, saves and stops only between updates.
        """
