"""Rule sets for tests."""

from hypothesis import assume
from hypothesis import strategies as st

from battleship_env import Rules, Ship
from battleship_env.placement.uniform import uniform_placer

PRESETS = ["classic", "named-hits", "salvo", "ten-ship"]


def make_rules(rows, cols, lengths, **flags):
    return Rules(rows, cols, tuple(Ship(f"S{i}", n) for i, n in enumerate(lengths)), **flags)


@st.composite
def small_rules(draw, max_side=6, max_ships=4, house=False):
    """Any playable rules on a small board. With `house`, any sinkings and shots a turn too."""
    rows, cols = draw(st.integers(1, max_side)), draw(st.integers(2, max_side))
    lengths = draw(
        st.lists(st.integers(1, min(max(rows, cols), 4)), min_size=1, max_size=max_ships)
    )
    turn = draw(st.sampled_from([{}, {"salvo": True}, {"extra_shot": True}]))
    flags = {"touching": draw(st.booleans()), "named_hits": draw(st.booleans()), **turn}
    if house:
        flags["sinkings"] = draw(st.sampled_from(["silent", "unnamed", "shown", "named"]))
        flags["named_hits"] &= flags["sinkings"] in ("shown", "named")
        if "extra_shot" not in turn:
            flags["shots_per_turn"] = draw(st.sampled_from([None, 3, 2, 1, 5]))
    try:
        rules = make_rules(rows, cols, lengths, **flags)
        uniform_placer(rules)
    except ValueError:
        assume(False)
    return rules
