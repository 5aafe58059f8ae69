"""From what the user asked for to a session that is ready to play."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from battleship_env import Game, InputError, Rules
from battleship_env.internal import (
    Player,
    as_player,
    check_same_rules,
    is_shadowed,
    quote,
    simplify,
    unknown,
    user_path,
)

from ..analysis import notes, saves
from ..analysis.notes import HUMAN
from ..analysis.partial_layout import PartialLayout
from ..loading import load, own_rules
from ..registry import (
    LEVELS,
    builtin_name,
    default_opponent,
    is_model_name,
    level_agent,
    without_memory,
)
from ..support.importing import is_import_path
from .menu import PRACTICE
from .session import GameSession, streams

_FIRST = {"me": 0, "you": 0, "1": 0, "opponent": 1, "2": 1, "random": None}


@dataclass(frozen=True)
class GameOptions:
    """The choices that start a game. All but `from_menu` are the options of `battleship play`.

    Attributes:
        from_menu: Whether `rules` were picked from a list, and so yield to a checkpoint's own.
    """

    opponent: str | None = None
    rules: Rules | None = None
    seed: int | None = None
    save: Path | None = None
    resume: Path | None = None
    carry_on: bool = False
    trust: bool = False
    force: bool = False
    first: int | None = None
    names: tuple[str, ...] = ()
    learn: bool = True
    from_menu: bool = False

    @property
    def chooses_game(self) -> bool:
        """Whether it says enough to skip the start screen."""
        return bool(self.opponent is not None or self.rules or self.resume or self.carry_on)

    @property
    def learns(self) -> bool:
        """Whether the opponent may learn. With a seed it may not, or no game would repeat."""
        return self.learn and self.seed is None

    @property
    def two_names(self) -> tuple[str, str] | None:
        """What the players are called, if they are two people."""
        is_two = simplify(self.opponent) == HUMAN if self.opponent else bool(self.names)
        return notes.two_names(self.names) if is_two else None

    def check(self) -> None:
        """Refuse choices that conflict, or that would replace a file other than the game's own."""
        if self.carry_on and self.resume:
            raise InputError("--continue and --resume each choose a game; give only one")
        if self.first is not None and (self.carry_on or self.resume):
            raise InputError("a saved game already has its first shooter, so leave out --first")
        notes.two_names(self.names)
        if self.save is None or not self.save.exists():
            return
        if self.save.is_dir():
            raise IsADirectoryError(f"{self.save} is a folder; --save needs a file's name")
        if not (self.force or (self.resume and self.save.samefile(self.resume))):
            raise FileExistsError(
                f"{self.save} already exists; use --resume to carry on a game, "
                "or --force to replace the file"
            )

    def picked(self, rules: Rules, opponent: str, names: tuple[str, ...]) -> "GameOptions":
        """Return the choices that were made in a menu. A pasted path may be in quotes."""
        opponent = opponent.strip("'\"")
        return replace(self, rules=rules, opponent=opponent, names=names, from_menu=True)

    def resuming(self, file: Path | None) -> "GameOptions":
        """Return the choices that carry on a saved game or, without one, the last unfinished."""
        cleared = replace(self, rules=None, opponent=None, first=None, names=())
        return replace(cleared, resume=file, carry_on=file is None)

    def after(self, session: GameSession) -> "GameOptions":
        """Return the choices with which the menu opens again: no seed, and no files."""
        return GameOptions(
            self.opponent or (HUMAN if session.two_people else None),
            session.rules,
            trust=self.trust,
            first=self.first,
            names=session.names if session.two_people else (),
            learn=self.learns,
        )


def first_shooter(choice: str, names: tuple[str, ...] = ()) -> int | None:
    """Return the player that `--first` means, or None to draw lots."""
    choices = _FIRST | {name: player for player, name in enumerate(names)}
    players = {simplify(key): player for key, player in choices.items()}
    if simplify(choice) not in players:
        raise InputError(unknown("first shooter", choice, ("me", "opponent", "random", *names)))
    return players[simplify(choice)]


