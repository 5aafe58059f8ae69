"""All that `battleship_agents` may use of this package, beyond its public names and `arrays`.

The two packages are released together, so these names carry no promise to anyone else.
"""

from .core.geometry import Box, box_at, clash, clashing_bows, gap, symmetries
from .core.jit import Function, kernel, lean_kernel
from .core.observation import (
    AFLOAT,
    CALLED,
    CLEARED,
    HIT,
    MISS,
    OPEN,
    SHIPS,
    SHOTS_LEFT,
    SINKING,
    observation_shape,
)
from .core.oracle import OraclePosterior, mark_claims, oracle_posterior
from .core.placements import Grid, Placements, placements
from .core.rewards import DUEL_REWARDS, SOLO_REWARDS, resolve_rewards
from .core.state import Boards, Matches, SoloBoards, default_max_steps
from .core.sunk_ships import sunk_cells
from .core.validation import UNEXPLAINED, as_array, checked_observations, shooter_planes
from .core.views import InfoState, as_view, check_view, view_shape
from .envs.duel import BattleshipDuelVectorEnv
from .envs.memory_tasks import MEMORY_TASKS, MemoryTask, task_name
from .envs.solo import BattleshipVectorEnv
from .envs.spaces import GameTag, game_tag
from .envs.task import Task
from .envs.vector import MAX_ENVS, BatchEnv
from .errors import is_ours, located, quote, user_code
from .formats.arguments import Between, Seed, checked
from .formats.config_keys import CONFIG_VERSION, RENAMED_KEYS
from .formats.files import (
    PARTIAL_SUFFIX,
    FileGuard,
    StrPath,
    read_text,
    rename_patiently,
    user_path,
    write_atomically,
)
from .formats.shadowing import is_shadowed
from .formats.values import (
    as_flag,
    as_written,
    find_name,
    match_name,
    refuse_comma,
    simplify,
    unknown,
    whole_number,
)
from .formats.versioned import read_stored
from .formats.yaml_text import guess_types, parse_yaml, read_document, to_yaml
from .game.calls import Call, call_text, parse_calls
from .game.history import Position, calls_of, past_game, positions
from .game.record import FORMAT, Record
from .game.referee import info_state_of, record_of, replay
from .game.tracking import CallsLike, Tracker
from .notation.board import SYMBOLS, CellState, cell_states, grid_text
from .notation.cells import parse_cells
from .notation.layout_text import parse_entries, parse_position, split_entries
from .notation.layouts import clashes, layout_names, parse_layout, position_name, read_layout
from .notation.prompts import PROMPT_VERSION, position_prompt, read_move
from .notation.wording import explain_rules, move_name
from .placement.biased import WAVES, GibbsPlacer, MixturePlacer, waves
from .placement.masks import placing_masks
from .placement.placers import FixedPlacer, LayoutBuffer, as_placer, sample_layouts
from .placement.styles import BIASED_STYLES, STYLES
from .placement.uncompiled import uniform_layout
from .placement.uniform import UniformPlacer, uniform_placer
from .players.player import Player, as_player, is_agent
from .players.protocols import Agent
from .players.random_shooter import RandomShooter
from .players.runner import MAX_SERIES, Runner
from .rules import (
    MAX_SIDE,
    PRESETS,
    RULE_FIELDS,
    SINKINGS,
    RulesLike,
    as_rules,
    check_same_rules,
    describe_rules,
    equivalent_preset,
    preset_name,
    rules_from_data,
    rules_to_data,
    same_game,
)
