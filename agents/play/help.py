"""The help of both front ends: the rules, the hunting tips, the controls and the marks."""

from battleship_env import Rules
from battleship_env.internal import describe_rules, explain_rules

from ..analysis.board_view import ship_letters
from .commands import Stage, commands_of, usage

ADVICE_HELP = (*usage(Stage.ADVICE, 23), "help, quit")
_KEYS = {name: command.key for name, command in commands_of().items()}
_CONTROLS = (
    "Placing: drag a ship to move it and click to turn it, or use Tab, the arrows and Space. "
    "Or type where it goes: B2 down.",
    "Firing: click a cell, or reach it with the arrows or type its name, then press Enter.",
    "A volley: mark cells the same way; again, or Backspace, unmarks. Enter fires it when full. "
    "Or type it on one line.",
    f"{_KEYS['map']} maps the chance of a ship in percent, o where the opponent may fire; "
    f"{_KEYS['hint']} gives a hint. Where that letter is also a column, press Enter after it.",
    "Page Up and Page Down scroll the calls. Esc lets you resign or go to the menu.",
)
_SCREEN_LEGEND = "● miss   X hit   ▒ sunk   - known water   ? marked   ! illegal   ( ) last shot"
_PLAIN_LEGEND = "~ not fired at   • miss   X hit   # ship   - known water   ? called"


def screen_help(rules: Rules) -> dict[str, list[str]]:
    """Return the points under each heading of the full screen's help."""
    return {
        f"Rules: {describe_rules(rules)}": explain_rules(rules),
        "Hunting tips": _tips(rules),
        "Controls": [*_CONTROLS, _SCREEN_LEGEND, *_letters(rules)],
    }


def plain_help(rules: Rules) -> str:
    """Return the help of the line-by-line game."""
    stages = (Stage.PLACING, Stage.BATTLE, Stage.OVER, Stage.REVIEW, Stage.ALWAYS)
    parts = (
        explain_rules(rules),
        ["\n  ".join([stage.value, *usage(stage, 18)]) for stage in stages],
        [_PLAIN_LEGEND, *_letters(rules)],
        ["\n  ".join(["Tips", *_tips(rules)])],
    )
    return "\n\n".join(map("\n".join, parts))


def _tips(rules: Rules) -> list[str]:
    """Return the hunting tips that hold under a rule set."""
    wanted = {
        "Ships fit in more ways near the middle, but people love the edges.": rules.touching,
        "Ships that may not touch find most room along the edges.": not rules.touching,
        "Hunt on one checkerboard colour: any ship of two cells or more is on it.": True,
        "Skip gaps that are too small for any ship still afloat.": True,
        "After a hit, try the side with most room. After two, follow the line.": True,
        "Count your hits when a ship sinks: any left over are a neighbour's.": (
            rules.touching and rules.names_sinkings and not rules.shows_sinkings
        ),
        "No sinking is announced, so follow every line of hits to both of its ends.": (
            not rules.announces_sinkings
        ),
        "The cells at the corners of a hit are always water.": not rules.touching,
        "Spread a hunting volley out, so that no two shots seek the same ship.": rules.has_volleys,
    }
    return [tip for tip, holds in wanted.items() if holds]


def _letters(rules: Rules) -> list[str]:
    """Explain the letters that named hits leave on the grid, if there are any."""
    ships = zip(ship_letters(rules), rules.fleet, strict=True)
    key = ", ".join(f"{letter} {ship.name}" for letter, ship in ships)
    return [f"A hit shows its ship's letter: {key}."] if rules.named_hits else []
