"""Letting a table decide whether two spellings, such as "mW" and "MW", are one value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
import scipy  # whose parts are loaded when they are first used
from numpy.typing import ArrayLike

from ...engine import Array
from ...io.in_memory import from_memory
from ...io.options import Options
from ..cells.column import MOST_CATEGORIES, Column
from ..cells.spelling import rival_spellings
from .recognition import Recogniser, kinds_of

_COMPARED = 60  # other columns at either end of the table, where a target usually stands
_BANDS = 4  # of a column of numbers, so that each band has rows of both spellings
_BY_CHANCE = 1e-4  # that two spellings of one value are kept apart
_STRONG = 0.15  # Cramér's V; among very many rows, even a trifle is beyond chance


def _bands(numbers: Array) -> Array:
    cuts = np.nanquantile(numbers, np.arange(1, _BANDS) / _BANDS)
    bands = np.searchsorted(cuts, numbers)
    if len(np.unique(cuts)) == 1:  # most rows have one value, so those below it need a band too
        bands[numbers < cuts[0]] += _BANDS
    return bands


def _groupings(columns: list[Column], recognised: Recogniser) -> Iterator[Array]:
    """Each row's group, by each of the columns that has categories or numbers."""
    for column, kind in zip(columns, kinds_of(columns, recognised, headed=True)):
        if kind.name == "category":
            yield column.categories.rank("dense").fill_null(0).to_numpy()
        elif kind.name == "number":
            yield _bands(column.numbers)


def _differ(is_first: Array, groups: Array, tests: int) -> bool:
    """Whether the two spellings are spread differently over the `groups`, by Pearson's test."""
    index = np.unique(groups, return_inverse=True)[1]
    rows = np.bincount(index)
    share = is_first.mean()
    excess = np.bincount(index, is_first) - rows * share
    statistic = (excess**2 / rows).sum() / (share * (1 - share))
    freedom = len(rows) - 1
    is_strong = statistic - freedom > _STRONG**2 * len(index)
    if not freedom or not is_strong:
        return False
    return bool(scipy.special.chdtrc(freedom, statistic) * tests < _BY_CHANCE)


def _behave_differently(column: Column, value: str, usual: str, groupings: list[Array]) -> bool:
    rows = column.text.is_in([value, usual]).fill_null(False).to_numpy()
    is_first = (column.text.filter(pl.Series(rows)) == value).to_numpy()
    return any(_differ(is_first, groups[rows], len(groupings)) for groups in groupings)


def with_rivals_apart(
    columns: Sequence[Column], target: ArrayLike | None, recognised: Recogniser
) -> list[Column]:
    """The columns, in which two common spellings stay two values if they behave differently in
    another column, or in the `target` of their rows."""
    settled = list(columns)
    compared = [*columns[:_COMPARED], *columns[_COMPARED:][-_COMPARED:]]
    for j, column in enumerate(columns):
        if column.values is not None or len(column.spellings) > MOST_CATEGORIES:
            continue
        rivals = rival_spellings(dict(column.spellings.rows()))
        if not rivals:
            continue
        others = [other for other in compared if other is not column]
        if target is not None:
            others += map(Column.of, from_memory(np.asarray(target), Options()).columns)
        groupings = list(_groupings(others, recognised))
        apart = frozenset(
            value for value, usual in rivals if _behave_differently(column, value, usual, groupings)
        )
        if apart:
            settled[j] = replace(column, kept_apart=apart)
    return settled
