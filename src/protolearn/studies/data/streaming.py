"""Fitting on all rows of a table that stays on disk."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import BaseEstimator

from ...columns.coded import Coded, Columns
from ...columns.table import Table
from ...engine import Array
from ...engine.chunks.lazy import Lazy, RowFile
from ...fitting.contracts import Streams, offers
from ...runtime.errors import InputError
from ...runtime.progress import counted
from .dataset import Dataset

if TYPE_CHECKING:
    from distributed import Client

_BLOCK_BYTES = 2**26  # of a Dask block, so that each of a worker's threads can hold one
_CELL_BYTES = 8  # of a float64


@contextmanager
def connected(scheduler: str) -> Iterator["Client"]:
    """A client of the Dask scheduler at this address."""
    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: install protolearn with its extra, [dask]."
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise InputError(f"The Dask scheduler at {scheduler} has no workers.") from None
        yield client


def check_streams(estimator: BaseEstimator, data: Dataset) -> None:
    if data.source.streams and not (offers(estimator, Streams) and estimator.fits_in_chunks):
        raise InputError(
            f"{type(estimator).__name__} needs all rows in memory; pass --no-stream, or pick "
            "another."
        )


@contextmanager
def on_disk(data: Dataset, blocks: Iterable[Array], columns: Columns) -> Iterator[Coded]:
    """These coded rows in a scratch file, or on the Dask cluster; parsing costs more than a
    pass."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=data.source.scratch))
        path = Path(folder, "rows").resolve()
        with path.open("wb") as file:
            for block in counted(blocks, "Encoding"):
                block.tofile(file)
        count = path.stat().st_size // (_CELL_BYTES * columns.width)
        rows = RowFile(str(path), (count, columns.width))
        if not data.source.scheduler:
            yield Coded(Lazy.of(rows), columns)
            return
        client = stack.enter_context(connected(data.source.scheduler))
        if not all(client.run(path.exists).values()):
            raise InputError(f"Not every worker can see {path.parent}; put --out on a shared disk.")
        import dask.array

        for_each_thread = math.ceil(count / sum(client.nthreads().values()))
        for_each_block = _BLOCK_BYTES // (_CELL_BYTES * columns.edges[-1])
        step = max(min(for_each_block, for_each_thread), 1)
        options = {"name": False, "meta": np.empty((0, 0)), "inline_array": True}
        yield Coded(dask.array.from_array(rows, (step, -1), **options), columns)


def coded_blocks(data: Dataset) -> Iterator[tuple[Table, Array]]:
    """All rows, a block at a time, and those rows coded."""
    for block in data.source.keeping_text(*data.schema.text_columns).blocks():
        yield block, data.schema.encode(block)[0].array
