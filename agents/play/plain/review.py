"""Taking shots of a finished game again, line by line."""

from battleship_env import InputError
from battleship_env.internal import parse_cells

from ...analysis.board_view import BoardView
from ...analysis.review import Review, text
from ...support.terminal import new_console
from .. import messages
from .boards import board_panel
from .prompts import read_line


def offer_retries(review: Review) -> None:
    """Judge new shots in place of old ones, until an empty line. `quit` raises `EOFError`."""
    game, side = review.game, review.sides[0]
    shots = {str(shot.number): shot for shot in side.shots}
    worst = ", ".join(str(shot.number) for shot in side.costliest)
    prompt = f"Number of a shot to try again{f' (the worst: {worst})' * bool(worst)}, or Enter> "
    while shots and (number := read_line(prompt).lstrip("#")):
        try:
            if (shot := shots.get(number)) is None:
                raise InputError(f"the shots are numbered from 1 to {len(shots)}")
            task = messages.retry_task(game, shot.number, shot.volley.rivals)
            new_console().print(board_panel(task, BoardView.hidden(shot.observation, game.rules)))
            print(text.retry(game, shot, parse_cells(read_line("Fire at> "), game.rules)))
        except InputError as error:
            print(messages.refusal(error))
