"""The keys of a league."""

from typing import Literal, Self

from pydantic import (
    Field,
    model_validator,
)

from battleship_env.errors import InputError

from .fields import Number, Whole
from .learners import PPOConfig


class LeagueConfig(PPOConfig):
    """A league. Its shooters learn by PPO, and `total_timesteps` is shared among the rounds."""

    algorithm: Literal["league"] = "league"  # type: ignore[assignment]
    rounds: Whole = Field(6, ge=1, le=100)
    """Best responses of each side."""
    search_games: Whole = Field(4000, ge=2, le=1_000_000)
    """Games played in search of each best response to a shooter."""
    variety: Number = Field(1.5, ge=0.01)
    """The shots that a placer gives up for each nat that it stays nearer to uniform."""
    placer_step: Number = Field(0.25, gt=0, le=1)
    """How far each new placer moves from the last one toward the best response."""
    whim_share: Number = Field(0.2, ge=0, le=1)
    """The share of a shooter's fleets that come from random habits which it finds hard."""
    uniform_share: Number = Field(0.35, ge=0, le=1)
    """The share of its other fleets that is kept for uniform ones."""
    style_share: Number = Field(0.1, ge=0, le=1)
    """The share of those that is split evenly among the styles."""
    newest_share: Number = Field(0.25, ge=0, le=1)
    """The newest placer's share of those. The table decides the rest."""
    smoothing: Number = Field(0.5, ge=0.01)
    """In a solved mixture, a placer this many shots weaker gets 1/e of the share."""
    naive_share: Number = Field(0.5, ge=0, le=1)
    """The share of opponents that the final placer expects to fire as `density` does."""
    table_games: Whole = Field(1000, ge=2, le=1_000_000)
    """Games behind each entry of the payoff table."""
    averaged_rounds: Whole = Field(3, ge=1, le=100)
    """The final shooter has the mean weights of this many last rounds."""
    temperature: Number = Field(0.015, ge=0)
    """How freely the league's shooter fires in play."""

    @model_validator(mode="after")
    def _check_league(self) -> Self:
        if self.uniform_share + self.style_share + self.newest_share > 1:
            raise InputError("uniform_share, style_share and newest_share add up to more than 1")
        if self.placement or self.opponent:
            raise InputError("a league makes its own fleets, so it takes no placement or opponent")
        return self
