"""How often `league` wins, in single games and in series, and how far it can be exploited."""

import report

from battleship_agents import evaluate, exploit, tournament
from battleship_agents.evaluation.statistics import plus_minus
from battleship_agents.evaluation.tournament import Tournament
from battleship_agents.registry import builtin_names
from battleship_env.rules import PRESETS

SEED = 2026
WEAK = ("random", "hunt", "parity")


def win_share(result: Tournament, agent: str, opponent: str) -> str:
    """Return the share of games that an agent won, with its 95% interval and their number."""
    (low, high), won = result.interval95(agent, opponent), result.wins[agent, opponent]
    return f"{won.mean():.1%} ({100 * low:.1f} to {100 * high:.1f}), {len(won):,}"


def wins(opponent: str, rules: str, games: int, series: int = 1) -> str:
    """Play `league` against an opponent, and return its share of the games."""
    result = tournament(["league", opponent], rules, games=games, series=series, seed=SEED)
    return win_share(result, "league", opponent)


def presets() -> None:
    """Play `league` against every other built-in agent, on every preset."""
    names = [name for name in builtin_names(PRESETS["classic"]) if name != "league"]
    rows = [
        [
            f"`{name}`",
            *(
                wins(name, preset, 1000 if name in WEAK else 3000 if name == "expert" else 6000)
                if name in builtin_names(rules)
                else ""
                for preset, rules in PRESETS.items()
            ),
        ]
        for name in names
    ]
    report.table("league-wins", ["Against", *(f"`{preset}`" for preset in PRESETS)], rows)


def series() -> None:
    """Play `league` in series on classic, where it learns its opponent."""
    rows = [
        [f"`{name}`", f"{length}", wins(name, "classic", games, length)]
        for name, length, games in (
            ("density", 10, 3000),
            ("density", 100, 2000),
            ("expert", 10, 1000),
        )
    ]
    report.table("league-series", ["Against", "Games in a series", "Wins"], rows)


def exploits() -> None:
    """Search for the worst fleets for `league`, and measure how well it hides."""
    games = 5000
    found = exploit("league", games=games, seed=SEED)
    hiding = evaluate("density", placement="league", games=games, seed=SEED)["density"]
    rows = [
        *found.table().rows,
        ["`density`, against its placer", plus_minus(hiding.mean_shots, hiding.ci95)],
    ]
    report.table("league-exploits", ["Test", f"Mean shots, {games:,} games"], rows)


if __name__ == "__main__":
    for part in report.parts("presets", "series", "exploits"):
        globals()[part]()
