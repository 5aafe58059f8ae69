"""Mean shots of every shipped shooter. Name the presets to run, or none for all.

Each preset has a table of its own. The agents in it face the same fleets.
"""

import report

from battleship_agents import evaluate
from battleship_agents.arena.statistics import plus_minus

SEED = 2718  # kept for these tables: no config or weight was chosen on its fleets
GAMES = {"classic": 100_000, "named-hits": 10_000, "salvo": 10_000, "ten-ship": 10_000}
AGENTS = ["random", "hunt", "parity", "density", "ppo", "dqn"]


def main(preset: str) -> None:
    """Report one preset. A student is shipped for classic alone."""
    agents = AGENTS + ["student"] * (preset == "classic")
    scores = evaluate(agents, preset, games=GAMES[preset], seed=SEED)
    report.table(
        f"strength-{preset}",
        [f"`{preset}`, {GAMES[preset]:,} games", "Mean shots", "Without luck"],
        [
            [
                f"`{name}`",
                plus_minus(score.mean_shots, score.ci95),
                plus_minus(score.adjusted_shots, score.adjusted_ci95),
            ]
            for name, score in scores.items()
        ],
    )


if __name__ == "__main__":
    for part in report.parts(*GAMES):
        main(part)
