"""Sums of hashed cells, which do not depend on the order in which the cells come."""

import numpy as np

from .. import Array
from ..compiler import helper, kernel


@helper
def _mixed(bits: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits += np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _add_hashes(
    bits: Array, row_marks: Array, column_marks: Array, counts: Array, rows: Array, columns: Array
) -> None:
    for i in range(len(bits)):
        total = np.uint64(0)
        for j in range(bits.shape[1]):
            cell = _mixed(bits[i, j] + row_marks[i] + column_marks[j])
            total += cell
            columns[j] += counts[i] * cell
        rows[i] = total


def hash_sums(
    X: Array, row_marks: Array, column_marks: Array, counts: Array
) -> tuple[Array, Array]:
    """Each cell is hashed with the marks of its row and its column. Returns the sum of each row,
    and that of each column, in which a row is added `counts` times. All but `X` are uint64."""
    values = np.add(X, 0.0, dtype=np.float64, order="C")  # −0 becomes 0
    values[np.isnan(values)] = np.inf  # NaN has many patterns of bits
    rows, columns = np.empty(len(X), np.uint64), np.zeros(X.shape[1], np.uint64)
    _add_hashes(values.view(np.uint64), row_marks, column_marks, counts, rows, columns)
    return rows, columns
