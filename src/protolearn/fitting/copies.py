"""Which rows belong together, as the copies of one record or the rows of one subject."""

from hashlib import blake2b

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..engine import Array

_BY_CHANCE = 4.0  # up to this many times the expected number of equal rows are still chance
_DISAGREEING = 0.02  # copies agree on the target; equal rows that differ this often are no copies
_MANY_EACH = 5  # rows to each distinct one; with fewer, copies may differ by slips in the target
_MOST_CHAINED = 0.2  # of the rows, which is one of five folds
_BLOCK_CELLS = 2**20  # are hashed at once, which bounds the temporary arrays


def row_keys(X: Array | sparse.csr_array) -> Array:
    """A number for each row of a matrix or for each string, equal for equal rows."""
    if isinstance(X, np.ndarray) and X.ndim == 2:
        blocks = np.array_split(X, X.size // _BLOCK_CELLS + 1)
        return np.concatenate([_cell_keys(block).sum(axis=1) for block in blocks])
    if isinstance(X, np.ndarray):
        rows = [string.encode() for string in X]
    else:
        cuts = X.indptr[1:-1]
        parts = zip(np.split(X.indices.astype(int), cuts), np.split(X.data, cuts))
        rows = [index.tobytes() + values.tobytes() for index, values in parts]
    return np.frombuffer(b"".join(blake2b(row, digest_size=8).digest() for row in rows), np.uint64)


def _cell_keys(X: Array) -> Array:
    """Each cell and its column, scrambled by SplitMix64. −0.0 is 0.0, and every gap is the same."""
    bits: Array = np.where(np.isnan(X), np.inf, X + 0.0).astype(np.float64).view(np.uint64)
    bits = bits + np.arange(1, X.shape[1] + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def _equal_pairs(keys: Array) -> float:
    counts = np.unique(keys, return_counts=True)[1].astype(float)
    return float(counts @ (counts - 1) / 2)


def _equal_by_chance(X: Array, y: Array, record: Array) -> Array:
    """For each row, whether chance explains the rows that equal it.

    Where chance makes rows equal, it makes many more that differ in one column only. Copying does
    not. `record` numbers the distinct rows.
    """
    n = len(X)
    pairs = _equal_pairs(record)
    agreeing = _equal_pairs(row_keys(np.column_stack([record, y]).astype(float)))
    if agreeing < (1 - _DISAGREEING) * pairs and n > _MANY_EACH * (record.max() + 1):
        return np.ones(n, bool)
    cells = _cell_keys(X)
    keys = cells.sum(axis=1)
    log_chance = np.zeros(n)  # that another row equals this one, if the columns are independent
    near_pairs = 0.0  # of rows that differ in one column only
    odds_of_differing = 0.0
    for column in cells.T:
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        log_chance += np.log(counts / n)[value]
        near_pairs += _equal_pairs(keys - column) - pairs
        odds_of_differing += 1 / ((counts / n) ** 2).sum() - 1
    if pairs * odds_of_differing <= _BY_CHANCE * near_pairs:
        return np.ones(n, bool)
    return np.bincount(record)[record] - 1 <= _BY_CHANCE * n * np.exp(log_chance)


def copies(X: Array | sparse.csr_array, y: Array) -> Array:
    """A number for each row, which the copies of a record share. `y` is numbers or class indices.

    Rows that are equal by chance, as in any table of a few categories, are independent.
    """
    record = np.unique(row_keys(X), return_inverse=True)[1]
    is_dense = isinstance(X, np.ndarray) and X.ndim == 2
    if record.max() + 1 == len(record) or not is_dense:
        return record
    apart = len(record) + np.arange(len(record))
    return np.where(_equal_by_chance(X, y, record), apart, record)


def linked(*partitions: Array | None) -> Array:
    """A group for each row, numbered by first appearance. Rows share one if a chain of equal
    numbers in any of `partitions` joins them."""
    ends = []
    for numbers in partitions:
        if numbers is not None:
            _, first, same = np.unique(numbers, return_index=True, return_inverse=True)
            ends.append(first[same])
    n = len(ends[0])
    edges = np.tile(np.arange(n), len(ends)), np.concatenate(ends)
    graph = sparse.coo_array((np.ones(len(edges[0])), edges), (n, n))
    return connected_components(graph, directed=False)[1]


def kept_together(records: Array, subjects: Array | None) -> Array:
    """A group for each row, which holds its subject and the copies of its record.

    Equal rows that chain so many subjects that no folds could be made of them are no copies. They
    are something that the subjects share, such as the prices on a shelf.
    """
    groups = linked(records, subjects)
    if subjects is None:
        return groups
    alone = linked(subjects)
    most = max(_MOST_CHAINED * len(groups), 2 * np.bincount(alone).max())
    return groups if np.bincount(groups).max() <= most else alone
