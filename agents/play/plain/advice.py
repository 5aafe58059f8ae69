"""The adviser line by line, for any terminal, a pipe or a screen reader."""

from contextlib import suppress

from battleship_env import InputError

from ...support.terminal import say
from .. import messages
from ..advice_session import AdviceSession, possible_answers
from ..commands import command_in
from ..help import ADVICE_HELP
from .prompts import read_line


def advise_line_by_line(session: AdviceSession) -> None:
    """Take answers from standard input until someone quits or the input ends."""
    print(f"Fire, and type the answer: {possible_answers(session.player.rules)}. help lists more.")
    session.advice.show()
    with suppress(EOFError):
        while True:
            cells = " ".join(session.advice.volley)
            line = read_line(f"Answer to {cells}> " if cells else "Type undo or quit> ")
            if command_in(line) == "help":
                print(*ADVICE_HELP, sep="\n")
            elif line:
                _obey(session, line)


def _obey(session: AdviceSession, line: str) -> None:
    before = session.advice
    try:
        print(session.obey(line))
    except InputError as error:
        print(messages.refusal(error))
    if session.advice is not before:
        session.advice.show()
        if session.save_error:
            say(session.save_error)
