"""The `y` of a survival model, in the forms in which users have it."""

from typing import cast

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from ..columns.frames import Frame
from ..engine import Array
from ..io.frames import library_of, series_in
from ..runtime.errors import InputError
from ..targets.causes import causes_in, marks_absence

_MOST_CAUSES = 10


def _columns_of(y: "ArrayLike | Frame") -> list[pl.Series]:
    """Each as numbers, unless it holds words."""
    if library_of(y):
        columns = series_in(cast("Frame", y))
    elif (array := np.asarray(y)).dtype.names:
        columns = [pl.Series(name, array[name].tolist()) for name in array.dtype.names]
    else:
        array = array.astype(str if array.dtype.kind in "OUS" else float)
        columns = [pl.Series(cells) for cells in np.atleast_2d(array.T)]
    return list(map(_as_numbers, columns))


def _as_numbers(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_numeric():
        return cells.cast(float)
    text = cells.cast(pl.String)
    numbers = text.str.to_lowercase().replace({"true": "1", "false": "0"}).cast(float, strict=False)
    return text if numbers.null_count() > text.null_count() else numbers


def _likeness(cells: pl.Series) -> int:
    """2 for words or flags, which must be the events; 1 for codes that may be causes; else 0."""
    if not cells.dtype.is_numeric() or cells.is_in([0.0, 1.0]).all():
        return 2
    return int(np.isin(cells.to_numpy(), range(_MOST_CAUSES)).all() and cells.min() in (0, 1))


def follow_ups_in(y: "ArrayLike | Frame") -> tuple[Array | None, Array, Array, Array]:
    """The entries, if any; the times; the sorted causes; and each row's number among those, from 1,
    or 0 for a censoring."""
    columns = _columns_of(y)
    if len(columns) not in (2, 3):
        raise InputError(
            "y needs two columns: whether the event happened, and the time. A first of three holds "
            "the times of entry."
        )
    *entries, status, ends = columns
    if _likeness(ends) > _likeness(status):
        status, ends = ends, status
    if not _likeness(status) or status.has_nulls() or not ends.dtype.is_numeric():
        raise InputError(
            "In y, the event must be True, 1 or its cause, and a row without one False or 0."
        )
    times, entry = ends.to_numpy(), entries[0].to_numpy() if entries else None
    if not (np.isfinite(times) & (times >= 0)).all():
        raise InputError("In y, each time must be a number of at least 0.")
    if entry is not None and not (entry <= times).all():
        raise InputError("In y, each time of entry must be a number, and not after the row's time.")
    values = status.to_numpy()
    if status.dtype.is_numeric():
        if np.isin(values, (0, 1)).all() and marks_absence(status.name, values, times):
            values = 1 - values
        is_event, values = values > 0, values.astype(int)
    else:
        counts = dict(status.rename("value").value_counts().rows())
        is_event = ~np.isin(values, causes_in(status.name, counts, False, None, None).censored)
    causes = np.unique(values[is_event])
    return entry, times, causes, np.where(is_event, np.searchsorted(causes, values) + 1, 0)
