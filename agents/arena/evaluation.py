"""Figures of one-player games."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from battleship_env import Rules

from .solo import SoloResults as SoloResults
from .solo import count_shots
from .solo import play_fleets as play_fleets
from .statistics import mean_and_margin

evaluate = count_shots


def summarise(results: Mapping[str, SoloResults], rules: Rules) -> list[dict[str, Any]]:
    """Return each agent's figures as JSON data. Every `ci95` is a half-width."""
    references = {"best": min(results, key=lambda name: results[name].shots.mean())}
    if "expert" in results:
        references["expert"] = "expert"
    summaries = []
    for name, (shots, finishing_misses) in results.items():
        mean, margin = mean_and_margin(shots)
        finishing = float(finishing_misses.mean())
        summary = {
            "agent": name,
            "games": len(shots),
            "mean_shots": mean,
            "ci95": margin,
            "median": float(np.median(shots)),
            "p90": float(np.quantile(shots, 0.9, method="inverted_cdf")),
            "hunting_misses": mean - sum(rules.lengths) - finishing,
            "finishing_misses": finishing,
        }
        for label, other in references.items():
            gap = mean_and_margin(shots - results[other].shots)
            summary[f"behind_{label}"], summary[f"behind_{label}_ci95"] = gap
        summaries.append(summary)
    return summaries
