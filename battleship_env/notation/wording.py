"""The rules in a player's words."""

from ..rules import Rules


def explain_rules(rules: Rules) -> list[str]:
    """Spell out a rule set, a sentence to a rule."""
    return [
        f"Each player hides the same fleet on a {rules.rows}×{rules.cols} grid, across or down.",
        explain_touching(rules),
        explain_turn(rules),
        explain_answers(rules),
        "The first to sink the whole enemy fleet wins.",
    ]


def explain_touching(rules: Rules) -> str:
    """Say how close ships may lie."""
    if rules.touching:
        return "Ships may touch, but not overlap."
    marked = ", so the water around a sunk ship is marked" * rules.marks_water
    return f"Ships may not touch, even at corners{marked}."


def explain_turn(rules: Rules) -> str:
    """Say how many shots a turn has, and when they are answered."""
    shots = rules.shots_per_turn
    if rules.volley_shrinks:
        return "A turn is a volley: one shot for each of your ships afloat, answered together."
    if shots and shots > 1:
        how = "all called first and answered together" if rules.salvo else "each answered at once"
        return f"A turn is {shots} shots, {how}."
    return (
        "You keep firing until you miss."
        if rules.extra_shot
        else "A turn is one shot, hit or miss."
    )


def explain_answers(rules: Rules) -> str:
    """Say what a hit and a sinking give away."""
    if not rules.announces_sinkings:
        return "Sinkings are not announced: each is answered as a hit, until the game is won."
    if not rules.names_sinkings:
        return "A sinking is announced, but no answer says which ship it was."
    named = "Every hit names its ship" if rules.named_hits else "A ship is named only when it sinks"
    return named + ", and a sinking shows its cells" * rules.shows_sinkings + "."


def move_name(rules: Rules) -> str:
    """Return the word for what is answered at one time: `volley` or `shot`."""
    return "volley" if rules.has_volleys else "shot"
