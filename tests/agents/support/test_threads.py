import pytest

from battleship_agents.support.threads import limit_threads, usable_cores, usable_threads


@pytest.mark.parametrize(
    ("numba", "omp", "expected"), [("5", "1", 5), ("", "7", 7), ("0", "4,2", usable_cores())]
)
def test_a_limit_comes_before_the_environment_and_then_the_cores(monkeypatch, numba, omp, expected):
    monkeypatch.setenv("NUMBA_NUM_THREADS", numba)
    monkeypatch.setenv("OMP_NUM_THREADS", omp)
    with limit_threads(1):
        with limit_threads(3):
            assert usable_threads() == 3
        assert usable_threads() == 1
    assert usable_threads() == expected
