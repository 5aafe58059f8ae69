"""A review as text: sentences, rows and heat maps, for printing, the screen and the picture."""

from itertools import groupby

from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from battleship_env import Game, Rules, cell_name
from battleship_env.internal import cell_states

from ...support.results import Table
from ..heat_map import heat_grid
from ..notes import people, player_names, winner_of
from ..wording import counted, last_answer, matchup, possessive, verdict
from .labels import LABELS
from .players import PlayerReview
from .shots import Shot
from .timeline import Moment, turning_point

SIDE_HEADER = ("player", "shots", "hits", "accuracy", "luck", "poor", "helped", "fleet")
SHOT_HEADER = ("shot", "cell", "result", "chance", "best", "chance", "note")
_CLEAR_LEAD = 0.5  # hits; a smaller lead in aim or in luck is not given as a reason
_MOST_RUNS = 4


def headline(game: Game) -> str:
    """Say who played what, and how it ended."""
    return f"{matchup(game)}. {verdict(game)}"


def headed(lines: dict[str, str]) -> Text:
    """Return sentences after their headings, which are in bold."""
    return Text("\n").join(Text.assemble((f"{key}: ", "bold"), line) for key, line in lines.items())


def graph_title(game: Game) -> str:
    """Say whose chance the graph follows."""
    return f"{possessive(game, 0)} chance of winning"


def side_row(game: Game, side: PlayerReview) -> list[str]:
    """Return a side's entries under `SIDE_HEADER`."""
    return [
        player_names(game)[side.player],
        str(len(side.shots)),
        str(side.hits),
        "" if side.accuracy is None else f"{side.accuracy:.0%}",
        f"{side.luck:+z.1f}",
        str(sum(side.poor_shots.values())),
        str(sum(bool(shot.help) for shot in side.shots)),
        "" if side.hiding is None else f"beats {min(side.hiding.percentile, 99):.0f}%",
    ]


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
        ", ".join(filter(None, (shot.label, *shot.help))),
    )


def comparison(shot: Shot, rules: Rules) -> str:
    """Set a shot beside the best one, or its volley beside the expert's, in a few words."""
    if rules.has_volleys:
        return f"volley {shot.volley.number}, {shot.volley.grade:.0%} of expert's"
    _, cell, _, chance, best, best_chance, _ = shot_row(shot, rules)
    return f"{cell} {chance}" + (", the best" if best == cell else f", best {best} {best_chance}")


def explained(label: str) -> str:
    """Give a label with its meaning."""
    return f"{label.capitalize()}: {LABELS[label]}."


def story(game: Game, sides: list[PlayerReview], course: list[Moment]) -> dict[str, str]:
    """Say why the game was won and where it turned, as far as either is known."""
    if not course:
        return {}
    winner = winner_of(game)
    before, after = turning_point(course, winner)
    shooter, size = after.answers[0].player, len(after.answers)
    last = after.shots[shooter]
    which = f"shot {last}" if size == 1 else f"shots {last - size + 1}-{last}"
    whose = "your" if people(game) == (0,) else possessive(game, 0)
    lines = {} if game.winner is None else {"Why": _why(game, sides, game.winner)}
    lines["Turning point"] = (
        f"{possessive(game, shooter)} {which} ({last_answer(game, after.answers)[0].rstrip('.')}) "
        f"took {whose} chance from {before.chance:.0%} to {after.chance:.0%}."
    )
    return lines


def summary(game: Game, side: PlayerReview) -> dict[str, str]:
    """Sum one side's game up, a sentence under each heading."""
    lines = {"Shots": "none so far."}
    if side.accuracy is not None:
        best = "what expert's volleys were worth" if game.rules.has_volleys else "the best chances"
        costliest = "; ".join(_brief(shot, game.rules) for shot in side.costliest)
        poor = ", ".join(
            counted(count, label) if label == "long shot" else f"{count} {label}"
            for label, count in side.poor_shots.items()
        )
        lines = {
            "Accuracy": f"{side.accuracy:.0%} of {best}; "
            f"{side.hits} of {counted(len(side.shots), 'shot')} hit.",
            "Luck": f"{side.luck:+z.1f} hits, against the {side.expected_hits:.1f} "
            "that those shots deserved.",
            "Costliest": costliest or "none: every shot was the best.",
            "Poor shots": f"{poor or 'none'}.",
        }
        if side.player in people(game):
            lines["Help"] = _help(side)
    if hiding := side.hiding:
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


