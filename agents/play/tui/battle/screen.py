"""The battle, from the first shot to the offer of another."""

import asyncio
from pathlib import Path
from string import ascii_lowercase

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.events import Click, Key, Paste
from textual.geometry import Size

from battleship_env import InputError, Report, cell_name

from ....analysis.notes import PERSON
from ... import hints, messages, threads
from ...commands import Stage, command_in, commands_of
from ...session import GameSession, NextAction
from ...threads import ADVICE_THREAD, AGENT_THREAD
from ..page import Page
from ..widgets.board import LEFT_BUTTON
from ..widgets.controls import PAGE_KEYS, ActionButton, Dialog, arrow_keys, command_keys, label
from ..widgets.panels import PanelRow, PlayerPanel
from ..widgets.tiles import Overlay
from . import captions
from .heat_maps import HeatMaps
from .targeting import Entry, Targeting

# A letter acts at once, unless it is also a column. Then it is typed and entered, like a word.
_SHORTCUTS = {c.key: c.name for c in commands_of(Stage.BATTLE).values() if c.key}
_SHORTCUTS |= {"o": "aim", "?": "help"}
_TYPED_COMMANDS = (*commands_of(Stage.BATTLE), "aim", "help", "menu", "quit")
_END_BUTTONS = (*commands_of(Stage.OVER), "menu")
_ALWAYS = ("help", "escape", "scroll_logs")
_MOST_PASTED = 5000


