"""The columns of a survival model's `y`, in the forms in which users have it."""

from collections.abc import Sequence
from enum import IntEnum
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from ..columns.cells.column import Column
from ..columns.frames.coding import Frame
from ..engine import Array
from ..io.cells import Notation
from ..io.frames import library_of, series_in
from ..runtime.errors import InputError
from ..runtime.wording import listed

_MOST_CAUSES = 10  # a column with higher numbers is taken for times, not for codes of causes


class _IsStatus(IntEnum):
    """Whether a column is the status, by its values."""

    NO = 0
    PERHAPS = 1  # small codes, which may be causes
    SURELY = 2  # words or flags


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


def _likeness(cells: pl.Series) -> _IsStatus:
    if not cells.dtype.is_numeric() or cells.is_in([0.0, 1.0]).all():
        return _IsStatus.SURELY
    are_codes = np.isin(cells.to_numpy(), range(_MOST_CAUSES)).all() and cells.min() in (0, 1)
    return _IsStatus.PERHAPS if are_codes else _IsStatus.NO


def follow_up_columns(y: "ArrayLike | Frame") -> list[pl.Series]:
    """The times of entry, if there are any; the status; and the times at the end."""
    columns = _columns_of(y)
    if len(columns) not in (2, 3):
        raise InputError(
            "y needs two columns: whether the event happened, and the time. A first of three holds "
            "the times of entry."
        )
    *entries, status, ends = columns
    if _likeness(ends) > _likeness(status):
        status, ends = ends, status
    if _likeness(status) is _IsStatus.NO or status.has_nulls() or not ends.dtype.is_numeric():
        raise InputError(
            "In y, the event must be True, 1 or its cause, and a row without one False or 0."
        )
    return [*entries, status, ends]


def cause_numbers(levels: Sequence[str], causes: Sequence[str]) -> Array:
    """For each of a status's `levels`, its place among the `causes` from 1; 0 for a censoring."""
    return np.array([causes.index(level) + 1 if level in causes else 0 for level in levels])


def with_numbered_causes(
    y: "ArrayLike | Frame", levels: Sequence[str], causes: Sequence[str]
) -> Array:
    """`y`, whose status has these `levels`, with the `causes` as 1, 2 and so on, and else 0."""
    *entries, status, ends = follow_up_columns(y)
    index, others = Column(status.name, Notation(), cells=status.cast(pl.String)).codes(levels)
    are_flags = status.dtype.is_numeric() and status.is_in([0.0, 1.0]).all()
    if others and len(causes) == 1 and are_flags:
        # Flags say whether there was an event, also where training had other labels.
        return np.column_stack([*entries, status, ends])
    if np.isnan(index).any():
        raise InputError(f"In y, each status must be one of {listed(levels)}, as in training.")
    return np.column_stack([*entries, cause_numbers(levels, causes)[index.astype(int)], ends])
