"""A sitting with the adviser, apart from how it is shown: answers, undo and saving."""

import re
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from battleship_env.calls import call_text, parse_calls
from battleship_env.errors import InputError
from battleship_env.players import Player
from battleship_env.reading import simplify
from battleship_env.rules import RulesLike, as_rules, check_same_rules
from battleship_env.tracking import CallsLike, Tracker

from ...loading import AgentLike
from ...support.outputs import check_output_path
from ...support.terminal import shell_command
from .. import saves
from ..commands import refuse_typo
from .result import Advice, load_adviser
from .stored import read_calls, write_calls

HELP = (
    "miss, hit, sunk NAME   the answer to the advised shot",
    "B4 miss                the answer to any other shot",
    "A1 C3 miss, E5 hit     several answers on one line",
    "E5 hit, the rest miss  the answers to an advised volley",
    "undo                   take the last line back",
    "volley 4               under salvo, when 4 ships are left",
    "save FILE.json         keep the answers there from now on",
    "help, quit",
)
_UNDO = ("undo", "u", "back", "oops")
_VOLLEY = re.compile(r"(?i)(?:volley|ships|guns)\W*(\d{1,3})\W*")
_SAVE = re.compile(r"(?i)save(?:\s+(.*))?")


class Desk:
    """Takes typed lines, keeps the advice up to date, and saves after every change.

    Attributes:
        player: The agent that advises.
        advice: The advice now.
        path: Where the answers are kept, or None if nowhere.
        save_error: Why they could not be saved last time, if they could not.
    """

    def __init__(self, player: Player, tracker: Tracker, path: Path | None) -> None:
        self.player, self.path, self.advice = player, path, Advice.of(player, tracker)
        self.save_error: str | None = None
        self._earlier: list[Advice] = []

    def obey(self, line: str) -> str:
        """Carry out a line, and say what was done. A line that is refused changes nothing."""
        line, rules, reports = line.strip(), self.player.rules, self.advice.tracker.reports
        if simplify(line[:100]).rstrip(".!") in _UNDO:
            return self._undo()
        if found := _SAVE.fullmatch(line):
            return self._save_as((found[1] or "").strip("'\""))
        if found := _VOLLEY.fullmatch(line):
            self._move_on(Advice.of(self.player, _tracker(self.advice.tracker, int(found[1]))))
            return f"You now fire {int(found[1])} a turn."
        if not line:
            raise InputError("that line is empty; type an answer such as miss or B4 hit, or help")
        refuse_typo(line, ("undo", "volley", "save", "quit"))
        tracker = deepcopy(self.advice.tracker)
        for call in parse_calls(line, rules, self.advice.cells):
            tracker.add(call)
        new = tracker.reports[len(reports) :]
        advice = Advice.of(self.player, tracker)
        # While the answers to an advised volley come in, the rest of it has been fired already.
        answered = {report.cell for report in new}
        if advice.cells and answered < set(self.advice.cells):
            rest = tuple(cell for cell in self.advice.cells if cell not in answered)
            advice = replace(advice, cells=rest, is_fired=True)
        self._move_on(advice)
        return f"Noted: {', '.join(call_text(report, rules) for report in new)}."

    def save(self) -> None:
        """Write the answers to `path`, if there is one."""
        if self.path is not None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_calls(self.advice.tracker, self.path)

    def farewell(self) -> str | None:
        """Say where the answers are saved, and how to carry on."""
        if self.save_error or not (self.path and self.path.exists()):
            return self.save_error
        command = shell_command("battleship", "advise", "--resume", self.path)
        return f"To carry on: {command}" if self.advice.cells else f"Saved as {self.path}"

    def _move_on(self, advice: Advice) -> None:
        self._earlier.append(self.advice)
        self._adopt(advice)

    def _adopt(self, advice: Advice) -> None:
        self.advice, self.save_error = advice, None
        try:
            self.save()
        except OSError as error:
            self.save_error = f"The answers are not being saved: {error}"

    def _undo(self) -> str:
        now = self.advice.tracker
        if self._earlier:
            self._adopt(self._earlier.pop())
        elif now.reports:
            self._adopt(Advice.of(self.player, _tracker(now, now.volley, len(now.reports) - 1)))
        else:
            raise InputError("there is nothing to undo")
        gone = now.reports[len(self.advice.tracker.reports) :]
        what = ", ".join(call_text(report, now.rules) for report in gone)
        return f"Taken back: {what or f'volley {now.volley}'}."

    def _save_as(self, name: str) -> str:
        if name:
            path = Path(name).expanduser()
            path = path if path.suffix else path.with_name(f"{path.name}.json")
            if path.exists() and not (self.path and path.resolve() == self.path.resolve()):
                raise InputError(f"{path} already exists; choose another name")
            check_output_path(path, (".json",), True, "save")
            self.path = path
        self._adopt(self.advice)
        return self.save_error or f"Saved as {self.path}"


def open_desk(
    calls: CallsLike,
    rules: RulesLike | None,
    agent: AgentLike,
    volley: int | None,
    *,
    resume: Path | None = None,
    save: Path | None = None,
    force: bool = False,
    trust: bool = False,
) -> Desk:
    """Load the agent, and take in the answers that are saved in `resume` and then `calls`."""
    if save is not None:
        is_own = resume is not None and save.resolve() == resume.resolve()
        check_output_path(save, (".json",), force or is_own, "save")
    stored = read_calls(resume) if resume else None
    if stored and rules is not None:
        check_same_rules(f"the game in {resume}", stored.rules, as_rules(rules))
    player = load_adviser(agent, stored.rules if stored else rules, trust)
    tracker = stored or Tracker(player.rules)
    tracker = tracker if volley is None else _tracker(tracker, volley)
    tracker.read(calls)
    return Desk(player, tracker, save or resume)


def new_calls_path() -> Path:
    """Return an unused name in the user's data folder."""
    return saves.data_folder() / "advice" / f"{saves.stamp()}.json"


def _tracker(old: Tracker, volley: int, answers: int | None = None) -> Tracker:
    """Return a tracker with another volley, or with only the first few answers."""
    tracker = Tracker(old.rules, volley)
    tracker.read(old.reports[:answers])
    return tracker
