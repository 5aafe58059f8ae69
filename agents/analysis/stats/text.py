"""The record in words and rows, for printing and for the screen."""

from collections.abc import Sequence

import numpy as np
from rich.text import Text

from battleship_env.internal import CellState, describe_rules, preset_name

from ..heat_map import heat_grid
from ..wording import counted
from .games import GameSummary
from .totals import Form, Pairing, Streaks

NO_GAMES = "No games yet. Start one with `battleship play`."
PAIRING_HEADER = ("opponent", "rules", "won", "lost")
GAME_HEADER = ("#", "date", "opponent", "rules", "result", "shots", "hits", "helped")
_BARS = "▁▂▃▄▅▆▇█"
_MOST_BARS, _LATELY = 30, 5


def pairing_row(pairing: Pairing) -> list[str]:
    """Return a pairing's entries under `PAIRING_HEADER`."""
    who = _versus(pairing.player, pairing.opponent)
    return [who, describe_rules(pairing.rules), str(pairing.wins), str(pairing.losses)]


def game_row(entry: GameSummary) -> list[str]:
    """Return a game's entries under `GAME_HEADER`."""
    rate = "" if entry.hit_rate is None else f"{entry.hit_rate:.0%}"
    figures = [str(entry.shots), rate, str(entry.helped or "")]
    rules = preset_name(entry.rules) or "custom"
    return [str(entry.number), entry.date, _versus(*entry.names), rules, entry.result, *figures]


def streak_line(streaks: Streaks) -> str:
    """Word the runs of wins and losses against agents, if there are any."""
    if not streaks.current:
        return ""
    won, run = streaks.current > 0, abs(streaks.current)
    now = counted(run, "win") if won else counted(run, "loss", "es")
    return f"Streak: {now}. Longest: {counted(streaks.most_wins, 'win')}."


def form_lines(form: Form) -> list[str]:
    """Word the best game, the accuracy over time and the hiding under one rule set."""
    best, rates = form.best, list(form.hit_rates.values())
    lines = [
        f"Best: {counted(best.shots, 'shot')}, against {best.names[1]} (#{best.number})."
        if best
        else "Best: no win yet."
    ]
    if rates:
        lately = f", {np.mean(rates[-_LATELY:]):.0%} lately" * (len(rates) > _LATELY)
        lines += [f"Accuracy: {np.mean(rates):.0%} of shots hit{lately}."]
        lines += [f"Over time: {_bars(rates)}"] * (len(rates) > 1)
    rim = f"Rim: {form.rim_share:.0%} of your hulls, {form.random_rim_share:.0%} at random."
    return [*lines, rim]


def hiding_map(form: Form) -> Text:
    """Draw the percentage of games with a ship on each cell."""
    return heat_grid(form.hiding, np.full(form.hiding.shape, CellState.UNKNOWN), {})


def _bars(values: Sequence[float]) -> str:
    """Draw a series as one line of bars, averaging neighbours where there are too many."""
    parts = np.array_split(np.array(values), min(len(values), _MOST_BARS))
    means = np.array([part.mean() for part in parts])
    levels = (means - means.min()) / (np.ptp(means) or 1)
    return "".join(_BARS[round(level * (len(_BARS) - 1))] for level in levels)


def _versus(player: str, opponent: str) -> str:
    return opponent if player == "You" else f"{player} v {opponent}"
