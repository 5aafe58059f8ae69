"""`tournament`: two-player games between every pair of agents, and their ratings."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np

from battleship_env import InputError, Rules
from battleship_env.arrays import Bools
from battleship_env.internal import RulesLike, Seed, checked, describe_rules, unknown

from ..support.plotting import Figure
from ..support.results import Result, Table
from ..support.terminal import progress_bar
from .chunks import Games, Series, chunk_sizes
from .duels import play_pairs, win_interval
from .lineup import Agents, load_lineup, workers_for
from .plots import win_rates_figure
from .statistics import bradley_terry
from .text_games import is_text, nothing_finished, reply_rates, text_duels, with_own_counts

MAX_AGENTS = 64


@dataclass(frozen=True, repr=False, eq=False)
class Tournament(Result):
    """The result of `tournament`.

    Attributes:
        rules: The rules that were played.
        series: The number of games over which agents remembered each other.
        wins: For each two names, in either order, whether the first won each game.
        replies: For each language model, its `illegal_rate` and its `random_shot_rate`.
    """

    rules: Rules
    series: int
    wins: dict[tuple[str, str], Bools]
    replies: dict[str, dict[str, float]] = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"replies": {}} | state)

    @cached_property
    def ratings(self) -> dict[str, float]:
        """Each agent's Bradley-Terry rating on the Elo scale, strongest first."""
        names = list(dict.fromkeys(one for one, _ in self.wins))
        totals = [[np.sum(self.wins.get((one, other), 0)) for other in names] for one in names]
        rated = zip(names, bradley_terry(np.array(totals, float)).tolist(), strict=True)
        return dict(sorted(rated, key=lambda entry: -entry[1]))

    def win_rate(self, agent: str, opponent: str) -> float:
        """Return the share of their games that `agent` won against `opponent`."""
        return float(self._games(agent, opponent).mean())

    def interval95(self, agent: str, opponent: str) -> tuple[float, float]:
        """Return the 95% interval of `win_rate`."""
        return win_interval(self._games(agent, opponent), self.series)

    def to_data(self) -> list[dict[str, Any]]:
        """Return each agent's rating and its record against each other, strongest first."""
        return [
            {
                "agent": name,
                "rating": round(rating, 1),
                **self.replies.get(name, {}),
                "matches": [
                    {
                        "opponent": other,
                        "games": len(self.wins[name, other]),
                        "series": self.series,
                        "wins": int(self.wins[name, other].sum()),
                        "win_rate": self.win_rate(name, other),
                        "interval95": self.interval95(name, other),
                    }
                    for other in self.ratings
                    if (name, other) in self.wins
                ],
            }
            for name, rating in self.ratings.items()
        ]

    def table(self) -> Table:
        """Return the standings, with each pair under the stronger of the two."""
        names, rows = list(self.ratings), []
        for rank, name in enumerate(names):
            lead = [name, f"{self.ratings[name]:.0f}"]
            for other in (each for each in names[rank + 1 :] if (name, each) in self.wins):
                (low, high), rate = self.interval95(name, other), self.win_rate(name, other)
                rows.append([*lead, other, f"{rate:.1%}", f"{low:.1%} to {high:.1%}"])
                lead = ["", ""]
        rows.append([*lead, "", "", ""])
        header = ["agent", "rating", "against", "wins", "95% interval"]
        footer = "\n".join(
            f"{name}: {rates['illegal_rate']:.1%} of replies were illegal, and "
            f"{rates['random_shot_rate']:.1%} of shots were fired at random."
            for name, rates in self.replies.items()
        )
        return Table(f"Tournament: {self._title()}", header, rows, footer)

    def _figure(self) -> Figure:
        """Draw how often each agent beats each other."""
        names = list(self.ratings)
        rates = [[np.mean(self.wins.get((one, other), np.nan)) for other in names] for one in names]
        return win_rates_figure(names, np.array(rates), self._title())

    def _title(self) -> str:
        games = max(map(len, self.wins.values()))
        series = f" in series of {self.series:,}" if self.series > 1 else ""
        return f"{describe_rules(self.rules)}, {games:,} games a pair{series}"

    def _games(self, agent: str, opponent: str) -> Bools:
        for name in (agent, opponent):
            if name not in self.ratings:
                raise InputError(unknown("agent", name, self.ratings))
        if (agent, opponent) not in self.wins:
            raise InputError(f"{agent} did not play {'itself' if agent == opponent else opponent}")
        return self.wins[agent, opponent]


@checked
def tournament(
    agents: Agents,
    rules: RulesLike | None = None,
    *,
    games: Games = 1000,
    series: Series = 1,
    seed: Seed = 0,
    trust: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Tournament:
    """Play two-player games between every pair of agents, and rate them.

    `games` is the number for each pair. The other arguments are those of `evaluate`.
    """
    total = sum(chunk_sizes(games, series))
    chosen, players = load_lineup(agents, rules, trust, sweeps=True)
    if not 2 <= len(players) <= MAX_AGENTS:
        raise InputError(f"a tournament takes from 2 to {MAX_AGENTS} agents, not {len(players)}")
    players = {name: with_own_counts(player) for name, player in players.items()}
    models = {name: player for name, player in players.items() if is_text(player)}
    others = {name: player for name, player in players.items() if name not in models}
    pairs, wins = list(combinations(players.values(), 2)), {}
    batched = list(combinations(others.values(), 2))
    with (
        workers_for(others, workers, scheduler) as executor,
        progress_bar("Playing", total * len(pairs), show=progress) as advance,
    ):
        play = partial(play_pairs, series=series, executor=executor, advance=advance)
        results = iter(play(batched, games, seed) if batched else ())
        for pair in pairs:
            won = (
                next(results) if pair in batched else text_duels(pair, total, series, seed, advance)
            )
            if len(won):
                one, other = pair[0].name, pair[1].name
                wins[one, other], wins[other, one] = won, ~won
    if not wins:
        raise nothing_finished(models)
    replies = {name: reply_rates(model.counts) for name, model in models.items()}
    return Tournament(chosen, series, wins, replies)
