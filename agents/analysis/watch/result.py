"""`watch`, and what it returns."""

import os
import secrets
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from battleship_env import Game, InputError, Outcome
from battleship_env.arrays import Floats
from battleship_env.internal import (
    FORMAT,
    RulesLike,
    Seed,
    StrPath,
    as_rules,
    call_text,
    check_same_rules,
    checked,
    describe_rules,
    move_name,
    positions,
    user_path,
    write_atomically,
)

from ...evaluation.lineup import load_lineup
from ...loading import AgentLike
from ...registry import builtin_name, is_model_name
from ...solver import posterior
from ...support.outputs import check_output_path
from ...support.plotting import Figure, new_figure, note_missing_glyphs
from ...support.results import Result, Table
from .. import notes
from ..heat_map import effort_per_turn
from ..wording import matchup, possessive, verdict
from .frames import Frame, frames_of, play_agents

if TYPE_CHECKING:
    from PIL.Image import Image

_DRAWN_SEEDS = 100_000  # short enough to type again


class Heat(NamedTuple):
    """A heat map, and a few words on what it shows."""

    values: Floats
    title: str


@dataclass(frozen=True, eq=False, repr=False)
class Replay(Result):
    """A game to watch.

    Attributes:
        game: The game.
        frames: The table at the start, and after each shot or volley.
        seed: The seed that plays it again, or None for a saved game.
    """

    game: Game
    frames: list[Frame]
    seed: int | None = None
    _chances: dict[tuple[int, int], Floats] = field(default_factory=dict, init=False)

    @property
    def shooters(self) -> range:
        """The players who fire: both, or only player 0 in the one-player game."""
        return range(len(self.frames[0].targets))

    def title(self) -> str:
        """Say who plays whom, and how to see it again."""
        return matchup(self.game) + ("" if self.seed is None else f", seed {self.seed}")

    def caption(self, frame: Frame) -> str:
        """Say who is to fire in a frame or, in the last, how the game ended."""
        if frame.turn is None or frame is self.frames[-1]:
            return verdict(self.game)
        turns = [each.turn for each in self.frames[: self.frames.index(frame) + 1]]
        unit = move_name(self.game.rules)
        return f"{possessive(self.game, frame.turn)} {unit} {turns.count(frame.turn)}"

    @checked
    def heat(self, frame: Frame, shooter: int, *, chances: bool = False) -> Heat | None:
        """Return the map over the grid that `shooter` fires at, or None once the game is over.

        It is the agent's own aim or, failing that or with `chances`, the posterior.
        """
        if frame.turn is None:
            return None
        if not chances and (aim := frame.aims[shooter]) is not None:
            return Heat(aim, "aim: it fires at high numbers")
        key = shooter, sum(report.player == shooter for report in frame.reports)
        if key not in self._chances:
            known, rules = frame.targets[shooter].observation, self.game.rules
            effort = effort_per_turn(len(self.frames) // len(self.shooters), rules)
            self._chances[key] = posterior(known, rules, effort=effort).probabilities
        return Heat(self._chances[key], "chance of a ship, in %")

    def table(self) -> Table:
        """Return each player's shots, hits and sinkings."""
        rows, header = (
            [],
            ["player", "shots", "hits", *["sunk"] * self.game.rules.announces_sinkings],
        )
        for shooter in self.shooters:
            outcomes = [each.outcome for each in self.game.reports if each.player == shooter]
            shots, misses = len(outcomes), outcomes.count(Outcome.MISS)
            figures = shots, shots - misses, outcomes.count(Outcome.SUNK)
            rows.append([notes.player_names(self.game)[shooter], *map(str, figures)][: len(header)])
        return Table(self.title(), header, rows, verdict(self.game))

    def to_data(self) -> dict[str, Any]:
        """Return the players, the winner, and each player's calls."""
        rules, reports = self.game.rules, self.game.reports
        return {
            "rules": describe_rules(rules),
            "seed": self.seed,
            "winner": notes.winner_of(self.game),
            "players": [
                {
                    "name": notes.player_names(self.game)[shooter],
                    "calls": [call_text(each, rules) for each in reports if each.player == shooter],
                }
                for shooter in self.shooters
            ],
        }

    @checked
    def gif(self, path: StrPath, *, chances: bool = False, overwrite: bool = False) -> None:
        """Write the game as an animation. `chances` maps the posterior rather than agents' aims."""
        from .animation import animate

        path, draw = user_path(path), partial(self._draw, chances=chances)
        check_output_path(path, (".gif",), overwrite, "write")
        write_atomically(path, animate(self.game, self.frames, draw))
        self._note_missing_glyphs()

    def _figure(self) -> Figure:
        """Draw the last frame."""
        image, figure = self._draw(self.frames[-1]), new_figure(1, 1, laid_out=False)
        figure.set_size_inches(image.width / figure.dpi, image.height / figure.dpi)
        figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[], frame_on=False).imshow(image)
        self._note_missing_glyphs()
        return figure

    def _draw(self, frame: Frame, *, chances: bool = False) -> "Image":
        from .animation import draw_frame

        heats = [self.heat(frame, shooter, chances=chances) for shooter in self.shooters]
        title = self.caption(frame) if frame is self.frames[-1] else self.title()
        return draw_frame(self.game, frame, title, [h.values if h else None for h in heats])

    def _note_missing_glyphs(self) -> None:
        ships = [report.ship or "" for report in self.game.reports]
        note_missing_glyphs("".join([*notes.player_names(self.game), *ships]))


