"""95% intervals."""

import math

import numpy as np
from numpy.typing import ArrayLike

_Z = 1.959964
# Student's t quantiles for 1 to 5 degrees of freedom, where the series below is not yet accurate.
_SMALL_T = (12.706, 4.303, 3.182, 2.776, 2.571)


def _t_quantile(freedom: int) -> float:
    if freedom <= len(_SMALL_T):
        return _SMALL_T[freedom - 1]
    terms = (
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return _Z + sum(term / freedom**power for power, term in enumerate(terms, 1))


def mean_and_margin(samples: ArrayLike) -> tuple[float, float | None]:
    """Return the mean and the half-width of its 95% interval, which one sample cannot give."""
    values = np.asarray(samples)
    if values.size < 2:
        return float(values.mean()), None
    error = float(values.std(ddof=1)) / math.sqrt(values.size)
    return float(values.mean()), _t_quantile(values.size - 1) * error


def share_interval(share: float, trials: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share seen in that many independent trials."""
    pull = _Z**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    margin = _Z * math.sqrt(share * (1 - share) / trials + pull / (4 * trials)) / (1 + pull)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def plus_minus(mean: float, margin: float | None, sign: str = "") -> str:
    """Write a figure with its margin, as `44.52 ± 0.06`."""
    return f"{mean:{sign}.2f}" + ("" if margin is None else f" ± {margin:.2f}")
