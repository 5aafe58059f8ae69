"""The game line by line, for any terminal, a pipe or a screen reader."""

import io
import sys
from contextlib import suppress

from rich.text import Text

from battleship_env import InputError, Report

from ...analysis.heat_map import heat_grid
from ...analysis.partial_layout import PartialLayout
from ...analysis.stats import stats
from ...analysis.wording import verdict
from ...support.terminal import new_console, say
from .. import hints, messages, threads
from ..commands import Stage, command_in, commands_of, refuse_typo
from ..help import plain_help
from ..options import GameOptions, open_session
from ..session import GameSession, NextAction, favourite, keep_favourite
from . import boards
from .prompts import ask_for_game, is_interactive, read_line, waiting

_CLEAR_SCROLLBACK = "\x1b[3J"
_YES = {Stage.PLACING: "ready", Stage.OVER: "rematch"}
_CHANGE_THE_GRIDS = ("auto", "ready", "favourite", "back")
# Why a stage's command does nothing in another, and what can be typed in each.
_NOT_NOW = {
    Stage.PLACING: "firing has started",
    Stage.BATTLE: "firing has not started",
    Stage.OVER: "the game is not over",
    Stage.REVIEW: "the game is not over",
}
_INSTEAD = {
    Stage.PLACING: "type where a ship goes, auto, ready or help",
    Stage.BATTLE: "type a cell such as B4, hint, help or quit",
}


