"""The menu: choosing the rules, the opponent and who fires first."""

from concurrent.futures import CancelledError
from dataclasses import replace

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from battleship_env import Rules
from battleship_env.internal import PRESETS, preset_name

from ....analysis import saves
from ....analysis.notes import HUMAN, MAX_NAME_LENGTH, UNNAMED
from ... import house_rules, menu, messages
from ...menu import CHECKPOINT, HOUSE, PRACTICE
from ...options import GameOptions
from ...threads import ADVICE_THREAD
from ..page import Page
from ..widgets.controls import ActionButton, Dialog, Picker, command_keys, label
from ..widgets.sizes import STANDARD_SIZE
from .house_rules import HouseRulesScreen

_TITLE = """\
█▀▄ ▄▀▄ ▀█▀ ▀█▀ █   █▀▀ ▄▀▀ █ █ ▀█▀ █▀▄
█▀▄ █▀█  █   █  █   █▀   ▀▄ █▀█  █  █▀\u0020
▀▀  ▀ ▀  ▀   ▀  ▀▀▀ ▀▀▀ ▀▀  ▀ ▀ ▀▀▀ ▀\u0020\u0020"""
_MORE = "more…"
_FIRST_SHOOTERS = (None, 0, 1)


class StartScreen(Page[GameOptions]):
    """Completes the options, starting from those given and saying why they failed."""

    AUTO_FOCUS = "#rules"
    BINDINGS = [
        Binding("enter", "confirm", "Choose", priority=True),
        Binding("tab,right", "app.focus_next", "Next list"),
        Binding("left", "app.focus_previous", show=False),
        Binding("c", "carry_on", "Carry on"),
        *command_keys("stats"),
        Binding("escape", "fewer", "Back"),
        Binding("f", "first", show=False),
        Binding("l", "learn", show=False),
        Binding("x", "forget", show=False),
    ]

    def __init__(self, options: GameOptions, error: Exception | None) -> None:
        super().__init__(options.rules or Rules(), STANDARD_SIZE)
        self._options, self._error = options, error
        self._house = house_rules.remembered() if preset_name(self.rules) else self.rules
        self._suggested, self._has_games = "easy", bool(saves.saved_games(1))
        self._rules_list, self._opponents = Picker(id="rules"), Picker(id="opponents")
        self._path = Input(placeholder="The path of a checkpoint or a run folder", compact=True)
        self._names = [
            Input(name, placeholder=f"{who}'s name", max_length=MAX_NAME_LENGTH, compact=True)
            for who, name in zip(UNNAMED, (*options.names, "", ""), strict=False)
        ]
        self._shows_all = self._can_carry_on = False

    def compose_content(self) -> ComposeResult:
        yield label("title", _TITLE)
        yield self._rules_list
        yield self._opponents
        yield Horizontal(self._path, *self._names, classes="controls")
        with Horizontal(classes="controls"):
            yield ActionButton("first", "")
            yield ActionButton("learn", "")
            yield ActionButton("forget", "x Forget my games")
        yield label("message")
        with Horizontal(classes="controls"):
            yield ActionButton("start", "Start", primary=True)
            yield ActionButton("carry_on", "Carry on the last game")

    def on_mount(self) -> None:
        self._rules_list.border_title, self._opponents.border_title = "Rules", "Opponent"
        self._list_rules(preset_name(self.rules) or HOUSE)
        opponent = self._options.opponent or self._suggested
        self._shows_all = opponent not in menu.levels(self.rules, self._suggested)
        if self._shows_all and opponent not in menu.all_agents(self.rules):
            self._path.value, opponent = opponent, CHECKPOINT
        self._list_opponents(opponent)
        self.query_one("#carry_on").display = False
        self.tell(messages.refusal(self._error) if self._error else "")
        self.query_one("#forget").display = self._has_games
        if self._has_games:
            self.call_after_refresh(self._read_record)  # it loads kernels, so paint first

    def offers(self, action: str) -> bool:
        offered = {"carry_on": self._can_carry_on, "forget": self._has_games}
        return (offered | {"fewer": self._shows_all}).get(action, True)

    def action_confirm(self) -> None:
        """Go from the rules to the opponents, through any fields that they need, to the game."""
        self._take_choices()
        steps = [self._rules_list, self._opponents, *(f for f in self.query(Input) if f.display)]
        if self.focused is self._opponents and self._opponent == _MORE:
            self._show_all()
        elif self.focused is self._rules_list and self._rules_name == HOUSE:
            self._click_rules()
        elif self.focused in steps[:-1]:
            self.set_focus(steps[steps.index(self.focused) + 1])
        else:
            self.action_start()

    def action_start(self) -> None:
        """Leave with the choices, or ask for what is missing."""
        self._take_choices()
        opponent = self._opponent
        if opponent == _MORE:
            self._show_all()
        elif opponent == CHECKPOINT and not (opponent := self._path.value.strip().strip("'\"")):
            self.set_focus(self._path)
        else:
            names = tuple(field.value for field in self._names) if opponent == HUMAN else ()
            self.finish(self._options.picked(self.rules, opponent, names))

    def action_carry_on(self) -> None:
        self.finish(self._options.resuming(None))

    def action_fewer(self) -> None:
        self._shows_all = False
        self._list_opponents(_MORE)
        self.set_focus(self._opponents)

    def action_stats(self) -> None:
        from .stats import StatsScreen  # imported on use, for a quick start

        resuming = self._options.resuming
        self.app.push_screen(
            StatsScreen(), lambda file: self.finish(resuming(file)) if file else None
        )

    def action_first(self) -> None:
        """Go round the choices of who fires first."""
        first = _FIRST_SHOOTERS[(_FIRST_SHOOTERS.index(self._options.first) + 1) % 3]
        self._options = replace(self._options, first=first)
        self._take_choices()

    def action_learn(self) -> None:
        """Let opponents learn from the person's games, or stop them."""
        if self._options.seed is not None:
            self.tell("With --seed no opponent learns, so that the game repeats.")
        self._options = replace(self._options, learn=not self._options.learn)
        self._take_choices()

    def action_forget(self) -> None:
        """Make opponents forget the person's games, on being asked twice."""
        question = ["Make opponents forget your games so far?", "No saved game is deleted."]
        self.app.push_screen(Dialog(question, {"yes": "Yes, forget"}, "No"), self._forget)

    @property
    def _opponent(self) -> str:
        option = self._opponents.highlighted_option
        return str(option.id) if option else self._suggested

    @property
    def _rules_name(self) -> str:
        return [*PRESETS, HOUSE][self._rules_list.highlighted or 0]

    @on(OptionList.OptionHighlighted)
    def _take_choices(self) -> None:
        """Bring everything into line with the two lists."""
        rules_name = self._rules_name
        if self.rules != (rules := PRESETS.get(rules_name) or self._house or Rules()):
            self.rules = rules
            self._list_opponents(self._opponent)
        opponent, options = self._opponent, self._options
        self._path.display = opponent == CHECKPOINT
        for field in self._names:
            field.display = opponent == HUMAN
        one, other = UNNAMED if opponent == HUMAN else ("you", "opponent")
        rules_name += " rules" * (rules_name == HOUSE)
        starts = {CHECKPOINT: "Play against the checkpoint", _MORE: "List every agent"}
        starts[PRACTICE] = f"Practise {rules_name}"
        labels = {
            "#first": f"f First shot: {({0: one, 1: other, None: 'random'})[options.first]}",
            "#learn": f"l Learning from you: {'on' if options.learns else 'off'}",
            "#start": starts.get(opponent, f"Play {rules_name} against {opponent}"),
        }
        for button, text in labels.items():
            self.query_one(button, ActionButton).label = text

    @on(OptionList.OptionSelected, "#rules")
    def _click_rules(self) -> None:
        def adopt(rules: Rules | None) -> None:
            if rules is not None:
                self._house = rules
                self._list_rules(HOUSE)
                self.set_focus(self._opponents)

        if self._rules_name == HOUSE:
            self.app.push_screen(HouseRulesScreen(self._house or Rules()), adopt)

    def _list_rules(self, chosen: str) -> None:
        lines = menu.rule_sets(self._house)
        self._rules_list.set_options([_option(*line) for line in lines.items()])
        self._rules_list.highlighted = list(lines).index(chosen)

    @on(OptionList.OptionSelected, "#opponents")
    def _click_opponent(self) -> None:
        self._take_choices()
        if self._opponent == _MORE:
            self._show_all()
        elif self._opponent == CHECKPOINT:
            self.set_focus(self._path)

    def _show_all(self) -> None:
        self._shows_all = True
        self._list_opponents(next(iter(menu.all_agents(self.rules))))

    def _list_opponents(self, chosen: str) -> None:
        rest = {_MORE: "Every built-in agent, or one of your own."}
        first = menu.levels(self.rules, self._suggested) | rest
        lines = menu.all_agents(self.rules) if self._shows_all else first
        self._opponents.set_options([_option(*line) for line in lines.items()])
        self._opponents.styles.max_height = len(lines) + 2
        chosen = chosen if chosen in lines else next(iter(lines))
        self._opponents.highlighted = list(lines).index(chosen)
        self._opponents.call_after_refresh(self._opponents.scroll_to_highlight)
        self.refresh_bindings()
        self._take_choices()

    def _forget(self, answer: str | None) -> None:
        if answer == "yes":
            with self.refusing():
                saves.forget()
                self.tell(messages.FORGOTTEN)

    @work
    async def _read_record(self) -> None:
        """Offer the last unfinished game, and suggest the level that the person has earned."""

        def advance(_: int) -> None:
            if self.finished:
                raise CancelledError

        last, _ = await ADVICE_THREAD.run(saves.last_unfinished)
        self._can_carry_on = self.query_one("#carry_on").display = last is not None
        is_untouched = self._options.opponent is None
        self._suggested = await ADVICE_THREAD.run(menu.suggested_level, advance)
        follows = is_untouched and self._opponent == "easy" and self.focused is not self._opponents
        self._list_opponents(self._suggested if follows else self._opponent)


def _option(name: str, blurb: str) -> Option:
    return Option(Text.assemble((f"{name:12}", "bold"), blurb), name)
