"""A review in words, tables and printed heat maps."""

from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from battleship_env import Game, Rules, cell_name
from battleship_env.rules import describe_rules

from ...support.results import Table
from ..heat import heat_text
from ..notes import player_names, possessive, verdict
from .aim import Shot
from .analysis import PlayerReview

SHOT_HEADER = ("shot", "cell", "result", "chance", "best", "chance")


def headline(game: Game) -> str:
    """Say who played what, and how it ended."""
    one, other = player_names(game)
    return f"{one} against {other}, {describe_rules(game.rules)} rules. {verdict(game)}"


def shot_row(shot: Shot, rules: Rules) -> tuple[str, ...]:
    """Return a shot's entries under `SHOT_HEADER`. A tilde marks a sampled chance."""
    about = "" if shot.exact else "~"
    return (
        str(shot.number),
        cell_name(shot.report.cell, rules),
        shot.report.outcome,
        f"{about}{shot.chance:.0%}",
        cell_name(shot.best, rules),
        f"{about}{shot.best_chance:.0%}",
    )


def comparison(shot: Shot, rules: Rules) -> str:
    """Set a shot beside the best one, in a few words."""
    _, cell, _, chance, best, best_chance = shot_row(shot, rules)
    return f"{cell} {chance}" + (", the best" if best == cell else f", best {best} {best_chance}")


def summary(game: Game, review: PlayerReview) -> dict[str, str]:
    """Sum a review up, a sentence under each heading."""
    lines = {"Shots": "none so far."}
    if review.accuracy is not None:
        costliest = "; ".join(
            "#{} {} {} ({} {})".format(*row[:2], *row[3:])
            for row in (shot_row(shot, game.rules) for shot in review.costliest)
        )
        lines = {
            "Accuracy": f"{review.accuracy:.0%} of the best chances on offer; "
            f"{review.hits} of {len(review.shots)} shots hit.",
            "Luck": f"{review.luck:+.1f} hits, against the {review.expected_hits:.1f} "
            "that those shots deserved.",
            "Costliest": costliest or "none: every shot was the best.",
        }
    if hiding := review.hiding:
        lines["Fleet"] = (
            f"a strong shooter needs {hiding.mean_shots:.1f} ± {hiding.ci95:.1f} shots to sink it, "
            f"and {hiding.random_mean_shots:.1f} for a random one. It hides better than "
            f"{min(hiding.percentile, 99):.0f}% of random fleets."
        )
        lines["Giveaway"] = (
            f"{hiding.first_found}, hit first in {hiding.first_found_share:.0%} "
            f"of {hiding.tries} tries."
        )
    return lines


def summary_text(game: Game, review: PlayerReview) -> Text:
    """Return the summary with its headings in bold."""
    lines = summary(game, review).items()
    return Text("\n").join(Text.assemble((f"{key}: ", "bold"), line) for key, line in lines)


def print_reviews(game: Game, reviews: list[PlayerReview], *, every_map: bool) -> None:
    """Print each person's shots, the maps of the costliest or of all, and the summary."""
    console = Console()
    console.print(Text(headline(game), "bold"), soft_wrap=True)
    for review in reviews:
        whose = possessive(game, review.player)
        if review.shots:
            console.print()
            rows = [list(shot_row(shot, game.rules)) for shot in review.shots]
            Table(f"{whose} shots, and their chances of a hit", list(SHOT_HEADER), rows).show()
        if mapped := review.shots if every_map else review.costliest:
            which = "Each shot" if every_map else "The costliest shots"
            console.print(f"\n{which}, with chances in percent: > the shot, * the best cell\n")
            console.print(Columns([_heat_map(shot, game.rules) for shot in mapped], padding=(1, 4)))
        console.print(
            Text(f"\n{whose} game", "bold underline"), summary_text(game, review), sep="\n"
        )


def _heat_map(shot: Shot, rules: Rules) -> Text:
    grid = heat_text(shot.chances, shot.observation, {shot.best: "*", shot.report.cell: ">"})
    return Text.assemble(f"#{shot.number} {comparison(shot, rules)}\n", grid)
