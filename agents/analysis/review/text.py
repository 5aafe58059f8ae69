"""A review as text: sentences, rows and heat maps, for printing, the screen and the picture."""

from itertools import groupby

from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from battleship_env import Game, InputError, Plane, Rules, cell_name
from battleship_env.internal import cell_states, move_name

from ...solver.expert import ExpertShooter
from ...support.results import Table
from ..heat_map import heat_grid
from ..notes import AGENT, notes_of, people, player_names, winner_of
from ..wording import counted, last_answer, matchup, possessive, verdict
from .fleets import FleetRating
from .labels import LABELS
from .memory import Memory
from .players import PlayerReview
from .shots import Shot
from .timeline import Moment, turning_point
from .volleys import graded

KEY = (
    "Accuracy: how close the shots came to the best ones. "
    "Expected: the hits that those shots bring with ordinary luck."
)
SIDE_HEADER = ("player", "shots", "hits", "expected", "accuracy", "poor", "helped", "fleet")
SHOT_HEADER = ("shot", "cell", "result", "chance", "best", "chance", "note")
_CLEAR_LEAD = 0.5  # hits; a smaller lead in aim or in luck is not given as a reason
_MOST_RUNS, _AS_GOOD = 4, 0.995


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
        f"{side.expected_hits:.1f}" * side.is_graded,
        "" if side.accuracy is None else f"{side.accuracy:.0%}",
        str(sum(side.poor_shots.values())) * side.is_graded,
        str(sum(bool(shot.help) for shot in side.shots)),
        "" if side.hiding is None else _hiding(side.hiding)[0],
    ]


def map_key(rules: Rules) -> str:
    """Explain the marks on a shot's heat map."""
    if rules.has_volleys:
        return "The volley is marked >, and the expert's *."
    return "The shot is marked >, and the best one *."


def shot_row(shot: Shot, rules: Rules) -> tuple[str, ...]:
    """Return a shot's entries under `SHOT_HEADER`. A tilde marks a sampled chance."""
    about = "" if shot.exact else "~"
    return (
        str(shot.number),
        cell_name(shot.report.cell, rules),
        shot.report.outcome,
        f"{about}{shot.chance:.0%}",
        cell_name(shot.best, rules) * shot.volley.is_graded,
        f"{about}{shot.best_chance:.0%}" * shot.volley.is_graded,
        ", ".join(filter(None, (shot.label, *shot.help))),
    )


def comparison(shot: Shot, rules: Rules) -> str:
    """Set a shot beside the best one, or its volley beside the expert's, in a few words."""
    if not shot.volley.is_graded:
        return "not graded"
    if rules.has_volleys:
        return f"volley {shot.volley.number}, {shot.volley.grade:.0%} as good as the best"
    _, cell, _, chance, best, best_chance, _ = shot_row(shot, rules)
    return f"{cell} {chance}" + (", the best" if best == cell else f", best {best} {best_chance}")


def explained(label: str) -> str:
    """Give a label with its meaning."""
    return f"{label.capitalize()}: {LABELS[label]}."


def retry(game: Game, shot: Shot, cells: list[int]) -> str:
    """Say how good other calls would have been in a shot's place, but not what they would hit."""
    rules, old = game.rules, shot.volley
    if len(set(cells)) != len(old.rivals):
        raise InputError(f"name {counted(len(old.rivals), 'cell')}, as in that turn")
    for cell in cells:
        if not old.observation[Plane.OPEN].flat[cell]:
            raise InputError(f"{cell_name(cell, rules)} was no longer open at that turn")
    new = graded(old, list(dict.fromkeys(cells)), ExpertShooter(rules), hinted=True)
    chance = (
        "" if rules.has_volleys else f" It had a {new.chances.item(cells[0]):.0%} chance to hit."
    )
    if new.grade >= _AS_GOOD:
        return f"That is as good as any {move_name(rules)}!{chance}"
    change = new.grade - old.grade
    than = (
        "Much the same as" if abs(change) < 0.01 else "Better than" if change > 0 else "Worse than"
    )
    return f"{than} before: {new.grade:.0%} as good as the best {move_name(rules)}.{chance}"


def story(game: Game, sides: list[PlayerReview], course: list[Moment]) -> dict[str, str]:
    """Say why the game was won and where it turned, as far as either is known."""
    if not course:
        return {}
    lines = {} if game.winner is None else {"Why": _why(game, sides, game.winner)}
    if (memory := sides[1].memory) and memory.lessons and not _won_by_memory(game, sides[1]):
        lines["Memory"] = _remembered(game, memory)
    if swing := turning_point(course, winner_of(game)):
        before, after = swing
        shooter, size = after.answers[0].player, len(after.answers)
        last, answer = after.shots[shooter], last_answer(game, after.answers)[0].rstrip(".")
        which = f"shot {last}" if size == 1 else f"shots {last - size + 1}-{last}"
        whose = "your" if people(game) == (0,) else possessive(game, 0)
        lines["Turning point"] = (
            f"{possessive(game, shooter)} {which} ({answer}) took {whose} chance of winning "
            f"from {before.chance:.0%} to {after.chance:.0%}."
        )
    return lines


