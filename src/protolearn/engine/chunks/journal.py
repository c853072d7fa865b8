"""Checkpoints for every batch method at once.

A fit is determined by the sums that its steps take over the rows. Each is written down as it is
found; a second run reads them back in place of the passes, and so arrives where the first one
stopped.
"""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import IO

import joblib
import numpy as np

from ...runtime.errors import InputError
from .. import Array
from .rows import Rows, Statistic, Sums, added

LEAST_ROWS = 100_000  # a pass over fewer is quicker to repeat than to keep
_FIRST_ENTRY = 1024  # bytes; it is a digest and a count

_file: ContextVar[tuple[IO[bytes], object] | None] = ContextVar("journal", default=None)


def is_journal(path: Path) -> bool:
    """Whether nothing would be lost with `path`: it is absent, empty, or starts as ours do."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return True
    with suppress(OSError, EOFError, ValueError), path.open("rb") as file:
        first = np.lib.format.read_array(io.BytesIO(file.read(_FIRST_ENTRY)))
        return first.shape == (2,) and bool(re.fullmatch("[0-9a-f]{32}", str(first[0])))
    return False


@contextmanager
def checkpoints(path: str | os.PathLike[str], key: object = None) -> Iterator[None]:
    """Let the fits inside continue from the file `path`, which is removed once they have ended.

    A checkpoint is used only for the same settings, and rows that agree in their count and in a
    sample. Give a `key`, such as the data file's date, that changes with any row.

    Parameters
    ----------
    path : str or path
        Where the progress is kept.
    key : object, optional
        Anything that identifies the rows.
    """
    if not is_journal(Path(path)):
        raise InputError(f"{path} holds something other than checkpoints; choose another path.")
    Path(path).touch()
    with open(path, "rb+") as file:
        token = _file.set((file, key))
        try:
            yield
        finally:
            _file.reset(token)
    Path(path).unlink()


def journaled_sum(
    rows: Rows, statistic: Statistic, *args: object, width: int | None = None, work: int = 0
) -> list[Array]:
    """`rows.sum` as a step of training, which a resumed fit need not take again."""
    compute = partial(rows.sum, statistic, *args, width=width, work=work)
    return journaled(rows, (statistic, *args), compute)


def journaled(rows: Rows, question: tuple[object, ...], compute: Callable[[], Sums]) -> list[Array]:
    """`compute()`, or its recorded answer to the same `question` about the same `rows`."""
    if (journal := _file.get()) is None or len(rows) < LEAST_ROWS:
        return added([compute()])
    if getattr(question[0], "__closure__", None):  # what it depends on cannot be seen
        return added([compute()])
    (file, key), start = journal, journal[0].tell()
    named = [part.__qualname__ if isinstance(part, FunctionType) else part for part in question]
    digest = joblib.hash([key, len(rows), rows.total_weight, rows.glimpse, named])
    try:
        recorded, count = np.load(file)
        if recorded == digest:
            return [np.load(file)[()] for _ in range(int(count))]
    except (EOFError, ValueError):
        pass  # the end of the journal, or an entry that was cut short
    file.seek(start)
    file.truncate()
    token = _file.set(None)
    try:
        answer = added([compute()])
    finally:
        _file.reset(token)
    for array in (np.array([digest, str(len(answer))]), *answer):
        np.save(file, array)
    file.flush()
    return answer
