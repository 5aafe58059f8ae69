"""The game line by line, for any terminal, a pipe or a screen reader."""

import difflib
import io
import sys
from itertools import groupby

from rich.console import Console, Group
from rich.status import Status
from rich.table import Table
from rich.text import Text

from battleship_env import Outcome, Report, cell_name, parse_cell
from battleship_env.errors import InputError
from battleship_env.rendering import Mark, as_text, marks
from battleship_env.rules import describe_rules

from ..support.terminal import say
from . import advice, words
from .notes import possessive, verdict
from .opening import Request, open_session
from .session import Session, Waters

_COMMANDS = """\
While placing
  A1-A5, A1 down    place the next ship; to move one, name it: Cruiser C3-E3
  auto              place the whole fleet at random
  ready             start the battle
  back              with two people, let the first take ready back
In battle
  B4                fire; a volley may be typed on one line or on several
  hint              ask where the expert would fire
At any time
  board, help, quit

~ not fired at   • miss   X hit   # ship   - known water   ? called"""
_ALIASES = {"?": "help", "q": "quit", "exit": "quit", "unready": "back"}
_COLOURS = {"~": "blue", "-": "cyan", "•": "bold bright_white", "X": "bold red", r"\?": "yellow"}
_OUTCOME_STYLES = {Outcome.MISS: "", Outcome.HIT: "red", Outcome.SUNK: "bold red"}
_MOST_FLEET_LINES, _FLEET_WIDTH = 6, 37
_CLEAR_SCROLLBACK = "\x1b[3J"


def play_line_by_line(request: Request) -> None:
    """Play on standard input and output until the game ends, someone quits or the input does."""
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a stray byte or an ASCII terminal ends no game
    with _waiting("Loading the opponent"):
        session = open_session(request)
    try:
        _PlainGame(session).run()
    finally:
        if farewell := words.farewell(session):
            say(farewell)


class _PlainGame:
    """Prints a game and obeys the lines typed at it."""

    def __init__(self, session: Session) -> None:
        self._session, self._game, self._rules = session, session.game, session.rules
        self._console = Console()
        self._viewer: int | None = None
        self._news: list[Report] = []  # kept to print under the next grids, where the eye is
        self._save_error: str | None = None

    def run(self) -> None:
        one, other = self._session.names
        self._say(
            f"Battleship, {describe_rules(self._rules)} rules: {one} against {other}.", "bold"
        )
        self._say("Type help for the rules and commands.")
        try:
            while self._game.winner is None:
                self._take_turn()
        except EOFError:
            return
        self._show(0)
        self._say(verdict(self._game), "bold")

    def _take_turn(self) -> None:
        session = self._session
        if session.agent_to_fire:
            self._news += session.fire(session.agent_shot())
            return
        player = self._game.turn if session.to_place is None else session.to_place
        assert player is not None
        if len(session.people) == 2 and player != self._viewer:
            self._hand_over(player)
        self._viewer = player
        self._show(player)
        obey = self._fire if session.to_place is None else self._place
        changed = False
        while not changed:
            line = self._read_command(player)
            try:
                changed = obey(player, line)
            except InputError as error:
                self._say(words.refusal(error), "yellow")

    def _read_command(self, player: int) -> str:
        """Return the next line that is a move, having answered those that only ask for a look."""
        while True:
            if self._session.save_error not in (None, self._save_error):
                say(str(self._session.save_error))
            self._save_error = self._session.save_error
            line = _read_line(self._prompt(player)).strip()
            match _command(line):
                case "quit":
                    raise EOFError
                case "board":
                    self._show(player)
                case "help":
                    self._say("\n".join([*words.explain(self._rules), "", _COMMANDS, "", "Tips"]))
                    self._say("\n".join(f"  {tip}" for tip in words.tips(self._rules)))
                case _:
                    return line

    def _prompt(self, player: int) -> str:
        session = self._session
        who = f"{session.names[player]}. " if len(session.people) == 2 else ""
        if session.to_place is None:
            volley = f" ({session.shots_left} left in this volley)" if self._rules.salvo else ""
            return f"{who}Fire at{volley}> "
        if unplaced := session.draft(player).unplaced():
            ship = self._rules.fleet[unplaced[0]]
            return f"{who}Place your {ship.name}, length {ship.length} (as A1 down), or auto> "
        return f"{who}Type ready, move a ship, or auto> "

    def _place(self, player: int, line: str) -> bool:
        session = self._session
        match _command(line):
            case "auto":
                session.arrange(player, session.random_draft())
            case "ready":
                session.ready(player)
            case "back" if player == 1:
                session.unready(0)
            case "back":
                raise InputError("there is no ready to take back")
            case "hint":
                raise InputError("hints come once firing has started; auto places a fleet for you")
            case "":
                raise InputError("that line is empty; type where a ship goes, auto, ready or help")
            case _:
                _refuse_typo(line, "auto", "ready")
                session.arrange(player, session.draft(player).typed(line))
        return True

    def _fire(self, player: int, line: str) -> bool:
        """Obey a line typed in battle, and return whether it brought answers."""
        session = self._session
        match _command(line):
            case "hint":
                with _waiting("Asking the expert"):
                    cell = advice.hint(self._game.observation(player), self._rules)
                self._say(f"The expert would fire at {cell_name(cell, self._rules)}.")
            case "auto" | "ready" | "back":
                raise InputError("firing has started, so the fleets stay where they are")
            case "":
                raise InputError("that line is empty; type a cell such as B4, hint, help or quit")
            case _:
                _refuse_typo(line, "hint")
                for cell in self._cells(line):
                    if reports := session.fire(cell):
                        self._news += reports
                        return True
        return False

    def _cells(self, line: str) -> list[int]:
        """Read one cell or, for a volley, several."""
        try:
            return [parse_cell(line, self._rules)]
        except InputError:
            names = line.replace(",", " ").replace(";", " ").split()
            if len(names) < 2 or min(map(len, names)) < 2:
                raise
        cells = [parse_cell(name, self._rules) for name in names]
        if len(cells) > (left := self._session.shots_left):
            raise InputError(f"that is {len(cells)} cells, but you have {left} to call")
        self._session.rehearse(cells)  # so that a line with a bad cell calls none
        return cells

    def _tell_news(self) -> None:
        """Print the calls, a turn to a line."""
        session = self._session
        for player, turn in groupby(self._news, lambda report: report.player):
            calls = [
                Text(words.call(session, shot), _OUTCOME_STYLES[shot.outcome]) for shot in turn
            ]
            who = (
                f"{session.names[player]} {'fire' if session.people == (player,) else 'fires'} at "
            )
            self._console.print(Text.assemble(who, Text("  ").join(calls)), soft_wrap=True)

    def _hand_over(self, player: int) -> None:
        """Hide one person's ships before the other looks."""
        if self._viewer is not None:
            self._console.clear()
            if self._console.is_terminal and not self._console.is_dumb_terminal:
                self._console.file.write(_CLEAR_SCROLLBACK)
        elif self._session.to_place == 0:
            return
        if sys.stdin.isatty():
            self._tell_news()
            line = _read_line(f"Pass the keyboard to {self._session.names[player]}, then Enter> ")
            if _command(line) == "quit":
                raise EOFError

    def _show(self, viewer: int) -> None:
        placing = self._session.to_place is not None
        sides = [self._side(owner, viewer) for owner in (viewer, 1 - viewer)[: 1 if placing else 2]]
        table = Table.grid(padding=(0, 6))
        if 2 * (2 * self._rules.cols + 2) + 6 <= self._console.width:
            table.add_row(*sides)
        else:
            for side in sides:
                table.add_row(side)
        self._console.print()
        self._console.print(table, "")
        self._tell_news()
        self._news.clear()

    def _side(self, owner: int, viewer: int) -> Group:
        waters = self._session.waters(owner, viewer)
        title = Text(f"{possessive(self._game, owner)} fleet", "bold")
        return Group(
            title, _grid(waters), _fleet(waters, placing=self._session.to_place is not None)
        )

    def _say(self, message: str, style: str = "") -> None:
        self._console.print(Text(message, style), soft_wrap=True)


