"""The one table of commands. Typed words, keys, buttons and help are all made from it."""

import difflib
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from battleship_env import InputError
from battleship_env.internal import simplify

_LONGEST_WORD = 100


class Stage(Enum):
    """When a command applies. The value is its heading in the help."""

    PLACING = "While placing"
    BATTLE = "In battle"
    OVER = "Afterwards"
    REVIEW = "To learn from a game"
    ALWAYS = "At any time"
    QUESTION = "To a question"
    ADVICE = "In the adviser"
    WATCHING = "While watching"


class Command(NamedTuple):
    """Something that a person can ask for.

    Attributes:
        name: The word to type. A screen obeys it with its method `action_<name>`.
        summary: What the help says of it.
        synonyms: Other words for it, with spaces between them.
        key: Its keys on the full screen, in Textual's notation.
        label: What the footer and its button call it.
        argument: An example of what is typed after it.
    """

    name: str
    summary: str = ""
    synonyms: str = ""
    key: str = ""
    label: str = ""
    argument: str = ""


COMMANDS = {
    Stage.PLACING: (
        Command(
            "auto",
            "place the rest of the fleet at random, or deal it again",
            "random autoplace randomise randomize shuffle deal",
            key="a",
            label="Auto",
        ),
        Command("keep", "keep this fleet as your favourite", key="k"),
        Command("favourite", "place your favourite", "favorite fav", key="f"),
        Command("ready", "start the battle", "done start go ok okay", key="enter", label="Ready"),
        Command(
            "back",
            "with two people, let the first take ready back",
            "unready",
            key="backspace",
            label="Take Ready back",
        ),
    ),
    Stage.BATTLE: (
        Command("hint", "where the expert would fire", key="t", label="Hint"),
        Command("map", "the chance of a ship on each cell", "heat heatmap", "m", "Heat map"),
        Command("resign", "give the game up", "surrender giveup"),
    ),
    Stage.OVER: (
        Command("rematch", "play again and keep the score", "again playagain", "r", "Rematch"),
        Command("review", "go through the game", key="v", label="Review"),
        Command("lessons", "what an opponent that learns has noticed", key="l", label="Lessons"),
    ),
    Stage.REVIEW: (Command("try", "take one of your shots again", "retry", "t", "Try again"),),
    Stage.ALWAYS: (
        Command("board"),
        Command("stats", synonyms="record", key="s", label="Record"),
        Command("menu", synonyms="new newgame", key="n", label="New game"),
        Command("help", synonyms="?", key="question_mark,f1", label="Help"),
        Command("quit", synonyms="q exit", key="ctrl+q", label="Quit"),
    ),
    Stage.QUESTION: (Command("yes", synonyms="y"), Command("no", synonyms="n")),
    Stage.ADVICE: (
        Command("undo", "take the last line back", "u back oops", key="ctrl+z", label="Undo"),
        Command("fix", "correct an earlier answer", argument="B4 hit"),
        Command("new", "start another game", "newgame"),
        Command("volley", "under salvo, when 4 ships are left", argument="4"),
        Command("save", "keep the answers there from now on", argument="FILE.json"),
    ),
    Stage.WATCHING: (
        Command("next", synonyms="n step"),
        Command("back", synonyms="b"),
        Command("play", synonyms="p", key="space", label="Play"),
        Command("end", synonyms="e", key="end", label="End"),
        Command("map", synonyms="m", key="m", label="Heat map"),
    ),
}
# A line that is no command is a move. The help gives these examples before a stage's commands.
_MOVES = {
    Stage.PLACING: {"A1-A5, A1 down": "place the next ship; to move one, name it: Cruiser C3-E3"},
    Stage.BATTLE: {"B4": "fire; a volley may be typed on one line or on several"},
    Stage.ADVICE: {
        "miss, hit, sunk NAME": "the answer to the advised shot",
        "B4 miss": "the answer to any other shot",
        "A1 C3 miss, E5 hit": "several answers on one line",
        "E5 hit, the rest miss": "the answers to an advised volley",
    },
}
_GAME = (Stage.PLACING, Stage.BATTLE, Stage.OVER, Stage.REVIEW, Stage.ALWAYS, Stage.QUESTION)


def commands_of(stage: Stage | None = None) -> dict[str, Command]:
    """Return a stage's commands by name or, without a stage, all those of a game."""
    stages = _GAME if stage is None else (stage,)
    return {command.name: command for each in stages for command in COMMANDS[each]}


def command_in(line: str, stage: Stage | None = None) -> str | None:
    """Return the name of the command that a line spells, whatever its case or punctuation."""
    word, commands = simplify(line[:_LONGEST_WORD]).rstrip(".!"), commands_of(stage).values()
    return next((c.name for c in commands if word in (c.name, *c.synonyms.split())), None)


def refuse_typo(line: str, offered: Iterable[str]) -> None:
    """Refuse a lone word that is near to one of the commands on offer."""
    if line.isalpha() and (near := difflib.get_close_matches(line.casefold()[:20], list(offered))):
        raise InputError(f"there is no such command; did you mean {near[0]}?")


def usage(stage: Stage, width: int) -> list[str]:
    """List what can be typed in a stage, `width` wide, each with what it does."""
    commands = COMMANDS[stage]
    rows = _MOVES.get(stage, {}) | {f"{c.name} {c.argument}": c.summary for c in commands}
    if not any(rows.values()):
        return [", ".join(commands_of(stage))]
    return [f"{typed:{width}}{summary}" for typed, summary in rows.items()]
