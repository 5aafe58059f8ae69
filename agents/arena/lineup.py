"""Loading several agents to play under one rule set."""

from collections.abc import Sequence

from battleship_env import Rules, Shooter

from ..loading import builtin_name, find_checkpoint, load
from ..support.yaml_files import read_rules


def load_lineup(
    agents: Sequence[str], rules: str | None, trust: bool
) -> tuple[Rules, dict[str, Shooter]]:
    """Return the rules and the shooters by name. Without `rules`, the first checkpoint's apply."""
    chosen = None if rules is None else read_rules(rules)
    files = [a for a in agents if not builtin_name(a) and find_checkpoint(a, Rules())]
    if chosen is None:
        chosen = getattr(load(files[0], trust=trust), "rules") if files else Rules()  # noqa: B009
    shooters: dict[str, Shooter] = {}
    for agent in agents:
        name = label = builtin_name(agent) or agent
        copies = 1
        while label in shooters:
            copies += 1
            label = f"{name} ({copies})"
        shooters[label] = load(agent, chosen, trust=trust)
    return chosen, shooters