def _waiting(what: str) -> Status:
    """Show a spinner, on a terminal only."""
    return Console(stderr=True).status(what)


def _read_line(prompt: str) -> str:
    print(prompt, end="", flush=True)
    echoed = False
    try:
        line = input()
        echoed = sys.stdin.isatty() and sys.stdout.isatty()
        return line
    finally:
        if not echoed:
            print()


def _command(line: str) -> str:
    word = line.strip().casefold()
    return _ALIASES.get(word, word)


def _refuse_typo(line: str, *commands: str) -> None:
    if line.isalpha():
        near = difflib.get_close_matches(line.casefold()[:20], [*commands, "board", "help", "quit"])
        if near:
            raise InputError(f"there is no such command; did you mean {near[0]}?")


def _grid(waters: Waters) -> Text:
    grid = marks(waters.observation)
    for ship in range(len(waters.ships.positions)):
        for cell in waters.ships.cells(ship):
            if grid.flat[cell] != Mark.HIT:
                grid.flat[cell] = Mark.SHIP
    letters, rows = as_text([grid]).split("\n", 1)
    text = Text(rows.rstrip("\n"))
    for symbol, style in _COLOURS.items():
        text.highlight_regex(symbol, style)
    return Text.assemble(letters, "\n", text)


def _fleet(waters: Waters, *, placing: bool) -> Table:
    """List the ships one to a line or, where that would push the grid off the screen, in a run."""
    fleet, table = waters.ships.rules.fleet, Table.grid(padding=(0, 1))
    if len(fleet) > _MOST_FLEET_LINES and not placing:
        table.add_column(width=_FLEET_WIDTH)
        for state, afloat, style in (("Afloat", True, ""), ("Sunk", False, "red")):
            ships = [ship for index, ship in enumerate(fleet) if waters.is_afloat(index) == afloat]
            listed = ", ".join(f"{ship.name} ({ship.length})" for ship in ships)
            table.add_row(Text(f"{state}: {listed or 'none'}", style))
        return table
    for index, (ship, where) in enumerate(zip(fleet, waters.ships.names(), strict=True)):
        afloat = waters.is_afloat(index)
        state = (where or "not placed") if placing else "afloat" if afloat else "sunk"
        table.add_row(Text(ship.name), str(ship.length), state, style="" if afloat else "red")
    return table
