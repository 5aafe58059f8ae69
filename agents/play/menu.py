"""What the menus offer, each with a line about it."""

from collections.abc import Callable

from battleship_env import Rules
from battleship_env.internal import describe_rules

from ..analysis.notes import HUMAN
from ..registry import LEVELS, builtin_names, level_agent

CHECKPOINT, HOUSE, PRACTICE = "checkpoint", "house", "practice"
WINS_TO_ADVANCE = 2
_RANKS = {"easy": 0, "medium": 1, "hard": 2, "hardest": 2}
_PRESETS = {
    "classic": "Five ships and one shot a turn. Only a sinking names a ship.",
    "named-hits": "As classic, but every hit names its ship.",
    "salvo": "A volley a turn: one shot for each of your ships afloat.",
    "ten-ship": "Ten ships that may not touch. A hit earns another shot.",
}
# How strong each is in a duel, as the tournaments in docs/results.md rank them, and how it plays.
_AGENTS = {
    "random": ("Beginner", "Fires anywhere."),
    "hunt": ("Easy", "Fires anywhere, but follows up its hits."),
    "parity": ("Easy", "Hunts on a checkerboard."),
    "density": ("Medium", "Fires where the most ships could fit."),
    "dqn": ("Medium", "A network trained by Q-learning."),
    "ppo": ("Medium", "A network trained by PPO."),
    "student": ("Hard", "A network trained to imitate expert."),
    "expert": ("Hard", "Weighs every layout that you could have."),
    "league": ("Hardest", "Hides well, and learns your habits."),
}


def suggested_level(advance: Callable[[int], None] = lambda _: None) -> str:
    """Return the easiest level that the person has yet to beat, counting wins at harder ones."""
    from ..analysis.stats.games import read_games  # not before the first frame

    games, _ = read_games(advance, accuracy=False)
    beaten = [game.names[1] for game in games if game.against_agent and game.result == "won"]
    ranks = [_RANKS.get(_AGENTS[n][0].lower() if n in _AGENTS else n, -1) for n in beaten]
    earned = sum(sum(rank >= level for rank in ranks) >= WINS_TO_ADVANCE for level in (0, 1))
    return LEVELS[earned]


def rule_sets(house: Rules | None) -> dict[str, str]:
    """Return the presets, and the house rules as they stand."""
    blurb = describe_rules(house).removeprefix("custom (").rstrip(")") if house else None
    return _PRESETS | {HOUSE: f"House rules: {blurb or 'choose the size, the fleet and more'}."}


def levels(rules: Rules, suggested: str) -> dict[str, str]:
    """Return the opponents that are offered first."""
    agents = {level: level_agent(level, rules) for level in LEVELS}
    lines = {level: _AGENTS[agent][1] for level, agent in agents.items()}
    lines[suggested] += " Suggested for you."
    lines[PRACTICE] = "Sink a fleet alone, and see how the expert does."
    return lines | {HUMAN: "A second person at this keyboard."}


def all_agents(rules: Rules) -> dict[str, str]:
    """Return the full list that lies behind those."""
    lines = {name: ". ".join(_AGENTS[name]) for name in builtin_names(rules)}
    return lines | {CHECKPOINT: "An agent of your own: a checkpoint or a run folder."}
