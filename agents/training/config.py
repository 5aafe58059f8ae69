"""The keys of a training config, each with its default, limits and description."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    model_validator,
)

from battleship_env import Rules
from battleship_env.errors import InputError, quote
from battleship_env.observation import observation_shape
from battleship_env.reading import as_written, match_name
from battleship_env.rules import preset_name, rules_from_data, rules_to_data

from ..support.seeds import MAX_SEED
from ..support.yaml_files import read_rules

VERSION = 1
MAX_STEPS = 10**12
MAX_BUFFER_BYTES = 8 << 30
MAX_BATCH_CELLS = 1 << 23


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise InputError(f"expected a number, not {str(value).lower()}")
    return value


def _text(value: object) -> object:
    return str(value) if type(value) is int else value


def _rules(value: object) -> Rules:
    return read_rules(value) if isinstance(value, str) else rules_from_data(value)


def _version(value: object) -> object:
    value = as_written(value)
    if isinstance(value, int) and value > VERSION:
        raise InputError(f"{quote(value)} is newer than this release's {VERSION}; upgrade")
    return value


def _one_of(kind: str, *choices: str) -> BeforeValidator:
    """Accept any of `choices`, whatever its case."""
    return BeforeValidator(lambda value: match_name(kind, value, choices))


Whole = Annotated[int, BeforeValidator(_number)]
Number = Annotated[float, BeforeValidator(_number)]
Text = Annotated[str, BeforeValidator(_text), Field(min_length=1)]
Device = Annotated[Literal["auto", "cpu", "cuda"], _one_of("device", "auto", "cpu", "cuda")]
RulesField = Annotated[
    Rules,
    PlainValidator(_rules),
    PlainSerializer(lambda rules: preset_name(rules) or rules_to_data(rules)),
]


class Config(BaseModel):
    """The keys of every kind of run."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    version: Annotated[Literal[1], BeforeValidator(_version)] = 1
    """The version of the config format."""
    algorithm: str
    """`ppo`, `dqn` or `league`."""
    rules: RulesField = Rules()
    """A preset's name, a file of rules, or the fields of `Rules`."""
    total_timesteps: Whole = Field(500_000, ge=1, le=MAX_STEPS)
    """Shots to train on."""
    seed: Whole = Field(0, ge=0, le=MAX_SEED)
    """Decides the first weights and every game."""
    run_dir: Text | None = None
    """The run folder. The default is a new one under `runs/`, named after the config."""
    init_from: Text | None = None
    """A checkpoint, run folder or shipped agent whose network and weights to start from."""
    device: Device = "auto"
    """Where the network runs. `auto` takes a GPU if there is one."""
    threads: Whole = Field(1, ge=1, le=1024)
    """CPU threads for torch. A seed repeats a run only with the same number."""
    network: Text = "placement"
    """`placement`, `adaptive`, `conv`, `mlp`, or your own as `module:Class`."""
    network_kwargs: dict[str, Any] = Field(default_factory=dict)
    """Arguments of the network: `channels` and `layers` for the built-in ones."""
    placement: Text | None = None
    """How fleets are hidden, as in `--placement`. The default is uniform, or the opponent's way."""
    opponent: Text | None = None
    """Train on the duel against this agent, not on the one-player game."""
    n_envs: Whole = Field(128, ge=1, le=65_536)
    """Games played side by side."""
    batch_size: Whole = Field(128, ge=1, le=65_536)
    """Steps in a minibatch."""
    learning_rate: Number = Field(0.005, gt=0)
    """The peak rate, which falls in a straight line to 0."""
    warmup_fraction: Number = Field(0.02, ge=0, le=1)
    """The share of the run over which the rate rises."""
    max_grad_norm: Number = Field(1.0, gt=0)
    """Gradients are clipped to this norm."""
    gamma: Number = Field(0.3, ge=0, le=1)
    """The discount. Luck swamps a long horizon."""
    occupancy_coef: Number = Field(ge=0)
    """The weight of the loss for predicting the hidden fleet. 0 turns it off."""
    exploration_temperature: Number = Field(0.1, ge=0.001, le=100)
    """In training, a shot's chance is its worth to the power of 1 over this."""
    hit_reward: Number = 1.0
    """Paid to the step that calls a hit, even inside a volley."""
    miss_reward: Number = 0.0
    """Paid to the step that calls a miss."""
    colour_bonus: Number = Field(0.25, ge=0)
    """While a 2-ship is the shortest afloat, a hit on the leading colour earns this share more."""
    find_bonus: Number = Field(3.0, ge=0)
    """Under salvo, the first call to hit a ship earns this share more, which spreads a volley."""
    win_reward: Number = 1.0
    """In the duel, paid for a win and taken for a loss."""
    eval_interval: Whole | None = Field(None, ge=1, le=MAX_STEPS)
    """Steps between measurements on held-out fleets. The default is a tenth of the run."""
    eval_games: Whole = Field(1000, ge=2, le=1_000_000)
    """The number of held-out fleets."""
    save_interval: Whole = Field(20_000, ge=1, le=MAX_STEPS)
    """Steps between logging and saving what resuming needs."""
    checkpoint_interval: Whole | None = Field(None, ge=1, le=MAX_STEPS)
    """Also keep a numbered checkpoint every this many steps."""

    @model_validator(mode="after")
    def _check_batches(self) -> Self:
        for key in ("n_envs", "batch_size"):
            if getattr(self, key) * self.rules.cells > MAX_BATCH_CELLS:
                limit = MAX_BATCH_CELLS // self.rules.cells
                raise InputError(f"{key} is over the limit of {limit:,} for this board")
        return self

    def _check_buffer(self, key: str, steps: int, bytes_per_plane_cell: float) -> None:
        planes = observation_shape(self.rules)[0] + 5  # with the fleet, masks and the rest
        limit = int(MAX_BUFFER_BYTES / (planes * self.rules.cells * bytes_per_plane_cell))
        if steps > limit:
            raise InputError(
                f"{key} is over the limit of {limit:,} steps ({MAX_BUFFER_BYTES >> 30} GiB)"
            )


