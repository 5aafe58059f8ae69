import runpy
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


@pytest.mark.parametrize(
    ("machine", "build", "asked_for", "advice"),
    [
        ("arm64", "cpu", "torch==", "TORCH=any"),
        ("arm64", "any", "torch>=", "finds no recent torch"),
        ("x86_64", "cpu", "torch==", "Intel Macs"),
    ],
)
def test_a_mac_without_the_pinned_torch_gets_advice(monkeypatch, machine, build, asked_for, advice):
    commands = []

    def failing_pip(command, **_):
        commands.append(" ".join(command))
        return SimpleNamespace(returncode=1)

    with monkeypatch.context() as patch:
        patch.setattr("subprocess.run", failing_pip)
        patch.setattr("sys.platform", "darwin")
        patch.setattr("platform.machine", lambda: machine)
        patch.setattr("sys.argv", ["install_torch.py", build])
        with pytest.raises(SystemExit, match=advice):
            runpy.run_path(str(ROOT / "scripts/install_torch.py"), run_name="__main__")
    (command,) = commands
    assert asked_for in command
    assert ("--constraint" in command) == (build != "any")
