"""A review in words, tables and printed heat maps."""

from string import ascii_uppercase

from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from battleship_env import Game, Rules, cell_name
from battleship_env.rendering import Mark, marks
from battleship_env.rules import describe_rules

from ...support.terminal import print_table
from .aim import Shot
from .analysis import Review
from .heat import heat_colours, heat_label, warmth
from .players import player_names, possessive, verdict

SHOT_HEADER = ("shot", "cell", "result", "chance", "best", "chance")
_PEGS = {Mark.MISS: ("•", "bold"), Mark.HIT: ("X", "bold red"), Mark.CLEARED: ("-", "dim")}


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


def summary(game: Game, review: Review) -> dict[str, str]:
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


def summary_text(game: Game, review: Review) -> Text:
    """Return the summary with its headings in bold."""
    lines = summary(game, review).items()
    return Text("\n").join(Text.assemble((f"{key}: ", "bold"), line) for key, line in lines)


def print_reviews(game: Game, reviews: list[Review], *, every_map: bool) -> None:
    """Print each person's shots, the maps of the costliest or of all, and the summary."""
    console = Console()
    console.print(Text(headline(game), "bold"), soft_wrap=True)
    for review in reviews:
        whose = possessive(game, review.player)
        if review.shots:
            console.print()
            rows = [shot_row(shot, game.rules) for shot in review.shots]
            print_table(f"{whose} shots, and their chances of a hit", SHOT_HEADER, rows)
        if mapped := review.shots if every_map else review.costliest:
            which = "Each shot" if every_map else "The costliest shots"
            console.print(f"\n{which}, with chances in percent: > the shot, * the best cell\n")
            console.print(Columns([_heat_map(shot, game.rules) for shot in mapped], padding=(1, 4)))
        console.print(
            Text(f"\n{whose} game", "bold underline"), summary_text(game, review), sep="\n"
        )


def _heat_map(shot: Shot, rules: Rules) -> Text:
    text = Text(f"#{shot.number} {comparison(shot, rules)}\n  ")
    text.append("".join(f"{letter:>3}" for letter in ascii_uppercase[: rules.cols]))
    levels = warmth(shot.chances, shot.observation)
    pointers = {shot.best: "*", shot.report.cell: ">"}
    for cell, mark in enumerate(marks(shot.observation).ravel().tolist()):
        if cell % rules.cols == 0:
            text.append(f"\n{cell // rules.cols + 1:2}")
        if mark in _PEGS:
            label, style = _PEGS[Mark(mark)]
        else:
            label = pointers.get(cell, "") + heat_label(shot.chances.item(cell))
            style = " on ".join(heat_colours(levels.item(cell)))
        text.append(f"{label:>3}", style)
    return text
