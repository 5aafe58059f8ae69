"""Real two-player games between every pair of agents."""

from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np

from battleship_env import Rules, Shooter
from battleship_env.arrays import Bools, Floats
from battleship_env.boards import Matches
from battleship_env.engine import NOBODY
from battleship_env.errors import InputError
from battleship_env.placers import draw_layouts, placer_of

from ..support.seeds import Purpose, stream
from .chunks import Advance, chunk_sizes, run_jobs
from .statistics import share_interval

MAX_AGENTS = 64
_MEAN_RATING, _RATING_SCALE = 1500, 400


def _play_chunk(
    players: Mapping[str, Shooter], rules: Rules, seed: int, chunk: int, games: int
) -> Bools:
    """Return whether the first player won each game. Games 2k and 2k + 1 mirror each other.

    The second of a pair swaps the seats, and the fleets too unless a player hides its own.
    """
    rng, every = stream(Purpose.TOURNAMENT, seed, chunk), np.arange(games)
    first, pairs = every % 2, every // 2
    fleets = np.array(
        [draw_layouts(placer_of(p, rules), rules, pairs[-1] + 1, rng) for p in players.values()]
    )
    swap = not any(getattr(shooter, "placer", None) for shooter in players.values())
    matches = Matches(rules, games)
    matches.start(every, first)
    for player in (0, 1):
        matches.place(player, every, fleets[player ^ (first * swap), pairs])
    while (matches.winner == NOBODY).any():
        for player, (name, shooter) in enumerate(players.items()):
            matches.play_turns(player, shooter, every, rng, name)
    return np.equal(matches.winner, 0)


def play_tournament(
    shooters: Mapping[str, Shooter],
    rules: Rules,
    games: int,
    seed: int,
    *,
    executor: Executor | None = None,
    advance: Advance | None = None,
) -> dict[tuple[str, str], Bools]:
    """Return, for each pair of agents, whether the first won each of `games` games."""
    if not 2 <= len(shooters) <= MAX_AGENTS:
        raise InputError(f"a tournament takes from 2 to {MAX_AGENTS} agents, not {len(shooters)}")
    pairs, chunks = list(combinations(shooters, 2)), list(enumerate(chunk_sizes(games)))
    jobs = (
        partial(_play_chunk, {name: shooters[name] for name in pair}, rules, seed, *chunk)
        for pair, chunk in product(pairs, chunks)
    )
    parts: dict[tuple[str, str], list[Bools]] = {pair: [] for pair in pairs}
    for (pair, _), wins in zip(product(pairs, chunks), run_jobs(jobs, executor), strict=True):
        parts[pair].append(wins)
        if advance:
            advance(len(wins))
    return {pair: np.concatenate(wins) for pair, wins in parts.items()}


def win_interval(wins: Bools) -> tuple[float, float]:
    """Return a 95% interval for the win rate, allowing for mirrored games being correlated."""
    rate = float(wins.mean())
    pairs = wins[: len(wins) // 2 * 2].reshape(-1, 2).mean(axis=1)
    if len(pairs) < 2 or not pairs.var():
        return share_interval(rate, len(wins))
    return share_interval(rate, rate * (1 - rate) * len(pairs) / pairs.var(ddof=1))


def ratings(wins: Floats) -> Floats:
    """Fit Elo-scale Bradley-Terry ratings to a matrix of wins.

    Each pair is given one drawn game, which keeps the rating of an unbeaten agent finite.
    """
    wins = wins + 0.5 * (1 - np.eye(len(wins)))
    games, logits = wins + wins.T, np.zeros(len(wins))
    for _ in range(100):  # Newton's method, with its steps held to a safe size
        chance = 1 / (1 + np.exp(logits[None] - logits[:, None]))
        weight = games * chance * (1 - chance)
        curvature = np.diag(weight.sum(axis=1)) - weight + 1
        step = np.linalg.solve(curvature, (wins - games * chance).sum(axis=1))
        logits += step / max(1, np.abs(step).max())
    return np.asarray(_MEAN_RATING + (logits - logits.mean()) * _RATING_SCALE / np.log(10))


def standings(results: Mapping[tuple[str, str], Bools]) -> list[dict[str, Any]]:
    """Return each agent's rating and its record against each other, strongest first."""
    both = {**results, **{(other, one): ~wins for (one, other), wins in results.items()}}
    names = list(dict.fromkeys(name for pair in results for name in pair))
    totals = [[both[one, other].sum() if one != other else 0 for other in names] for one in names]
    ranked = sorted(zip(ratings(np.array(totals, float)), names, strict=True), key=lambda r: -r[0])
    return [
        {
            "agent": name,
            "rating": round(float(rating), 1),
            "matches": [
                {
                    "opponent": other,
                    "games": len(both[name, other]),
                    "wins": int(both[name, other].sum()),
                    "win_rate": float(both[name, other].mean()),
                    "interval95": win_interval(both[name, other]),
                }
                for _, other in ranked
                if other != name
            ],
        }
        for rating, name in ranked
    ]
