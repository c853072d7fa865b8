"""A data frame or an array in memory, as a `RawTable`."""

from typing import TYPE_CHECKING, cast

import numpy as np
import polars as pl
from narwhals.typing import IntoFrame

from ..engine import Array
from ..runtime.errors import InputError
from .frames import library_of, series_in
from .options import Options
from .pictures import from_picture_array
from .raw_table import RawTable
from .typed_columns import from_series

if TYPE_CHECKING:
    import pandas


def from_memory(data: object, options: Options) -> RawTable:
    """A data frame of any library, or anything that NumPy takes as a matrix."""
    library = library_of(data)
    if not library:
        return _from_array(np.asarray(data), options)
    if library == "pandas":
        data = _with_index_as_column(cast("pandas.DataFrame", data))
    return from_series(series_in(cast(IntoFrame, data)), options)


def _with_index_as_column(frame: "pandas.DataFrame") -> "pandas.DataFrame":
    """Unless the index only numbers the rows."""
    if frame.index.dtype.kind in "iu" and not frame.index.name:
        return frame
    return frame.reset_index(allow_duplicates=True)


def _from_array(array: Array, options: Options) -> RawTable:
    if array.dtype == object and array.ndim == 2:
        array = np.where(np.equal(array, None), "", array)  # type: ignore[call-overload]
    if array.dtype.names:
        fields = [pl.Series(name, array[name].ravel()) for name in array.dtype.names]
        return from_series(fields, options)
    is_numeric = array.dtype.kind in "biuf"
    if array.ndim in (3, 4) and is_numeric and array.size:
        return from_picture_array(array, options)
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise InputError(f"A table is a real matrix, not {array.dtype} of shape {array.shape}.")
    matrix = array.reshape(len(array), -1).astype(float if is_numeric else str, copy=False)
    return from_series([pl.Series(column) for column in matrix.T], options, headed=False)
