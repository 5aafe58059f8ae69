"""A session with the adviser, apart from how it is shown: answers, undo and saving."""

import re
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from battleship_env import InputError, Rules, cell_name
from battleship_env.internal import (
    CallsLike,
    FileGuard,
    RulesLike,
    Tracker,
    as_rules,
    call_text,
    check_same_rules,
    parse_calls,
    user_path,
)

from ..analysis import saves
from ..analysis.advice.answers import Answers
from ..analysis.advice.result import Advice, load_adviser
from ..loading import AgentLike
from ..support.outputs import check_output_path
from ..support.terminal import shell_command
from .commands import Stage, command_in, commands_of, refuse_typo

_VOLLEY = re.compile(r"(?i)(?:volley|ships|guns)\W*(\d{1,3})\W*")
_FIX = re.compile(r"(?i)(?:fix|correct|change)\b\W*(.*)")
_SAVE = re.compile(r"(?i)save(?:\s+(.*))?")


class AdviceSession:
    """Takes typed lines, keeps the advice up to date, and saves after every change.

    It starts from the answers in `resume` and then `calls`. The arguments are those of the command.

    Attributes:
        player: The agent that advises.
        advice: The advice now.
        path: Where the answers are kept, or None if nowhere.
        save_error: Why they could not be saved last time, if they could not.
    """

    def __init__(
        self,
        calls: CallsLike,
        rules: RulesLike | None,
        agent: AgentLike,
        volley: int | None,
        *,
        resume: Path | None = None,
        save: Path | None = None,
        force: bool = False,
        trust: bool = False,
    ) -> None:
        self.path, self._guard, self._earlier = save or resume, FileGuard(), list[Advice]()
        self.save_error: str | None = None
        is_own = bool(resume and self.path and self.path.resolve() == resume.resolve())
        if save is not None:
            check_output_path(save, (".json",), force or is_own, "save")
        stored = Answers.read(resume, self._guard) if resume else None
        if stored and rules is not None:
            check_same_rules(f"the game in {resume}", stored.tracker.rules, as_rules(rules))
        self.player = load_adviser(agent, stored.tracker.rules if stored else rules, trust)
        answers = (stored or Answers(Tracker(self.player.rules))).extended(calls, volley)
        self.advice = Advice.of(self.player, answers)
        if self.path and (calls or save):
            self._write(self.path, overwrite=force and not is_own)

    def obey(self, line: str) -> str:
        """Carry out a line, and say what was done. A line that is refused changes nothing."""
        line = line.strip()
        if command_in(line, Stage.ADVICE) == "undo":
            reply = self._undo()
        elif command_in(line, Stage.ADVICE) == "new":
            kept = f" The last one is saved as {self.path}" if self.advice.tracker.reports else ""
            self.advice = Advice.of(self.player, Answers(Tracker(self.player.rules)))
            self.path, self._earlier = new_calls_path() if kept else self.path, []
            return f"A new game begins.{kept}"
        elif found := _FIX.fullmatch(line):
            reply = self._fix(found[1])
        elif found := _SAVE.fullmatch(line):
            self._choose_path((found[1] or "").strip("'\""))
            reply = f"Saved as {self.path}"
        elif found := _VOLLEY.fullmatch(line):
            self._move_on(Advice.of(self.player, self.advice.answers.extended((), int(found[1]))))
            reply = f"You now fire {int(found[1])} a turn."
        else:
            reply = self._note(line)
        try:
            self.path = self.path and saves.autosave(self._write, self.path, new_calls_path())
            self.save_error = None
        except OSError as error:
            self.save_error = f"The answers are not being saved: {error}"
        return self.save_error if self.save_error and _SAVE.fullmatch(line) else reply

    def farewell(self) -> str | None:
        """Say where the answers are saved, and how to carry on."""
        if self.save_error or not (self.path and self.path.exists()):
            return self.save_error
        command = shell_command("battleship", "advise", "--resume", self.path)
        return f"To carry on: {command}" if self.advice.cells else f"Saved as {self.path}"

    def _write(self, path: Path, *, overwrite: bool = False) -> None:
        self._guard.write(path, self.advice.answers.to_json(), overwrite=overwrite)

    def _move_on(self, advice: Advice) -> None:
        self._earlier.append(self.advice)
        self.advice = advice

    def _note(self, line: str) -> str:
        if not line:
            raise InputError("that line is empty; type an answer such as miss or B4 hit, or help")
        refuse_typo(line, [*commands_of(Stage.ADVICE), "quit"])
        before, rules = self.advice, self.player.rules
        tracker = deepcopy(before.tracker)
        for call in parse_calls(line, rules, before.cells):
            if call.outcome and any(call.cell == each.cell for each in before.tracker.reports):
                name = cell_name(call.cell, rules)
                raise InputError(
                    f"{name} has already been answered; to change that, type fix {line}"
                )
            tracker.add(call)
        if not (new := tracker.reports[len(before.tracker.reports) :]):
            return "Noted, though that was already known to be water."
        advice = Advice.of(self.player, replace(before.answers, tracker=tracker))
        # While the answers to an advised volley come in, the rest of it has been fired already.
        cells = {report.cell for report in new}
        if advice.cells and cells < set(before.cells):
            rest = tuple(cell for cell in before.cells if cell not in cells)
            advice = replace(advice, cells=rest, is_fired=True)
        self._move_on(advice)
        return f"Noted: {', '.join(call_text(report, rules) for report in new)}."

    def _fix(self, text: str) -> str:
        calls = parse_calls(text, self.player.rules) if text else []
        if len(calls) != 1 or calls[0].outcome is None:
            raise InputError("name one cell and its true answer, as fix B4 hit")
        self._move_on(Advice.of(self.player, self.advice.answers.corrected(calls[0])))
        (report,) = (each for each in self.advice.tracker.reports if each.cell == calls[0].cell)
        return f"Corrected: {call_text(report, self.player.rules)}."

    def _undo(self) -> str:
        now = self.advice.tracker
        if self._earlier:
            self.advice = self._earlier.pop()
        elif now.reports:
            self.advice = Advice.of(self.player, self.advice.answers.first(len(now.reports) - 1))
        else:
            raise InputError("there is nothing to undo")
        gone = [report for report in now.reports if report not in self.advice.tracker.reports]
        what = ", ".join(call_text(report, now.rules) for report in gone)
        return f"Taken back: {what or f'volley {now.volley}'}."

    def _choose_path(self, name: str) -> None:
        if name:
            path = user_path(name)
            path = path if path.suffix else path.with_name(f"{path.name}.json")
            if path.exists() and not (self.path and path.resolve() == self.path.resolve()):
                raise InputError(f"{path} already exists; choose another name")
            check_output_path(path, (".json",), True, "save")
            self.path = path


def possible_answers(rules: Rules) -> str:
    """Say what an answer is under a rule set."""
    name = " and the ship's name" * rules.names_sinkings + " and ends" * rules.shows_sinkings
    return f"miss, hit, or sunk{name}" if rules.announces_sinkings else "miss or hit"


def last_calls_path() -> Path:
    """Return the file in the user's data folder that was given an answer last."""
    if not (files := list(new_calls_path().parent.glob("*.json"))):
        raise InputError("there are no saved answers to carry on from")
    return max(files, key=lambda file: file.stat().st_mtime_ns)


def new_calls_path() -> Path:
    """Return an unused name in the user's data folder."""
    return saves.data_folder() / "advice" / f"{saves.stamp()}.json"