@checked
def watch(
    agent: AgentLike | Game,
    opponent: AgentLike | None = None,
    *,
    rules: RulesLike | None = None,
    seed: Seed | None = None,
    save: StrPath | None = None,
    gif: StrPath | None = None,
    chances: bool = False,
    overwrite: bool = False,
    trust: bool = False,
) -> Replay:
    """Let one agent play against a fleet, or two against each other, or go through a saved game.

    Args:
        agent: Anything that `load` takes, a `Game`, or a saved game's file.
        opponent: A second agent. Without one, nobody fires back.
        rules: The rules. The default is an agent's own, or else classic.
        seed: Seeds the fleets and the shots. The default is a new game each time.
        save: A `.json` file for the game's record, which `review` and `watch` open.
        gif: A `.gif` file for the game as an animation.
        chances: Whether the GIF maps the chance of a ship, rather than each agent's own aim.
        overwrite: Whether those files may replace others.
        trust: Allows an agent's file that can run code.
    """
    for path, suffix in ((save, ".json"), (gif, ".gif")):
        if path is not None:
            check_output_path(user_path(path), (suffix,), overwrite, "write")
    if game := _as_game(agent):
        if opponent is not None or seed is not None:
            raise InputError("a saved game has been played, so it takes no second agent or seed")
        check_same_rules("the saved game", game.rules, as_rules(rules or game.rules))
        replay = Replay(game, frames_of(game, positions(game)))
    else:
        assert not isinstance(agent, Game)
        seed = secrets.randbelow(_DRAWN_SEEDS) if seed is None else seed
        players = load_lineup([agent] if opponent is None else [agent, opponent], rules, trust)[1]
        replay = Replay(*play_agents(list(players.values()), seed), seed)
    if save is not None:
        replay.game.save(user_path(save), overwrite=overwrite)
    if gif is not None:
        replay.gif(gif, chances=chances, overwrite=overwrite)
    return replay


def _as_game(source: object) -> Game | None:
    """Return the game that `source` is or holds, or None if it stands for an agent."""
    if not isinstance(source, str | os.PathLike) or builtin_name(source) or is_model_name(source):
        return source if isinstance(source, Game) else None
    path = user_path(source)
    if path.suffix.lower() == ".json":
        return Game.load(path)
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return Game.load(path) if FORMAT.encode() in file.read(100) else None
