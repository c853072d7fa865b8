"""An order of rows and of columns that follows from their cells alone.

Shuffled copies of a table are the same table in this order, so they give the same model.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Chunk, Rows
from ..engine.loops.hashing import hash_sums
from .checks import as_counts

_PARTS_OF_A_ROW = 1024  # in which a weight is counted
_WORK = 20  # multiply-adds that hashing a cell is worth


@dataclass(frozen=True)
class Order:
    """The indices of the `rows` and of the `columns`. The rows are as good as shuffled, but equal
    ones stand together."""

    rows: Array
    columns: Array

    @classmethod
    def of(cls, rows: Rows) -> "Order":
        work = _WORK * rows.n_features
        counted = replace(rows, weight=as_counts(rows.weight))
        marks = np.sum(list(counted.each(_column_marks, work=work)), axis=0, dtype=np.uint64)
        keys = rows.map(_row_keys, marks, work=work)
        return cls(np.argsort(keys), np.argsort(marks, kind="stable"))

    def evenly(self, weight: Array, most: int) -> Array:
        """The indices of up to `most` rows at even steps along the order. A row comes as often as
        its `weight` says."""
        reached = np.cumsum(as_counts(weight)[self.rows])
        count = min(round(reached[-1]), most)
        places = (np.arange(count) + 0.5) * (reached[-1] / count)
        return self.rows[np.searchsorted(reached, places)]


def _zeros(count: int) -> Array:
    return np.zeros(count, np.uint64)


def _row_keys(X: Array, marks: Array) -> Array:
    return hash_sums(X, _zeros(len(X)), marks, _zeros(len(X)))[0]


def _column_marks(chunk: Chunk) -> Array:
    """Columns with the same values, such as ranks, differ in the rows in which they have them."""
    unmarked = _zeros(chunk.X.shape[1])
    counts = np.round(chunk.weight * _PARTS_OF_A_ROW).astype(np.uint64)
    return hash_sums(chunk.X, _row_keys(chunk.X, unmarked), unmarked, counts)[1]


def by_size(sizes: Array) -> Array:
    """A new number for each group, such that the largest is 0."""
    return np.argsort(np.argsort(-sizes, kind="stable"))
