"""Mean shots of every shipped shooter. The agents that play one preset face the same fleets."""

import report

from battleship_agents import evaluate
from battleship_agents.evaluation.statistics import plus_minus
from battleship_agents.registry import builtin_names
from battleship_env.rules import PRESETS

SEED = 2718  # kept for these tables: no config or weight was chosen on its fleets
CLASSIC_GAMES, OTHER_GAMES = 100_000, 5_000
NAMES = builtin_names(PRESETS["classic"])


def classic() -> None:
    """Report the plain mean, and the same without luck."""
    scores = evaluate(NAMES, games=CLASSIC_GAMES, seed=SEED)
    rows = [
        [
            f"`{name}`",
            plus_minus(score.mean_shots, score.ci95),
            plus_minus(score.adjusted_shots, score.adjusted_ci95),
        ]
        for name, score in scores.items()
    ]
    header = [f"`classic`, {CLASSIC_GAMES:,} games", "Mean shots", "Without luck"]
    report.table("strength-classic", header, rows)


def presets() -> None:
    """Report the other presets, each with the agents that are shipped for it."""
    columns = {}
    for preset, rules in list(PRESETS.items())[1:]:
        scores = evaluate(builtin_names(rules), rules, games=OTHER_GAMES, seed=SEED)
        columns[f"`{preset}`"] = {
            name: plus_minus(score.adjusted_shots, score.adjusted_ci95)
            for name, score in scores.items()
        }
    rows = [[f"`{name}`", *(each.get(name, "") for each in columns.values())] for name in NAMES]
    header = [f"Without luck, {OTHER_GAMES:,} games", *columns]
    report.table("strength-presets", header, [row for row in rows if any(row[1:])])


if __name__ == "__main__":
    for part in report.parts("classic", "presets"):
        {"classic": classic, "presets": presets}[part]()
