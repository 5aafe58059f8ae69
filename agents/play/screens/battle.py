"""The battle, from the first shot to the offer of another."""

from contextlib import suppress
from enum import Enum, auto
from string import ascii_lowercase
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.events import Click, Key
from textual.geometry import Size
from textual.widgets import Static

from battleship_env import Report, cell_name, parse_cell
from battleship_env.arrays import Floats
from battleship_env.errors import InputError

from .. import advice, words
from ..notes import possessive, verdict
from ..session import AGENT, Session
from ..threads import ADVICE_THREAD, AGENT_THREAD
from .aiming import Aim
from .board import LEFT_BUTTON
from .page import STANDARD_SIZE, Control, Page
from .side import Side, least_side_size
from .tiles import CURSOR, Peg, lay_heat, point_out, tiles_of

_LINES = 3  # the banner, the prompt and the footer
# A letter acts at once, unless it is also a column. Then it is typed and entered, like a word.
_SHORTCUTS = {"m": "odds", "o": "inclination", "t": "hint", "?": "help"}
_TYPED_COMMANDS = _SHORTCUTS | {"hint": "hint", "help": "help", "q": "app.quit", "quit": "app.quit"}
_AFTERWARDS = ("rematch", "review", "new_game")


class Sequel(Enum):
    """What is to follow a game."""

    REMATCH = auto()
    NEW_GAME = auto()