def first_fleet(options: GameOptions) -> tuple[PartialLayout, np.random.Generator] | None:
    """Deal the person a fleet, and return the dealer too, if the rules need nothing loaded."""
    options.check()
    name = options.opponent
    is_built_in = name is None or simplify(name) == HUMAN or builtin_name(without_memory(name))
    if options.resume or options.carry_on or not is_built_in:
        return None
    dealer = streams(np.random.default_rng(options.seed), bool(options.two_names))[-1]
    return PartialLayout.empty(options.rules or Rules()).completed(dealer), dealer


def open_session(options: GameOptions) -> GameSession:
    """Load the opponent, and start or resume the game. This can take seconds."""
    options.check()
    damage: list[str] = []
    if options.carry_on:
        last, damage = saves.last_unfinished()
        if last is None:
            raise InputError("; ".join(["there is no unfinished game to carry on", *damage[:1]]))
        options = replace(options, resume=last)
    resumed = Game.load(options.resume) if options.resume else None
    keeps_opponent = resumed is not None and options.opponent is None
    if resumed is not None:
        options = _as_recorded(options, resumed)
    name = options.opponent
    if name is None:
        name = HUMAN if options.names else default_opponent(options.rules or Rules())
    if (level := builtin_name(name)) in LEVELS:  # a record names the agent, whatever its level
        name = level_agent(level, options.rules or Rules())
    is_practice = simplify(name) == PRACTICE and not is_shadowed(name, "opponent")
    is_practice = resumed.solo if resumed else is_practice
    player = None if is_practice or simplify(name) == HUMAN else _load(name, options)
    rules = player.rules if player else options.rules or Rules()
    game = resumed or Game(
        rules, options.seed, 0 if is_practice else options.first, solo=is_practice
    )
    game.notes["opponent"] = (
        _lasting_name(name) if player else notes.PRACTICE if game.solo else HUMAN
    )
    if level in LEVELS:
        game.notes["level"] = level
    elif not keeps_opponent:
        game.notes.pop("level", None)
    if options.names:
        if player or game.solo:
            raise InputError(f"names are for two people, but the opponent is {name}")
        game.notes["names"] = list(notes.two_names(options.names))
    if not options.learns:
        game.notes.pop("learning", None)
    path = options.save or options.resume or saves.new_game_path()
    rng = np.random.default_rng(options.seed)
    session = GameSession(game, player, path, rng, options.first, options.learns)
    session.remarks += [f"Passed over a later game: {reason}." for reason in damage[:1]]
    if options.save is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        game.save(path, overwrite=options.force)
    return session


def _load(name: str, options: GameOptions) -> Player:
    rules = (options.from_menu and own_rules(name, options.trust)) or options.rules
    agent = load(name, rules, options.seed, trust=options.trust)
    return as_player(agent, rules or getattr(agent, "rules", Rules()), name)


def _as_recorded(options: GameOptions, game: Game) -> GameOptions:
    """Fill the options in from the game that it resumes."""
    if not notes.people(game):
        raise InputError(f"agents played the game in {options.resume}, so there is no seat to take")
    if options.rules is not None:
        check_same_rules(f"the game in {options.resume}", game.rules, options.rules)
    opponent = options.opponent
    if opponent is not None and game.solo != (simplify(opponent) == PRACTICE):
        raise InputError("a saved game cannot change between practice and having an opponent")
    if opponent is None:
        opponent = notes.opponent_of(game)
        kind = "a language model" if is_model_name(opponent) else "Python code"
        if (
            is_model_name(opponent) or is_import_path(opponent.partition("+")[0])
        ) and not options.trust:
            raise InputError(
                f"the saved game's opponent, {quote(opponent)}, is {kind}; to run it, "
                "name it again with --opponent or pass --trust"
            )
    learn = options.learn and notes.notes_of(game).learning
    return replace(options, opponent=opponent, rules=game.rules, learn=learn)


def _lasting_name(opponent: str) -> str:
    """Name an agent so that the game can be resumed from any folder."""
    if (agent := without_memory(opponent)) != opponent:
        return f"{_lasting_name(agent)}+memory"
    if is_import_path(opponent) or is_model_name(opponent):
        return opponent
    return builtin_name(opponent) or str(user_path(opponent).resolve())
