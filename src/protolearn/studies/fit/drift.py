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
# A model gains from a shuffle as far as the columns lead it to a row's neighbours, times how alike
# their errors are. With less than this, a file's order does not matter.
_FLATTERY = 0.2
_FURTHER = 8  # rows
_LASTING = 0.3  # of the neighbours' likeness must be left so far off, or the rows are mere batches
_WANDERS = 1.4  # a measurement that drifts moves this many times as far over those as over one
_BEYOND_CHANCE = 3.5  # standard errors
_UNALIKE = 0.2  # rows further apart than where the correlation falls to this are independent enough
_TIMELY = re.compile(r"time|date|year|month|week|day|hour|minute|second|step|index|^t$", re.I)


@dataclass(frozen=True)
class Drift:
    """Rows are alike along `time`, a column or `ROW_ORDER`, over `reach` rows. If that
    `is_doubtful`, the file may as well be sorted by something else than time."""

    time: str
    reach: int
    is_doubtful: bool = False


def _standardised(X: Array) -> Array:
    """With 0 for each gap, and in each column that does not vary."""
    if not X.size:
        return X
    varies = np.nanmax(X, axis=0) > np.nanmin(X, axis=0)
    X = np.nan_to_num(X - np.nanmean(X, axis=0))
    return X / np.where(varies, X.std(axis=0), np.inf)


def _errors(X: Array, working: Array, cycles: Array) -> Array:
    """Of a ridge regression on the columns, their ranks and the squares of those."""
    X = X[:, ~np.isnan(X).all(axis=0)]
    X, working = _standardised(X), _standardised(working)
    X = X[:, np.argsort(-np.abs(working.T @ X).max(axis=0), kind="stable")]
    X = X[:, : min(_MOST_COLUMNS, len(X) // 20)]
    ranks = rankdata(X, axis=0) / len(X) - 0.5
    basis = _standardised(np.hstack([X, ranks, ranks**2, cycles]))
    slopes = np.linalg.solve(basis.T @ basis + np.eye(basis.shape[1]), basis.T @ working)
    return _standardised(working - basis @ slopes)


def _cycles(days: Array) -> Array:
    """What comes back, and so is no drift: the hour, the weekday and, over years, the season."""
    waves = [(YEAR, turns) for turns in range(1, 5) if np.ptp(days) > 1.5 * YEAR]
    parts = [wave(2 * np.pi * n * days / year) for year, n in waves for wave in (np.cos, np.sin)]
    for period, count in (WEEK, 7), (1.0, HOURS):
        parts += list(np.floor(days % period / period * count) == np.arange(count)[:, None])
    return np.column_stack(parts).astype(float)[:, : len(days) // 10]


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
    """Nearly: a few rows may be out of place."""
    cells = cells[~np.isnan(cells)]
    steps = np.diff(cells)
    if is_level:
        return 0 < int(np.count_nonzero(steps)) <= 3 * len(np.unique(cells))
    return bool(steps.any() and min((steps < 0).mean(), (steps > 0).mean()) < 0.02)


def _wanders(cells: Array) -> bool:
    """Whether a column moves up and down in small steps, as a measurement in a log does. In a file
    that is sorted by something, a column's steps are noise, and no longer over several rows."""
    near, far = (np.median(np.abs(cells[lag:] - cells[:-lag])) for lag in (1, _FURTHER))
    is_rising = np.diff(cells) > 0
    return bool(near > 0 and far > _WANDERS * near and 0.2 < is_rising.mean() < 0.8)


def drift_in(X: Coded, y: Array, working: Array, groups: Array) -> Drift | None:
    """`working` is what the columns should go with. `groups` are subjects and copies of a record,
    whose likeness the folds allow for anyway."""
    if len(y) < _FEWEST_ROWS:
        return None
    step, features = len(y) // _MOST_ROWS + 1, X.columns.features
    cells, y, working, groups = X.array[::step], y[::step], working[::step], groups[::step]
    dates = [j for j, feature in enumerate(features) if feature.kind == Date.kind]
    plain = [j for j, f in enumerate(features) if (f.is_ordered or f.levels) and j not in dates]
    parts = [features[j].expand(cells[:, j])[:, :_MOST_COLUMNS] for j in plain[:2000]]
    others = np.column_stack([np.zeros(len(y)), *parts, *np.diff(cells[:, dates]).T])
    for j in (j for j in dates if not np.isnan(X.array[:, j]).any()):
        order = np.lexsort([np.random.default_rng(0).random(len(y)), cells[:, j]])
        errors = _errors(others, working, _cycles(cells[:, j]))
        if reach := _reach(errors[order], groups[order]):
            return Drift(features[j].name, reach * step)
    if dates or _is_sorted(y.astype(float), y.dtype.kind != "f"):
        return None
    errors = _errors(others, working, np.empty((len(y), 0)))
    if not (reach := _reach(errors, groups)):
        return None
    columns = _standardised(others[:, ~np.isnan(others).all(axis=0)])
    if y.dtype.kind != "f":  # rows that come in runs of one class are alike for that reason
        for label in np.unique(y):
            columns[y == label] -= columns[y == label].mean(axis=0)
        columns = _standardised(columns)
    near, far = (_likeness(columns, groups, lag) for lag in (1, min(_FURTHER, len(y) // 30 + 1)))
    leads = (near**2 * _likeness(errors, groups).mean() > _FLATTERY) & (far > _LASTING * near)
    if not leads.any():
        return None
    keys = [features[j] for j in plain if _is_sorted(cells[:, j], bool(features[j].levels))]
    is_timed = any(_TIMELY.search(key.name) for key in keys)
    if keys and not is_timed:
        return None
    return Drift(ROW_ORDER, reach * step, not any(map(_wanders, columns[:, leads].T)))
