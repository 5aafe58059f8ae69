"""The page on which house rules are chosen."""

from collections.abc import Sequence

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Input, Static

from battleship_env import Rules
from battleship_env.internal import explain_rules

from ... import house_rules
from ..page import Page
from ..widgets.controls import ActionButton, label
from ..widgets.sizes import STANDARD_SIZE


class _Choice(Static, can_focus=True):
    """A few words on one line, with the chosen one in brackets."""

    BINDINGS = [
        Binding("right,space", "step(1)", "Change", key_display="←→"),
        Binding("left", "step(-1)", show=False),
    ]

    class Changed(Message):
        """Another word was chosen."""

    def __init__(self, words: Sequence[str], value: str) -> None:
        super().__init__(markup=False)
        self._words, self.value = words, value

    def render(self) -> str:
        return " ".join(f"({w})" if w == self.value else f" {w} " for w in self._words)

    def on_click(self) -> None:
        self.action_step(1)

    def action_step(self, step: int) -> None:
        self.value = self._words[(self._words.index(self.value) + step) % len(self._words)]
        self.refresh().post_message(self.Changed())


class HouseRulesScreen(Page[Rules | None]):
    """Spells the rules out as they are changed, and leaves with them, or with None."""

    BINDINGS = [
        Binding("enter", "done", "Done", priority=True),
        Binding("down", "move(1)", "Next rule", key_display="↑↓", priority=True),
        Binding("up", "move(-1)", show=False, priority=True),
        Binding("escape", "close", "Back"),
    ]

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules, STANDARD_SIZE)
        self._start, self._fields = rules, dict[str, Input | _Choice]()
        for name, text in house_rules.as_answers(rules).items():
            words = house_rules.QUESTIONS[name].choices
            self._fields[name] = (
                _Choice(words, text) if words else Input(text, compact=True, select_on_focus=False)
            )

    def compose_content(self) -> ComposeResult:
        yield label("banner", "House rules")
        for name, field in self._fields.items():
            yield Horizontal(Static(house_rules.QUESTIONS[name].text), field, classes="rule")
        yield label("message")
        yield Horizontal(ActionButton("done", "Done", primary=True), classes="controls")

    def on_mount(self) -> None:
        self.action_move(0)

    def action_move(self, step: int) -> None:
        fields = list(self._fields.values())
        here = fields.index(self.focused) if isinstance(self.focused, Input | _Choice) else 0
        self.set_focus(field := fields[(here + step) % len(fields)])
        if isinstance(field, Input):
            field.select_all()  # not on the focus event, which the next key could overtake

    def action_done(self) -> None:
        with self.refusing():
            self.finish(house_rules.remember(self._read()))

    @on(Input.Changed)
    @on(_Choice.Changed)
    def _explain(self) -> None:
        with self.refusing():
            self.rules = self._read()
            self.tell("\n".join(explain_rules(self.rules)))

    def _read(self) -> Rules:
        answers = {name: field.value for name, field in self._fields.items()}
        return house_rules.from_answers(answers, self._start)