def print_shots(console: Console, game: Game, side: PlayerReview, *, every_map: bool) -> None:
    """Print a table of the shots, and the heat maps of all of them or of the costliest."""
    rules = game.rules
    header, rows = list(SHOT_HEADER), [list(shot_row(s, rules)) for s in side.shots]
    if rules.has_volleys:
        header.insert(1, "volley")
        for row, shot in zip(rows, side.shots, strict=True):
            is_first = shot.report.cell == next(iter(shot.volley.rivals))
            row.insert(1, f"{shot.volley.number}: {shot.volley.grade:4.0%}" * is_first)
    title = f"{possessive(game, side.player)} shots, and their chances of a hit"
    Table(title, header, rows, "\n".join(map(explained, side.poor_shots))).show()
    console.print()
    if mapped := side.per_volley if every_map else side.costliest:
        unit, best = ("volley", "expert's") if rules.has_volleys else ("shot", "the best cell")
        which = f"Each {unit}" if every_map else f"The costliest {unit}s"
        console.print(f"{which}, with chances in percent: > the {unit}, * {best}\n")
        console.print(Columns([_heat_map(shot, rules) for shot in mapped], padding=(1, 4)), "")


def _heat_map(shot: Shot, rules: Rules) -> Text:
    rivals = shot.volley.rivals
    pointers = dict.fromkeys(rivals.values(), "*") | dict.fromkeys(rivals, ">")
    number = "" if rules.has_volleys else f"#{shot.number} "
    grid = heat_grid(shot.chances, cell_states(shot.observation, rules), pointers)
    return Text.assemble(f"{number}{comparison(shot, rules)}\n", grid)


def _why(game: Game, sides: list[PlayerReview], winner: int) -> str:
    """Name the winner's leads in aim and in luck, the larger first. Both are counted in hits."""
    won, lost, name = sides[winner], sides[1 - winner], player_names(game)[winner]
    if won.accuracy is None or lost.accuracy is None:
        return f"{name} sank the whole fleet before a shot came back."
    # The side that fired more had more to give up, so aim is compared over the same offer.
    aim = (won.accuracy - lost.accuracy) * sum(shot.best_chance for shot in lost.shots)
    leads = {
        f"aimed better ({won.accuracy:.0%} against {lost.accuracy:.0%})": aim,
        f"had more luck ({won.luck:+z.1f} hits against {lost.luck:+z.1f})": won.luck - lost.luck,
    }
    reasons = sorted(leads, key=lambda reason: -leads[reason])
    if clear := [reason for reason in reasons if leads[reason] >= _CLEAR_LEAD]:
        return f"{name} {' and '.join(clear)}."
    return f"{name} led in neither aim nor luck, but got there first."


def _brief(shot: Shot, rules: Rules) -> str:
    if rules.has_volleys:
        return f"volley {shot.volley.number} ({shot.volley.grade:.0%})"
    row = shot_row(shot, rules)
    return "#{} {} {} ({} {})".format(*row[:2], *row[3:6])


def _help(side: PlayerReview) -> str:
    kinds = {"a hint": side.helped("hint"), "the heat map": side.helped("map")}
    uses = [f"{kind} for {_shots(numbers)}" for kind, numbers in kinds.items() if numbers]
    return f"{'; '.join(uses) or 'none'}."


def _shots(numbers: list[int]) -> str:
    """Write `shots 3, 7-9`, or only how many they are where that would be long."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    if len(runs) > _MOST_RUNS:
        return counted(len(numbers), "shot")
    spans = (str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
    return f"shot{'s' * (len(numbers) > 1)} {', '.join(spans)}"
