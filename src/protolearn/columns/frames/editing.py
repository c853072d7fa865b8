"""Writing back into the user's own frame, in its own types: changed cells, or guesses for gaps."""

from datetime import time
from importlib import import_module
from typing import TYPE_CHECKING, cast

import narwhals as nw
import numpy as np
import polars as pl

from ...engine import Array
from ...io.frames import collected, library_of
from ..cells.column import Column
from ..cells.spelling import folded, positions
from ..coded import Coded
from ..kinds.shared.feature import Feature
from ..schema import Schema
from ..table import Table
from .coding import Frame, Series

if TYPE_CHECKING:
    import pandas


def _series_of(frame: Frame) -> list[Series]:
    if isinstance(frame, pl.DataFrame):
        return frame.get_columns()
    return [cells for _, cells in frame.items()]


def _typed_values(cells: Series, feature: Feature, codes: Array) -> list[object]:
    """Numbers, or levels, as the Python values that this column would hold."""
    dtype = str(cells.dtype).lower()
    if feature.is_typed and not feature.levels:
        is_temporal = any(word in dtype for word in ("date", "duration", "timedelta"))
        return feature.decoded(codes).tolist() if is_temporal else list(map(feature.shown, codes))
    if not feature.levels:
        is_whole = "int" in dtype and not (codes % 1).any()
        return codes.astype(int if is_whole else float).tolist()
    levels = feature.decoded(codes).tolist()
    if dtype.startswith("bool"):
        return [folded(level) == "1" for level in levels]
    known = list(getattr(cells.dtype, "categories", cells.unique()))
    places = positions(levels, [str(value) for value in known])
    return [known[at] if at >= 0 else level for at, level in zip(places, levels)]


def _in_pandas(cells: "pandas.Series", values: list[object]) -> "pandas.Series":
    pandas = import_module("pandas")
    dtype = cells.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        new = [value for value in dict.fromkeys(values) if not pandas.isna(value)]
        dtype = pandas.CategoricalDtype(dtype.categories.union(new, sort=False), dtype.ordered)
    plain = pandas.Series(values, cells.index, object)
    if dtype.kind == "f" and cells.isna().all():  # an empty column, which pandas takes for numbers
        return plain.infer_objects()
    has_fractions = any(isinstance(value, float) for value in values)
    is_lossy = has_fractions and pandas.api.types.is_integer_dtype(dtype)
    return pandas.to_numeric(plain) if is_lossy else plain.astype(dtype)


def with_changes(frame: Frame, before: Coded, after: Coded) -> Frame:
    """`frame`, which reads as `before`, with the cells in which `after` differs."""
    edited = frame.clone() if isinstance(frame, pl.DataFrame) else frame.copy()
    changed = ~np.isclose(before.array, after.array, rtol=0, atol=0, equal_nan=True)
    by_name = {str(cells.name): cells for cells in _series_of(frame)}
    for j in np.flatnonzero(changed.any(axis=0)):
        feature = before.columns.features[j]
        rows = np.flatnonzero(changed[:, j])
        cells = by_name[feature.name] if feature.name in by_name else _series_of(frame)[j]
        values = cells.to_list()
        for row, value in zip(rows, _typed_values(cells, feature, after.array[rows, j])):
            values[row] = value
        if isinstance(edited, pl.DataFrame):
            new_cells = pl.Series(cells.name, values, strict=False)
            same = new_cells.cast(cells.dtype, strict=False)
            is_lossless = same.to_list() == new_cells.to_list()
            edited = edited.with_columns(same if is_lossless else new_cells)
        else:
            edited[cells.name] = _in_pandas(cells, values)
    return edited


def _is_empty(column: Column) -> Array:
    if column.values is not None:
        return np.isnan(column.numbers)
    return column.categories.is_null().to_numpy()


def unread_cells(schema: Schema, table: Table, X: Array) -> Array:
    """(rows, features): where the coded rows `X` have a gap for a value that training had not."""
    is_unread = np.isnan(X[:, : len(schema.features)])
    needed = schema.needed(table)
    for j in np.flatnonzero(is_unread.any(axis=0)).tolist():
        if j in needed:
            is_unread[:, j] &= ~_is_empty(needed[j])
        else:
            is_unread[:, j] = False
    return is_unread


def with_gaps_filled(frame: Frame, schema: Schema, table: Table, X: Array, guesses: Array) -> Frame:
    """A copy of `frame`, which was read as `table` and coded as `X`, with coded `guesses` in its
    empty cells. Bags of words, and dates that are spread over several columns, keep their gaps."""
    held = cast("Frame", collected(frame))
    series = _series_of(held)
    changed = {}
    # A named index of pandas is read as the first columns.
    places = {name: at for at, name in enumerate(table.names, len(series) - len(table.names))}
    for j, column in schema.needed(table).items():
        feature = schema.features[j]
        at = places[column.name]
        is_gap = np.isnan(X[:, j]) & ~np.isnan(guesses[:, j])
        if at < 0 or feature.width > 1 or len(feature.sources) > 1 or not is_gap.any():
            continue
        rows = np.flatnonzero(is_gap & _is_empty(column))
        if rows.size:
            changed[at] = _filled(series[at], feature, rows, guesses[rows, j])
    if not isinstance(held, pl.DataFrame):
        edited = held.copy()
        for at, cells in changed.items():
            edited.isetitem(at, cast("pandas.Series", cells).array)
        return edited
    return _in_library_of(frame, held.with_columns(changed.values()))


def _in_library_of(frame: Frame, filled: pl.DataFrame) -> Frame:
    """`filled`, as the sort of frame that the user gave, where Narwhals can make one."""
    if library_of(frame) == "polars":
        return filled.lazy() if isinstance(frame, pl.LazyFrame) else filled
    backend = import_module(str(library_of(frame)))
    is_eager = isinstance(nw.from_native(frame), nw.DataFrame)
    return nw.from_arrow(filled, backend=backend).to_native() if is_eager else filled


def _filled(cells: Series, feature: Feature, rows: Array, guesses: Array) -> Series:
    """The column in its own type, if that can hold the `guesses`."""
    is_whole = "int" in str(cells.dtype).lower() and not feature.is_typed
    guesses = np.rint(guesses) if is_whole else feature.as_fine_as_seen(guesses)
    values = _typed_values(cells, feature, guesses)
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
    return _in_pandas(cells, objects.tolist())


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
        cells = cells.cast(values.dtype)
        same = values
    order = np.arange(len(cells))
    order[rows] = len(cells) + np.arange(len(rows))
    return pl.concat([cells, same.alias(cells.name)]).gather(order)
