"""A run's plan: its complete config, and the agents and weights that the config names."""

import re
from dataclasses import dataclass, field
from typing import Any

from battleship_env import InputError, Placer
from battleship_env.internal import Player

from ..support.importing import PortableImport
from .config import Config

AGENT_KEYS = ("init_from", "placement", "opponent", "teacher")
_STAND_IN = re.compile(r"<.+ object( [0-9]+)?>")


@dataclass(frozen=True)
class Plan:
    """All that a run needs, loaded and checked. It can be sent to another machine.

    Attributes:
        config: Every key, with the network's defaults spelled out.
        own_code: The classes of a user's network and algorithm, which only a notebook may have.
        init_weights: The state dict of `init_from`, unless the run has its own by now.
        placer: The placer of `placement`.
        opponents: The agents that `opponent` names.
        self_play: Whether `opponent` also names the run's own past checkpoints.
        teacher: The agent of `teacher`.
    """

    config: Config
    own_code: tuple[PortableImport, ...] = ()
    init_weights: dict[str, Any] | None = None
    placer: Placer | None = None
    opponents: tuple[Player, ...] = ()
    self_play: bool = False
    teacher: Player | None = None


@dataclass(frozen=True)
class Sources:
    """Where the agents that a config names come from.

    A config holds only text. So an object that a caller gives for one of `AGENT_KEYS` is kept
    here, and the config gets a stand-in for it such as `<MaskablePPO object>`.
    """

    trust: bool = False
    objects: dict[str, object] = field(default_factory=dict)

    def name(self, agent: object) -> str:
        """Keep an object, and return its stand-in."""
        kind = type(agent).__name__
        name, copies = f"<{kind} object>", 1
        while name in self.objects:
            copies += 1
            name = f"<{kind} object {copies}>"
        self.objects[name] = agent
        return name

    def find(self, key: str, name: str) -> Any:
        """Return the object that `name` stands in for, or else the name itself."""
        if name not in self.objects and _STAND_IN.fullmatch(name):
            raise InputError(
                f"{key} was given from Python as {name}, which a run does not store; "
                f"pass {key} again"
            )
        return self.objects.get(name, name)
