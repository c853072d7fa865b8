"""What `fit` is given beside `X`, with an entry for each row: `y`, `groups` and `time`."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite, column_or_1d

from ..columns.kinds.registry import feature_of
from ..columns.table import Table
from ..engine import Array
from ..io.frames import with_gaps_of_r
from ..io.in_memory import from_memory
from ..io.options import Options
from ..runtime.errors import InputError


def is_missing(value: object) -> bool:
    """Whether `value` is None, NaN, or one of pandas' own gaps."""
    return value is None or type(value).__name__ in ("NAType", "NaTType") or value != value


def target_column(estimator: BaseEstimator, y: ArrayLike | None, n: int) -> Array:
    """`y` in memory, as one value for each of `n` rows."""
    if y is None:
        raise InputError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    values = column_or_1d(y.compute() if hasattr(y, "compute") else y, warn=True)
    if len(values) != n:
        raise InputError(
            f"There are inconsistent numbers of samples: {n} rows, and {len(values)} labels."
        )
    return with_gaps_of_r(values)


def numeric_target(estimator: BaseEstimator, y: ArrayLike | None, n: int) -> Array:
    """One finite float for each row."""
    values = target_column(estimator, y, n)
    try:
        values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{type(estimator).__name__} needs numbers in y: {error}") from None
    assert_all_finite(values, input_name="y")
    return values


def _entries(name: str, given: ArrayLike, n: int) -> Array:
    values = np.asarray(given).ravel()
    if len(values) != n:
        raise InputError(f"{name} has {len(values)} entries, but there are {n} rows.")
    return values


def group_numbers(groups: ArrayLike | None, n: int) -> Array | None:
    """For each row, the first row of its group. A row without one is a group by itself."""
    if groups is None:
        return None
    names = _entries("groups", groups, n)
    if names.dtype.kind in "iu":
        _, starts, index = np.unique(names, return_index=True, return_inverse=True)
        return starts[index]
    first_rows: dict[object, int] = {}
    numbers = [
        row if is_missing(name) else first_rows.setdefault(name, row)
        for row, name in enumerate(names.tolist())
    ]
    return np.array(numbers)


def time_ranks(time: ArrayLike | None, n: int) -> Array | None:
    """A number for each row that rises with its time, from numbers or dates."""
    if time is None:
        return None
    values = _entries("time", time, n)
    if values.dtype.kind in "OUS":
        table = Table.of(from_memory(values.astype(str), Options()))
        column = table.columns[0]
        values = feature_of(table, column).read(table, column).cells
    if np.isnan(values).any():
        raise InputError(f"time has no value at position {np.isnan(values).argmax()}.")
    return np.unique(values, return_inverse=True)[1].astype(float)
