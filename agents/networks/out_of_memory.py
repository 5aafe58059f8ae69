"""One message for running out of memory, however torch or NumPy reports it."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def explain_out_of_memory(message: str) -> Iterator[None]:
    """Turn a failed allocation into a `MemoryError` whose `message` says what to make smaller."""
    try:
        yield
    except Exception as error:
        # On the CPU torch raises a plain RuntimeError, which only its text tells apart.
        for each in (error, error.__cause__):
            if "MemoryError" in type(each).__name__ or "DefaultCPUAllocator" in str(each):
                raise MemoryError(message) from error
        raise
