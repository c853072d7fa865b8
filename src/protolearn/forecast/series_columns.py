"""Guesses of the columns that tell the series of a table apart, and of those that hold values."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from ..columns.table import Table
from ..engine import Array
from ..runtime.errors import InputError

SERIES = "series"  # the name in a forecast, where the table has no such column

_VALUE_NAME = re.compile(
    r"(y|value|target|sales|demand|count|units|quantity|load|revenue|cases)s?", re.I
)
_KEY_NAMES = SERIES, "id", "unique_id"
_KEY_KINDS = "category", "many levels", "identifier", "number", "text"
_VALUE_KINDS = "number", "constant", "identifier"
_MOST_TRIED = 8  # columns; each combination of them costs a pass over the table
_MOST_KEYS = 3  # as in region, shop and product
_ROWS_FOR_A_LEVEL = 3  # of a key, on average; shorter runs are hardly series
_ROWS_FOR_A_REPEAT = 20  # a few repeated times are a fault to report, and not another key
_SERIES_FOR_A_ROW = 5  # at the busiest time; with more, the series would hardly overlap
_FEW_NUMBERS = 3  # columns; more of them, and nothing else, look like a series in each
_NIGHT = 4 / 24  # clocks are changed before this time of a Sunday
_SUNDAY = 3  # of the week that 1970 began with


def numbered_series(table: Table, keys: Sequence[str]) -> tuple[Array, list[Array]]:
    """The series of each row, in the order in which they first come; and their names."""
    if not keys:
        return np.zeros(len(table), int), []
    cells = pl.DataFrame({name: table[name].text.fill_null("") for name in keys})
    hashes = cells.hash_rows().to_numpy()
    _, first_rows, by_hash = np.unique(hashes, return_index=True, return_inverse=True)
    ranks = first_rows.argsort().argsort()
    names = [key.to_numpy().astype(str) for key in cells[np.sort(first_rows)]]
    return ranks[by_hash], names


def repeated_times(times: Array, series: Array) -> Array:
    """The rows whose time their series has had before, but for the hour that a clock is set
    back."""
    order = np.lexsort([times, series])
    is_repeat = (np.diff(times[order]) == 0) & (np.diff(series[order]) == 0)
    rows = order[1:][is_repeat]
    is_sunday_night = (np.floor(times[rows]) % 7 == _SUNDAY) & (times[rows] % 1 < _NIGHT)
    has_hours = np.median(times % 1) > 0
    return rows[~(is_sunday_night & has_hours)]


def _may_be_key(table: Table, name: str) -> bool:
    if _VALUE_NAME.fullmatch(name) or table.kinds[name].name not in _KEY_KINDS:
        return False
    has_fractions = np.nan_to_num(table[name].numbers % 1).any()
    return not has_fractions and table[name].text.n_unique() <= len(table) / _ROWS_FOR_A_LEVEL


def keys_by_times(table: Table, times: Array, free: list[str]) -> tuple[str, ...]:
    """The fewest of the `free` columns within whose values hardly a time repeats."""
    possible = [name for name in free if _may_be_key(table, name)]
    numbers_last = sorted(possible, key=lambda name: table.kinds[name].name == "number")
    busiest = np.unique(times, return_counts=True)[1].max()
    for count in range(_MOST_KEYS + 1):
        for keys in combinations(numbers_last[:_MOST_TRIED], count):
            series = numbered_series(table, keys)[0]
            hardly_repeats = len(repeated_times(times, series)) <= len(table) / _ROWS_FOR_A_REPEAT
            if hardly_repeats and series.max() < _SERIES_FOR_A_ROW * busiest:
                return keys
    return ()


def keys_by_name(table: Table, free: list[str]) -> tuple[str, ...]:
    """For a table without times: the first column with the name of a key, if its values repeat."""
    named = [name for name in free if name.lower() in _KEY_NAMES]
    if named and table[named[0]].text.n_unique() < len(table):
        return (named[0],)
    return ()


def _columns_of_numbers(table: Table, free: list[str]) -> list[str]:
    """One that looks like an identifier counts only by its name, or as the last resort."""
    numbers = [
        name
        for name in free
        if table.kinds[name].name in _VALUE_KINDS
        and np.isfinite(table[name].numbers).any()
        and len(table[name].parsed.words) < len(table) / 2
    ]
    measured = [
        name
        for name in numbers
        if table.kinds[name].name != "identifier" or _VALUE_NAME.fullmatch(name)
    ]
    return measured or numbers[-1:]


def targets_among(table: Table, free: list[str], *, is_long: bool) -> tuple[str, ...]:
    """One column; or, where each is a series of its own, all columns of numbers."""
    numbers = _columns_of_numbers(table, free)
    if not numbers:
        raise InputError("No column holds numbers to forecast; name one with --target.")
    named = [name for name in numbers if _VALUE_NAME.fullmatch(name)]
    if len(named) == 1:
        return (named[0],)
    # The future rows, which hold what is known ahead, leave only the target empty.
    ending_early = [name for name in numbers if np.isnan(table[name].numbers[-1])]
    looks_wide = not is_long and len(numbers) == len(free) and len(numbers) > _FEW_NUMBERS
    if len(ending_early) == 1 and not looks_wide:
        return (ending_early[0],)
    return (numbers[-1],) if is_long else tuple(numbers)
