"""Folds that keep identical rows, and the rows of one subject, on the same side."""

from hashlib import blake2b
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..engine import Array
from ..errors import InputError


def row_keys(X: Any) -> Array:
    """A number for each row, equal for equal rows."""
    if sparse.issparse(X):
        parts = zip(
            np.split(X.indices.astype(int), X.indptr[1:-1]), np.split(X.data, X.indptr[1:-1])
        )
        rows: Any = (index.tobytes() + values.tobytes() for index, values in parts)
    elif X.ndim == 1:
        rows = (string.encode() for string in X)
    else:  # −0.0 is 0.0, and every gap is the same
        blocks = np.array_split(X, X.size // 2**20 + 1)
        rows = (row for block in blocks for row in np.where(np.isnan(block), np.inf, block + 0.0))
    return np.frombuffer(b"".join(blake2b(row, digest_size=8).digest() for row in rows), np.int64)


def linked(keys: Array, subjects: pl.Series | None) -> Array:
    """A group for each row. Rows share one if a chain of equal keys and subjects joins them."""
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    n, ends = len(keys), [first[same]]
    if subjects is not None:
        ranks = subjects.rank("dense").cast(pl.Int64).fill_null(-1).to_numpy()
        _, first, same = np.unique(ranks, return_index=True, return_inverse=True)
        ends.append(np.where(ranks < 0, np.arange(n), first[same]))
    edges = np.tile(np.arange(n), len(ends)), np.concatenate(ends)
    return connected_components(
        sparse.coo_array((np.ones(len(edges[0])), edges), (n, n)), directed=False
    )[1]


def assign_folds(y: Array, groups: Array, count: int, rng: np.random.Generator) -> Array:
    """Each row's fold. Groups are dealt class by class, the largest first."""
    sizes = np.bincount(groups)
    if len(sizes) < 2:
        raise InputError(
            "All rows are identical or of one group, so none can be held out to validate."
        )
    count = min(count, len(sizes))
    votes = sparse.csr_array((1 / np.bincount(y)[y], (groups, y)))
    label = votes.argmax(axis=1) if len(sizes) < len(y) else y[np.argsort(groups)]
    order = np.lexsort((rng.random(len(sizes)), -sizes, label))
    fold = np.empty(len(sizes), int)
    fold[order] = np.arange(len(sizes)) % count
    if (
        sizes.max() > 1 and len(sizes) <= 5000
    ):  # few and uneven: each goes where its class is scarcest
        load = np.zeros((y.max() + 1, count))
        for group in order:
            fold[group] = np.lexsort((load.sum(axis=0), load[label[group]]))[0]
            load[label[group], fold[group]] += sizes[group]
    return fold[groups]
