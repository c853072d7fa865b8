"""Levels and gaps that too few rows, or subjects, have. Their effect would be those rows' own
targets."""

import numpy as np

from ...columns.kinds.anonymity import support
from ...engine import Array
from ...engine.chunks.rows import Rows


def rare_levels(rows: Rows, levels: Array, fewest: int) -> Array:
    """(rare, 2): the input and the level of each. `levels` has each input's count of them."""
    found = []
    for j in np.flatnonzero(levels).tolist():
        is_known = ~np.isnan(rows.X[:, j])
        units = None if rows.groups is None else rows.groups[is_known]
        counts = support(rows.X[is_known, j], units, levels[j])
        if units is None:  # a whole weight stands for as many rows
            counts = np.maximum(counts, _repeats(rows, is_known, j, levels[j]))
        found += [(j, level) for level in np.flatnonzero((counts > 0) & (counts < fewest))]
    return np.array(found, int).reshape(-1, 2)


def _repeats(rows: Rows, is_known: Array, column: int, count: int) -> Array:
    weight = rows.weight[is_known] * (not (rows.weight % 1).any())
    return np.bincount(rows.X[is_known, column].astype(int), weight, count)


def stand_ins_for_gaps(rows: Rows, fewest: int) -> dict[int, float]:
    """A usual value for each input in which too few rows have a gap, to be learned from in its
    place. The gap then has no effect of its own."""
    is_gap, found = np.isnan(rows.X), {}
    for j in np.flatnonzero(is_gap.any(axis=0) & ~is_gap.all(axis=0)).tolist():
        units = np.flatnonzero(is_gap[:, j]) if rows.groups is None else rows.groups[is_gap[:, j]]
        if len(np.unique(units)) < fewest:
            cells = np.sort(rows.X[~is_gap[:, j], j])
            found[j] = float(cells[len(cells) // 2])
    return found


def with_stand_ins(X: Array, stand_ins: dict[int, float]) -> Array:
    X = X.copy() if stand_ins else X
    for j, value in stand_ins.items():
        X[np.isnan(X[:, j]), j] = value
    return X
