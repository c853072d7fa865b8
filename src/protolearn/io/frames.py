"""Data frames of any library, as Polars columns."""

from typing import TYPE_CHECKING, cast
from zoneinfo import available_timezones

import narwhals as nw
import numpy as np
import polars as pl
from narwhals.typing import IntoFrame
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas

_NA_OF_R = np.iinfo(np.int32).min  # among whole numbers; reticulate passes it on as it is


def with_gaps_of_r(values: NDArray[np.generic]) -> NDArray[np.generic]:
    """The same array, unless it has R's gaps; those become NaN."""
    if values.dtype != np.int32 or values.min(initial=0) != _NA_OF_R:
        return values
    return np.where(values == _NA_OF_R, np.nan, values)


def library_of(X: object) -> str | None:
    """For a data frame, the name of its library, such as "pandas" or "dask"; else None."""
    if isinstance(X, np.ndarray | list | tuple):
        return None
    if nw.dependencies.is_pandas_dataframe(X):  # Narwhals would refuse repeated names
        return "pandas"
    if nw.dependencies.is_dask_dataframe(X):  # Narwhals would ask for a plugin
        return "dask"
    frame = nw.from_native(X, pass_through=True)
    return frame.implementation.value if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def collected(frame: IntoFrame) -> IntoFrame:
    """A frame of pandas or Dask stays one, and any other becomes a Polars frame in memory."""
    if isinstance(frame, pl.DataFrame) or library_of(frame) == "dask":
        return frame
    if library_of(frame) == "pandas":
        return _frame_with_gaps_of_r(cast("pandas.DataFrame", frame))
    wrapped = nw.from_native(frame)
    if isinstance(wrapped, nw.LazyFrame):
        return wrapped.collect().to_polars()
    return wrapped.to_polars()


def _frame_with_gaps_of_r(frame: "pandas.DataFrame") -> "pandas.DataFrame":
    """The user's frame is left as it is."""
    whole_columns = np.flatnonzero([dtype == np.int32 for dtype in frame.dtypes])
    if not len(whole_columns):
        return frame
    frame = frame.copy(deep=False)
    for j in whole_columns:
        gapped = with_gaps_of_r(frame.iloc[:, j].to_numpy())
        if gapped.dtype != np.int32:
            frame.isetitem(j, gapped)
    return frame


def is_all_numbers(frame: IntoFrame) -> bool:
    """Of a frame that is `collected`."""
    if isinstance(frame, pl.DataFrame):
        return all(dtype.is_numeric() for dtype in set(frame.dtypes))
    return all(dtype.kind in "iuf" for dtype in set(cast("pandas.DataFrame", frame).dtypes))


def series_in(frame: IntoFrame) -> list[pl.Series]:
    frame = collected(frame)
    if isinstance(frame, pl.DataFrame):
        return frame.get_columns()
    if nw.dependencies.is_dask_dataframe(frame):
        frame = frame.compute()
    return [
        _from_pandas(str(name), cells) for name, cells in cast("pandas.DataFrame", frame).items()
    ]


def _from_pandas(name: str, cells: "pandas.Series") -> pl.Series:
    """Polars would need pyarrow for this, and refuses a column of mixed objects."""
    dtype = cells.dtype
    if isinstance(dtype, np.dtype) and (dtype.kind in "iu" or dtype == np.float64):
        return pl.Series(name, cells.to_numpy())
    if dtype.kind in "iu" and cells.hasnans:  # as floats, large identifiers would merge
        whole = pl.Series(name, cells.fillna(0).to_numpy(dtype.numpy_dtype))
        return whole.scatter(np.flatnonzero(cells.isna()), None)
    if dtype.kind == "M" and cells.dt.tz is not None:
        return _zoned(name, cells)
    if dtype.kind in "iuf":
        numbers = cells.to_numpy(float, na_value=np.nan) if cells.hasnans else cells.to_numpy()
        return pl.Series(name, numbers)
    if isinstance(dtype, np.dtype) and dtype.kind in "mM":
        return pl.Series(name, cells.to_numpy(f"{dtype.kind}8[us]"))
    return _as_words(name, cells)


def _as_words(name: str, cells: "pandas.Series") -> pl.Series:
    """Text or a category. Each distinct value is spelled once; a gap has the last index, −1."""
    dtype = cells.dtype
    try:
        index, values = cells.factorize()
    except TypeError:  # lists, which cannot be hashed
        index, values = cells.map(_spelled, na_action="ignore").factorize()
    distinct = pl.Series(name, [*map(_spelled, values), None], pl.String)
    if getattr(dtype, "ordered", False):
        distinct = distinct.cast(pl.Enum(map(str, dtype.categories)))
    elif dtype == "category":
        distinct = distinct.cast(pl.Categorical)
    return distinct.gather(index)


def _zoned(name: str, cells: "pandas.Series") -> pl.Series:
    """Polars knows zones by their names alone; a bare offset keeps its clock's reading."""
    zone = str(cells.dt.tz)
    if zone not in available_timezones():
        return pl.Series(name, cells.dt.tz_localize(None).to_numpy("M8[us]"))
    universal = pl.Series(name, cells.dt.tz_convert(None).to_numpy("M8[us]"))
    return universal.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)


def _spelled(value: object) -> str:
    return ";".join(map(str, value)) if isinstance(value, list | tuple | set) else str(value)
