"""Make `.venv` with the Python that runs this, and install the build of torch that is named.

This file must also start on a Python that is too old, to say so.

`cpu`, or a GPU build such as `cu130`, is that build of the pinned version. `default` is PyPI's,
which on Linux comes with gigabytes of CUDA libraries. `any` is whichever version pip finds.
"""

import platform
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]
VENV = Path(".venv")


def make_venv() -> None:
    """Make `.venv`, in place of one that another version of Python made."""
    major, minor, *_ = platform.python_version_tuple()
    if (int(major), int(minor)) < (3, 11):
        sys.exit(
            f"This project needs Python 3.11 or newer, and {sys.executable} is {major}.{minor}. "
            "Name another, as in: make train PYTHON=python3.12"
        )
    other = VENV.exists() and not (VENV / f"lib/python{major}.{minor}").exists()
    if other or not (VENV / "bin/pip").exists():
        venv.create(VENV, clear=other, symlinks=True, with_pip=True)


def pip_install(*arguments: str, quiet: bool = False) -> bool:
    """Run pip, and return whether it succeeded."""
    command = [str(VENV / "bin/python"), "-m", "pip", "install", "--quiet", *arguments]
    return subprocess.run(command, capture_output=quiet, check=False).returncode == 0


def requirement(file: str, pattern: str) -> str:
    """Return the first match of `pattern` in one of the project's files."""
    return re.findall(pattern, (ROOT / file).read_text(encoding="utf-8"), re.MULTILINE)[0]


def install(build: str) -> bool:
    """Try the indexes that pip is configured with, and then PyTorch's own."""
    if build == "any":
        return pip_install(requirement("pyproject.toml", r'"(torch>=[^"]+)"'))
    constraints = ["--constraint", str(ROOT / "constraints.txt")]
    pin = requirement("constraints.txt", r"^torch==\S+")
    if build == "default" or sys.platform == "darwin":  # macOS has one build only
        return pip_install(pin, *constraints)
    index = ["--index-url", f"https://download.pytorch.org/whl/{build}"]
    wanted = f"{pin}+{build}"
    # Its dependencies come with the project's, from the usual index.
    return pip_install(wanted, *constraints, quiet=True) or pip_install(wanted, "--no-deps", *index)


def advice(build: str) -> str:
    """Say what to do when `build` could not be installed."""
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        return (
            "torch has no wheels for Intel Macs after 2.2, which is too old for stable-baselines3. "
            "Use a Linux container or, on Apple silicon, a Python built for arm64."
        )
    if build == "any":
        return f"pip finds no recent torch for Python {platform.python_version()} on this system."
    return (
        f"Cannot install the {build} build of the pinned torch. Add TORCH=any to each make "
        "command, and pip will choose versions that have wheels for this system."
    )


if __name__ == "__main__":
    make_venv()
    if not install(sys.argv[1]):
        sys.exit(advice(sys.argv[1]))
