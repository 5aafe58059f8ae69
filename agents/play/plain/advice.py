"""The adviser line by line, for any terminal, a pipe or a screen reader."""

from contextlib import suppress

from battleship_env.errors import InputError

from ...support.terminal import say
from .. import messages as words
from ..advice_session import AdviceSession
from ..commands import command_in
from ..help import ADVICE_HELP
from .prompts import read_line


def advise_line_by_line(desk: AdviceSession) -> None:
    """Take answers from standard input until someone quits or the input ends."""
    print("Fire, and type the answer: miss, hit, sunk Destroyer, or B4 miss. help lists more.")
    desk.advice.show()
    with suppress(EOFError):
        while True:
            cells = " ".join(desk.advice.volley)
            line = read_line(f"Answer to {cells}> " if cells else "Type undo or quit> ")
            if command_in(line) == "help":
                print(*ADVICE_HELP, sep="\n")
            elif line:
                _obey(desk, line)


def _obey(desk: AdviceSession, line: str) -> None:
    before = desk.advice
    try:
        print(desk.obey(line))
    except InputError as error:
        print(words.refusal(error))
    if desk.advice is not before:
        desk.advice.show()
        if desk.save_error:
            say(desk.save_error)
