"""The keys of a league."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from battleship_env import InputError

from .common import MAX_STEPS, Formerly
from .fields import Number, Whole, one_of
from .learners import PPOConfig


class LeagueConfig(PPOConfig):
    """A league. Its shooters learn by PPO, and `total_timesteps` is shared among the rounds."""

    algorithm: Literal["league"] = "league"  # type: ignore[assignment]
    total_timesteps: Whole = Field(1_800_000, ge=1, le=MAX_STEPS)
    """The steps of all the rounds together."""
    rounds: Whole = Field(6, ge=1, le=100)
    """The number of rounds. Each adds one shooter and one placer."""
    score: Annotated[
        Literal["shots", "wins"], one_of("score", "shots", "wins"), Formerly("shots")
    ] = "shots"
    """Judge shooters and placers by `shots`, or by `wins` in duels against `density`."""
    search_games: Whole = Field(4000, ge=2, le=1_000_000)
    """Games played in search of each best response to a shooter."""
    variety: Number = Field(1.5, ge=0.01)
    """How strongly placers are held near uniform, in shots per nat of KL divergence."""
    placer_step: Number = Field(0.25, gt=0, le=1)
    """How far each new placer moves from the last one toward the best response."""
    random_placer_share: Number = Field(0.2, ge=0, le=1)
    """The share of a shooter's fleets that come from the random placers that it finds hardest."""
    uniform_share: Number = Field(0.35, ge=0, le=1)
    """The least share of its other fleets that are uniform."""
    style_share: Number = Field(0.1, ge=0, le=1)
    """The least share of its other fleets that come from the five styles, in equal parts."""
    newest_share: Number = Field(0.25, ge=0, le=1)
    """The least share of its other fleets that come from the newest placer."""
    smoothing: Number = Field(0.5, ge=0.01)
    """In a solved mixture, a placer this many shots weaker gets 1/e of the share."""
    naive_share: Number = Field(0.5, ge=0, le=1)
    """The share of opponents that the final placer expects to fire as `density` does."""
    table_games: Whole = Field(1000, ge=2, le=1_000_000)
    """Games behind each entry of the payoff table."""
    averaged_rounds: Whole = Field(3, ge=1, le=100)
    """The final shooter has the mean weights of this many last rounds."""
    temperature: Number = Field(0.015, ge=0)
    """The temperature at which the final shooter samples its shots."""

    @property
    def whim_share(self) -> float:
        """Another name for `random_placer_share`."""
        return self.random_placer_share

    @model_validator(mode="after")
    def _check_league(self) -> Self:
        if self.uniform_share + self.style_share + self.newest_share > 1:
            raise InputError("uniform_share, style_share and newest_share add up to more than 1")
        if self.placement:
            raise InputError("a league makes its own fleets, so it takes no placement")
        if self.opponent and self.score != "wins":
            raise InputError("a league takes an opponent only with `score: wins`")
        return self
