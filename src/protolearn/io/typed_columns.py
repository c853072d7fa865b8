"""Polars columns, whose types say what their cells are, as a `RawTable`."""

import numpy as np
import polars as pl

from ..runtime.errors import InputError
from .cells import Notation, decimal_mark
from .column_names import typed_headers, unique_names
from .counted_time import DAY
from .options import MOST_COLUMNS, Options
from .raw_column import RawColumn
from .raw_table import RawTable

FIRST_INEXACT = 2**53  # from here on, a float cannot tell all whole numbers apart
_SAMPLE_ROWS = 100  # enough to show the decimal mark; more only cost time
_SAMPLE_COLUMNS = 1000  # likewise, for a very wide table
_DAY_IN_MICROSECONDS = DAY * 1_000_000
# The kind of column that each type declares. Only text is left to be guessed.
_DECLARED: dict[object, str] = {
    pl.Categorical: "category",
    pl.Enum: "category",
    pl.Date: "date",
    pl.Datetime: "date",
    pl.Time: "time of day",
    pl.Duration: "duration",
}


def from_series(
    series: list[pl.Series], options: Options, headed: bool = True, start: int = 1
) -> RawTable:
    """A table of these columns, whose rows are numbered from `start`."""
    if not 0 < len(series) <= MOST_COLUMNS:
        raise InputError(
            f"The table has {len(series):,} columns; the limit is 1 to {MOST_COLUMNS:,}."
        )
    mark = options.decimal or _decimal_mark_of(series, start)
    notation = Notation(mark, tuple(options.missing), options.dates)
    given_names = [cells.name for cells in series]
    names = unique_names(given_names)
    return RawTable(
        columns=[_column(name, cells, notation) for name, cells in zip(names, series)],
        lines=np.arange(start, start + len(series[0])),
        notes=[],
        headed=headed,
        unit="row",
        headers=typed_headers(names, given_names),
    )


def _decimal_mark_of(series: list[pl.Series], start: int) -> str:
    """That of the numbers that are typed as text."""
    texts = [cells.head(_SAMPLE_ROWS) for cells in series if cells.dtype == pl.String]
    texts = texts[:_SAMPLE_COLUMNS]
    if not texts:
        return "."
    rows = list(range(start, start + min(len(series[0]), _SAMPLE_ROWS)))
    cells = pl.concat(texts).fill_null("").str.strip_chars()
    return decimal_mark(cells, where=rows * len(texts), width=1)


def _column(name: str, cells: pl.Series, notation: Notation) -> RawColumn:
    kind = cells.dtype
    if kind.is_integer() and (cells.cast(pl.Float64).abs() >= FIRST_INEXACT).any():
        kind = pl.String()
    if kind.is_numeric():
        return RawColumn(name, notation, values=notation.without_codes(cells.cast(pl.Float64)))
    levels = tuple(kind.categories) if isinstance(kind, pl.Enum) else ()
    return RawColumn(
        name,
        notation,
        cells=_as_text(cells).cast(pl.String).str.strip_chars(),
        declared=_DECLARED.get(kind.base_type()),
        order=levels,
        levels=levels,
        zone=kind.time_zone if isinstance(kind, pl.Datetime) else None,
    )


def _as_text(cells: pl.Series) -> pl.Series:
    """Cells as a text file would spell them: a duration with its days, a list with semicolons."""
    kind = cells.dtype
    if kind == pl.Duration:
        microseconds = cells.dt.total_microseconds()
        days = microseconds // _DAY_IN_MICROSECONDS
        nanoseconds = microseconds % _DAY_IN_MICROSECONDS * 1000
        return days.cast(pl.String) + " days " + _as_text(nanoseconds.cast(pl.Time))
    if kind == pl.Time:
        return cells.dt.to_string("%H:%M:%S%.f")
    if kind == pl.Datetime:
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    if isinstance(kind, pl.List) and not kind.inner.is_nested():
        return cells.cast(pl.List(pl.String)).list.join(";")
    if kind.is_nested() or kind in (pl.Binary, pl.Object):
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    return cells
