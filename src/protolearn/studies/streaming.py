"""Fitting on all rows of a table that stays on disk."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ..engine.lazy import Lazy, RowFile
from ..errors import InputError
from ..progress import counted
from ..tables.column import folded
from ..tables.options import MOST_CLASSES
from .dataset import Dataset

_BLOCK_BYTES = 2**26  # of a Dask block


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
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


def check_streams(estimator: Any, data: Dataset) -> None:
    if data.source.streams and not getattr(estimator, "_in_chunks", False):
        raise InputError(
            f"{type(estimator).__name__} needs all rows in memory; pass --no-stream, or pick "
            "another."
        )


def fit_on_all(estimator: Any, data: Dataset, target: str | None = None) -> int:
    """Fit on every row, or every labelled one, and return their count.

    The table is encoded once into a scratch file, as parsing costs more than a pass.
    """
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=data.source.scratch))
        path = Path(folder, "rows").resolve()
        count, classes, y = _spill(data, target, path)
        rows = RowFile(str(path), (count, len(data.schema.names)))
        X: Any = Lazy.of(rows)
        if data.source.scheduler:
            client = stack.enter_context(connected(data.source.scheduler))
            if not all(client.run(path.exists).values()):
                raise InputError(
                    f"Not every worker can see {path.parent}; put --out on a shared disk."
                )
            import dask.array

            step = min(
                _BLOCK_BYTES // (8 * rows.shape[1]), -(-count // sum(client.nthreads().values()))
            )
            X = dask.array.from_array(
                rows, (max(step, 1), -1), name=False, meta=np.empty((0, 0)), inline_array=True
            )
        estimator.fit(X, y)
    if target:
        estimator.classes_ = classes[estimator.classes_]
    vars(estimator).pop("labels_", None)  # one for each row would swell the model file
    return count


def _spill(data: Dataset, target: str | None, path: Path) -> tuple[int, Any, Any]:
    """Write the matrix; return its rows, the sorted classes, and each row's class as a number."""
    codes = (
        {}
        if target is None
        else {c: j for j, c in enumerate(data.table[target].labels.drop_nulls().unique())}
    )
    loose, parts, count = {folded(label): j for label, j in codes.items()}, [], 0
    with path.open("wb") as file:
        for block in counted(data.source.blocks(), "Encoding"):
            X = data.schema.encode(block)[0]
            if target:
                labels = block[target].labels
                X, labels = X[labels.is_not_null().to_numpy()], labels.drop_nulls()
                own = {c: codes.get(c, loose.get(folded(c))) for c in labels.unique()}
                own |= {c: codes.setdefault(c, len(codes)) for c, j in own.items() if j is None}
                if len(codes) > MOST_CLASSES:
                    raise InputError(f'Column "{target}" has more than {MOST_CLASSES:,} classes.')
                parts.append(
                    labels.replace_strict(own, return_dtype=pl.Int16).to_numpy().astype(np.int16)
                )
            X.tofile(file)
            count += len(X)
    classes, rank = np.unique(list(codes), return_inverse=True)
    return count, classes, rank.astype(np.int16)[np.concatenate(parts)] if target else None
