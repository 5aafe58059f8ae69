import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from battleship_env.core import jit

FILES = {
    "constants": "SCALE = {scale}",
    "records": """
from typing import NamedTuple
class {record}(NamedTuple):
    value: int
def make(value):
    return {record}(value)
""",
    "overloads": """
from numba.extending import overload
def shifted(x): ...
@overload(shifted)
def _shifted(x):
    return lambda x: x + {shift}
""",
    "inner": """
from battleship_env.core.jit import kernel
from .overloads import (
    shifted,
)
@kernel
def inner(x):
    return shifted(x) + {offset}
""",
    "outer": """
from battleship_env.core.jit import kernel
from . import constants
from .inner import inner
from .records import make
@kernel
def outer(record):
    return constants.SCALE * inner(record.value)
""",
}
VALUES = {"scale": 2, "offset": 1, "shift": 0, "record": "Record"}


def write_package(folder, **changes):
    (folder / "toy").mkdir(exist_ok=True)
    for name, source in (FILES | {"__init__": ""}).items():
        (folder / f"toy/{name}.py").write_text(source.format(**VALUES | changes))


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Write the package, import it afresh, and return its answer and whether that was cached."""
    monkeypatch.setattr(jit, "CACHE_FOLDER", tmp_path / "cache")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        importlib.invalidate_caches()

    def run(value=1, **changes):
        write_package(tmp_path, **changes)
        forget()
        module = importlib.import_module("toy.outer")
        return module.outer(module.make(value)), bool(module.outer.stats.cache_hits)

    yield run
    forget()


def python(code, folder, **variables):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA")}
    environment |= {"NUMBA_CACHE_DIR": str(folder / "cache"), **variables}
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_a_change_to_anything_that_a_kernel_imports_compiles_it_again(start):
    assert [start(), start()] == [(4, False), (4, True)]
    assert start(offset=5) == (12, False)
    assert start(scale=3) == (6, False)
    assert start(shift=2) == (8, False)
    assert start(record="Renamed") == (4, False)
    assert start() == (4, True)


def test_names_are_followed_through_the_packages_facades():
    from battleship_agents.baselines import density

    homes = {home.__name__ for home in jit._read(density)[1].values()}
    assert {"battleship_env.core.jit", "battleship_env.core.observation"} <= homes
    assert not homes & set(jit._FACADES)


def test_each_signature_has_its_own_code(start):
    answers = [start(1), start(0.25), start(1), start(0.25)]
    assert answers == [(4, False), (2.5, False), (4, True), (2.5, True)]


def test_a_damaged_entry_is_replaced(start):
    start()
    for entry in jit.CACHE_FOLDER.glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:100])
    assert [start(), start()] == [(4, False), (4, True)]


def test_a_failed_write_names_the_cache_and_never_brings_old_code_back(start, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    start()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.warns(RuntimeWarning, match="cannot be kept in .+cache: No space left"):
            assert start(offset=5) == (12, False)
    assert start(offset=5) == (12, False)


def test_a_reloaded_module_runs_its_new_source(start, tmp_path):
    start()
    write_package(tmp_path, offset=5)
    assert importlib.reload(sys.modules["toy.inner"]).inner(1) == 6


@pytest.mark.slow
def test_processes_share_code_only_for_one_cpu_and_a_warm_start_needs_no_compiler(tmp_path):
    write_package(tmp_path)
    begin = "import sys, numpy as np; from toy.inner import inner\n"
    call = "print(inner(np.ones(1, {})), 'numba.np.arraymath' in sys.modules)\n".format
    assert python(begin + call("int"), tmp_path).stdout == "[2] True\n"
    both = begin + call("int") + call("float")
    assert python(both, tmp_path).stdout == "[2] False\n[2.] True\n"
    assert python(begin + call("int"), tmp_path, NUMBA_CPU_NAME="generic").stdout == "[2] True\n"


@pytest.mark.slow
def test_a_numba_without_our_private_parts_warns_once_and_plays(tmp_path):
    done = python(
        "import numba.core.compiler; del numba.core.compiler.CompileResult._rebuild\n"
        "import gymnasium; env = gymnasium.make('battleship_env:Battleship-v0')\n"
        "env.reset(options={'layout': 'A1-E1, A2-D2, A3-C3, A4-C4, A5-B5'})\n"
        "print([int(env.step(cell)[-1]['hits']) for cell in (0, 99, 1)])",
        tmp_path,
    )
    assert done.stdout == "[1, 1, 2]\n"
    assert done.stderr.count("is not fully supported") == 1
    assert not Path(tmp_path / "cache").exists()
