"""The first release, unpacked from git, as a peer that benchmarks run beside today's code."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

COMMIT = "3974fdf"
ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "build" / f"release-{COMMIT}"


def environment() -> dict[str, str]:
    """Return variables under which a new Python process imports the first release.

    Start that process outside the repository's root, whose own packages would come first.
    """
    if not FOLDER.exists():
        command = ["git", "archive", COMMIT, "battleship_env", "agents", "configs"]
        archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(FOLDER, filter="data")
        (FOLDER / "configs").rename(FOLDER / "agents" / "configs")
        (FOLDER / "agents").rename(FOLDER / "battleship_agents")
    return os.environ | {"PYTHONPATH": str(FOLDER)}
