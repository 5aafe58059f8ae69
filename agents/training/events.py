"""Writing TensorBoard events."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter


class EventLog:
    """Appends to a new events file, and has written each event by the time that it returns.

    The stock writer queues events for a thread, which loses them in a kill and meets a full disk
    where nothing can catch the error.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._write(file_version="brain.Event:2")

    def scalars(self, values: Mapping[str, float], step: int) -> None:
        """Add a point to each of several curves."""
        points = [Summary.Value(tag=tag, simple_value=value) for tag, value in values.items()]
        self._write(step=step, summary=Summary(value=points))

    def text(self, tag: str, markdown: str, step: int) -> None:
        """Add a page of text."""
        self._write(step=step, summary=text_pb(tag, markdown))

    def hyperparameters(self, values: Mapping[str, Any]) -> None:
        """Describe the run for the HParams tab."""
        plain = {k: v if isinstance(v, bool | int | float) else str(v) for k, v in values.items()}
        self._write(summary=hparams_pb(plain))

    def _write(self, **fields: Any) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
