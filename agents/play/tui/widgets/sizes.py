"""How much room each screen needs, and so how much a whole game does."""

import math

from textual.geometry import Size

from battleship_env import Rules

from .board import board_size

STANDARD_SIZE = Size(80, 24)
# What a screen needs besides its grid.
AROUND_PLACING = Size(38, 7)  # the list of ships; the borders and the lines above and below
AROUND_REVIEW = Size(47, 11)  # the list of shots; the summary, the borders and the other lines
AROUND_ADVICE = Size(42, 9)  # the list of answers; the borders and the lines above and below
BATTLE_LINES = 3  # the banner, the prompt and the footer
SIDE_FRAME = Size(4, 2)  # the border and the padding of each side of the battle
_ANSWER_LINES, _LEAST_LOG_LINES, _MOST_FLEET_LINES = 1, 2, 5


def fleet_lines(rules: Rules) -> int:
    """Return the height of the list of ships under a grid."""
    entries = len(rules.fleet) + (not rules.names_sinkings)  # the last counts the sinkings
    return min(math.ceil(entries / 2), _MOST_FLEET_LINES)


def around_side(rules: Rules) -> Size:
    """Return what one side of the battle needs besides its grid."""
    return SIDE_FRAME + Size(0, _ANSWER_LINES + fleet_lines(rules) + _LEAST_LOG_LINES)


def needed_for(rules: Rules, *arounds: Size) -> Size:
    """Return the smallest terminal for screens with one grid, and so much around it in each."""
    widths, heights = zip(STANDARD_SIZE, *(board_size(rules) + a for a in arounds), strict=True)
    return Size(max(widths), max(heights))


def game_size(rules: Rules) -> Size:
    """Return the smallest terminal that shows a game from placing to its review."""
    other_side = Size((board_size(rules) + around_side(rules)).width, BATTLE_LINES)
    return needed_for(rules, AROUND_PLACING, around_side(rules) + other_side, AROUND_REVIEW)
