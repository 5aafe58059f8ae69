"""Training on a worker, and bringing the run's folder back. No shared disk is assumed."""

import tempfile
from dataclasses import replace
from pathlib import Path

from battleship_env.errors import InputError

from ...support.jobs import WorkerError
from ..plan import Plan
from ..run import run_plan
from ..run_folder import LOCK, folder_of


def train_remotely(plan: Plan) -> dict[str, bytes]:
    """Train in a scratch folder, and return its files by relative path."""
    from ..process import choose_device  # with torch

    try:
        choose_device(plan.config)
    except InputError as error:  # this machine's fault, which would fail every run alike
        raise WorkerError(f"on a worker, {error}") from error
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, folder_of(plan.config).name)
        run_plan(replace(plan, config=plan.config.model_copy(update={"run_dir": str(folder)})))
        files = (path for path in folder.rglob("*") if path.is_file() and path.name != LOCK)
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