class PPOConfig(Config):
    """A run of masked PPO."""

    algorithm: Literal["ppo"] = "ppo"
    occupancy_coef: Number = Field(30.0, ge=0)
    """The weight of the loss for predicting the hidden fleet. 0 turns it off."""
    n_steps: Whole = Field(16, ge=1, le=MAX_STEPS)
    """Steps of each game in a rollout."""
    n_epochs: Whole = Field(1, ge=1, le=1000)
    """Passes over each rollout. New games cost less than a second pass gains."""
    gae_lambda: Number = Field(0.5, ge=0, le=1)
    """The trace decay of advantage estimation."""
    clip_range: Number = Field(0.2, gt=0)
    """How far an update may move a shot's chance, as a ratio."""
    ent_coef: Number = Field(0.01, ge=0)
    """The weight of the entropy bonus."""
    vf_coef: Number = Field(0.5, ge=0)
    """The weight of the value loss."""

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        self._check_buffer("n_steps times n_envs", self.n_steps * self.n_envs, 1)
        return self


class DQNConfig(Config):
    """A run of masked double DQN."""

    algorithm: Literal["dqn"] = "dqn"
    occupancy_coef: Number = Field(5.0, ge=0)
    """The weight of the loss for predicting the hidden fleet. 0 turns it off."""
    buffer_size: Whole = Field(100_000, ge=1, le=MAX_STEPS)
    """Steps that the replay buffer holds."""
    learning_starts: Whole = Field(4096, ge=0, le=MAX_STEPS)
    """Steps stored before learning begins, at random, and again after a resume, by the network."""
    train_freq: Whole = Field(1, ge=1, le=1_000_000)
    """Steps of each game between updates."""
    gradient_steps: Whole = Field(1, ge=1, le=1_000_000)
    """Minibatches in an update."""
    target_update_interval: Whole = Field(2048, ge=1, le=MAX_STEPS)
    """Steps between updates of the target network."""
    tau: Number = Field(1.0, gt=0, le=1)
    """How far the target network moves toward the online one each time."""
    exploration_initial_eps: Number = Field(0.5, ge=0, le=1)
    """The first chance of a random shot, drawn for each game on its own."""
    exploration_final_eps: Number = Field(0.01, ge=0, le=1)
    """The last chance of a random shot."""
    exploration_fraction: Number = Field(0.05, gt=0, le=1)
    """The share of the run over which that chance falls."""

    @model_validator(mode="after")
    def _check_replay(self) -> Self:
        self._check_buffer("buffer_size", self.buffer_size, 1 / 8)
        return self


class LeagueConfig(PPOConfig):
    """A league. Its shooters learn by PPO, and `total_timesteps` is shared among the rounds."""

    algorithm: Literal["league"] = "league"  # type: ignore[assignment]
    rounds: Whole = Field(6, ge=1, le=100)
    """Best responses of each side."""
    search_games: Whole = Field(4000, ge=2, le=1_000_000)
    """Games played in search of each best response to a shooter."""
    variety: Number = Field(1.5, ge=0.01)
    """The shots that a placer gives up for each nat that it stays nearer to uniform."""
    placer_step: Number = Field(0.25, gt=0, le=1)
    """How far each new placer moves from the last one toward the best response."""
    whim_share: Number = Field(0.2, ge=0, le=1)
    """The share of a shooter's fleets that come from random habits which it finds hard."""
    uniform_share: Number = Field(0.35, ge=0, le=1)
    """The share of its other fleets that is kept for uniform ones."""
    style_share: Number = Field(0.1, ge=0, le=1)
    """The share of those that is split evenly among the styles."""
    newest_share: Number = Field(0.25, ge=0, le=1)
    """The newest placer's share of those. The table decides the rest."""
    smoothing: Number = Field(0.5, ge=0.01)
    """In a solved mixture, a placer this many shots weaker gets 1/e of the share."""
    naive_share: Number = Field(0.5, ge=0, le=1)
    """The share of opponents that the final placer expects to fire as `density` does."""
    table_games: Whole = Field(1000, ge=2, le=1_000_000)
    """Games behind each entry of the payoff table."""
    averaged_rounds: Whole = Field(3, ge=1, le=100)
    """The final shooter has the mean weights of this many last rounds."""
    temperature: Number = Field(0.015, ge=0)
    """How freely the league's shooter fires in play."""

    @model_validator(mode="after")
    def _check_league(self) -> Self:
        if self.uniform_share + self.style_share + self.newest_share > 1:
            raise InputError("uniform_share, style_share and newest_share add up to more than 1")
        if self.placement or self.opponent:
            raise InputError("a league makes its own fleets, so it takes no placement or opponent")
        return self


ALGORITHMS: dict[str, type[Config]] = {
    "ppo": PPOConfig,
    "dqn": DQNConfig,
    "league": LeagueConfig,
}
