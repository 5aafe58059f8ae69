"""Opening a run or a league: its folder, its history so far, torch, and its TensorBoard log."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import HParam, Logger, TensorBoardOutputFormat
from tensorboard.compat.proto.event_pb2 import Event, SessionLog

from .config import Config
from .process import choose_device, torch_session
from .resume_state import RunHistory, read_history
from .run_folder import RESUME, claim


@contextmanager
def open_run(config: Config, metric: str, resume: bool) -> Iterator[tuple[RunHistory, Logger]]:
    """Claim the run's folder, and give its history and a logger that flushes on `dump`.

    The config goes to the HParams tab, which ranks runs by the curve called `metric`. A run logs
    before it saves, so that a kill loses no point. TensorBoard is told here to drop what an
    earlier process logged and never saved.
    """
    choose_device(config)  # refuses a missing GPU before anything is written
    values = config.model_dump(by_alias=True, exclude={"run_dir"})
    plain = {k: v if isinstance(v, bool | int | float) else str(v) for k, v in values.items()}
    with claim(config, resume=resume) as folder, torch_session(config.threads):
        history = read_history(folder / RESUME) if (folder / RESUME).exists() else RunHistory()
        history.rewind()
        with _writer_errors_raised(str(folder)):
            output = _open_events(folder)
            with closing(Logger(str(folder), [output])) as logger:
                if resume:
                    restart = Event(session_log=SessionLog(status=SessionLog.START))
                    unsaved = history.steps + 1 if history.curve else 0
                    output.writer.file_writer.add_event(restart, unsaved)
                logger.record("hparams", HParam(plain, {metric: 0.0}))
                logger.dump()
                yield history, logger


def _open_events(folder: Path) -> Any:
    """Open a new events file that sorts last, since TensorBoard reads files in order of name.

    A name is the second, the host, the process and a count, so within a second 100 precedes 99.
    """
    before = set(folder.glob("events.out.tfevents.*"))
    output = TensorBoardOutputFormat(str(folder))
    new = set(folder.glob("events.out.tfevents.*")) - before
    if before and len(new) == 1 and (path := new.pop()) < max(before):
        output.close()
        path.unlink()
        time.sleep(1)
        output = TensorBoardOutputFormat(str(folder))
    return output


@contextmanager
def _writer_errors_raised(folder: str) -> Iterator[None]:
    """Report a failed write once, in the caller. TensorBoard's thread would print a traceback."""
    errors: list[OSError] = []
    others, outer = set(threading.enumerate()), threading.excepthook

    def is_writer(thread: threading.Thread | None) -> bool:
        return thread not in others and type(thread).__module__.startswith("tensorboard.")

    def hook(failure: threading.ExceptHookArgs) -> None:
        if is_writer(failure.thread) and isinstance(failure.exc_value, OSError):
            errors.append(failure.exc_value)
        else:
            outer(failure)

    threading.excepthook = hook
    try:
        yield
    finally:
        for thread in filter(is_writer, threading.enumerate()):
            if getattr(thread, "exception", None):  # it has failed, and has yet to call the hook
                thread.join()
        if threading.excepthook is hook:
            threading.excepthook = outer
        if errors:
            raise OSError(errors[0].errno, errors[0].strerror, folder)
