"""Telling a table's gaps from its unknown values, and writing guesses into the gaps alone."""

from datetime import time
from importlib import import_module
from typing import TYPE_CHECKING, cast

import narwhals as nw
import numpy as np
import polars as pl

from ...engine import Array
from ...io.frames import collected, library_of
from ..cells.column import Column
from ..kinds.feature import Feature
from ..schema import Schema
from ..table import Table
from .coding import Frame, Series
from .editing import in_pandas, series_of, typed_values

if TYPE_CHECKING:
    import pandas


def _is_empty(column: Column) -> Array:
    if column.values is not None:
        return np.isnan(column.numbers)
    return column.categories.is_null().to_numpy()


def unread_cells(schema: Schema, table: Table, X: Array) -> Array:
    """(rows, features): where the coded rows `X` have a gap for a value that training had not."""
    found = np.isnan(X[:, : len(schema.features)])
    needed = schema.needed(table)
    for j in np.flatnonzero(found.any(axis=0)).tolist():
        found[:, j] &= ~_is_empty(needed[j]) if j in needed else False
    return found


def with_gaps_filled(frame: Frame, schema: Schema, table: Table, X: Array, guesses: Array) -> Frame:
    """A copy of `frame`, which was read as `table` and coded as `X`, with coded `guesses` in its
    empty cells. Bags of words, and dates that are spread over several columns, keep their gaps."""
    held = cast("Frame", collected(frame))
    series, changed = series_of(held), {}
    # A named index of pandas is read as the first columns.
    places = {name: at for at, name in enumerate(table.names, len(series) - len(table.names))}
    for j, column in schema.needed(table).items():
        feature, at = schema.features[j], places[column.name]
        is_gap = np.isnan(X[:, j]) & ~np.isnan(guesses[:, j])
        if at < 0 or feature.width > 1 or len(feature.sources) > 1 or not is_gap.any():
            continue
        if (rows := np.flatnonzero(is_gap & _is_empty(column))).size:
            changed[at] = _filled(series[at], feature, rows, guesses[rows, j])
    if not isinstance(held, pl.DataFrame):
        edited = held.copy()
        for at, cells in changed.items():
            edited.isetitem(at, cast("pandas.Series", cells).array)
        return edited
    filled = held.with_columns(changed.values())
    if library_of(frame) == "polars":
        return filled.lazy() if isinstance(frame, pl.LazyFrame) else filled
    backend = import_module(str(library_of(frame)))
    is_eager = isinstance(nw.from_native(frame), nw.DataFrame)
    return nw.from_arrow(filled, backend=backend).to_native() if is_eager else filled


def _filled(cells: Series, feature: Feature, rows: Array, guesses: Array) -> Series:
    """The column in its own type, if that can hold the `guesses`."""
    is_whole = "int" in str(cells.dtype).lower() and not feature.is_typed
    guesses = np.rint(guesses) if is_whole else feature.as_fine_as_seen(guesses)
    values = typed_values(cells, feature, guesses)
    if isinstance(cells, pl.Series):
        return _in_polars(cells, rows, pl.Series(values, strict=False))
    if cells.dtype.kind == "M":
        return _in_pandas_dates(cells, rows, values)
    if cells.dtype == np.float64 and not feature.is_typed:  # with no Python object for each cell
        edited = cells.copy()
        edited.iloc[rows] = np.array(values)
        return edited
    objects = np.fromiter(cells.to_list(), object)
    if isinstance(next(iter(cells.dropna()), None), time):
        values = [time.fromisoformat(str(value)) for value in values]
    objects[rows] = values
    return in_pandas(cells, objects.tolist())


def _in_pandas_dates(cells: "pandas.Series", rows: Array, values: list[object]) -> "pandas.Series":
    moments = import_module("pandas").DatetimeIndex(values)
    edited = cells.copy()
    edited.iloc[rows] = moments.tz_localize(
        cells.dt.tz, ambiguous=np.zeros(len(rows), bool), nonexistent="shift_forward"
    )
    return edited


def _in_polars(cells: pl.Series, rows: Array, values: pl.Series) -> pl.Series:
    if isinstance(cells.dtype, pl.Datetime) and (zone := cells.dtype.time_zone):
        # A time that the clocks skipped is taken as universal time.
        local = values.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        values = local.fill_null(values.dt.replace_time_zone("UTC").dt.convert_time_zone(zone))
    elif cells.dtype == pl.Time:
        values = values.str.head(5).str.to_time("%H:%M")
    elif cells.dtype in (pl.Categorical, pl.Enum):
        values = values.cast(pl.String)
    same = values.cast(cells.dtype, strict=False)
    if same.has_nulls():  # such as an Enum without this level, or a column of nothing but nulls
        cells, same = cells.cast(values.dtype), values
    order = np.arange(len(cells))
    order[rows] = len(cells) + np.arange(len(rows))
    return pl.concat([cells, same.alias(cells.name)]).gather(order)
