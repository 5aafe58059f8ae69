import numpy as np
import pytest
from scipy import stats

from battleship_agents.evaluation.statistics import mean_and_margin, share_interval


@pytest.mark.parametrize("count", [2, 7, 1000])
def test_the_margin_is_students(count):
    samples = np.random.default_rng(0).normal(size=count)
    mean, margin = mean_and_margin(samples)
    expected = stats.ttest_1samp(samples, 0).confidence_interval()
    assert (mean - margin, mean + margin) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("wins", [0, 3, 20])
def test_the_interval_of_a_share_is_wilsons(wins):
    expected = stats.binomtest(wins, 20).proportion_ci(method="wilson")
    assert share_interval(wins / 20, 20) == pytest.approx(expected, abs=1e-12)
