"""The keys of every kind of run."""

from dataclasses import dataclass
from os import PathLike
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from battleship_env import InputError, Rules
from battleship_env.internal import (
    CONFIG_VERSION,
    RENAMED_KEYS,
    as_view,
    as_written,
    observation_shape,
    quote,
)

from ...support.seeds import MAX_SEED
from .fields import Device, RulesField, Text, Version, Whole

MAX_STEPS = 10**12
MAX_BUFFER_BYTES = 8 << 30
MAX_BATCH_CELLS = 1 << 23
MAX_OPPONENTS = 64
_LABEL_PLANES = 5  # the room that a step's training labels take, in planes
_OLD_NAMES = {new: old for old, new in RENAMED_KEYS.items()}


def _opponents(value: object) -> object:
    if value is None:
        return None
    names = value if isinstance(value, list | tuple) else [value]
    if not (names and all(isinstance(name, str | PathLike | int) and str(name) for name in names)):
        raise InputError(f"expected an agent, `self` or a list of them, not {quote(value)}")
    if len(names) > MAX_OPPONENTS:
        raise InputError(f"a list of {len(names):,} is over the limit of {MAX_OPPONENTS}")
    return value


def _view(value: object) -> str:
    return as_view(value).value


@dataclass(frozen=True)
class Formerly:
    """Marks a key that a run's config of version 1 may lack, with the value that such a run had.

    Write `key: Annotated[Number, Formerly(0.0)] = 1.0`. A stored run spells out every key of its
    day, so it is not affected by a change of default, and this gives it the keys that it lacks.
    """

    value: object


class Config(BaseModel):
    """The keys of every kind of run."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        # JSON output keeps its keys, so it is dumped `by_alias`.
        alias_generator=lambda key: _OLD_NAMES.get(key, key),
        populate_by_name=True,
        loc_by_alias=False,
    )

    version: Version = CONFIG_VERSION
    """The version of the config format."""
    algorithm: str
    """`ppo`, `dqn`, `imitation`, `league`, `recurrent-ppo`, or your own as `module:Class`."""
    rules: RulesField = Rules()
    """A preset's name, a file of rules, or the fields of `Rules`."""
    total_timesteps: Whole = Field(200_000, ge=1, le=MAX_STEPS)
    """The number of steps to train for. A step is one shot in one game."""
    seed: Whole = Field(0, ge=0, le=MAX_SEED)
    """The seed of the first weights and of every game."""
    run_dir: Text | None = None
    """The run folder. The default is a new one under `runs/`, named after the config."""
    init_from: Text | None = None
    """A checkpoint, run folder or shipped agent to take the network and its weights from."""
    device: Device = "auto"
    """`cpu`, `cuda`, or `auto`, which takes a GPU only for networks that our kernels do not run."""
    threads: Whole | None = Field(None, ge=1, le=1024)
    """The number of CPU threads. The default is one a core, up to 4, and 1 in a sweep's worker."""
    network: Text = "placement"
    """`placement`, `adaptive`, `conv`, `mlp`, or your own as `module:Class`."""
    network_kwargs: dict[str, Any] = Field(default_factory=dict)
    """Arguments of the network: `channels` and `layers` for the built-in ones."""
    placement: Text | None = None
    """How enemy fleets are hidden, as in `--placement`. By default uniformly, or by `opponent`."""
    opponent: Annotated[Text | list[Text] | None, BeforeValidator(_opponents)] = None
    """Train on the duel against this agent, or a list of them. `self` is the run's own past."""
    pool_size: Annotated[Whole, Formerly(4)] = Field(4, ge=1, le=64)
    """How many of the run's latest measured checkpoints `self` stands for."""
    observation_view: Annotated[str, BeforeValidator(_view), Formerly("board")] = "board"
    """What the agent sees: the enemy's `board`, or the `duel`, which adds its own damage."""
    n_envs: Whole = Field(128, ge=1, le=65_536)
    """The number of games played side by side."""
    batch_size: Whole = Field(128, ge=1, le=65_536)
    """The number of steps in a minibatch."""
    eval_interval: Whole | None = Field(None, ge=1, le=MAX_STEPS)
    """Steps between measurements. The default is a tenth of the run, and less at its start."""
    eval_games: Whole = Field(1000, ge=2, le=1_000_000)
    """The number of games in the last measurement, and in the final table up to 2,000."""
    curve_games: Annotated[Whole | None, Formerly(None)] = Field(128, ge=2, le=1_000_000)
    """The number of games in each earlier measurement. `null` means `eval_games`, the most."""
    save_interval: Whole = Field(20_000, ge=1, le=MAX_STEPS)
    """Steps between saves of what resuming needs. The curves are logged at each save."""
    checkpoint_interval: Whole | None = Field(None, ge=1, le=MAX_STEPS)
    """Steps between numbered checkpoints. By default none are kept."""

    @property
    def opponents(self) -> list[str]:
        """The names in `opponent`, whether it has none, one or many."""
        return [self.opponent] if isinstance(self.opponent, str) else self.opponent or []

    def __setstate__(self, state: dict[Any, Any]) -> None:
        values = {RENAMED_KEYS.get(key, key): value for key, value in state["__dict__"].items()}
        super().__setstate__(state | {"__dict__": values})

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, values: Any) -> Any:
        """Bring a config of version 1 up to date.

        Runs with and without the `Formerly` keys both stated that version. So one that spells out
        every other key, as a run's does, gets the former values for those that it lacks.
        """
        if not isinstance(values, dict):
            return values
        values = {RENAMED_KEYS.get(key, key): value for key, value in values.items()}
        if as_written(values.get("version")) != 1:
            return values
        former = {
            key: mark.value
            for key, field in cls.model_fields.items()
            for mark in field.metadata
            if isinstance(mark, Formerly)
        }
        is_stored = cls.model_fields.keys() - former.keys() - {"run_dir"} <= values.keys()
        return (former if is_stored else {}) | values | {"version": CONFIG_VERSION}

    @model_validator(mode="after")
    def _check_batches(self) -> Self:
        for key in ("n_envs", "batch_size"):
            if getattr(self, key) * self.rules.cells > MAX_BATCH_CELLS:
                limit = MAX_BATCH_CELLS // self.rules.cells
                raise InputError(f"{key} is over the limit of {limit:,} for this board")
        return self

    def _check_buffer(self, key: str, steps: int, bytes_per_plane_cell: float) -> None:
        """Refuse a buffer of `steps` observations, with their labels, that is over the limit."""
        is_duel = self.observation_view == "duel"
        planes = observation_shape(self.rules, duel=is_duel)[0] + _LABEL_PLANES
        limit = int(MAX_BUFFER_BYTES / (planes * self.rules.cells * bytes_per_plane_cell))
        if steps > limit:
            raise InputError(
                f"{key} is over the limit of {limit:,} steps ({MAX_BUFFER_BYTES >> 30} GiB)"
            )
