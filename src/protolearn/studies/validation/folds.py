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
_MOST_SITE_FOLDS = 10  # each costs a fit, so further sites share them
_OUT_OF_PLACE = 0.02  # of the steps may fall in a sorted file, as a few rows are entered late


def splits_of_folds(folds: Array) -> list[Split]:
    """From the number of each row's fold."""
    return [
        Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        for fold in np.unique(folds)
    ]


def random_splits(y: Array, groups: Array, count: int, seed: int) -> list[Split]:
    return splits_of_folds(assign_folds(y, groups, count, np.random.default_rng(seed)))


def splits_by_site(sites: Array, groups: Array) -> list[Split]:
    """Each site from the others, less any of its subjects that they have; or, of many sites, a
    tenth of them at a time."""
    index = np.unique(sites, return_inverse=True)[1]
    largest_first = np.argsort(-np.bincount(index), kind="stable")
    fold_of_site = np.argsort(largest_first) % _MOST_SITE_FOLDS
    splits = []
    for others, held in splits_of_folds(fold_of_site[index]):
        is_held_subject = np.isin(groups[others], groups[held])
        splits.append(Split(others[~is_held_subject], held))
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
        files = table.files.codes(table.files.levels)[0]
        return (files * _MOST_LINES + table.lines)[rows]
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
