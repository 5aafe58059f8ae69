"""The battle, from the first shot to the offer of another."""

import asyncio
from contextlib import suppress
from string import ascii_lowercase
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.events import Click, Key, Paste
from textual.geometry import Size
from textual.widgets import Static

from battleship_env import Report, cell_name
from battleship_env.errors import InputError
from battleship_env.notation import parse_cells

from .. import advice, threads, words
from ..commands import command_in
from ..notes import PERSON
from ..session import Session
from ..threads import ADVICE_THREAD, AGENT_THREAD
from . import captions
from .aiming import Aim, Order
from .board import LEFT_BUTTON
from .overlays import Overlays
from .page import Control
from .sequels import AFTERWARDS, SequelPage
from .side import Side
from .sizes import BATTLE_LINES
from .tiles import CURSOR, Peg, lay_heat, point_out, tiles_of

# A letter acts at once, unless it is also a column. Then it is typed and entered, like a word.
_SHORTCUTS = {"m": "map", "o": "inclination", "t": "hint", "?": "help"}
_TYPED_COMMANDS = ("map", "hint", "help", "resign", "menu", "quit")
_ALWAYS = ("help", "escape", "scroll_logs")
_MOST_PASTED = 5000


class BattleScreen(SequelPage):
    """Both sides of a game. Two people share it, so it then shows neither's ships."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1, 0)", "Aim", key_display="↑↓←→"),
        Binding("down", "move(1, 0)", show=False),
        Binding("left", "move(0, -1)", show=False),
        Binding("right", "move(0, 1)", show=False),
        Binding("enter", "enter", "Fire"),
        Binding("backspace,delete", "erase", show=False),
        Binding("pageup", "scroll_logs(-1)", show=False),
        Binding("pagedown", "scroll_logs(1)", show=False),
        Binding("m", "map", "Heat map"),
        Binding("o", "inclination", "Their aim"),
        Binding("t", "hint", "Hint"),
        Binding("escape", "escape", "Menu"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._sides = [Side(session.game, owner) for owner in (0, 1)]
        self._aims = [Aim(session.rules), Aim(session.rules)]
        self._overlays = Overlays(session)
        self._message = " ".join(session.remarks) or words.learning(session)

    def compose_content(self) -> ComposeResult:
        """Yield the banner, the sides and the prompt."""
        yield Static(id="banner", markup=False)
        yield Horizontal(*self._sides, id="table")
        with Horizontal(classes="controls"):
            yield Static(id="prompt", markup=False)
            yield Control("Fire!", "volley", primary=True)
            yield from self.compose_sequels()

    def on_mount(self) -> None:
        """Start the first turn."""
        self._next_turn()

    def fit(self, size: Size) -> None:
        """Give each side half of the room."""
        for side in self._sides:
            side.fit(Size(size.width // 2, size.height - BATTLE_LINES))

    def offers(self, action: str) -> bool:
        """Offer the battle's keys during it, and the others after it."""
        if action in AFTERWARDS:
            return super().offers(action)
        return action in _ALWAYS or not self._session.over

    @property
    def _shooter(self) -> int:
        """The person who is to fire, or who is waiting to."""
        return (self._game.turn or 0) if self._session.opponent is None else PERSON

    @property
    def _aim(self) -> Aim:
        return self._aims[self._shooter]

    async def take_key(self, event: Key) -> bool:
        """Collect a typed line, or run the key's action."""
        self._message = ""
        character = event.character if event.is_printable else None
        shortcuts = set(_SHORTCUTS) - set(ascii_lowercase[: self.rules.cols])
        is_shortcut = character in shortcuts and not self._aim.typed
        if not character or is_shortcut or not self.check_action("enter", ()):
            return await super().take_key(event)
        self._aim.write(character)
        self._redraw()
        return True

    def on_paste(self, event: Paste) -> None:
        """Take pasted lines as if they were typed."""
        self._message = ""
        for line in event.text[:_MOST_PASTED].splitlines(keepends=True):
            if self.check_action("enter", ()):
                self._aim.write(" ".join(line.split()))
                if line.endswith(("\r", "\n")):
                    self.action_enter()
        self._redraw()

    def on_click(self, event: Click) -> None:
        """Fire at, or mark, a cell of the enemy's grid."""
        cell = self._sides[1 - self._shooter].board.cell_at(event)
        if cell is not None and event.button == LEFT_BUTTON and self.check_action("enter", ()):
            self._message = ""
            self._give(Order(cell_name(cell, self.rules)))

    def action_move(self, down: int, right: int) -> None:
        """Move the cursor, which a hint that is still to come must not take away."""
        self.workers.cancel_group(self, "hint")
        self._aim.move(down, right)
        self._redraw()

    def action_erase(self) -> None:
        """Take back a character, an order or a mark."""
        self._aim.erase()
        self._redraw()

    def action_scroll_logs(self, step: int) -> None:
        """Scroll both logs by a page."""
        for side in self._sides:
            side.scroll_log(step)

    def action_escape(self) -> None:
        """Drop what is typed or waiting, or else offer the ways out of the game."""
        aim = self._aim
        if self._session.over or not (aim.typed or aim.waiting):
            self.offer_ways_out(self._shooter)
        aim.typed = ""
        aim.waiting.clear()
        self._redraw()

    def action_enter(self) -> None:
        """Obey the typed line or, without one, fire a full volley or choose the cursor's cell."""
        aim = self._aim
        typed, aim.typed = aim.typed.strip(), ""
        command = _SHORTCUTS.get(typed.casefold()) or command_in(typed)
        if command in (*_TYPED_COMMANDS, "inclination"):
            self._redraw()
            self.run_command(command)
        else:
            self._give(Order(typed, aim.cursor))

    def action_volley(self) -> None:
        """Fire the marked cells."""
        if self._volley_is_full():
            cells, self._aim.marked = self._aim.marked, []
            for cell in cells:
                self._session.fire(cell)
            self._next_turn()

    def action_map(self) -> None:
        """Lay the posterior over the enemy's grid, or lift it."""
        self._overlays.odds = not self._overlays.odds
        self._update_heat()

    def action_inclination(self) -> None:
        """Show where the opponent is inclined to fire, or stop showing it."""
        self._overlays.inclination = not self._overlays.inclination
        self._update_heat()

    def action_hint(self) -> None:
        """Put the cursor where the expert would fire, as soon as it is the person's turn."""
        if self._session.agent_to_fire:
            self._give(Order("hint"))
        else:
            self._tell(advice.waiting_for("Asking the expert") + "…")
            self._ask_expert()

    def action_resign(self) -> None:
        """Give the game up."""
        if not self._session.over:
            self._session.resign(self._shooter)
            self._next_turn()

    def _volley_is_full(self) -> bool:
        session = self._session
        return not session.agent_to_fire and len(self._aim.marked) == session.shots_left > 0

    def _give(self, order: Order) -> None:
        """Obey an order now, or keep it for the person's turn."""
        self._aim.waiting.append(order)
        self._obey_waiting()

    def _obey_waiting(self) -> None:
        session = self._session
        while self._aim.waiting and not (session.agent_to_fire or session.over):
            try:
                self._obey(self._aim.waiting.popleft())
            except InputError as error:
                self._message = words.refusal(error)
        self._redraw()

    def _obey(self, order: Order) -> None:
        """Mark cells. Without salvo one mark is a whole volley, and is fired at once."""
        session, aim = self._session, self._aim
        if order.typed == "hint":
            return self.action_hint()
        if not order.typed and self._volley_is_full():
            return self.action_volley()
        if not order.typed and order.cursor is None:
            raise InputError("choose a cell first: click it, type it, or use the arrows")
        cells = session.read_calls(order.typed or cell_name(order.cursor or 0, self.rules))
        aim.cursor = cells[-1]
        if len(cells) == 1:
            aim.toggle(cells[0], session.shots_left)
        else:
            aim.add(cells, session.shots_left)
        if len(cells) > 1 or not self.rules.salvo:
            self.action_volley()
        return None

    def _next_turn(self) -> None:
        self.workers.cancel_group(self, "hint")
        self._overlays.maps.clear()
        self._update_heat()
        if self._session.agent_to_fire:
            self._let_agent_fire()
        elif self._session.over:
            self.refresh_bindings()

    def _update_heat(self) -> None:
        self._redraw()
        self._work_out_heat()

    @work
    async def _let_agent_fire(self) -> None:
        session, answers = self._session, list[Report]()
        assert session.opponent is not None
        await asyncio.sleep(0 if self._aim.waiting else threads.PAUSE)
        try:
            while not answers:
                cell = await AGENT_THREAD.run(session.opponent.choose)
                if session.over or self.finished:  # the person has resigned or left meanwhile
                    return
                answers = session.fire(cell)
        except InputError as error:
            self.app.exit(error)
        else:
            self._next_turn()
            self._obey_waiting()

    @work(exclusive=True, group="heat")
    async def _work_out_heat(self) -> None:
        try:
            async for _ in self._overlays.work_out(self._shooter):
                self._redraw()
        except InputError as error:
            self._tell(words.refusal(error))

    @work(exclusive=True, group="hint")
    async def _ask_expert(self) -> None:
        game = self._session.rehearse(self._aim.marked)
        cell = self._aim.cursor = await ADVICE_THREAD.run(advice.hint, game)
        self._session.note_help(self._shooter, "hints")
        self._tell(f"The expert would fire at {cell_name(cell, self.rules)}.")

    def _tell(self, message: str) -> None:
        self._message = message
        self._redraw()

    def _redraw(self) -> None:
        session, shooter, over = self._session, self._shooter, self._session.over
        for owner, side in enumerate(self._sides):
            waters = session.waters(owner, viewer=None if session.opponent is None else PERSON)
            tiles, targeted = tiles_of(waters), owner != shooter and not over
            heated = owner in self._overlays.wanted(shooter)
            if heated and owner in self._overlays.maps:
                lay_heat(tiles, waters, self._overlays.maps[owner])
            if targeted:
                for cell in self._aim.marked:
                    tiles[cell] = tiles[cell].showing(Peg.CALLED)
                point_out(tiles, self._pointed_at(), CURSOR)
            side.show(waters, tiles, self._game.reports)
            side.set_class(targeted and not session.agent_to_fire, "targeted")
            side.border_subtitle = self._overlays.title(owner) if heated else ""
        banner, prompt = self.query_one("#banner", Static), self.query_one("#prompt", Static)
        banner.update(captions.banner(session, shooter), layout=False)
        banner.set_class(over, "over")
        prompt.update(self._message or captions.prompt(session, shooter, self._aim), layout=False)
        self.show_sequels()
        self.query_one("#volley").display = self.rules.salvo and not over
        self.query_one("#volley").disabled = not self._volley_is_full()

    def _pointed_at(self) -> tuple[int, ...]:
        if self._aim.typed:
            with suppress(InputError):
                return tuple(parse_cells(self._aim.typed, self.rules))
        return () if self._aim.cursor is None else (self._aim.cursor,)