def play_plain(options: GameOptions) -> None:
    """Play on standard input and output until someone quits or the input ends."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # a stray byte ends no game
    with waiting(messages.loading(options.opponent)):
        session = open_session(options)
    try:
        with suppress(EOFError):
            while True:
                if is_interactive():
                    threads.ADVICE_THREAD.start(hints.prepare, session.rules)
                if _PlainGame(session).run() == "rematch":
                    with waiting(messages.loading(session.names[1])):
                        session = session.rematch()
                else:
                    options, session = _menu(options.after(session))
    finally:
        messages.say_farewell(session)


def _menu(options: GameOptions) -> tuple[GameOptions, GameSession]:
    """Ask for a game until the choices can be played."""
    while True:
        try:
            chosen = ask_for_game(options)
            with waiting(messages.loading(chosen.opponent)):
                return chosen, open_session(chosen)
        except (InputError, OSError) as error:
            print(messages.refusal(error))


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
        self._say(f"Battleship, {messages.pairing(session)}", "bold")
        for remark in session.remarks:
            self._say(remark, "yellow")
        if learning := messages.learning(session):
            self._say(f"{learning}\n--no-learn turns that off, and --forget makes it forget.")
        self._say("Type help for the rules and commands.")
        while self._next_action is None:
            if session.over:
                self._show(0)
                self._say(f"{verdict(self._game)} {messages.score(session)}", "bold")
                self._read_lines(0)
            elif session.agent_to_fire:
                self._let_agent_fire()
            else:
                self._take_turn()
        return self._next_action

    def _let_agent_fire(self) -> None:
        session, answers = self._session, list[Report]()
        with waiting(f"{session.names[1]} is aiming"):
            while not answers:
                answers = session.fire(session.agent_call())
        self._news += answers

    def _take_turn(self) -> None:
        session = self._session
        player = self._game.turn if session.to_place is None else session.to_place
        assert player is not None
        if session.two_people and player != self._viewer:
            self._hand_over(player)
        self._viewer = player
        self._show(player)
        warning = messages.seen_before(session, session.layouts[player])
        if warning and session.to_place is not None:
            self._say(warning, "yellow")
        session.prepare_hint()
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
                self._say(messages.refusal(error), "yellow")

    def _obey(self, player: int, line: str) -> bool:
        """Carry out a line, and return whether it has changed the grids."""
        stage, command = self._session.stage, command_in(line)
        command = _YES.get(stage, command) if command == "yes" else command
        if command == "no" and stage is Stage.OVER:
            raise EOFError
        offered = commands_of(stage) | commands_of(Stage.ALWAYS)
        offered |= commands_of(Stage.REVIEW) if stage is Stage.OVER else {}
        if command in offered:
            self._run(player, command)
            return command in _CHANGE_THE_GRIDS or self._session.stage is not stage
        if command is None:
            refuse_typo(line, offered)
        if stage is Stage.OVER:
            raise InputError("the game is over")
        if command is None and line:
            return self._move(player, line)
        why = f"{command} does nothing now" if command else "that line is empty"
        why = next((text for each, text in _NOT_NOW.items() if command in commands_of(each)), why)
        raise InputError(f"{why}; {_INSTEAD[stage]}")

    def _prompt(self, player: int) -> str:
        session = self._session
        if session.over:
            lessons = "lessons, " if session.learns else ""
            return f"Type rematch, review, try, {lessons}menu or quit> "
        who = f"{session.names[player]}. " if session.two_people else ""
        if session.to_place is None:
            left = f"{session.shots_left} left in this volley" if self._rules.has_volleys else ""
            left = left or session.turn_count
            return f"{who}Fire at ({left})> " if left else f"{who}Fire at> "
        if unplaced := session.layouts[player].unplaced():
            ship = self._rules.fleet[unplaced[0]]
            return f"{who}Place your {ship.name}, length {ship.length} (as A1 down), or auto> "
        return f"{who}Type ready, move a ship, or auto> "

    def _move(self, player: int, line: str) -> bool:
        """Place ships or call cells, and return whether that has changed the grids."""
        session = self._session
        if session.to_place is not None:
            session.arrange(player, session.layouts[player].typed(line))
            return True
        answers = [report for cell in session.read_calls(line) for report in session.fire(cell)]
        self._news += answers
        return bool(answers)

    def _run(self, player: int, command: str) -> None:
        session, layout = self._session, self._session.layouts[player]
        match command:
            case "auto":
                around = layout if layout.unplaced() else PartialLayout.empty(self._rules)
                session.arrange(player, around.completed(session.deal_rng))
            case "keep" | "favourite" if session.two_people:
                raise InputError("two people have no favourite fleet, since both could look at it")
            case "keep":
                keep_favourite(layout)
                self._say("Kept. Type favourite to place this fleet in another game.")
            case "favourite":
                session.arrange(player, favourite(self._rules))
            case "ready":
                session.ready(player)
            case "back" if player == 1:
                session.unready(0)
            case "back":
                raise InputError("there is no ready to take back")
            case "hint":
                with waiting(hints.waiting_for("Asking the expert")):
                    cell = session.hint([]).result()
                session.note_help(player, "hints")
                self._say(messages.hint(session, cell))
            case "map":
                view = session.view(1 - player, player)
                with waiting(hints.waiting_for("Counting layouts")):
                    chances = hints.odds(view.observation, self._rules)
                session.note_help(player, "heat_maps")
                self._say("The chance of a ship on each cell, in percent:")
                self._console.print(heat_grid(chances, view.states(), {}), soft_wrap=True)
            case "resign":
                if command_in(read_line(f"{messages.RESIGNING} Type yes or no> ")) == "yes":
                    session.resign(player)
            case "rematch":
                self._next_action = "rematch"
            case "review" | "try":
                from ...analysis.review import review  # its solver and scipy would slow the start
                from .review import offer_retries

                with waiting("Going through the game"):
                    result = review(self._game)
                if command == "review":
                    result.show()
                else:
                    offer_retries(result)
            case "lessons":
                with waiting("Going through your games"):
                    lessons = messages.lessons(session)
                self._say("\n".join(lessons))
            case "board":
                self._show(player)
            case "stats":
                with waiting("Reading your saved games"):
                    record = stats()
                record.show()
            case "menu":
                self._hide()
                messages.say_farewell(session)
                self._next_action = "menu"
            case "help":
                self._say(plain_help(self._rules))

    def _hide(self) -> None:
        """Clear one person's ships away before the other looks."""
        if self._session.two_people and self._viewer is not None:
            self._console.clear()
            if self._console.is_terminal and not self._console.is_dumb_terminal:
                self._console.file.write(_CLEAR_SCROLLBACK)

    def _hand_over(self, player: int) -> None:
        self._hide()
        if sys.stdin.isatty() and (self._viewer is not None or self._session.to_place != 0):
            self._tell_news()
            read_line(f"Pass the keyboard to {self._session.names[player]}, then Enter> ")

    def _show(self, viewer: int) -> None:
        session, panels = self._session, []
        placing = session.to_place is not None
        for owner in [viewer] if placing else [1] if self._game.solo else [viewer, 1 - viewer]:
            title = messages.fleet_title(self._game, owner)
            panels.append(boards.board_panel(title, session.view(owner, viewer), placing=placing))
        if self._game.solo and session.over:
            from ...analysis.review import expert_game

            with waiting(hints.waiting_for("The expert is trying the same fleet")):
                expert = expert_game(self._game)
            title = f"The expert's {len(expert.reports)} shots"
            panels.append(boards.board_panel(title, session.expert_view(expert)))
        self._console.print()
        self._console.print(boards.side_by_side(panels, self._rules.cols, self._console.width), "")
        self._tell_news()
        self._news.clear()

    def _tell_news(self) -> None:
        for line in boards.turns(self._game, self._news):
            self._console.print(line, soft_wrap=True)

    def _say(self, message: str, style: str = "") -> None:
        self._console.print(Text(message, style), soft_wrap=True)
