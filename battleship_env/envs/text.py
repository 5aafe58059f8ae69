"""`BattleshipText-v0`: the one-player game for language models, and the same game as a tool."""

import string
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from ..arrays import Bytes
from ..core.observation import Plane
from ..errors import InputError
from ..formats.arguments import checked
from ..game.calls import call_text
from ..game.referee import Outcome, Report
from ..notation.cells import cell_name
from ..notation.prompts import ASK_SHOT, PROMPT_VERSION, board_prompt, read_move, rules_prompt
from ..placement.placers import Placer
from ..rules import Rules, RulesLike
from .adapter import Adapter, Info
from .solo import BattleshipEnv

_LONGEST_TEXT = 1 << 15  # bounds the spaces only: a reply may have any length and any characters


class BattleshipTextEnv(gym.Env[str, str]):
    """Sink a hidden fleet in as few shots as possible, in words.

    Action space:
        Any text. The shot is the last cell that it names outside any `<think>` block. Under salvo
        each step calls one cell of the volley. A reply that names no open cell gets a correction.

    Observation space:
        Text: the rules at the start, and then each answer. With `show_board`, the board follows.

    Rewards:
        Those of `Battleship-v0`: -1 a shot, and -1 for a reply that names no open cell.

    Episode end:
        Terminates when the whole fleet is sunk. Truncates after `max_steps` replies.

    Information:
        `shots`, `hits` and `illegal_actions` so far; `illegal_action`; `prompt_version`.

    With `show_board=False` only the answers are given, and the game is a test of memory. The other
    arguments are those of `Battleship-v0`, except that `max_steps` counts replies.
    """

    metadata = BattleshipEnv.metadata
    # Settings act on the inner game, as they do in `Battleship-v0`.
    rules, rewards, max_steps = Adapter.rules, Adapter.rewards, Adapter.max_steps
    placement, spec, _spec = Adapter.placement, Adapter.spec, None

    @checked
    def __init__(
        self,
        rules: RulesLike = "classic",
        *,
        show_board: bool = True,
        placement: Placer | str = "uniform",
        rewards: Mapping[str, float] | None = None,
        max_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        options: Info = {"placement": placement, "rewards": rewards, "max_steps": max_steps}
        self._env = BattleshipEnv(rules, render_mode=render_mode, **options)
        self._task, self.show_board, self.render_mode = self._env._task, show_board, render_mode
        charset = "".join(sorted({*string.printable, *rules_prompt(self.rules)}))
        self.observation_space = gym.spaces.Text(_LONGEST_TEXT, charset=charset)
        self.action_space = gym.spaces.Text(_LONGEST_TEXT, min_length=0, charset=charset)
        self._planes: Bytes | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[str, Info]:
        """Start a game, with the options of `Battleship-v0`. A seed deals the same fleet there."""
        planes, self._info = self._env.reset(seed=seed, options=options)
        self._planes, self._steps, self._illegal, self.np_random = planes, 0, 0, self._env.np_random
        self._volley = np.flatnonzero(planes[Plane.CALLED]).tolist()
        is_under_way = not planes[Plane.OPEN].all()  # then only the board can tell what is known
        return self._text(rules_prompt(self.rules), planes, is_under_way), self._counts(False)

    def step(self, action: str) -> tuple[str, float, bool, bool, Info]:
        """Take a reply."""
        if self._planes is None:
            raise gym.error.ResetNeeded("call reset before step")
        cell, said = read_move(action, self._planes, self.rules)
        if not self._planes[Plane.AFLOAT].any():
            cell, said = None, "The game is over."
        self._steps += 1
        if cell is None:
            self._illegal, reward = self._illegal + 1, self._env.rewards["illegal"]
        else:
            self._planes, reward, _, _, self._info = self._env.step(cell)
            said = self._answers(cell, self._planes)
        won = not self._planes[Plane.AFLOAT].any()
        truncated = not won and self._steps >= self._env.max_steps
        return self._text(said, self._planes), reward, won, truncated, self._counts(cell is None)

    def render(self) -> Any:
        """Draw the game as the model knows it."""
        return self._env.render()

    def _answers(self, cell: int, planes: Bytes) -> str:
        """Say what a call brought. That is read from the planes, so it gives nothing else away."""
        self._volley.append(cell)
        if planes[Plane.CALLED].any():
            return f"{cell_name(cell, self.rules)} is called."
        volley, self._volley = self._volley, []
        return " ".join(f"{call_text(_report(c, planes, self.rules), self.rules)}." for c in volley)

    def _text(self, said: str, planes: Bytes, needs_board: bool = False) -> str:
        board = [board_prompt(planes, self.rules)] * (self.show_board or needs_board)
        if not planes[Plane.AFLOAT].any():
            ending = f"The whole fleet is sunk, in {self._info['shots']} shots."
        elif self._steps >= self._env.max_steps:
            ending = "You are out of replies, and the game is stopped."
        elif self.rules.has_volleys and not board:
            ending = f"Shots left in this turn: {planes[Plane.SHOTS_LEFT].sum()}. {ASK_SHOT}"
        else:
            ending = ASK_SHOT
        return "\n\n".join([said, *board, ending])

    def _counts(self, illegal: bool) -> Info:
        counts = {key: int(self._info[key]) for key in ("shots", "hits")}
        extra = {"illegal_actions": self._illegal, "prompt_version": PROMPT_VERSION}
        return counts | {"illegal_action": illegal} | extra


def _report(cell: int, observation: Bytes, rules: Rules) -> Report:
    """Return the answer that a cell has just had."""
    planes = observation.reshape(len(observation), -1)
    sank = planes[Plane.SINKING, cell]
    outcome = Outcome.SUNK if sank else Outcome.HIT if planes[Plane.HIT, cell] else Outcome.MISS
    owners = np.flatnonzero(planes[Plane.SHIPS :, cell])
    if not (len(owners) and (rules.named_hits or (sank and rules.names_sinkings))):
        return Report(0, cell, outcome, None)
    hull = np.flatnonzero(planes[Plane.SHIPS + owners[0]]).tolist()
    shown = tuple(hull) if sank and rules.shows_sinkings else ()
    return Report(0, cell, outcome, rules.fleet[owners[0]].name, shown)


class BattleshipTools:
    """A whole game as a tool, in the shape of TRL's `environment_factory`. It needs no TRL.

    The arguments are those of `BattleshipText-v0`. TRL offers the model every public method but
    `reset` and `get_reward`, so there is no other.
    """

    def __init__(self, rules: RulesLike = "classic", **options: Any) -> None:
        if "rewards" in options:
            raise InputError("the tool's reward is counted in shots, so it takes no rewards")
        self._env = BattleshipTextEnv(rules, **options)
        self.reset()

    def reset(self, **row: Any) -> str:
        """Start a game, and return its opening. Rollouts with one `seed` meet the same fleet."""
        opening, self._info = self._env.reset(seed=row.get("seed"))
        self._is_over = False
        return opening.removesuffix(ASK_SHOT) + "Take each shot by calling the tool `fire`."

    def fire(self, cell: str) -> str:
        """Fire at one cell of the hidden fleet's grid.

        Args:
            cell: A column's letter and a row's number, such as B4.

        Returns:
            The answer, and what is known of the grid.
        """
        if self._is_over:
            return "The game is over."
        text, _, won, truncated, self._info = self._env.step(cell)
        self._is_over = won or truncated
        return text.removesuffix(ASK_SHOT).rstrip()

    def get_reward(self) -> float:
        """Return minus the calls made or, if ships are left, minus the cap and their cells unhit.

        So stopping early never pays, and a game that is cut off still tells good from bad.
        """
        env, info = self._env, self._info
        unhit = sum(env.rules.lengths) - info["hits"]
        return -float(env.max_steps + unhit if unhit else info["shots"] + info["illegal_actions"])
