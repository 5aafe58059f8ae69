"""A run's TensorBoard log."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from stable_baselines3.common.logger import HParam, Logger, TensorBoardOutputFormat
from tensorboard.compat.proto.event_pb2 import Event, SessionLog

from .config import Config
from .run_folder import folder_of


@contextmanager
def open_log(config: Config, metric: str, resume_from: int | None) -> Iterator[Logger]:
    """Give a logger that writes events into the run's folder, and has flushed them after `dump`.

    The config goes to the HParams tab, which ranks runs by the curve called `metric`. A run logs
    before it saves, so that a kill loses no point. What an earlier process logged from the step
    `resume_from` on was never saved, and TensorBoard is told to drop it.
    """
    folder = str(folder_of(config))
    values = config.model_dump(by_alias=True, exclude={"run_dir"})
    plain = {k: v if isinstance(v, bool | int | float) else str(v) for k, v in values.items()}
    with _writer_errors_raised(folder), closing(output := TensorBoardOutputFormat(folder)):
        if resume_from is not None:
            restart = SessionLog(status=SessionLog.START)
            output.writer.file_writer.add_event(Event(session_log=restart), resume_from)  # type: ignore[union-attr,no-untyped-call]
        logger = Logger(folder, [output])
        logger.record("hparams", HParam(plain, {metric: 0.0}))
        logger.dump()
        yield logger
        logger.close()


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
