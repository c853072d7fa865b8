"""Which rows are held out from which: at random, or later from earlier."""

import re

import numpy as np
from dateutil.parser import parse

from ...columns.column import Column
from ...columns.table import Table
from ...engine import Array
from ...fitting.splits import Split, assign_folds
from ...runtime.errors import InputError

_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.]\d\d")


def random_splits(y: Array, groups: Array, count: int, seed: int) -> list[Split]:
    fold = assign_folds(y, groups, count, np.random.default_rng(seed))
    return [Split(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in np.unique(fold)]


def splits_in_time(times: Array, groups: Array, count: int) -> list[Split]:
    """Cut the rows into `count` + 1 periods, and hold out each but the first from all before it.

    No group is on both sides. Where that would leave few rows to learn from, a period's groups
    are held out one half at a time.
    """
    distinct = np.unique(times)
    cuts = np.sort(times)[np.arange(1, count + 1) * len(times) // (count + 1)]
    cuts = np.unique(cuts[cuts > distinct[0]] if len(distinct) > count + 1 else distinct[1:])
    period, splits = np.searchsorted(cuts, times, side="right"), []
    for now in range(1, len(cuts) + 1):
        earlier, later = np.flatnonzero(period < now), np.flatnonzero(period == now)
        overlap = np.isin(groups[earlier], groups[later]).mean()
        half = np.unique(groups[later], return_inverse=True)[1] % (2 if overlap > 0.5 else 1)
        for held in (later[half == h] for h in np.unique(half)):
            training = earlier[~np.isin(groups[earlier], groups[held])]
            splits += [Split(training, held)] if len(training) else []
    if not splits:
        raise InputError("No rows are later than others, so --time leaves none to validate on.")
    return splits


def _moments(column: Column, texts: list[str], day_first: bool) -> Array:
    moments = []
    for text in texts:
        try:
            moment = parse(text, dayfirst=day_first and bool(_DAY_AND_MONTH.match(text)))
        except (ValueError, OverflowError):
            raise InputError(f'Column "{column.name}" has "{text}", which is no date.') from None
        offset = moment.utcoffset()
        moments.append(
            moment.replace(tzinfo=None) - offset if offset else moment.replace(tzinfo=None)
        )
    return np.unique(np.array(moments, "datetime64[us]"), return_inverse=True)[1]


def times_of(table: Table, column: Column, rows: Array) -> Array:
    """A number for each of `rows` that rises with its time. The column holds numbers or dates."""
    if (gaps := column.categories[rows].is_null()).any():
        row = rows[gaps.arg_max() or 0]
        raise InputError(f'Column "{column.name}" has no time on {table.place(row)}.')
    if not column.parsed.words.size:
        return column.numbers[rows]
    texts, index = np.unique(column.text[rows].to_numpy().astype(str), return_inverse=True)
    parts = [match.groups() for match in map(_DAY_AND_MONTH.match, texts) if match]
    is_day_first = any(int(first) > 12 or mark == "." for first, mark, _ in parts)
    is_month_first = any(int(second) > 12 for *_, second in parts)
    ranks = _moments(column, texts.tolist(), is_day_first and not is_month_first)
    is_open = parts and not (is_day_first or is_month_first)
    if is_open and (ranks != _moments(column, texts.tolist(), True)).any():
        raise InputError(
            f'In column "{column.name}", "{texts[-1]}" may have its day or its month first; write '
            "the dates as 2024-01-31."
        )
    return ranks[index]