class BattleScreen(Page[NextAction | Path]):
    """Both sides of a game. Two people share it, so it then shows neither's ships."""

    BINDINGS = [
        *arrow_keys("Aim"),
        Binding("enter", "enter", "Fire"),
        Binding("backspace,delete", "erase", show=False),
        *PAGE_KEYS,
        *command_keys("map"),
        Binding("o", "aim", "Their aim"),
        *command_keys("hint", "rematch", "review", "lessons", "stats", "menu"),
        Binding("escape", "escape", "Menu"),
    ]

    def __init__(self, session: GameSession) -> None:
        super().__init__(session.rules)
        self._session, self._game = session, session.game
        self._row = PanelRow(session.game, (0, 1))
        self._targets = [Targeting(session.rules), Targeting(session.rules)]
        self._heat = HeatMaps(session)
        self._target.marked, self._message = session.marked, ""
        # It stands in the banner until the first shot, so that the prompt is free to instruct.
        self._notice = " ".join(session.remarks) or messages.learning(session)
        self._row.panels[PERSON].display = not session.game.solo

    def compose_content(self) -> ComposeResult:
        yield label("banner")
        yield self._row
        with Horizontal(classes="controls"):
            yield label("prompt")
            yield ActionButton("volley", "Fire!", primary=True)
            for action in _END_BUTTONS:
                yield ActionButton(action, primary=action == "rematch")

    def on_mount(self) -> None:
        self._next_turn()

    def fit(self, size: Size) -> None:
        self._row.fit(size)

    def offers(self, action: str) -> bool:
        """Offer the battle's keys during it, and the others after it."""
        if action in (*_END_BUTTONS, "stats"):
            return self._session.over and (action != "lessons" or self._session.learns)
        if action == "aim" and self._session.opponent is None:
            return False
        return action in _ALWAYS or not self._session.over

    @property
    def _shooter(self) -> int:
        """The person who is to fire, or who is waiting to."""
        return (self._game.turn or 0) if self._session.two_people else PERSON

    @property
    def _target(self) -> Targeting:
        return self._targets[self._shooter]

    async def take_key(self, event: Key) -> bool:
        """Collect a typed line, or run the key's action."""
        self._message = ""
        character = event.character if event.is_printable else None
        shortcuts = set(_SHORTCUTS) - set(ascii_lowercase[: self.rules.cols])
        is_shortcut = character in shortcuts and not self._target.typed
        if not character or is_shortcut or not self.check_action("enter", ()):
            return await super().take_key(event)
        self._target.write(character)
        self._redraw()
        return True

    def on_paste(self, event: Paste) -> None:
        """Take pasted lines as if they were typed."""
        self._message = ""
        for line in event.text[:_MOST_PASTED].splitlines(keepends=True):
            if self.check_action("enter", ()):
                self._target.write(" ".join(line.split()))
                if line.endswith(("\r", "\n")):
                    self.action_enter()
        self._redraw()

    def on_click(self, event: Click) -> None:
        """Fire at, or mark, a cell of the enemy's grid."""
        cell = self._row.panels[1 - self._shooter].board.cell_at(event)
        if cell is not None and event.button == LEFT_BUTTON and self.check_action("enter", ()):
            self._message = ""
            self._give(Entry(cell_name(cell, self.rules)))

    def action_move(self, down: int, right: int) -> None:
        """Move the cursor, which a hint that is still to come must not take away."""
        self.workers.cancel_group(self, "hint")
        self._target.move(down, right)
        self._redraw()

    def action_erase(self) -> None:
        """Take back a character, an entry or a mark."""
        self._target.erase()
        self._session.marked = self._target.marked
        self._redraw()

    def action_scroll_logs(self, step: int) -> None:
        self._row.scroll_logs(step)

    def action_escape(self) -> None:
        """Drop what is typed or waiting, or else offer the ways out of the game."""
        target = self._target
        if self._session.over or not (target.typed or target.waiting):
            self._offer_ways_out()
        target.typed = ""
        target.waiting.clear()
        self._redraw()

    def action_enter(self) -> None:
        """Obey the typed line or, without one, fire a full volley or choose the cursor's cell."""
        target = self._target
        typed, target.typed = target.typed.strip(), ""
        command = _SHORTCUTS.get(typed.casefold()) or command_in(typed)
        if command in _TYPED_COMMANDS:
            self._redraw()
            self.run_command(command)
        else:
            self._give(Entry(typed, target.cursor))

    def action_volley(self) -> None:
        """Fire the marked cells."""
        if self._volley_is_full():
            cells, self._target.marked, self._notice = self._target.marked, [], ""
            for cell in cells:
                self._session.fire(cell)
            self._next_turn()

    def action_map(self) -> None:
        """Lay the posterior over the enemy's grid, or lift it."""
        self._heat.odds = not self._heat.odds
        self._update_heat()

    def action_aim(self) -> None:
        """Show the opponent's scores over the person's grid, or lift them."""
        self._heat.aim = not self._heat.aim and self.offers("aim")
        self._update_heat()

    def action_hint(self) -> None:
        """Put the cursor where the expert would fire, as soon as it is the person's turn."""
        if self._session.agent_to_fire:
            self._give(Entry("hint"))
        else:
            self.tell(hints.waiting_for("Asking the expert") + "…")
            self._ask_expert()

    def action_resign(self) -> None:
        def resign(answer: str | None) -> None:
            if answer and not self._session.over:
                self._session.resign(self._shooter)
                self._notice = ""
                self._next_turn()

        choices = {"yes": "Yes, resign"}
        self.app.push_screen(Dialog([messages.RESIGNING], choices, "No, play on"), resign)

    def action_rematch(self) -> None:
        self.finish("rematch")

    def action_menu(self) -> None:
        self.finish("menu")

    def action_review(self) -> None:
        from ..screens.review import ReviewScreen  # imported on use, for a quick start

        self.app.push_screen(ReviewScreen(self._game))

    def action_stats(self) -> None:
        from ..screens.stats import StatsScreen

        self.app.push_screen(StatsScreen(), lambda file: self.finish(file) if file else None)

    @work(exclusive=True, group="lessons")
    async def action_lessons(self) -> None:
        """Show what the opponent has noticed."""
        button = self.query_one("#lessons", ActionButton)
        button.label = "Looking…"
        try:
            lines = await AGENT_THREAD.run(messages.lessons, self._session)
        except InputError as error:
            lines = [messages.refusal(error)]
        button.label = commands_of()["lessons"].label
        self.app.push_screen(Dialog(lines))

    def _offer_ways_out(self) -> None:
        session = self._session
        who = f" as {session.names[self._shooter]}" * session.two_people
        choices = {"menu": "Go to the menu", "resign": f"Resign{who}", "quit": "Quit"}
        if session.over:
            del choices["resign"]
        state = session.save_error or "The game is saved."
        self.app.push_screen(Dialog([state], choices, "Back to the game"), self.run_command)

    def _volley_is_full(self) -> bool:
        session = self._session
        return not session.agent_to_fire and len(self._target.marked) == session.shots_left > 0

    def _give(self, entry: Entry) -> None:
        """Obey an entry now, or keep it for the person's turn."""
        self._target.waiting.append(entry)
        self._obey_waiting()

    def _obey_waiting(self) -> None:
        session = self._session
        while self._target.waiting and not (session.agent_to_fire or session.over):
            with self.refusing():
                self._obey(self._target.waiting.popleft())
        self._redraw()

    def _obey(self, entry: Entry) -> None:
        """Mark cells. Without volleys, one mark is a whole turn, and is fired at once."""
        session, target = self._session, self._target
        if entry.typed == "hint":
            return self.action_hint()
        if not entry.typed and self._volley_is_full():
            return self.action_volley()
        if not entry.typed and entry.cursor is None:
            raise InputError("choose a cell first: click it, type it, or use the arrows")
        cells = session.read_calls(entry.typed or cell_name(entry.cursor or 0, self.rules))
        target.cursor = cells[-1]
        if len(cells) == 1:
            target.toggle(cells[0], session.shots_left)
        else:
            target.add(cells, session.shots_left)
        if self.rules.has_volleys:
            session.marked = target.marked
        if len(cells) > 1 or not self.rules.has_volleys:
            self.action_volley()
        return None

    def _next_turn(self) -> None:
        self.workers.cancel_group(self, "hint")
        self._heat.maps.clear()
        self._update_heat()
        self._session.prepare_hint()
        if self._session.agent_to_fire:
            self._let_agent_fire()
        elif self._session.over:
            self.refresh_bindings()
            if self._game.solo:
                self._let_expert_practise()

    @work
    async def _let_expert_practise(self) -> None:
        from ....analysis.review import expert_game

        self.tell(hints.waiting_for("The expert is trying the same fleet") + "…")
        expert = await ADVICE_THREAD.run(expert_game, self._game)
        self._row.panels[PERSON] = panel = PlayerPanel(expert, 1)
        await self._row.mount(panel)
        self.fit(self.size)
        panel.show(self._session.expert_view(expert), Overlay(), expert.reports)
        self._notice = f"The expert needs {len(expert.reports)} for this fleet."
        self.tell("")

    def _update_heat(self) -> None:
        self._redraw()
        self._work_out_heat()

    @work
    async def _let_agent_fire(self) -> None:
        session, answers = self._session, list[Report]()
        await asyncio.sleep(0 if self._target.waiting else threads.PAUSE)
        try:
            while not answers:
                cell = await AGENT_THREAD.run(session.agent_call)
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
        with self.refusing():
            async for _ in self._heat.work_out(self._shooter):
                self._redraw()

    @work(exclusive=True, group="hint")
    async def _ask_expert(self) -> None:
        job = self._session.hint(self._target.marked)
        cell = self._target.cursor = await asyncio.wrap_future(job)
        self._session.note_help(self._shooter, "hints")
        chances = self._heat.maps.get(1 - self._shooter)
        best = 0 if chances is None else float(chances[chances < 1].max(initial=0))
        is_lower = chances is not None and chances.item(cell) < best - 0.01
        self.tell(messages.hint(self._session, cell) + " It also plans for later shots." * is_lower)

    def tell(self, message: str) -> None:
        self._message = message
        self._redraw()

    def _redraw(self) -> None:
        session, shooter, over = self._session, self._shooter, self._session.over
        target = self._target
        for owner, panel in list(enumerate(self._row.panels))[self._game.solo :]:
            view = session.view(owner, viewer=None if session.two_people else PERSON)
            heated = owner in self._heat.wanted(shooter)
            overlay = Overlay(self._heat.maps.get(owner) if heated else None)
            if targeted := owner != shooter and not over:
                overlay = Overlay(overlay.heat, target.pointed_at(), marked=target.marked)
            panel.show(view, overlay, self._game.reports)
            panel.set_class(targeted and not session.agent_to_fire, "targeted")
            panel.border_subtitle = self._heat.title(owner) if heated else ""
        prompt = self._message or captions.prompt(session, shooter, self._target)
        self.write("prompt", prompt, layout=False)
        self.write("banner", captions.banner(session, shooter, self._notice), layout=False)
        self.query_one("#banner").set_class(over, "over")
        for action in _END_BUTTONS:
            self.query_one(f"#{action}").display = self.offers(action)
        self.query_one("#volley").display = self.rules.has_volleys and not over
        self.query_one("#volley").disabled = not self._volley_is_full()
