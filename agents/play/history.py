"""The person's finished games, as an opponent that learns is shown them."""

import json
from contextlib import suppress

from battleship_env import Rules
from battleship_env.errors import InputError
from battleship_env.files import read_text, write_atomically
from battleship_env.game import replay
from battleship_env.game_agents import past_game
from battleship_env.protocols import PastGame
from battleship_env.record import Record
from battleship_env.rules import same_game

from . import saves
from .notes import AGENT, PERSON, people

# Both limits keep the start quick, however many games are saved.
MOST_GAMES, MOST_FILES = 30, 500
_FORGETTING = "forgotten.json"
_FORMAT = {"format": "battleship-forgotten", "version": 1}


def past_games(rules: Rules) -> list[PastGame]:
    """Return the latest games that the person played to the end against an agent, oldest first.

    Records that are damaged, unfinished, resigned, of other rules or of other players are passed
    over, and so are those from before `forget`.
    """
    since, games = _forgotten_until(), list[PastGame]()
    for stamp, file in reversed(saves.saved_games(MOST_FILES)):
        if stamp <= since or len(games) == MOST_GAMES:
            break
        with suppress(InputError, OSError):
            record = Record.from_json(read_text(file))
            if same_game(record.rules, rules):
                game = replay(record)
                if game.winner is not None and people(game) == (PERSON,):
                    games.append(past_game(game, AGENT))
    return games[::-1]


def forget() -> None:
    """Keep all games so far from opponents that learn. The games themselves stay."""
    saves.data_folder().mkdir(parents=True, exist_ok=True)
    text = json.dumps(_FORMAT | {"until": saves.stamp()}, indent=2)
    write_atomically(saves.data_folder() / _FORGETTING, text + "\n")


def _forgotten_until() -> str:
    path = saves.data_folder() / _FORGETTING
    with suppress(OSError, ValueError, RecursionError):
        match json.loads(read_text(path)):
            case {"until": str(until)}:
                return until
    # A damaged file still says that the person wanted to be forgotten, and its date says when.
    with suppress(OSError):
        return saves.stamp_of(path)
    return ""
