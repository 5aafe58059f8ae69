"""The rules in a player's words."""

from ..rules import Rules


def explain_rules(rules: Rules) -> list[str]:
    """Spell out a rule set, a sentence to a rule."""
    if rules.has_volleys:
        turn = "A turn is a volley: one shot for each of your ships afloat, answered together."
    elif rules.extra_shot:
        turn = "You keep firing until you miss."
    else:
        turn = "A turn is one shot, hit or miss."
    return [
        f"Each player hides the same fleet on a {rules.rows}×{rules.cols} grid, across or down.",
        "Ships may touch, but not overlap."
        if rules.touching
        else "Ships may not touch, even at corners, so the water around a sunk ship is marked.",
        turn,
        "Every hit names its ship." if rules.named_hits else "A ship is named only when it sinks.",
        "The first to sink the whole enemy fleet wins.",
    ]


def move_name(rules: Rules) -> str:
    """Return the word for what is answered at one time: `volley` or `shot`."""
    return "volley" if rules.has_volleys else "shot"
