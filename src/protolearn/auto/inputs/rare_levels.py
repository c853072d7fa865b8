"""Levels and gaps that too few rows, or subjects, have. Their effect would be those rows' own
targets."""

import numpy as np

from ...columns.kinds.shared.anonymity import support
from ...engine import Array
from ...engine.chunks.rows import Rows


def rare_levels(rows: Rows, levels: Array, fewest: int) -> Array:
    """(rare, 2): the input and the level of each. `levels` has each input's count of them."""
    has_whole_weights = not (rows.weight % 1).any()
    rare = []
    for j in np.flatnonzero(levels).tolist():
        is_known = ~np.isnan(rows.X[:, j])
        cells = rows.X[is_known, j]
        subjects = None if rows.groups is None else rows.groups[is_known]
        counts = support(cells, subjects, levels[j])
        if subjects is None and has_whole_weights:  # each stands for as many rows
            repeats = np.bincount(cells.astype(int), rows.weight[is_known], levels[j])
            counts = np.maximum(counts, repeats)
        rare += [(j, level) for level in np.flatnonzero((counts > 0) & (counts < fewest))]
    return np.array(rare, int).reshape(-1, 2)


def stand_ins_for_gaps(rows: Rows, fewest: int) -> dict[int, float]:
    """A usual value for each input in which too few rows have a gap, to be learned from in its
    place. The gap then has no effect of its own."""
    is_gap = np.isnan(rows.X)
    stand_ins = {}
    for j in np.flatnonzero(is_gap.any(axis=0) & ~is_gap.all(axis=0)).tolist():
        units = np.flatnonzero(is_gap[:, j]) if rows.groups is None else rows.groups[is_gap[:, j]]
        if len(np.unique(units)) < fewest:
            cells = np.sort(rows.X[~is_gap[:, j], j])
            stand_ins[j] = float(cells[len(cells) // 2])
    return stand_ins


def with_stand_ins(X: Array, stand_ins: dict[int, float]) -> Array:
    """A copy of `X` with those in its gaps; or `X` itself, if there are none."""
    if not stand_ins:
        return X
    X = X.copy()
    for j, value in stand_ins.items():
        X[np.isnan(X[:, j]), j] = value
    return X
