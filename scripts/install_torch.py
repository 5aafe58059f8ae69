"""Install one build of the pinned torch: `cpu`, a GPU build such as `cu130`, or `default`.

On Linux, the default build comes with gigabytes of CUDA libraries, so `cpu` is asked for by name.
"""

import re
import subprocess
import sys
from pathlib import Path


def pip_install(*arguments: str, quiet: bool = False) -> bool:
    """Run pip, and return whether it succeeded."""
    command = [sys.executable, "-m", "pip", "install", "--quiet", *arguments]
    return subprocess.run(command, capture_output=quiet, check=False).returncode == 0


def main(build: str) -> None:
    """Try the indexes that pip is configured with, and then PyTorch's own."""
    constraints = ["--constraint", "constraints.txt"]
    pin = re.findall(r"^torch==\S+", Path("constraints.txt").read_text(), re.MULTILINE)[0]
    if build == "default" or sys.platform == "darwin":  # macOS has one build only
        installed = pip_install(pin, *constraints)
    else:
        index = ["--index-url", f"https://download.pytorch.org/whl/{build}"]
        wanted = f"{pin}+{build}"
        # Its dependencies come with the project's, from the usual index.
        installed = pip_install(wanted, *constraints, quiet=True) or pip_install(
            wanted, "--no-deps", *index
        )
    if not installed:
        sys.exit(f"Cannot install the {build} build of torch. TORCH=default takes pip's choice.")


if __name__ == "__main__":
    main(sys.argv[1])
