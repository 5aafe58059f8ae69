"""The person's finished games, as an opponent that learns is shown them."""

from contextlib import suppress

from battleship_env import InputError, PastGame, Rules
from battleship_env.internal import (
    Player,
    Record,
    past_game,
    read_text,
    replay,
    same_game,
    user_code,
)

from ..analysis import saves
from ..analysis.notes import AGENT, PERSON, people

# Both limits keep the start quick, however many games are saved.
MOST_GAMES, MOST_FILES = 30, 500


def past_games(rules: Rules) -> list[PastGame]:
    """Return the latest games that the person played to the end against an agent, oldest first.

    Records that are damaged, unfinished, resigned, forgotten, of other rules or of other players
    are passed over.
    """
    games: list[PastGame] = []
    for _, file in reversed(saves.games_to_learn_from(MOST_FILES)):
        with suppress(InputError, OSError):
            record = Record.from_json(read_text(file))
            if same_game(record.rules, rules) and not record.solo:
                game = replay(record)
                if game.winner is not None and people(game) == (PERSON,):
                    games.append(past_game(game, AGENT))
        if len(games) == MOST_GAMES:
            break
    return games[::-1]


def lessons_of(adapted: Player) -> list[str]:
    """Return the habits that an opponent has found in the games it was shown, in its own words."""
    with user_code(adapted.name, adapted.agent):
        return [str(lesson) for lesson in getattr(adapted.agent, "lessons", list)()]
