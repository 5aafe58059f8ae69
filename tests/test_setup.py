import runpy
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def test_every_dependency_is_pinned_within_its_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pairs = (line.split("==") for line in lines if not line.startswith("#"))
    pins = {canonicalize_name(name): version for name, version in pairs}
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier, requirement


@pytest.fixture
def venvs(tmp_path, monkeypatch):
    """Work in an empty folder, and list for each environment made whether it cleared the old."""
    made = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("venv.create", lambda _, clear, **__: made.append(clear))
    return made


def make_venv():
    runpy.run_path(str(ROOT / "scripts/install.py"))["make_venv"]()


def test_an_old_python_is_named_and_leaves_nothing_behind(venvs, monkeypatch):
    monkeypatch.setattr("platform.python_version_tuple", lambda: ("3", "9", "18"))
    with pytest.raises(SystemExit, match=r"3.11 or newer, and .* is 3\.9\. .*PYTHON=python3"):
        make_venv()
    assert venvs == []


@pytest.mark.parametrize(("minor", "made"), [(9, [True]), (sys.version_info.minor, [])])
def test_only_the_venv_of_another_python_is_replaced(venvs, minor, made):
    Path(f".venv/lib/python3.{minor}").mkdir(parents=True)
    Path(".venv/bin/pip").mkdir(parents=True)
    make_venv()
    assert venvs == made


@pytest.mark.parametrize("target", ["train", "play", "test"])
def test_only_development_installs_extras(target):
    command = ["make", "--dry-run", "--always-make", target]
    plan = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert "--editable .\n" in plan
    assert (".[dev" in plan) == (target == "test")


@pytest.mark.parametrize(
    ("machine", "build", "asked_for", "advice"),
    [
        ("arm64", "cpu", "torch==", "TORCH=any"),
        ("arm64", "any", "torch>=", "finds no recent torch"),
        ("x86_64", "cpu", "torch==", "Intel Macs"),
    ],
)
@pytest.mark.usefixtures("venvs")
def test_a_mac_without_the_pinned_torch_gets_advice(monkeypatch, machine, build, asked_for, advice):
    commands = []

    def failing_pip(command, **_):
        commands.append(" ".join(command))
        return SimpleNamespace(returncode=1)

    with monkeypatch.context() as patch:
        patch.setattr("subprocess.run", failing_pip)
        patch.setattr("sys.platform", "darwin")
        patch.setattr("platform.machine", lambda: machine)
        patch.setattr("sys.argv", ["install.py", build])
        with pytest.raises(SystemExit, match=advice):
            runpy.run_path(str(ROOT / "scripts/install.py"), run_name="__main__")
    (command,) = commands
    assert asked_for in command
    assert ("--constraint" in command) == (build != "any")
