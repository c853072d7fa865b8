"""What a user gives a forecaster, as a `Table`: a file, a frame, or a pandas series."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeGuard

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from ..columns.load.whole_table import read_blocks
from ..columns.table import Table
from ..io.column_names import unique_names
from ..io.frames import library_of
from ..io.options import Options
from ..io.reading import Readable
from ..io.typed_columns import from_series
from ..runtime.errors import InputError

if TYPE_CHECKING:
    import pandas


def key_names(series: str | Sequence[str] | None) -> Sequence[str]:
    """The columns that a forecaster's `series` names."""
    if isinstance(series, str):
        return [series]
    return series or ()


def library_for(X: "Readable | Table") -> str:
    """That whose frames the forecasts of `X` come in."""
    default = "pandas" if _is_pandas_series(X) else "polars"
    return library_of(X) or default


def table_of(
    X: "Readable | Table",
    keys: Sequence[str],
    y: ArrayLike | None = None,
    target: str | None = None,
) -> Table:
    """The `keys` are read as text. `y` becomes the last column, under the name `target`."""
    if issparse(X):
        raise InputError("Series cannot be read from a sparse matrix; pass X.toarray().")
    if _is_pandas_series(X):
        X = _with_its_index(X)
    table = X if isinstance(X, Table) else _read(X, keys)
    if y is None:
        return table
    name = target or unique_names([*table.names, "y"])[-1]
    if np.shape(y) != (len(table),) or table.get(name):
        raise InputError(
            f"y must have one value for each of the {len(table):,} rows, and be no column of X."
        )
    values = Table.of(from_series([pl.Series(name, np.asarray(y, float))], Options()))
    return replace(table, columns=[*table.columns, *values.columns])


def _read(X: Readable, keys: Sequence[str]) -> Table:
    return Table.joined(list(read_blocks(X, Options(as_text=keys))))


def _is_pandas_series(X: object) -> TypeGuard["pandas.Series"]:
    """Without importing pandas."""
    return type(X).__name__ == "Series" and type(X).__module__.startswith("pandas")


def _with_its_index(series: "pandas.Series") -> "pandas.DataFrame":
    """Two columns, as the index holds the times."""
    if series.index.dtype.name.startswith("period"):
        series = series.to_timestamp()
    is_counted = series.index.name is None and series.index.dtype.kind in "iu"
    unnamed_time = "step" if is_counted else "date"
    named = series.rename(series.name or "value").rename_axis(series.index.name or unnamed_time)
    return named.reset_index()
