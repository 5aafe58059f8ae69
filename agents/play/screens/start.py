"""Choosing the rules and the opponent."""

from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from battleship_env import Rules
from battleship_env.rules import PRESETS, preset_name

from ...loading import builtin_names, default_opponent
from .. import saves, words
from ..notes import HUMAN
from ..opening import Request
from ..threads import ADVICE_THREAD
from .page import Control, Page

_TITLE = """\
█▀▄ ▄▀▄ ▀█▀ ▀█▀ █   █▀▀ ▄▀▀ █ █ ▀█▀ █▀▄
█▀▄ █▀█  █   █  █   █▀   ▀▄ █▀█  █  █▀\u0020
▀▀  ▀ ▀  ▀   ▀  ▀▀▀ ▀▀▀ ▀▀  ▀ ▀ ▀▀▀ ▀\u0020\u0020"""
_CHECKPOINT = "checkpoint"
_RULE_SETS = {
    "classic": "Five ships and one shot a turn. Only a sinking names a ship.",
    "named-hits": "As classic, but every hit names its ship.",
    "salvo": "A volley a turn: one shot for each of your ships afloat.",
    "ten-ship": "Ten ships that may not touch. A hit earns another shot.",
}
_OPPONENTS = {
    "random": "Beginner. Fires anywhere.",
    "hunt": "Easy. Fires anywhere, but follows up its hits.",
    "parity": "Medium. Hunts on a checkerboard.",
    "density": "Hard. Fires where the most ships could fit.",
    "dqn": "Hard. A network trained by Q-learning.",
    "ppo": "Hard. A network trained by PPO.",
    "league": "Hard. A network trained against cunning fleets.",
    "expert": "Hardest. Weighs every layout that you could have.",
    _CHECKPOINT: "An agent of your own: a checkpoint or a run folder.",
    HUMAN: "A second person at this keyboard.",
}


class StartScreen(Page[Request]):
    """Completes a request, starting from the choices in it and saying why they failed."""

    AUTO_FOCUS = "#rules"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "confirm", "Choose", priority=True),
        Binding("tab,right", "app.focus_next", "Next list"),
        Binding("left", "app.focus_previous", show=False),
        Binding("c", "carry_on", "Carry on"),
    ]

    def __init__(self, request: Request, error: Exception | None) -> None:
        super().__init__(request.rules or Rules())
        self._request, self._error = request, error
        self._opponent = request.opponent
        self._can_carry_on = False

    def compose_content(self) -> ComposeResult:
        """Yield the title, the two lists and the buttons."""
        yield Static(_TITLE, id="title")
        yield OptionList(*(_option(name, _RULE_SETS) for name in PRESETS), id="rules")
        yield OptionList(id="opponents")
        yield Input(placeholder="The path of a checkpoint or a run folder", compact=True)
        yield Static(id="error", markup=False)
        with Horizontal(classes="controls"):
            yield Control("Start", "start", primary=True)
            yield Control("Carry on the last game", "carry_on")

    def on_mount(self) -> None:
        """Restore the choices, and look for an unfinished game."""
        rules, opponents = self.query(OptionList)
        rules.border_title, opponents.border_title = "Rules", "Opponent"
        rules.highlighted = rules.get_option_index(preset_name(self.rules) or "classic")
        if self._opponent not in (None, *_OPPONENTS):
            self.query_one(Input).value, self._opponent = self._opponent or "", _CHECKPOINT
        self._list_opponents()
        self.query_one("#carry_on").display = False
        self._complain(self._error)
        self.call_after_refresh(self._find_unfinished)  # it loads kernels, so paint first

    def offers(self, action: str) -> bool:
        """Offer to carry on only when there is something to carry on."""
        return action != "carry_on" or self._can_carry_on

    @on(OptionList.OptionHighlighted, "#rules")
    def _choose_rules(self, event: OptionList.OptionHighlighted) -> None:
        self.rules = PRESETS[str(event.option_id)]
        self._list_opponents()

    @on(OptionList.OptionHighlighted, "#opponents")
    def _choose_opponent(self) -> None:
        option = self.query_one("#opponents", OptionList).highlighted_option
        self._opponent = option.id if option else None
        self.query_one(Input).display = self._opponent == _CHECKPOINT
        self.query_one(
            "#start", Control
        ).label = f"Play {preset_name(self.rules)} against {self._opponent}"

    @on(OptionList.OptionSelected, "#opponents")
    def _ask_for_path(self) -> None:
        if self._opponent == _CHECKPOINT:
            self.query_one(Input).focus()

    def action_confirm(self) -> None:
        """Go from the rules to the opponents, and from there to the game."""
        if self.query_one("#rules").has_focus:
            self.query_one("#opponents").focus()
        else:
            self.action_start()

    def action_start(self) -> None:
        """Leave with the choices, or ask for the path that is missing."""
        opponent = self._opponent
        if opponent == _CHECKPOINT:
            opponent = self.query_one(Input).value.strip().strip("'\"")
        if opponent:
            self.finish(replace(self._request, rules=self.rules, opponent=opponent))
        else:
            self._ask_for_path()

    def action_carry_on(self) -> None:
        """Leave with the last unfinished game."""
        self.finish(replace(self._request, rules=None, opponent=None, carry_on=True))

    def _list_opponents(self) -> None:
        names = [*builtin_names(self.rules), _CHECKPOINT, HUMAN]
        chosen = self._opponent if self._opponent in names else default_opponent(self.rules)
        opponents = self.query_one("#opponents", OptionList)
        opponents.set_options([_option(name, _OPPONENTS) for name in names])
        opponents.styles.max_height = len(names) + 2
        opponents.highlighted = names.index(str(chosen))

    def _complain(self, error: Exception | None) -> None:
        label = self.query_one("#error", Static)
        label.update(words.refusal(error) if error else "")
        label.display = error is not None

    @work
    async def _find_unfinished(self) -> None:
        with suppress(ValueError, OSError):  # `--continue` says what is wrong with it
            self._can_carry_on = await ADVICE_THREAD.run(saves.last_unfinished) is not None
        self.query_one("#carry_on").display = self._can_carry_on
        self.refresh_bindings()


def _option(name: str, blurbs: dict[str, str]) -> Option:
    return Option(Text.assemble((f"{name:12}", "bold"), blurbs.get(name, "")), name)