def summary(game: Game, side: PlayerReview) -> dict[str, str]:
    """Sum one side's game up, a sentence under each heading."""
    is_you = people(game) == (side.player,)
    lines = {"Shots": "not graded, since memory guided them." if side.shots else "none so far."}
    if side.accuracy is not None:
        poor = ", ".join(
            counted(count, label) if label == "long shot" else f"{count} {label}"
            for label, count in side.poor_shots.items()
        )
        costliest = "; ".join(_brief(shot, game.rules) for shot in side.costliest)
        who = "you" if is_you else player_names(game)[side.player]
        lines = {
            "Accuracy": f"{side.accuracy:.0%}. That is how close {who} came to the best shots.",
            "Luck": f"{_luck(side)}.",
            "Costliest": f"{costliest or 'none, since every shot was the best'}.",
            "Poor shots": f"{poor or 'none'}.",
        }
        if any(shot.help for shot in side.shots):
            lines["Help"] = _help(side)
    if hiding := side.hiding:
        often = "usually" if hiding.first_found_share > 0.5 else "the ship most often"
        ship = f"{'Your' if is_you else 'The'} {hiding.first_found}"
        lines["Fleet"] = f"{_hiding(hiding)[1]}. {ship} is {often} found first."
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
        which = f"Each {move_name(rules)}" if every_map else f"The costliest {move_name(rules)}s"
        console.print(f"{which}, with each cell's chance in percent. {map_key(rules)}\n")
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
    if won.memory and _won_by_memory(game, won):
        hits = f"{counted(won.hits, 'hit')}, where a stranger could expect {won.expected_hits:.0f}"
        return f"{_remembered(game, won.memory)} That brought it {hits}."
    if not (won.shots and lost.shots):
        return f"{name} sank the whole fleet before a shot came back."
    if won.accuracy is None or lost.accuracy is None:
        return f"{name} got there first. Memory guided one side's shots, so they are not compared."
    # The side that fired more had more to give up, so aim is compared over the same offer.
    aim = (won.accuracy - lost.accuracy) * sum(shot.best_chance for shot in lost.shots)
    leads = {
        f"aimed better ({won.accuracy:.0%} against {lost.accuracy:.0%})": aim,
        f"had more luck ({_luck(won)}, against {_luck(lost)})": won.luck - lost.luck,
    }
    reasons = sorted(leads, key=lambda reason: -leads[reason])
    least = max(_CLEAR_LEAD, leads[reasons[0]] / 3)
    clear = " and ".join(reason for reason in reasons if leads[reason] >= least)
    # A record may say that the opponent was learning without saying what it knew.
    unknown = winner == AGENT and (notes := notes_of(game)).learning and notes.memory is None
    doubt = " It had also learnt from your earlier games, which can look like luck." * unknown
    return f"{name} {clear or 'led in neither aim nor luck, but got there first'}.{doubt}"


def _won_by_memory(game: Game, side: PlayerReview) -> bool:
    """Return whether memory guided the winner's shots, and they hit more often than they should."""
    return game.winner == side.player and not side.is_graded and side.luck >= _CLEAR_LEAD


def _remembered(game: Game, memory: Memory) -> str:
    games = "game" if memory.games == 1 else f"{memory.games} games"
    lessons = "; ".join(memory.lessons) or "it fired where your ships had been"
    return f"{player_names(game)[AGENT]} remembered your last {games}: {lessons}."


def _luck(side: PlayerReview) -> str:
    return f"{counted(side.hits, 'hit')} where {side.expected_hits:.1f} were expected"


def _hiding(rating: FleetRating) -> tuple[str, str]:
    """Say how hard a fleet is to find: in a table, and in a sentence."""
    if rating.percentile < 35:
        return "easy to find", "easier to find than most fleets"
    if rating.percentile > 65:
        return "well hidden", "harder to find than most fleets"
    return "average", "about as hard to find as most fleets"


def _brief(shot: Shot, rules: Rules) -> str:
    if rules.has_volleys:
        return f"volley {shot.volley.number} was {shot.volley.grade:.0%} as good as the best"
    cell, best = cell_name(shot.report.cell, rules), cell_name(shot.best, rules)
    return f"shot {shot.number}: {best} was better than {cell}"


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
