"""`sweep`: from a config and a grid of values to a folder of runs."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from battleship_env import InputError
from battleship_env.internal import Between, checked, write_atomically

from ...support.executors import open_executor
from ...support.jobs import WorkerError, pack
from ...support.terminal import progress_bar, say
from ...support.threads import usable_cores
from ..config.settings import ConfigLike, read_settings
from ..plan import Plan, Sources
from ..run import make_plan, run_plan
from ..run_config import name_objects
from ..run_folder import LOCK, folder_of
from .grid import MAX_RUNS, Overrides, Point, expand, read_grid
from .sweep_folder import claim_sweep, is_finished, store_run, with_stored_settings
from .sweep_result import SweepError, SweepResult


@checked
def sweep(
    config: ConfigLike = "ppo",
    overrides: Overrides = (),
    *,
    seeds: Annotated[int, Between(1, MAX_RUNS)] = 1,
    workers: int | None = None,
    scheduler: str | None = None,
    trust: bool = False,
    progress: bool = False,
    **keys: Any,
) -> SweepResult:
    """Train every combination of some values with several seeds, and rank the combinations.

    The same call again trains only the runs that are missing from the sweep's folder.

    Args:
        config: A shipped config's name, a YAML file, or a mapping of keys.
        overrides: More keys, as a mapping like `keys` or as the command's `key=a,b,c` words.
        seeds: The number of seeds for each combination, from the config's seed up.
        workers: The number of local processes. The default fills the cores.
        scheduler: The address of a Dask scheduler, to train on its cluster instead.
        trust: Allows files that can run code, as in `load`.
        progress: Reports on standard error as the runs end.
        **keys: Config keys to change. A list gives the values to sweep, as in `gamma=[0.1, 0.3]`,
            so a value that is itself a list goes inside another. `run_dir` is the sweep's folder.

    Raises:
        SweepError: Once every run has ended, if any failed. Its `result` holds the others.
    """
    sources = Sources(trust)
    settings = name_objects(read_settings(config), sources)
    root, asked = expand(settings, read_grid(overrides, keys, sources), seeds)
    points = with_stored_settings(root, asked)
    plans = [plan for point in points for plan in _plans(point, sources)]
    if workers is None and scheduler is None:
        workers = max(usable_cores() // max(point.config.threads or 1 for point in points), 1)
    with open_executor(workers, scheduler) as executor, claim_sweep(root):
        assert executor is not None
        pending = [plan for plan in plans if not is_finished(plan.config)]
        if progress:
            done = len(plans) - len(pending)
            say(f"Sweeping in {root}: {len(pending)} runs to do, {done} already finished")
            if any(kept is not point for kept, point in zip(points, asked, strict=True)):
                say("Note: another release began this sweep, so it keeps its own default settings")
        failures = _train_all(pending, executor, progress)
        if result := SweepResult(root, points):
            write_atomically(root / "results.csv", result.to_csv())
            result.plot(root / "curves.png", overwrite=True)
    if failures:
        error = SweepError(_summary(failures, len(plans), progress))
        error.result = result
        raise error from failures[0]
    return result


def _plans(point: Point, sources: Sources) -> list[Plan]:
    """Return a plan for each seed. They share the agents and weights, which are loaded once."""
    shared = make_plan(point.config, sources)
    for key, thing in vars(shared).items():
        pack(thing, f"the {key}")  # refuses by name what cannot be sent
    return [
        replace(shared, config=shared.config.model_copy(update={"seed": seed, "run_dir": str(run)}))
        for seed, run in point.folders.items()
    ]


def _train_all(plans: Sequence[Plan], executor: Executor, progress: bool) -> list[BaseException]:
    """Do the runs, storing each as it ends, and return the errors of those that failed."""
    futures = {executor.submit(_train_remotely, plan): plan.config for plan in plans}
    failures = []
    with progress_bar("Sweep", len(plans), show=progress) as bar:
        for future in as_completed(futures):
            config = futures.pop(future)
            name = folder_of(config).name
            bar(1)
            if (error := future.exception()) is None:
                try:
                    store_run(config, future.result())
                    bar.note(f"{name} is done")
                    continue
                except (InputError, OSError) as refusal:  # the other runs may yet be stored
                    error = refusal
            failures.append(error)
            # A fault of the workers fails many runs alike, so it is told once, at the end.
            if progress and not isinstance(error, WorkerError):
                say(f"{name} failed: {_reason(error)}")
    return failures


def _train_remotely(plan: Plan) -> dict[str, bytes]:
    """Train in a scratch folder, and return its files by relative path. No disk is shared."""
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


def _summary(failures: Sequence[BaseException], total: int, progress: bool) -> str:
    untold = [error for error in failures if not progress or isinstance(error, WorkerError)]
    count = f"{len(failures)} of {total} runs failed; the same sweep again retries them"
    return "\n".join([*dict.fromkeys(map(_reason, untold)), count])


def _reason(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
