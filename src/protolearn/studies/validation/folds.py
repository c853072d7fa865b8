"""Which rows are held out from which: at random, or later from earlier."""

import numpy as np

from ...columns.kinds.dates import Date
from ...columns.kinds.registry import dates_in_parts, feature_of
from ...columns.table import Table
from ...engine import Array
from ...fitting.splits import Split, assign_folds
from ...runtime.errors import InputError

ROW_ORDER = "row order"
_MOST_LINES = 2**32  # of one file in a folder, so that each file's rows follow the last one's
_MOST_SITE_FOLDS = 10
_OUT_OF_PLACE = 0.02  # of the steps in a sorted file


def random_splits(y: Array, groups: Array, count: int, seed: int) -> list[Split]:
    fold = assign_folds(y, groups, count, np.random.default_rng(seed))
    return [Split(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in np.unique(fold)]


def splits_by_site(sites: Array, groups: Array) -> list[Split]:
    """Each site from the others, less any of its subjects that they have; or, of many sites, a
    tenth of them at a time."""
    index = np.unique(sites, return_inverse=True)[1]
    fold = np.argsort(np.argsort(-np.bincount(index), kind="stable"))[index] % _MOST_SITE_FOLDS
    held = (np.flatnonzero(fold == f) for f in np.unique(fold))
    splits = [
        Split(
            np.flatnonzero(~np.isin(groups, groups[members]) & (fold != fold[members[0]])), members
        )
        for members in held
    ]
    if not all(len(split.training) for split in splits):
        raise InputError("--site needs at least two sites, each with subjects of its own.")
    return splits


def rises(cells: Array) -> bool:
    """Nearly: a few rows may be out of place, or have a gap."""
    steps = np.diff(cells[~np.isnan(cells)])
    return bool(steps.any() and (steps < 0).sum() <= _OUT_OF_PLACE * (steps > 0).sum())


def with_gaps_placed(times: Array) -> Array:
    """A row without a time lies between its neighbours if the file is in order. Otherwise it comes
    first, and so is never taken for a later one."""
    known = np.flatnonzero(~np.isnan(times))
    if len(known) in (0, len(times)):
        return np.nan_to_num(times)
    if rises(times) or rises(-times):
        return np.interp(np.arange(len(times)), known, times[known])
    return np.nan_to_num(times, nan=times[known].min())


def times_of(table: Table, name: str, rows: Array, allows_gaps: bool = False) -> Array:
    """A number for each of `rows` that rises with its time, by a column or by `ROW_ORDER`."""
    if name == ROW_ORDER and table.get(name) is None:
        if table.files is None:
            return table.lines[rows].astype(float)
        return (table.files.codes(table.files.levels)[0] * _MOST_LINES + table.lines)[rows]
    column = table[name]
    in_parts = [date for date in dates_in_parts(table, table.names) if date.name == column.name]
    feature = in_parts[0] if in_parts else feature_of(table, column)
    if not feature.is_ordered:
        feature = Date.of(table, column)
    times = feature.read(table, column).cells[rows]
    if np.isnan(times).any() and not allows_gaps:
        row = int(rows[np.isnan(times).argmax()])
        if column.categories[row] is None:
            raise InputError(f'Column "{column.name}" has no time on {table.place(row)}.')
        raise InputError(f'Column "{column.name}" has "{column.text[row]}", which is no date.')
    return with_gaps_placed(times)
