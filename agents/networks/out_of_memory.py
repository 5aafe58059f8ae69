"""One message for running out of memory, however torch or NumPy reports it."""

from collections.abc import Iterator
from contextlib import contextmanager


def is_out_of_memory(error: Exception) -> bool:
    """Return whether an error says that an allocation failed. This imports no torch."""
    # On the CPU torch raises a plain RuntimeError, which only its text tells apart.
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError)
        and (type(error).__name__ == "OutOfMemoryError" or "DefaultCPUAllocator" in str(error))
    )


@contextmanager
def explain_out_of_memory(message: str) -> Iterator[None]:
    """Turn a failed allocation into a `MemoryError` whose `message` says what to make smaller."""
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise MemoryError(message) from error
        raise
