import os
import subprocess
import sys

import pytest

INNER = """
from battleship_env.jit import kernel
SCALE = {scale}
@kernel
def inner(x):
    return x + {offset}
"""
OUTER = """
from battleship_env.jit import kernel
from inner import SCALE, inner
@kernel
def outer(x):
    return SCALE * inner(x)
"""
# One process plays every part, since starting Numba is what takes the time.
STORY = f"""
import importlib, pathlib, sys
sys.dont_write_bytecode = True
def run(scale, offset):
    pathlib.Path("inner.py").write_text({INNER!r}.format(scale=scale, offset=offset))
    sys.modules.pop("inner", None), sys.modules.pop("outer", None)
    importlib.invalidate_caches()
    outer = importlib.import_module("outer").outer
    print(outer(1), sum(outer.stats.cache_hits.values()))
pathlib.Path("outer.py").write_text({OUTER!r})
run(2, 1), run(2, 1), run(2, 5), run(3, 5)
for index in pathlib.Path().rglob("*.nbi"):
    index.write_bytes(b"")
run(3, 5), run(3, 5)
"""


def python(code, folder, **variables):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA")} | variables
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_the_cache_follows_other_files_and_survives_an_empty_index(tmp_path):
    assert python(STORY, tmp_path) == ["4 0", "4 1", "12 0", "18 0", "18 0", "18 1"]


def test_a_warm_start_leaves_the_compiler_alone_until_a_kernel_needs_it(tmp_path):
    (tmp_path / "inner.py").write_text(INNER.format(scale=1, offset=1))
    start = "import sys, numpy as np; from inner import inner\n"
    call = "print(inner(np.ones(1, {})), 'numba.np.arraymath' in sys.modules)\n".format
    assert python(start + call("int"), tmp_path) == ["[2] True"]
    assert python(start + call("int") + call("float"), tmp_path) == ["[2] False", "[2.] True"]


def test_a_full_disk_names_the_cache_and_stops_nothing(monkeypatch):
    from numba.core.caching import IndexDataCacheFile

    from battleship_env.jit import kernel

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "save", full)
    with pytest.warns(RuntimeWarning, match="cannot be kept in .+: No space left"):
        assert kernel(lambda x: x + 1)(1) == 2
