"""The game line by line, for any terminal, a pipe or a screen reader."""

import io
import sys
import time
from contextlib import suppress

from rich.text import Text

from battleship_env import Report
from battleship_env.errors import InputError

from ...analysis.heat_map import heat_grid
from ...analysis.stats import stats
from ...analysis.wording import last_answer, possessive, verdict
from ...support.terminal import new_console, say
from .. import hints as advice
from .. import messages as words
from .. import threads
from ..commands import Stage, command_in, commands_of, refuse_typo
from ..help import plain_help
from ..options import GameOptions, open_session
from ..session import GameSession, NextAction
from . import boards as printing
from .prompts import ask_for_game, is_interactive, read_line, waiting

_CLEAR_SCROLLBACK = "\x1b[3J"


def play_plain(request: GameOptions) -> None:
    """Play on standard input and output until someone quits or the input ends."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # a stray byte ends no game
    with waiting(words.loading(request.opponent)):
        session = open_session(request)
    try:
        with suppress(EOFError):
            while True:
                if is_interactive():
                    threads.ADVICE_THREAD.start(advice.prepare, session.rules)
                if _PlainGame(session).run() is NextAction.REMATCH:
                    with waiting(words.loading(session.names[1])):
                        session = session.rematch()
                else:
                    request, session = _menu(request.after(session))
    finally:
        if farewell := words.farewell(session):
            say(farewell)


def _menu(request: GameOptions) -> tuple[GameOptions, GameSession]:
    """Ask for a game until the choices can be played."""
    while True:
        try:
            chosen = ask_for_game(request)
            with waiting(words.loading(chosen.opponent)):
                return chosen, open_session(chosen)
        except (InputError, OSError) as error:
            print(words.refusal(error))


class _PlainGame:
    """Prints one game and obeys the lines typed at it."""

    def __init__(self, session: GameSession) -> None:
        self._session, self._game, self._rules = session, session.game, session.rules
        self._console = new_console()
        self._viewer: int | None = None
        self._news: list[Report] = []  # kept to print under the next grids, where the eye is
        self._save_error: str | None = None
        self._next_action: NextAction | None = None

    def run(self) -> NextAction:
        session = self._session
        self._say(f"Battleship, {words.pairing(session)}", "bold")
        for remark in session.remarks:
            self._say(remark, "yellow")
        if learning := words.learning(session):
            self._say(f"{learning}\n--no-learn turns that off, and --forget makes it forget.")
        self._say("Type help for the rules and commands.")
        while self._next_action is None:
            if session.over:
                self._show(0)
                self._say(f"{verdict(self._game)} {words.score(session)}", "bold")
                self._read_lines(0)
            elif session.agent_to_fire:
                self._let_agent_fire()
            else:
                self._take_turn()
        return self._next_action

    def _let_agent_fire(self) -> None:
        session, answers = self._session, list[Report]()
        heard = last_answer(self._game, self._news[-1:])[0] if self._news else ""
        with waiting(f"{heard}  {session.names[1]} is aiming".strip()):
            time.sleep(threads.PAUSE if is_interactive() else 0)
            while not answers:
                answers = session.fire(session.agent_call())
        self._news += answers

    def _take_turn(self) -> None:
        session = self._session
        player = self._game.turn if session.to_place is None else session.to_place
        assert player is not None
        if len(session.people) == 2 and player != self._viewer:
            self._hand_over(player)
        self._viewer = player
        self._show(player)
        self._read_lines(player)

    def _read_lines(self, player: int) -> None:
        """Obey lines until one has changed the grids, or the person leaves."""
        while self._next_action is None:
            if self._session.save_error not in (None, self._save_error):
                say(str(self._session.save_error))
            self._save_error = self._session.save_error
            try:
                if self._obey(player, read_line(self._prompt(player))):
                    return
            except InputError as error:
                self._say(words.refusal(error), "yellow")

    def _obey(self, player: int, line: str) -> bool:
        """Carry out a line, and return whether it has changed the grids."""
        stage, command = self._session.stage, command_in(line)
        match command:
            case "board":
                self._show(player)
            case "help":
                self._say(plain_help(self._rules))
            case "stats":
                stats(progress=True).show()
            case "menu":
                self._leave()
            case _:
                if command is None:
                    refuse_typo(line, commands_of(stage) | commands_of(Stage.ALWAYS))
                if stage is Stage.OVER:
                    self._afterwards(command)
                else:
                    obey = self._place if stage is Stage.PLACING else self._fire
                    return obey(player, command, line)
        return False

    def _prompt(self, player: int) -> str:
        session = self._session
        if session.over:
            lessons = "lessons, " if words.learning(session) else ""
            return f"Type rematch, review, {lessons}menu or quit> "
        who = f"{session.names[player]}. " if len(session.people) == 2 else ""
        if session.to_place is None:
            left = f" ({session.shots_left} left in this volley)"
            return f"{who}Fire at{left * self._rules.has_volleys}> "
        if unplaced := session.layouts[player].unplaced():
            ship = self._rules.fleet[unplaced[0]]
            return f"{who}Place your {ship.name}, length {ship.length} (as A1 down), or auto> "
        return f"{who}Type ready, move a ship, or auto> "

    def _place(self, player: int, command: str | None, line: str) -> bool:
        session, layout = self._session, self._session.layouts[player]
        match command:
            case "auto":
                with waiting("Placing ships"):
                    session.arrange(player, session.deal(layout if layout.unplaced() else None))
            case "ready" | "yes":
                session.ready(player)
            case "favourite":
                session.arrange(player, session.favourite())
            case "keep":
                session.keep_favourite(layout)
                self._say("Kept. Type favourite to place this fleet in another game.")
                return False
            case "back" if player == 1:
                session.unready(0)
            case "back":
                raise InputError("there is no ready to take back")
            case None if line:
                session.arrange(player, layout.typed(line))
            case _:
                raise InputError(
                    f"{_why_not(command)}; type where a ship goes, auto, ready or help"
                )
        return True

    def _fire(self, player: int, command: str | None, line: str) -> bool:
        session = self._session
        match command:
            case "hint":
                with waiting(advice.waiting_for("Asking the expert")):
                    cell = advice.hint(self._game)
                session.note_help(player, "hints")
                self._say(words.hint(session, cell))
            case "map":
                view = session.view(1 - player, player)
                with waiting(advice.waiting_for("Counting layouts")):
                    chances = advice.odds(view.observation, self._rules)
                session.note_help(player, "heat_maps")
                self._say("The chance of a ship on each cell, in percent:")
                self._console.print(heat_grid(chances, view.states(), {}), soft_wrap=True)
            case "resign":
                session.resign(player)
                return True
            case None if line:
                for cell in session.read_calls(line):
                    if reports := session.fire(cell):
                        self._news += reports
                        return True
            case _:
                raise InputError(f"{_why_not(command)}; type a cell such as B4, hint, help or quit")
        return False

    def _afterwards(self, command: str | None) -> None:
        match command:
            case "rematch" | "yes":
                self._next_action = NextAction.REMATCH
            case "no":
                raise EOFError
            case "review":
                from ...analysis.review import (
                    review,  # with the solver and scipy, which would slow the start
                )

                review(self._game, progress=True).show()
            case "lessons":
                with waiting("Going through your games"):
                    lessons = words.lessons(self._session)
                self._say("\n".join(lessons))
            case _:
                raise InputError("the game is over")

    def _leave(self) -> None:
        self._hide()
        if farewell := words.farewell(self._session):
            say(farewell)
        self._next_action = NextAction.MENU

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
            printing.board_panel(
                f"{possessive(self._game, owner)} fleet",
                self._session.view(owner, viewer),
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
    """Say why a line that is no move, and no command of this stage, does nothing."""
    reasons = {
        Stage.PLACING: "firing has started",
        Stage.BATTLE: "firing has not started",
        Stage.OVER: "the game is not over",
    }
    otherwise = f"{command} does nothing now" if command else "that line is empty"
    return next((why for stage, why in reasons.items() if command in commands_of(stage)), otherwise)
