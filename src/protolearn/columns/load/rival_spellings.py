"""Letting a table decide whether two spellings, such as "mW" and "MW", are one value."""

from dataclasses import replace

import numpy as np
import polars as pl
import scipy  # whose parts are loaded when they are first used
from numpy.typing import ArrayLike

from ...engine import Array
from ...io.formats import from_memory
from ...io.options import Options
from ..cells.column import Column
from ..cells.spelling import rival_spellings
from ..detect.recognition import kinds_of
from ..table import AnyTable, Table

_MOST_VALUES = 1000  # a column with more is no category
_COMPARED = 60  # other columns, at either end of the table
_BANDS = 4  # of a column of numbers
_BY_CHANCE = 1e-4  # that two spellings of one value are kept apart
_STRONG = 0.15  # Cramér's V; among very many rows, even a trifle is beyond chance


def _groups(column: Column, kind: str) -> Array | None:
    if kind == "category":
        return column.categories.rank("dense").fill_null(0).to_numpy()
    if kind != "number":
        return None
    cuts = np.nanquantile(column.numbers, np.arange(1, _BANDS) / _BANDS)
    is_flag = len(np.unique(cuts)) == 1
    return np.searchsorted(cuts, column.numbers) + is_flag * (column.numbers < cuts[0]) * _BANDS


def _differ(is_first: Array, groups: Array, tests: int) -> bool:
    """Whether the two spellings are spread differently over the `groups`, by Pearson's test."""
    index = np.unique(groups, return_inverse=True)[1]
    rows, share = np.bincount(index), is_first.mean()
    excess = np.bincount(index, is_first) - rows * share
    statistic, freedom = (excess**2 / rows).sum() / (share * (1 - share)), len(rows) - 1
    is_strong = statistic - freedom > _STRONG**2 * len(index)
    return bool(
        freedom and is_strong and scipy.special.chdtrc(freedom, statistic) * tests < _BY_CHANCE
    )


def with_spellings_settled(table: AnyTable, target: ArrayLike | None = None) -> AnyTable:
    """The table, in which two common spellings stay two values if they behave differently in
    another column, or in the `target` of its rows."""
    columns = list(table.columns)
    for j, column in enumerate(table.columns):
        if column.values is not None or len(column.spellings) > _MOST_VALUES:
            continue
        if not (rivals := rival_spellings(dict(column.spellings.rows()))):
            continue
        near = table.columns[:_COMPARED] + table.columns[_COMPARED:][-_COMPARED:]
        others = [c for c in near if c is not column]
        if target is not None:
            others += Table.of(from_memory(np.asarray(target), Options())).columns
        found = (_groups(c, kind.name) for c, kind in zip(others, kinds_of(others, True)))
        groupings, kept = [groups for groups in found if groups is not None], set()
        for value, usual in rivals:
            rows = column.text.is_in([value, usual]).fill_null(False).to_numpy()
            is_first = (column.text.filter(pl.Series(rows)) == value).to_numpy()
            if any(_differ(is_first, groups[rows], len(groupings)) for groups in groupings):
                kept.add(value)
        if kept:
            columns[j] = replace(column, kept_apart=frozenset(kept))
    is_same = all(new is old for new, old in zip(columns, table.columns))
    return table if is_same else replace(table, columns=columns)
