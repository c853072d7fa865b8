"""The rows that a fit holds in memory, out of any number anywhere."""

from dataclasses import replace

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Rows

_SELDOM = 8  # what a sample has fewer times than this, all rows are searched for
_PROBED = 5000  # rows, to find columns that hardly vary


def _is_unusual(X: Array, commonest: Array, seldom_gaps: Array, seldom: dict[int, Array]) -> Array:
    """Whether each row has a value of which a sample would hold few or none."""
    steady = np.flatnonzero(~np.isnan(commonest))
    unusual = (np.abs(X[:, steady] - commonest[steady]) > 0).any(axis=1)
    unusual |= ~np.isnan(X[:, seldom_gaps]).all(axis=1)
    for column, levels in seldom.items():
        unusual |= np.isin(X[:, column], levels)
    return unusual


def representative(rows: Rows, levels: Array, count: int) -> Rows:
    """About `count` of the coded `rows`, with some of every class, every level, and every column's
    rare values. Weights make up for the rows that are left out, and no seed plays a part."""
    if len(rows) <= count:
        return rows.sample(count)
    is_drawn, chance = _draw(rows, levels, count)
    some = rows.take(np.flatnonzero(is_drawn))
    return replace(some, weight=some.weight / chance[is_drawn].clip(max=1))


def complement(rows: Rows, levels: Array, count: int) -> Rows:
    """All `rows`, with the weight of the `representative` ones moved to the others. A kind of row
    that is mostly drawn, such as a rare class, has too few others and keeps its weight."""
    is_drawn, chance = _draw(rows, levels, count)
    factor = np.where(chance > 0.5, 1, ~is_drawn / (1 - chance.clip(max=0.5)))
    return replace(rows, weight=rows.weight * factor)


def _draw(rows: Rows, levels: Array, count: int) -> tuple[Array, Array]:
    """Whether each row is drawn, and its chance of that."""
    X = rows.sample(min(count, _PROBED)).X[:, : len(levels)]
    middle = np.sort(X[:101], axis=0)[(~np.isnan(X[:101])).sum(axis=0) // 2, np.arange(X.shape[1])]
    is_steady = ((np.abs(X - middle) > 0).sum(axis=0) < _SELDOM) & (levels == 0)
    mostly_gaps = np.flatnonzero((~np.isnan(X)).sum(axis=0) < _SELDOM)
    seldom = {}
    for column in np.flatnonzero(levels).tolist():
        cells = X[:, column]
        counts = np.bincount(cells[~np.isnan(cells)].astype(int), minlength=levels[column])
        if (counts < _SELDOM).any():
            seldom[column] = np.flatnonzero(counts < _SELDOM)

    chance = np.full(len(rows), count / len(rows))
    if is_steady.any() or mostly_gaps.size or seldom:
        unusual = rows.map(_is_unusual, np.where(is_steady, middle, np.nan), mostly_gaps, seldom)
        chance[unusual] = max(count / 4 / max(unusual.sum(), 1), count / len(rows))
    if rows.y.dtype.kind != "f":
        chance = np.maximum(chance, 4 * _SELDOM / np.bincount(rows.y)[rows.y])
    return np.random.default_rng(0).random(len(rows)) < chance * (rows.weight > 0), chance
