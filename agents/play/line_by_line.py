"""The game line by line, for any terminal, a pipe or a screen reader."""

import io
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from battleship_env import Report, cell_name
from battleship_env.errors import InputError

from ..support.terminal import say
from . import advice, printing, threads, words
from .commands import command_in, refuse_typo
from .heat import heat_text
from .notes import possessive, verdict
from .opening import Request, open_session
from .prompts import ask_for_game, is_interactive, read_line, waiting
from .session import Sequel, Session
from .stats import stats

_HELP = """\
While placing
  A1-A5, A1 down    place the next ship; to move one, name it: Cruiser C3-E3
  auto              place the rest of the fleet at random, or deal it again
  keep, favourite   keep this fleet as your favourite; place your favourite
  ready             start the battle
  back              with two people, let the first take ready back
In battle
  B4                fire; a volley may be typed on one line or on several
  hint, map         where the expert would fire; the chance of a ship on each cell
  resign            give the game up
Afterwards
  rematch, review   play again and keep the score; go through the game
  lessons           what an opponent that learns has noticed
At any time
  board, stats, menu, help, quit"""
_ANY_TIME = ("board", "stats", "menu", "help", "quit")
_PLACING = ("auto", "ready", "back", "keep", "favourite")
_BATTLE = ("hint", "map", "resign")
_AFTERWARDS = ("rematch", "review", "lessons")
_CLEAR_SCROLLBACK = "\x1b[3J"


def play_line_by_line(request: Request) -> None:
    """Play on standard input and output until someone quits or the input ends."""
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a stray byte or an ASCII terminal ends no game
    with waiting(words.loading(request.opponent)):
        session = open_session(request)
    try:
        with suppress(EOFError):
            while True:
                if is_interactive():
                    threads.ADVICE_THREAD.start(advice.prepare, session.rules)
                if _Table(session).run() is Sequel.REMATCH:
                    with waiting(words.loading(session.names[1])):
                        session = session.rematch()
                else:
                    request, session = _menu(request.after(session))
    finally:
        if farewell := words.farewell(session):
            say(farewell)


def _menu(request: Request) -> tuple[Request, Session]:
    """Ask for a game until the choices can be played."""
    while True:
        try:
            chosen = ask_for_game(request)
            with waiting(words.loading(chosen.opponent)):
                return chosen, open_session(chosen)
        except (InputError, OSError) as error:
            print(words.refusal(error))


