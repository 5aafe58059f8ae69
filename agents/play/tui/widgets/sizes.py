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
    return min(math.ceil(len(rules.fleet) / 2), _MOST_FLEET_LINES)


def around_side(rules: Rules) -> Size:
    """Return what one side of the battle needs besides its grid."""
    return SIDE_FRAME + Size(0, _ANSWER_LINES + fleet_lines(rules) + _LEAST_LOG_LINES)


def needed_for(rules: Rules, around: Size) -> Size:
    """Return the smallest terminal for a screen with one grid, and so much `around` it."""
    width, height = board_size(rules) + around
    return Size(max(width, STANDARD_SIZE.width), max(height, STANDARD_SIZE.height))


def game_size(rules: Rules) -> Size:
    """Return the smallest terminal that shows a game from placing to its review."""
    board = board_size(rules)
    side = board + around_side(rules)
    battle = Size(2 * side.width, side.height + BATTLE_LINES)
    needs = (STANDARD_SIZE, board + AROUND_PLACING, battle, board + AROUND_REVIEW)
    return Size(max(need.width for need in needs), max(need.height for need in needs))
