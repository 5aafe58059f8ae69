"""A run's TensorBoard log."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from stable_baselines3.common.logger import HParam, Logger, TensorBoardOutputFormat

from .config import Config
from .run_folder import folder_of


@contextmanager
def open_log(config: Config, metric: str) -> Iterator[Logger]:
    """Give a logger that writes events into the run's folder, and has flushed them after `dump`.

    The config goes to the HParams tab, which ranks runs by the curve called `metric`.
    """
    folder = str(folder_of(config))
    values = config.model_dump(exclude={"run_dir"})
    plain = {k: v if isinstance(v, bool | int | float) else str(v) for k, v in values.items()}
    with closing(Logger(folder, [TensorBoardOutputFormat(folder)])) as logger:
        logger.record("hparams", HParam(plain, {metric: 0.0}))
        logger.dump()
        yield logger