class _Table:
    """Prints one game and obeys the lines typed at it."""

    def __init__(self, session: Session) -> None:
        self._session, self._game, self._rules = session, session.game, session.rules
        self._console = Console()
        self._viewer: int | None = None
        self._news: list[Report] = []  # kept to print under the next grids, where the eye is
        self._save_error: str | None = None
        self._sequel: Sequel | None = None

    def run(self) -> Sequel:
        session = self._session
        self._say(f"Battleship, {words.pairing(session)} {words.score(session)}".strip(), "bold")
        for remark in session.remarks:
            self._say(remark, "yellow")
        if learning := words.learning(session):
            self._say(f"{learning}\n--no-learn turns that off, and --forget makes it forget.")
        self._say("Type help for the rules and commands.")
        while self._sequel is None:
            if session.over:
                self._show(0)
                self._say(f"{verdict(self._game)} {words.score(session)}", "bold")
                self._obey(0, self._afterwards)
            elif session.agent_to_fire:
                self._let_agent_fire()
            else:
                self._take_turn()
        return self._sequel

    def _let_agent_fire(self) -> None:
        session, answers = self._session, list[Report]()
        assert session.opponent is not None
        heard = words.last_answer(self._game, self._news[-1:])[0] if self._news else ""
        with waiting(f"{heard}  {session.names[1]} is aiming".strip()):
            time.sleep(threads.PAUSE if is_interactive() else 0)
            while not answers:
                answers = session.fire(session.opponent.choose())
        self._news += answers

    def _take_turn(self) -> None:
        session = self._session
        player = self._game.turn if session.to_place is None else session.to_place
        assert player is not None
        if len(session.people) == 2 and player != self._viewer:
            self._hand_over(player)
        self._viewer = player
        self._show(player)
        self._obey(player, self._fire if session.to_place is None else self._place)

    def _obey(self, player: int, move: Callable[[int, str], bool]) -> None:
        """Read lines until `move` says that one has changed the grids, or the person leaves."""
        while self._sequel is None:
            if self._session.save_error not in (None, self._save_error):
                say(str(self._session.save_error))
            self._save_error = self._session.save_error
            line = read_line(self._prompt(player))
            try:
                match command_in(line):
                    case "board":
                        self._show(player)
                    case "help":
                        self._help()
                    case "stats":
                        stats(progress=True).show()
                    case "menu":
                        self._leave()
                    case _ if move(player, line):
                        return
            except InputError as error:
                self._say(words.refusal(error), "yellow")

    def _prompt(self, player: int) -> str:
        session = self._session
        if session.over:
            lessons = "lessons, " if words.learning(session) else ""
            return f"Type rematch, review, {lessons}menu or quit> "
        who = f"{session.names[player]}. " if len(session.people) == 2 else ""
        if session.to_place is None:
            volley = f" ({session.shots_left} left in this volley)" if self._rules.salvo else ""
            return f"{who}Fire at{volley}> "
        if unplaced := session.draft(player).unplaced():
            ship = self._rules.fleet[unplaced[0]]
            return f"{who}Place your {ship.name}, length {ship.length} (as A1 down), or auto> "
        return f"{who}Type ready, move a ship, or auto> "

    def _place(self, player: int, line: str) -> bool:
        session, draft = self._session, self._session.draft(player)
        match command_in(line):
            case "auto":
                with waiting("Placing ships"):
                    session.arrange(player, session.deal(draft if draft.unplaced() else None))
            case "ready" | "yes":
                session.ready(player)
            case "favourite":
                session.arrange(player, session.favourite())
            case "keep":
                session.keep_favourite(draft)
                self._say("Kept. Type favourite to place this fleet in another game.")
                return False
            case "back" if player == 1:
                session.unready(0)
            case "back":
                raise InputError("there is no ready to take back")
            case None if line:
                refuse_typo(line, (*_PLACING, *_ANY_TIME))
                session.arrange(player, draft.typed(line))
            case command:
                why = "firing has not started" if command in _BATTLE else _why_not(command)
                raise InputError(f"{why}; type where a ship goes, auto, ready or help")
        return True

    def _fire(self, player: int, line: str) -> bool:
        session, known = self._session, self._game.observation(player)
        match command_in(line):
            case "hint":
                with waiting(advice.waiting_for("Asking the expert")):
                    cell = advice.hint(self._game)
                session.note_help(player, "hints")
                self._say(f"The expert would fire at {cell_name(cell, self._rules)}.")
            case "map":
                with waiting(advice.waiting_for("Counting layouts")):
                    chances = advice.odds(known, self._rules)
                session.note_help(player, "heat_maps")
                self._say("The chance of a ship on each cell, in percent:")
                self._console.print(heat_text(chances, known, {}), soft_wrap=True)
            case "resign":
                session.resign(player)
                return True
            case None if line:
                refuse_typo(line, (*_BATTLE, *_ANY_TIME))
                for cell in session.read_calls(line):
                    if reports := session.fire(cell):
                        self._news += reports
                        return True
            case command:
                why = "firing has started" if command in _PLACING else _why_not(command)
                raise InputError(f"{why}; type a cell such as B4, hint, help or quit")
        return False

    def _afterwards(self, player: int, line: str) -> bool:
        match command_in(line):
            case "rematch" | "yes":
                self._sequel = Sequel.REMATCH
            case "no":
                raise EOFError
            case "review":
                from .review import review  # with the solver and scipy, which would slow the start

                review(self._game, progress=True).show()
            case "lessons":
                with waiting("Going through your games"):
                    lessons = words.lessons(self._session)
                self._say("\n".join(lessons))
            case _:
                refuse_typo(line, (*_AFTERWARDS, *_ANY_TIME))
                raise InputError("the game is over")
        return False

    def _help(self) -> None:
        named = words.marks(self._rules)
        tips = [f"  {tip}" for tip in words.tips(self._rules)]
        parts = (words.explain(self._rules), [_HELP], [printing.LEGEND, *named], ["Tips", *tips])
        self._say("\n\n".join(map("\n".join, parts)))

    def _leave(self) -> None:
        self._hide()
        if farewell := words.farewell(self._session):
            say(farewell)
        self._sequel = Sequel.MENU

    def _hide(self) -> None:
        """Clear one person's ships away before the other looks."""
        if len(self._session.people) == 2 and self._viewer is not None:
            self._console.clear()
            if self._console.is_terminal and not self._console.is_dumb_terminal:
                self._console.file.write(_CLEAR_SCROLLBACK)

    def _hand_over(self, player: int) -> None:
        self._hide()
        if sys.stdin.isatty() and (self._viewer is not None or self._session.to_place != 0):
            self._tell_news()
            read_line(f"Pass the keyboard to {self._session.names[player]}, then Enter> ")

    def _show(self, viewer: int) -> None:
        placing = self._session.to_place is not None
        sides = [
            printing.side(
                f"{possessive(self._game, owner)} fleet",
                self._session.waters(owner, viewer),
                placing=placing,
            )
            for owner in (viewer, 1 - viewer)[: 1 if placing else 2]
        ]
        self._console.print()
        self._console.print(printing.side_by_side(sides, self._rules.cols, self._console.width), "")
        self._tell_news()
        self._news.clear()

    def _tell_news(self) -> None:
        for line in printing.turns(self._game, self._news):
            self._console.print(line, soft_wrap=True)

    def _say(self, message: str, style: str = "") -> None:
        self._console.print(Text(message, style), soft_wrap=True)


def _why_not(command: str | None) -> str:
    if command is None:
        return "that line is empty"
    return "the game is not over" if command in _AFTERWARDS else f"{command} does nothing now"
