"""Libraries that few users need, and that are therefore installed only on request."""

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import InputError


@contextmanager
def needing(extra: str, job: str) -> Iterator[None]:
    """Around the import of a library that comes with an `extra`."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f'{job} needs {error.name}. Install it with: pip install "protolearn[{extra}]"'
        ) from None
