import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import strategies

from battleship_agents.registry import builtin_names
from battleship_env import Rules

SCRIPT = Path(__file__).with_name("hostile.py")
pytestmark = pytest.mark.slow  # each test starts a process, with Numba set another way


def run(part, **settings):
    environment = os.environ | settings | {"PYTHONPATH": str(Path(strategies.__file__).parent)}
    command = [sys.executable, "-W", "error::RuntimeWarning", SCRIPT, part]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_no_array_takes_a_kernel_out_of_bounds():
    # Unoptimised code compiles sooner. The cache keeps it apart from the usual code.
    outcomes = run("bounds", NUMBA_BOUNDSCHECK="1", NUMBA_OPT="0")
    wanted = ["posterior counted", "posterior sampled", "posterior refused"]
    wanted += [f"{name} {did}" for name in builtin_names(Rules()) for did in ("fired", "refused")]
    assert outcomes["bounds are checked"]
    assert min(outcomes.get(outcome, 0) for outcome in wanted) >= 12, outcomes


def test_the_kernels_give_the_same_answers_as_plain_python():
    compiled = runpy.run_path(str(SCRIPT))["answers"]()
    np.testing.assert_allclose(run("answers", NUMBA_DISABLE_JIT="1"), compiled, atol=1e-3)
