"""Noticing that rows drift: that neighbours in time are alike beyond what their columns explain.

Shuffled folds then put a row's neighbours among the training rows, and flatter any model.
"""

import re
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from ...columns.calendar import HOURS
from ...columns.coded import Coded
from ...columns.dates import WEEK, YEAR, Date
from ...engine import Array

ROW_ORDER = "row order"
_FEWEST_ROWS = 40
_MOST_ROWS = 20_000  # of a longer table, as many are taken, evenly
_MOST_COLUMNS = 100
_ALIKE_ERRORS = 0.25  # the least correlation between the errors of neighbours
_ALIKE_COLUMN = 0.6  # and, in a file's own order, between their cells in some column
_LASTING = 0.4  # of that of neighbours must be left at `_FURTHER` rows, or they are mere batches
_FURTHER = 0.03, 10  # a share of the rows, but at most so many
# A model gains from a shuffle as far as the columns lead it to a row's neighbours, times how alike
# their errors are. With less than this, a file's order is not taken for time.
_FLATTERY = 0.2
_BEYOND_CHANCE = 3.5  # standard errors
_UNALIKE = 0.2  # rows further apart than where the correlation falls to this are independent enough
_TIMELY = re.compile(r"time|date|year|month|week|day|hour|minute|second|step|index|^t$", re.I)


@dataclass(frozen=True)
class Drift:
    """Rows drift along `time`, a column or `ROW_ORDER`, and are alike over `reach` rows."""

    time: str
    reach: int


def _standardised(X: Array) -> Array:
    """With 0 for each gap, and in each column that does not vary."""
    if not X.size:
        return X
    varies = np.nanmax(X, axis=0) > np.nanmin(X, axis=0)
    X = np.nan_to_num(X - np.nanmean(X, axis=0))
    return X / np.where(varies, X.std(axis=0), np.inf)


def _errors(X: Array, wanted: Array, cycles: Array) -> Array:
    """Of a ridge regression on the columns, their ranks and the squares of those."""
    X = X[:, ~np.isnan(X).all(axis=0)]
    X, wanted = _standardised(X), _standardised(wanted)
    X = X[:, np.argsort(-np.abs(wanted.T @ X).max(axis=0), kind="stable")]
    X = X[:, : min(_MOST_COLUMNS, len(X) // 20)]
    ranks = rankdata(X, axis=0) / len(X) - 0.5
    basis = _standardised(np.hstack([X, ranks, ranks**2, cycles]))
    slopes = np.linalg.solve(basis.T @ basis + np.eye(basis.shape[1]), basis.T @ wanted)
    return _standardised(wanted - basis @ slopes)


def _cycles(days: Array) -> Array:
    """What comes back, and so is no drift: the hour, the weekday and, over years, the season."""
    parts = [(1.0, HOURS), (WEEK, 7)] + [(YEAR, 12)] * int(np.ptp(days) > 2 * YEAR)
    levels = [
        np.floor(days % period / period * count)[:, None] == range(count) for period, count in parts
    ]
    return np.hstack(levels).astype(float)[:, : len(days) // 10]


def _likeness(cells: Array, groups: Array, lag: int = 1) -> Array:
    """For each column, the correlation of rows that are `lag` apart and of different groups."""
    is_pair = groups[lag:] != groups[:-lag]
    return (cells[lag:] * cells[:-lag])[is_pair].sum(axis=0) / max(is_pair.sum(), _FEWEST_ROWS)


def _reach(errors: Array, groups: Array) -> int | None:
    """Over how many rows the errors are alike; None if they are not."""
    alike = _likeness(errors, groups).mean()
    if alike < max(_ALIKE_ERRORS, _BEYOND_CHANCE / np.sqrt(len(errors))):
        return None
    lag = 1
    while 20 * lag < len(errors) and _likeness(errors, groups, lag).mean() > _UNALIKE:
        lag *= 2
    return lag


def _is_sorted(cells: Array, is_level: bool) -> bool:
    cells = cells[~np.isnan(cells)]
    steps = np.diff(cells)
    if is_level:
        return 0 < int(np.count_nonzero(steps)) < len(np.unique(cells))
    return bool(steps.any() and ((steps >= 0).all() or (steps <= 0).all()))


def drift_in(X: Coded, y: Array, wanted: Array, groups: Array) -> Drift | None:
    """`wanted` is what the columns should go with. `groups` are subjects and copies of a record,
    whose likeness the folds allow for anyway."""
    if len(y) < _FEWEST_ROWS:
        return None
    step, features = len(y) // _MOST_ROWS + 1, X.columns.features
    cells, y, wanted, groups = X.array[::step], y[::step], wanted[::step], groups[::step]
    dates = [j for j, feature in enumerate(features) if feature.kind == Date.kind]
    plain = [j for j, f in enumerate(features) if (f.is_ordered or f.levels) and j not in dates]
    parts = [features[j].expand(cells[:, j])[:, :_MOST_COLUMNS] for j in plain[:2000]]
    others = np.column_stack([np.zeros(len(y)), *parts, *np.diff(cells[:, dates]).T])
    for j in (j for j in dates if not np.isnan(X.array[:, j]).any()):
        order = np.lexsort([np.random.default_rng(0).random(len(y)), cells[:, j]])
        errors = _errors(others, wanted, _cycles(cells[:, j]))
        if reach := _reach(errors[order], groups[order]):
            return Drift(features[j].name, reach * step)
    if dates or _is_sorted(y.astype(float), y.dtype.kind != "f"):
        return None
    errors = _errors(others, wanted, np.empty((len(y), 0)))
    if not (reach := _reach(errors, groups)):
        return None
    for j in plain:
        if _is_sorted(cells[:, j], bool(features[j].levels)) and not _TIMELY.search(
            features[j].name
        ):
            return None
    columns = _standardised(others[:, ~np.isnan(others).all(axis=0)])
    if y.dtype.kind != "f":  # rows that come in runs of one class are alike for that reason
        for label in np.unique(y):
            columns[y == label] -= columns[y == label].mean(axis=0)
        columns = _standardised(columns)
    further = min(int(_FURTHER[0] * len(y)) + 1, _FURTHER[1])
    near, far = (_likeness(columns, groups, lag) for lag in (1, further))
    is_drifting = (near > _ALIKE_COLUMN) & (far > _LASTING * near)
    is_drifting &= near**2 * _likeness(errors, groups).mean() > _FLATTERY
    return Drift(ROW_ORDER, reach * step) if is_drifting.any() else None
