"""The record in words and rows, for printing and for the screen."""

from collections.abc import Sequence

import numpy as np
from rich.text import Text

from battleship_env.internal import CellState, describe_rules, preset_name

from ..heat_map import heat_grid
from ..notes import PERSON
from ..wording import counted
from .games import GameSummary
from .totals import Form, Pairing, Streaks, cover, finished_against_agents

NO_GAMES = "No games yet. Start one with `battleship play`."
PAIRING_HEADER = ("opponent", "rules", "won", "lost")
GAME_HEADER = ("#", "date", "opponent", "rules", "result", "shots", "accuracy", "helped")
_BARS = "▁▂▃▄▅▆▇█"
_LOW, _LATELY = 0.4, 5  # the accuracy of the lowest bar, and the games that "lately" means
_FEWEST_MAPPED, _MOST_MAPPED = 5, 30


def pairing_row(pairing: Pairing) -> list[str]:
    """Return a pairing's entries under `PAIRING_HEADER`."""
    who = _versus(pairing.player, pairing.opponent)
    return [who, describe_rules(pairing.rules), str(pairing.wins), str(pairing.losses)]


def game_row(entry: GameSummary) -> list[str]:
    """Return a game's entries under `GAME_HEADER`."""
    rate = "" if entry.accuracy is None else f"{entry.accuracy:.0%}"
    figures = [str(entry.shots), rate, str(entry.helped or "")]
    rules = preset_name(entry.rules) or "custom"
    who = "" if entry.practice else _versus(*entry.names)
    return [str(entry.number), entry.date, who, rules, entry.result, *figures]


def streak_line(streaks: Streaks) -> str:
    """Word the runs of wins and losses against agents, if there are any."""
    if not streaks.current:
        return ""
    won, run = streaks.current > 0, abs(streaks.current)
    now = counted(run, "win") if won else counted(run, "loss", "es")
    return f"Streak: {now}." + f" Longest: {counted(streaks.most_wins, 'win')}." * (
        streaks.most_wins > 0
    )


def progress_lines(games: Sequence[GameSummary]) -> list[str]:
    """Word the wins against agents, and the accuracy of the graded games from oldest to newest."""
    wins = [game.winner == PERSON for game in finished_against_agents(games)]
    lately = f", and {sum(wins[-10:])} of the last 10" * (len(wins) > 10)
    lines = [f"You have won {sum(wins):,} of {counted(len(wins), 'game')}{lately}."] * bool(wins)
    if graded := [game.accuracy for game in games if game.accuracy is not None]:
        now = f"{np.mean(graded[-_LATELY:]):.0%}"
        if len(graded) > _LATELY:
            now += f" lately, {np.mean(graded[:-_LATELY][:_LATELY]):.0%} at first"
        lines += [f"Accuracy, or how close you came to the best shots: {now}."]
        bars = "".join(_BARS[round(np.interp(a, (_LOW, 1), (0, len(_BARS) - 1)))] for a in graded)
        lines += [f"Over time: {graded[0]:.0%} {bars} {graded[-1]:.0%}"] * (len(graded) > 1)
    return lines


def form_lines(form: Form) -> list[str]:
    """Word the best game, the hits and the hiding under one rule set."""
    best, hits, shots = form.best, sum(g.hits for g in form.games), sum(g.shots for g in form.games)
    return [
        f"Best win: {counted(best.shots, 'shot')}, against {best.names[1]} (#{best.number})."
        if best
        else "No win yet.",
        f"{hits:,} of your {counted(shots, 'shot')} hit.",
        f"{form.rim_share:.0%} of your ship cells are on the edge.",
    ]


def hiding_map(form: Form) -> tuple[str, Text]:
    """Return a title, and in how many of the latest games a ship lay on each cell."""
    if len(form.games) < _FEWEST_MAPPED:
        return "Where you hide", Text(f"This is shown after {_FEWEST_MAPPED} games.")
    latest = form.games[-_MOST_MAPPED:]
    counts = cover(np.array([game.layout for game in latest]), form.rules) * len(latest)
    grid = heat_grid(counts / 100, np.full(counts.shape, CellState.UNKNOWN), {})  # as percentages
    return f"Your ships in {len(latest)} games", grid


def _versus(player: str, opponent: str) -> str:
    return opponent if player == "You" else f"{player} v {opponent}"
