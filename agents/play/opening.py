"""From what the user asked for to a session that is ready to play."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from battleship_env import Game, Rules, Shooter
from battleship_env.errors import InputError, quote
from battleship_env.reading import simplify
from battleship_env.rules import check_same_rules

from ..loading import builtin_name, default_opponent, is_import_path, load
from . import saves
from .notes import HUMAN, opponent_of
from .session import AGENT, Session


@dataclass(frozen=True)
class Request:
    """The choices that start a game. The fields are the options of `battleship play`."""

    opponent: str | None = None
    rules: Rules | None = None
    seed: int | None = None
    save: Path | None = None
    resume: Path | None = None
    carry_on: bool = False
    trust: bool = False
    force: bool = False

    @property
    def chooses_game(self) -> bool:
        """Whether it says enough to skip the start screen."""
        return (self.opponent, self.rules, self.resume, self.carry_on) != (None, None, None, False)

    def check(self) -> None:
        """Refuse choices that conflict, or that would replace a file other than the game's own."""
        if self.carry_on and self.resume:
            raise InputError("--continue and --resume each choose a game; give only one")
        if self.save is None or not self.save.exists():
            return
        if self.save.is_dir():
            raise IsADirectoryError(f"{self.save} is a folder; --save needs a file's name")
        if not (self.force or (self.resume and self.save.samefile(self.resume))):
            raise FileExistsError(
                f"{self.save} already exists; use --resume to carry on a game, "
                "or --force to replace the file"
            )


def open_session(request: Request) -> Session:
    """Load the opponent, and start or resume the game. This can take seconds."""
    request.check()
    if request.carry_on:
        request = replace(request, resume=saves.last_unfinished())
        if request.resume is None:
            raise InputError("there is no unfinished game to carry on")
    resumed = Game.load(request.resume) if request.resume else None
    if resumed is not None:
        request = _as_recorded(request, resumed)
    opponent = request.opponent
    if opponent is None:
        opponent = default_opponent(request.rules or Rules())
    agent = None
    if simplify(opponent) != HUMAN:
        agent = load(opponent, request.rules, request.seed, trust=request.trust)
    rules = request.rules or getattr(agent, "rules", Rules())
    game = resumed or Game(rules, request.seed)
    game.notes["opponent"] = HUMAN if agent is None else _lasting_name(opponent)
    if agent is not None:
        _warm_up(agent, game)
    path = request.save or request.resume or saves.new_game_path()
    session = Session(game, agent, path, np.random.default_rng(request.seed))
    if request.save is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        game.save(path, overwrite=request.force)
    return session


def _as_recorded(request: Request, game: Game) -> Request:
    """Fill a request in from the game that it resumes."""
    if request.rules is not None:
        check_same_rules(f"the game in {request.resume}", game.rules, request.rules)
    opponent = request.opponent
    if opponent is None:
        opponent = opponent_of(game)
        if is_import_path(opponent) and not request.trust:
            raise InputError(
                f"the saved game's opponent, {quote(opponent)}, is Python code; to run it, "
                "name it again with --opponent or pass --trust"
            )
    return replace(request, opponent=opponent, rules=game.rules)


def _lasting_name(opponent: str) -> str:
    """Name an agent so that the game can be resumed from any folder."""
    if is_import_path(opponent):
        return opponent
    return builtin_name(opponent) or str(Path(opponent).expanduser().resolve())


def _warm_up(agent: Shooter, game: Game) -> None:
    """Let the agent load its kernels now, rather than during its first move."""
    if game.winner is None:
        agent.act(game.observation(AGENT)[None], np.random.default_rng(0))
