"""How fast positions for language models are made: `python benchmarks/text_positions.py`."""

import time

import numpy as np
import report

from battleship_agents import text_positions
from battleship_agents.support.threads import limit_threads

CASES = {
    "classic": 1200,
    "salvo": 600,
    "sinkings=unnamed": 600,
    "sinkings=silent": 600,
    "ten-ship": 120,
}


def main() -> None:
    """Time the making of positions, each with its prompt and its scores, on one thread."""
    rows = []
    for rules, count in CASES.items():
        for position in text_positions(3, rules, seed=1):  # compiles the kernels
            _ = position.values
        start = time.process_time()
        positions = text_positions(count, rules)
        for position in positions:
            _ = position.prompt, position.values
        rate = count / (time.process_time() - start)
        exact = np.mean([position.exact for position in positions])
        rows.append([f"`{rules}`", f"{count:,}", f"{rate:,.0f}", f"{exact:.0%}"])
    report.table("text-positions", ["Rules", "Positions", "Scored a second", "Exact"], rows)


if __name__ == "__main__":
    with limit_threads(1):
        main()
