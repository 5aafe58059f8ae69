"""Watching a game, with pause, step and speed."""

from functools import partial

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.geometry import Size
from textual.timer import Timer

from ....analysis.watch import Replay
from ....analysis.watch.result import Heat
from ....analysis.wording import possessive
from ...commands import Stage
from ...hints import waiting_for
from ...threads import ADVICE_THREAD
from ..page import Page
from ..widgets.controls import PAGE_KEYS, command_keys, label
from ..widgets.panels import PanelRow
from ..widgets.tiles import Overlay

SPEEDS = (0.5, 1, 2, 4, 8, 16)  # frames a second
_LONG_WAIT = 1.0  # seconds
_MAPS = ("aim", "chances", "none")


class WatchScreen(Page[None]):
    """Plays a game's frames, with a panel for each shooter."""

    HELP_LINES = (
        "Space pauses, the arrows step and change the speed, and Home and End jump.",
        "m changes the numbers on the grids. An aim shows where that player wants to fire: the "
        "higher, the keener. The other map is each cell's chance of holding a ship, in percent.",
        "Ships that were not hit appear at the end, and v then reviews the game.",
    )
    BINDINGS = [
        Binding("space", "pause", "Pause"),
        *command_keys("play", stage=Stage.WATCHING),
        Binding("left", "step(-1)", "Step", key_display="←→"),
        Binding("right", "step(1)", show=False),
        Binding("up,plus,equals_sign", "speed(1)", "Speed", key_display="↑↓"),
        Binding("down,minus", "speed(-1)", show=False),
        Binding("home", "jump(0)", show=False),
        *command_keys("end", "map", stage=Stage.WATCHING),
        *command_keys("review"),
        *PAGE_KEYS,
    ]

    def __init__(self, replay: Replay, *, chances: bool = False) -> None:
        super().__init__(replay.game.rules)
        self._replay = replay
        self._row = PanelRow(replay.game, [1 - shooter for shooter in replay.shooters])
        for shooter, panel in enumerate(self._row.panels):
            panel.border_title = Text(f"{possessive(replay.game, shooter)} shots")
        has_aims = any(aim is not None for aim in replay.frames[0].aims)
        self._maps = _MAPS if has_aims else _MAPS[1:]
        self._map = "chances" if chances else self._maps[0]
        self._index, self._paused = 0, False
        self._speed = SPEEDS.index(0.5 if self.rules.has_volleys else 2)
        self._footer = False, False
        self._timer: Timer | None = None

    def compose_content(self) -> ComposeResult:
        yield label("banner", self._replay.title())
        yield self._row
        yield Horizontal(label("prompt"), classes="controls")

    def on_mount(self) -> None:
        self._draw(self._heat(0, "none"))
        self._update()

    def fit(self, size: Size) -> None:
        self._row.fit(size)

    def offers(self, action: str) -> bool:
        """Offer to pause or to play, and the review at the end, since it tells the result."""
        is_still = self._paused or self._is_at_end
        return {"review": self._is_at_end, "play": is_still, "pause": not is_still}.get(
            action, True
        )

    def action_pause(self) -> None:
        self.action_jump(self._index)

    def action_play(self) -> None:
        """Play on, or at the end play again."""
        self._index, self._paused = 0 if self._is_at_end else self._index, False
        self._update()

    def action_step(self, step: int) -> None:
        """Pause at the next or the previous frame."""
        self.action_jump(min(max(self._index + step, 0), len(self._replay.frames) - 1))

    def action_jump(self, index: int) -> None:
        """Pause at a frame."""
        self._index, self._paused = index, True
        self._update()

    def action_end(self) -> None:
        self.action_jump(len(self._replay.frames) - 1)

    def action_speed(self, step: int) -> None:
        self._speed = min(max(self._speed + step, 0), len(SPEEDS) - 1)
        self._update()

    def action_map(self) -> None:
        """Go round the agents' aims, the chance of a ship, and no map."""
        self._map = self._maps[(self._maps.index(self._map) + 1) % len(self._maps)]
        self._update()

    def action_scroll_logs(self, step: int) -> None:
        self._row.scroll_logs(step)

    def action_review(self) -> None:
        from .review import ReviewScreen

        self.app.push_screen(ReviewScreen(self._replay.game))

    @property
    def _is_at_end(self) -> bool:
        return self._index == len(self._replay.frames) - 1

    def _update(self) -> None:
        if self._timer is not None:
            self._timer.stop()
        self._show()

    @work(exclusive=True)
    async def _show(self) -> None:
        """Draw the frame once its maps are ready, and only then start the wait for the next."""
        what = waiting_for("Working out the map")
        notice = self.set_timer(_LONG_WAIT, partial(self.write, "prompt", what))
        try:
            self._draw(await ADVICE_THREAD.run(self._heat, self._index, self._map))
        finally:
            notice.stop()
        if not (self._paused or self._is_at_end):
            self._timer = self.set_timer(1 / SPEEDS[self._speed], self._play_on)

    def _play_on(self) -> None:
        if self.takes_input and not (self._paused or self._is_at_end):
            self._index += 1
        self._update()

    def _heat(self, index: int, kind: str) -> list[Heat | None]:
        replay, frame = self._replay, self._replay.frames[index]
        if kind == "none":
            return [None] * len(replay.shooters)
        return [replay.heat(frame, each, chances=kind == "chances") for each in replay.shooters]

    def _draw(self, maps: list[Heat | None]) -> None:
        frame = self._replay.frames[self._index]
        for shooter, (panel, heat) in enumerate(zip(self._row.panels, maps, strict=True)):
            panel.show(
                frame.targets[shooter], Overlay(heat.values if heat else None), frame.reports
            )
            panel.set_class(shooter == frame.turn, "targeted")
            panel.border_subtitle = heat.title if heat else ""
        speed = SPEEDS[self._speed]
        pace = f"{speed} a second" if speed >= 1 else f"one in {1 / speed:.0f} seconds"
        state = f"{'Paused' if self._paused else 'Playing'}, {pace}"
        state = "Space plays it again." if self._is_at_end else state
        self.write("prompt", f"{self._replay.caption(frame)}   {state}")
        if self._footer != (self._is_at_end, self._paused):  # otherwise it would flicker
            self._footer = self._is_at_end, self._paused
            self.set_class(self._is_at_end, "ended")
            self.refresh_bindings()
