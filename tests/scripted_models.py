"""Stand-ins for language models, which read the prompt as a model would."""

import re
from string import ascii_uppercase

SMALL = {"rows": 4, "cols": 4, "fleet": [3, 2]}


def first_open(prompt):
    """Name the first cell that the prompt's grid shows as not fired at."""
    for number, row in re.findall(r"^ ?(\d+) ([.oX?\- ]+)$", prompt, re.MULTILINE):
        if "." in row:
            cell = ascii_uppercase[row.split().index(".")] + number
            return f"<think>A1?</think>I fire at **{cell}**."
    raise AssertionError(prompt)


def sweeper(messages):
    return first_open(messages[0]["content"])


def slow_learner(messages):
    """Gives one illegal reply to each position, and then obeys the correction."""
    return sweeper(messages) if len(messages) > 1 else "Hmm."
