"""An order of rows and of columns that follows from their cells alone.

Shuffled copies of a table are the same table in this order, so they give the same model.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import issparse

from ..engine import Array
from ..engine.chunks.rows import Chunk, Rows
from ..engine.loops.hashing import hash_sums
from .checks import as_counts

SMALL = 1000  # rows; up to here, one row can tip a result

_PARTS_OF_A_ROW = 1024  # weights are counted in whole parts, whose sum is the same in any order
_WORK = 20  # multiply-adds that hashing a cell is worth


def canonical(rows: Rows) -> Rows:
    """Drop rows of no weight; in a small table, also sort the rows and merge equal ones.

    There, where one row can tip a result, neither the order of the rows nor whether a row is
    repeated or weighted then changes the model.
    """
    if rows.is_lazy:
        return rows
    if not rows.weight.all():
        rows = rows.take(np.flatnonzero(rows.weight))
    if (
        len(rows) > SMALL
        or any(part is not None for part in (rows.groups, rows.times, rows.exposure))
        or (issparse(rows.X) and rows.n_features > SMALL)
    ):
        return rows
    X = rows.X.toarray() if issparse(rows.X) else rows.X
    _, first, group = np.unique(_sorting_keys(X, rows.y), return_index=True, return_inverse=True)
    X, y, _ = rows.chunk(first)
    return Rows(X, y, np.bincount(group, rows.weight), rows.n_jobs)


def _sorting_keys(X: Array, y: Array) -> Array:
    """Bytes for each row, which sort as its `y` and then its cells do. −0.0 is 0.0, and gaps come
    last."""
    values = np.column_stack([y, np.where(np.isnan(X), np.inf, X + 0.0)])
    # Big-endian bit patterns, negatives flipped, sort as bytes in the order of the numbers.
    bits = values.astype(np.float64).view(np.int64)
    bits = np.where(bits < 0, ~bits, bits | np.int64(-(2**63)))
    return np.ascontiguousarray(bits, ">i8").view(f"S{8 * bits.shape[1]}").ravel()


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