class BattleScreen(Page[Sequel]):
    """Both sides of a game. Two people share it, so it then shows neither's ships."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1, 0)", "Aim", key_display="↑↓←→"),
        Binding("down", "move(1, 0)", show=False),
        Binding("left", "move(0, -1)", show=False),
        Binding("right", "move(0, 1)", show=False),
        Binding("enter", "enter", "Fire"),
        Binding("backspace,delete", "erase", show=False),
        Binding("escape", "forget", show=False),
        Binding("m", "odds", "Heat map"),
        Binding("o", "inclination", "Their aim"),
        Binding("t", "hint", "Hint"),
        Binding("r", "rematch", "Rematch"),
        Binding("v", "review", "Review"),
        Binding("n", "new_game", "New game"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session.rules)
        self._session, self._game = session, session.game
        self._sides = [Side(session, owner) for owner in (0, 1)]
        self._aims = [Aim(session.rules), Aim(session.rules)]
        self._message = ""
        self._odds_on = self._inclination_on = False
        self._heat: dict[int, Floats] = {}  # by the owner of the waters

    def compose_content(self) -> ComposeResult:
        """Yield the banner, the sides and the prompt."""
        yield Static(id="banner", markup=False)
        yield Horizontal(*self._sides, id="table")
        with Horizontal(classes="controls"):
            yield Static(id="prompt", markup=False)
            yield Control("Fire!", "volley", primary=True)
            yield Control("Rematch", "rematch", primary=True)
            yield Control("Review", "review")
            yield Control("New game", "new_game")

    def on_mount(self) -> None:
        """Start the first turn."""
        self._next_turn()

    def least_size(self) -> Size:
        """Ask for more room where the board is large."""
        width, height = least_side_size(self.rules)
        return Size(max(2 * width, STANDARD_SIZE.width), max(height + _LINES, STANDARD_SIZE.height))

    def fit(self, size: Size) -> None:
        """Give each side half of the room."""
        for side in self._sides:
            side.fit(Size(size.width // 2, size.height - _LINES))

    def offers(self, action: str) -> bool:
        """Offer the battle's keys during it, and the others after it."""
        over = self._game.winner is not None
        return action == "help" or over == (action in _AFTERWARDS)

    @property
    def _shooter(self) -> int:
        """The person who is to fire, or who is waiting to."""
        return (self._game.turn or 0) if self._session.agent is None else 0

    @property
    def _aim(self) -> Aim:
        return self._aims[self._shooter]

    def on_click(self, event: Click) -> None:
        """Fire at, or mark, a cell of the enemy's grid."""
        cell = self._sides[1 - self._shooter].board.cell_at(event)
        if cell is not None and event.button == LEFT_BUTTON and self.check_action("enter", ()):
            self._choose(cell)

    async def on_key(self, event: Key) -> None:
        """Collect a typed cell, or run the key's action."""
        character = event.character if event.is_printable else None
        shortcuts = set(_SHORTCUTS) - set(ascii_lowercase[: self.rules.cols])
        is_shortcut = character in shortcuts and not self._aim.typed
        if character and not is_shortcut and self.check_action("enter", ()):
            event.stop()
            self._aim.write(character)
            self._redraw()
        elif (bound := self.active_bindings.get(event.key)) and bound.node is self:
            # Left to the app, Enter could run after the next letter of a fast typist.
            event.stop()
            await self.run_action(bound.binding.action)

    def action_move(self, down: int, right: int) -> None:
        """Move the cursor, which a hint that is still to come must not take away."""
        self.workers.cancel_group(self, "hint")
        self._aim.move(down, right)
        self._redraw()

    def action_erase(self) -> None:
        """Take back a character or a mark."""
        self._aim.erase()
        self._redraw()

    def action_forget(self) -> None:
        """Drop what was typed."""
        self._aim.typed = ""
        self._redraw()

    async def action_enter(self) -> None:
        """Choose the typed cell, or else fire a full volley, or else choose the cursor's cell."""
        aim = self._aim
        typed, aim.typed = aim.typed.strip(), ""
        if command := _TYPED_COMMANDS.get(typed.casefold()):
            self._redraw()
            await self.run_action(command)
        elif typed:
            self._choose(typed)
        elif self._volley_is_full():
            self.action_volley()
        elif aim.cursor is not None:
            self._choose(aim.cursor)
        else:
            self._redraw("Choose a cell first: click it, type it, or use the arrows.")

    def action_volley(self) -> None:
        """Fire the marked cells."""
        if self._volley_is_full():
            cells, self._aim.marked = self._aim.marked, []
            for cell in cells:
                self._session.fire(cell)
            self._next_turn()

    def action_odds(self) -> None:
        """Lay the posterior over the enemy's grid, or lift it."""
        self._odds_on = not self._odds_on
        self._update_heat()

    def action_inclination(self) -> None:
        """Show where the opponent is inclined to fire, or stop showing it."""
        self._inclination_on = not self._inclination_on
        self._update_heat()

    def action_hint(self) -> None:
        """Put the cursor where the expert would fire."""
        if not self._session.agent_to_fire:
            self._redraw("Asking the expert…")
            self._ask_expert()

    def action_rematch(self) -> None:
        """Play the same opponent again."""
        self.finish(Sequel.REMATCH)

    def action_new_game(self) -> None:
        """Go back to the start."""
        self.finish(Sequel.NEW_GAME)

    def action_review(self) -> None:
        """Go through the game."""
        from .review import ReviewScreen  # with the solver and scipy, which would slow the start

        self.app.push_screen(ReviewScreen(self._game))

    def _volley_is_full(self) -> bool:
        return (
            not self._session.agent_to_fire
            and len(self._aim.marked) == self._session.shots_left > 0
        )

    def _choose(self, target: int | str) -> None:
        """Mark a cell. Without salvo one mark is a whole volley, and is fired at once."""
        try:
            if self._session.agent_to_fire:
                raise InputError("it is not your turn yet")
            cell = parse_cell(target, self.rules) if isinstance(target, str) else target
            self._aim.cursor = cell
            self._session.rehearse([cell])
            self._aim.toggle(cell, self._session.shots_left)
        except InputError as error:
            self._redraw(words.refusal(error))
        else:
            if not self.rules.salvo:
                self.action_volley()
            self._redraw()

    def _next_turn(self) -> None:
        self.workers.cancel_group(self, "hint")
        self._heat.clear()
        self._update_heat()
        if self._session.agent_to_fire:
            self._let_agent_fire()
        elif self._game.winner is not None:
            self.refresh_bindings()

    def _update_heat(self) -> None:
        self._redraw()
        self._work_out_heat()

    @work
    async def _let_agent_fire(self) -> None:
        answers: list[Report] = []
        try:
            while not answers:
                answers = self._session.fire(await AGENT_THREAD.run(self._session.agent_shot))
        except InputError as error:
            self.app.exit(error)
        else:
            self._next_turn()

    @work(exclusive=True, group="heat")
    async def _work_out_heat(self) -> None:
        for owner in self._heated_waters():
            if owner in self._heat or self._game.turn != self._shooter:
                continue
            known = self._game.observation(1 - owner)
            if self._is_agents_target(owner):
                job = AGENT_THREAD.run(advice.inclination, known, self._session)
            else:
                job = ADVICE_THREAD.run(advice.odds, known, self.rules)
            try:
                self._heat[owner] = await job
            except InputError as error:
                self._inclination_on, self._message = False, words.refusal(error)
            self._redraw(self._message)

    @work(exclusive=True, group="hint")
    async def _ask_expert(self) -> None:
        known = self._session.rehearse(self._aim.marked)
        cell = self._aim.cursor = await ADVICE_THREAD.run(advice.hint, known, self.rules)
        self._redraw(f"The expert would fire at {cell_name(cell, self.rules)}.")

    def _is_agents_target(self, owner: int) -> bool:
        return self._session.agent is not None and owner != AGENT

    def _heated_waters(self) -> list[int]:
        return [1 - self._shooter] * self._odds_on + [self._shooter] * self._inclination_on

    def _redraw(self, message: str = "") -> None:
        session, aim, over = self._session, self._aim, self._game.winner is not None
        self._message = message
        for owner, side in enumerate(self._sides):
            waters = session.waters(owner, viewer=None if session.agent is None else 0)
            tiles, targeted = tiles_of(waters), owner != self._shooter and not over
            heated = owner in self._heated_waters() and not over
            if heated and owner in self._heat:
                lay_heat(tiles, waters, self._heat[owner])
            if targeted:
                for cell in aim.marked:
                    tiles[cell] = tiles[cell].showing(Peg.CALLED)
                point_out(tiles, self._pointed_at(), CURSOR)
            side.show(waters, tiles)
            side.set_class(targeted and not session.agent_to_fire, "targeted")
            side.border_subtitle = self._heat_title(owner) if heated else ""
        self.query_one("#banner", Static).update(self._banner(), layout=False)
        self.query_one("#banner").set_class(over, "over")
        self.query_one("#prompt", Static).update(message or self._prompt(), layout=False)
        for action in _AFTERWARDS:
            self.query_one(f"#{action}").display = over
        self.query_one("#volley").display = self.rules.salvo and not over
        self.query_one("#volley").disabled = not self._volley_is_full()

    def _pointed_at(self) -> tuple[int, ...]:
        with suppress(ValueError):
            return (parse_cell(self._aim.typed, self.rules),)
        return () if self._aim.cursor is None else (self._aim.cursor,)

    def _heat_title(self, owner: int) -> str:
        if owner not in self._heat:
            return "working it out…"
        return "its aim, 0 to 99" if self._is_agents_target(owner) else "chance of a ship, %"

    def _banner(self) -> str:
        session = self._session
        if self._game.winner is not None:
            return verdict(self._game)
        if session.agent_to_fire:
            turn = f"{session.names[AGENT]} is thinking…"
        else:
            turn = f"{possessive(self._game, self._shooter)} turn"
        return "  ".join([*words.sinkings(session)[-2:], turn])

    def _prompt(self) -> str:
        session, aim = self._session, self._aim
        if aim.typed:
            return f"Fire at: {aim.typed.upper()}▏"
        if session.save_error:
            return session.save_error
        if self._game.winner is not None:
            return "Both fleets are revealed."
        if not self.rules.salvo or session.agent_to_fire:
            return "Click a cell, or type one such as B4 and press Enter."
        cells = " ".join(cell_name(cell, self.rules) for cell in aim.marked)
        return f"Mark your volley, {len(aim.marked)} of {session.shots_left}: {cells}"
