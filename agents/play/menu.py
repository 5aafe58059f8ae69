"""What the menus offer, each with a line about it."""

from battleship_env import Rules

from ..analysis.notes import HUMAN
from ..registry import LEVELS, builtin_names, level_agent

CHECKPOINT, DEFAULT_LEVEL = "checkpoint", "hard"
RULE_SETS = {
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


def levels(rules: Rules) -> dict[str, str]:
    """Return the opponents that are offered first."""
    agents = {level: level_agent(level, rules) for level in LEVELS}
    lines = {level: f"{_AGENTS[agent][1]} ({agent})" for level, agent in agents.items()}
    return lines | {HUMAN: "A second person at this keyboard."}


def all_agents(rules: Rules) -> dict[str, str]:
    """Return the full list that lies behind those."""
    lines = {name: ". ".join(_AGENTS[name]) for name in builtin_names(rules)}
    return lines | {CHECKPOINT: "An agent of your own: a checkpoint or a run folder."}
