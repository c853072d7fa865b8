"""What estimators are given, as rows: arrays, data frames, and rows on disk or on Dask."""

from numbers import Integral
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..columns.coded import Coded, Columns
from ..columns.detect.recognition import is_named_like_a_key
from ..columns.frames.coding import (
    Frame,
    coded,
    coded_by_name,
    order_of,
    polars_levels,
    read_as,
    read_frame,
)
from ..columns.kinds.registry import feature_of
from ..columns.schema import Schema
from ..columns.table import Table
from ..engine import Array
from ..engine.chunks.lazy import Lazy, plain
from ..engine.chunks.rows import Chunk, Rows
from ..engine.thinning import thinning
from ..io.column_names import key_of
from ..io.formats import from_memory
from ..io.frames import collected, is_all_numbers, library_of, with_gaps_of_r
from ..io.options import Options
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .checks import SMALL
from .labels import Labels, numbered

Tabular: TypeAlias = "ArrayLike | Frame | Coded"

_FLOATS = [np.float64, np.float32]

_MOST_READ = 1000  # columns; a wider frame of numbers is a matrix of measurements


def columns_in(estimator: BaseEstimator) -> Columns:
    """The columns that a fitted estimator was given; without names, x0, x1, and so on."""
    if hasattr(estimator, "columns_"):
        return estimator.columns_
    default = (f"x{j}" for j in range(estimator.n_features_in_))
    return Columns.of_numbers(list(getattr(estimator, "feature_names_in_", default)))


def column_index(columns: Columns, name: str | int) -> int:
    """The column of this name, in any letter case; or at this position."""
    names = columns.names
    if str(name) in names:
        return names.index(str(name))
    if isinstance(name, Integral) and 0 <= int(name) < len(names):
        return int(name)
    if (keys := list(map(key_of, names))).count(key_of(str(name))) == 1:
        return keys.index(key_of(str(name)))
    raise InputError(f'There is no column "{name}". There is {listed(names, 20)}.')


def takes_codes(estimator: BaseEstimator) -> bool:
    return getattr(estimator, "_takes_codes", False)


def takes_any_dilution(estimator: BaseEstimator) -> bool:
    return getattr(estimator, "_takes_any_dilution", False)


def _is_plain(estimator: BaseEstimator, frame: Frame, reset: bool) -> bool:
    """Whether a frame is a mere matrix of numbers, with nothing in it to work out."""
    if not is_all_numbers(frame):
        return False
    if not reset:
        columns = getattr(estimator, "columns_", None)
        return columns is None or (takes_codes(estimator) and columns.are_numbers)
    if library_of(frame) == "dask" or len(frame.columns) > _MOST_READ:
        return True
    return not (takes_codes(estimator) or any(map(is_named_like_a_key, map(str, frame.columns))))


def _as_coded(
    estimator: BaseEstimator, X: Tabular, reset: bool, y: ArrayLike | None = None
) -> Coded | None:
    """`X` if it is a table with more than plain numbers, or is for an estimator fitted on one."""
    if isinstance(X, Coded):
        if reset:
            estimator.columns_, estimator.n_features_in_ = X.columns, len(X.columns)
            estimator.feature_names_in_ = np.array(X.columns.names, object)
        return X
    if (library := library_of(X)) is None:
        return None
    if not reset and getattr(estimator, "max_columns", None) and library != "dask":
        return coded_by_name(X, estimator.columns_, estimator.used_columns_)
    if _is_plain(estimator, X, reset):
        return None
    validate_data(
        estimator,
        getattr(X, "_meta", X) if library == "dask" else X,
        reset=reset,
        skip_check_array=True,
    )
    if reset:
        table = read_frame(X, y)
        estimator.columns_ = table.columns
        return table
    if library != "dask" and not len(cast("Frame", X)):
        raise InputError("The frame has no rows.")
    return coded(X, columns_in(estimator))


def _is_on_dask(X: object) -> bool:
    return type(X).__module__.startswith(("dask.", "dask_expr."))


def _rows_of(X: Tabular, lazy: bool, n_jobs: int | None) -> Rows | None:
    """Rows that stay where they are, on Dask or on disk; None for rows in memory."""
    if lazy and _is_on_dask(X):
        from ..engine.chunks.scattered import Scattered

        return Scattered.of(X, n_jobs=n_jobs)
    if isinstance(X, Lazy) or (lazy and isinstance(X, np.memmap) and X.ndim == 2 and X.size):
        return Rows.of(Lazy.of(X), n_jobs=n_jobs)
    return None


def _plain_rows(estimator: BaseEstimator, X: Tabular, reset: bool, lazy: bool) -> Rows:
    n_jobs = getattr(estimator, "n_jobs", None)
    if (rows := _rows_of(X, lazy, n_jobs)) is not None:
        described = X._meta if library_of(X) == "dask" else X  # type: ignore[union-attr]
        validate_data(estimator, described, reset=reset, skip_check_array=True)
        return rows
    sparse = "csr" if get_tags(estimator).input_tags.sparse else False
    options = {"dtype": _FLOATS, "ensure_all_finite": False, "accept_sparse": sparse}
    return Rows.of(validate_data(estimator, X, reset=reset, **options), n_jobs=n_jobs)


def _is_expanded(estimator: BaseEstimator, X: Tabular) -> bool:
    """Whether `X` is a bare matrix with a column for each level, as `prototypes_` is."""
    columns = getattr(estimator, "columns_", None)
    if columns is None or not isinstance(X, np.ndarray) or isinstance(X, np.memmap):
        return False
    if columns.are_numbers and X.shape[1:] == (len(columns),):
        return False
    return X.dtype.kind in "biuf" and X.shape[1:] == (columns.edges[-1],)


def checked_rows(
    estimator: BaseEstimator, X: Tabular, reset: bool, lazy: bool = True, y: ArrayLike | None = None
) -> Rows:
    """`X` as rows. If it is on disk or on a Dask cluster and `lazy` allows, it stays there.

    Categories are expanded to 0/1 columns, unless the estimator takes their codes.
    """
    n_jobs = getattr(estimator, "n_jobs", None)
    X = cast("Frame", collected(cast("Frame", X))) if library_of(X) else X
    if reset:
        vars(estimator).pop("columns_", None)
    elif _is_expanded(estimator, X):
        X = np.asarray(X, float)
        contracted = estimator.columns_.contract(X) if takes_codes(estimator) else X
        rows = Rows.of(contracted, n_jobs=n_jobs)
        if np.isinf(X).any():
            _refuse_infinity(Rows.of(estimator.columns_.contract(X)), None, estimator)
        return rows
    columns = getattr(estimator, "columns_", None)
    if (table := _as_coded(estimator, X, reset, y)) is None:
        rows = _plain_rows(estimator, X, reset, lazy)
        if columns and not columns.are_numbers and columns.edges[-1] > len(columns):
            raise InputError("This model was fitted on a frame with categories, so it needs one.")
    elif (elsewhere := _rows_of(table.matrix, lazy, n_jobs)) is not None:
        rows = elsewhere
    else:
        rows = Rows.of(plain(table.array), n_jobs=n_jobs)
    if rows.is_lazy and (not lazy or len(rows) <= SMALL):
        rows = Rows.of(np.asarray(rows.X[np.arange(len(rows))]), n_jobs=n_jobs)
    _refuse_infinity(rows, table.columns if table else None, estimator)
    if reset and takes_codes(estimator):
        estimator.columns_, estimator.library_ = columns_in(estimator), library_of(X)
    columns = table.columns if table else columns
    if columns and not takes_codes(estimator) and not issparse(rows.X):
        return rows.transformed(
            (columns.diluted if takes_any_dilution(estimator) else columns).expand
        )
    return rows


def new_rows(estimator: BaseEstimator, X: Tabular) -> Rows:
    """Rows for a fitted estimator to work on."""
    check_is_fitted(estimator)
    return checked_rows(estimator, X, reset=False)


def coded_rows(estimator: BaseEstimator, X: Tabular) -> Coded:
    """`X` in memory, with one column for each of the columns that `estimator` was fitted on."""
    check_is_fitted(estimator)
    X = cast("Frame", collected(cast("Frame", X))) if library_of(X) else X
    if (table := _as_coded(estimator, X, reset=False)) is not None:
        return Coded(table.array, table.columns)
    columns, matrix = columns_in(estimator), checked_rows(estimator, X, False, lazy=False).X
    matrix = np.asarray(matrix, float)
    return Coded(matrix if takes_codes(estimator) else columns.contract(matrix), columns)


def table_rows(estimator: BaseEstimator, frame: Frame) -> tuple[Schema, Table, Coded]:
    """A frame in memory for a fitted estimator: its schema, its cells, and those as coded rows."""
    check_is_fitted(estimator)
    frame = cast("Frame", collected(frame))
    validate_data(estimator, frame, reset=False, skip_check_array=True)
    if not len(frame):
        raise InputError("The frame has no rows.")
    columns = columns_in(estimator)
    schema, table = read_as(frame, columns)
    return schema, table, Coded(schema.encode(table)[0].array, columns)


def _refuse_infinity(rows: Rows, columns: Columns | None, estimator: BaseEstimator) -> None:
    """NaN is a missing value; infinity is a mistake."""
    if issparse(rows.X):
        if not np.isfinite(rows.X.data).all():
            raise InputError("Sparse rows must not hold NaN or infinity.")
        return
    for found in rows.each(_infinite_columns):
        if found.size:
            name = (columns or columns_in(estimator)).names[found[0]]
            raise InputError(f'Column "{name}" holds infinity; use NaN for a missing value.')


def _infinite_columns(chunk: Chunk) -> Array:
    infinite = np.isinf(chunk.X)
    return np.flatnonzero(infinite.any(axis=0)) if infinite.any() else np.empty(0, int)


def _column(estimator: BaseEstimator, y: ArrayLike | None, n: int) -> Array:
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


def _is_gap(value: object) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or value != value


def labels_in(estimator: BaseEstimator, y: ArrayLike | None, n: int) -> Labels:
    """The classes of `y`, which has `n` rows."""
    classes, index = _sorted_classes(estimator, y, n)
    if (levels := order_of(y)) is None:
        return Labels(classes, None, index)
    order = classes[np.argsort([levels.index(label) for label in classes])]
    return Labels(classes, order, np.argsort(numbered(classes, order))[index])


def _sorted_classes(estimator: BaseEstimator, y: ArrayLike | None, n: int) -> tuple[Array, Array]:
    """With each row's index among them."""
    if (levels := polars_levels(y)) is not None and len(levels[1]) == n:
        names, codes = levels
        present = np.flatnonzero(np.bincount(codes))
        present = present[np.argsort(names[present])]
        index = np.zeros(len(names), np.intp)
        index[present] = np.arange(len(present))
        return names[present], index[codes]
    labels = _column(estimator, y, n)
    if labels.dtype == object:
        distinct = set(labels)
        if any(map(_is_gap, distinct)):
            row = next(i for i, label in enumerate(labels) if _is_gap(label))
            raise InputError(f"y has no label at position {row}; leave such rows out.")
        if len({isinstance(label, str) for label in distinct}) > 1:
            raise InputError("y mixes text with other labels; make all of them text.")
    assert_all_finite(labels, input_name="y")
    check_classification_targets(labels[thinning(n, 10_000)])
    classes = np.array(sorted(distinct), object) if labels.dtype == object else np.unique(labels)
    return classes, np.searchsorted(classes, labels)


def numeric_target(estimator: BaseEstimator, y: ArrayLike | None, n: int) -> Array:
    """One finite float for each row."""
    values = _column(estimator, y, n)
    try:
        values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{type(estimator).__name__} needs numbers in y: {error}") from None
    assert_all_finite(values, input_name="y")
    return values


def group_numbers(groups: ArrayLike | None, n: int) -> Array | None:
    """A number for each row's group. A row without one is a group by itself."""
    if groups is None:
        return None
    names = np.asarray(groups).ravel()
    if len(names) != n:
        raise InputError(f"groups has {len(names)} entries, but there are {n} rows.")
    if names.dtype.kind in "iu":
        _, starts, index = np.unique(names, return_index=True, return_inverse=True)
        return starts[index]
    first: dict[object, int] = {}
    return np.array(
        [i if _is_gap(name) else first.setdefault(name, i) for i, name in enumerate(names.tolist())]
    )


def time_ranks(time: ArrayLike | None, n: int) -> Array | None:
    """A number for each row that rises with its time, from numbers or dates."""
    if time is None:
        return None
    values = np.asarray(time).ravel()
    if len(values) != n:
        raise InputError(f"time has {len(values)} entries, but there are {n} rows.")
    if values.dtype.kind in "OUS":
        table = Table.of(from_memory(values.astype(str), Options()))
        values = feature_of(table, table.columns[0]).read(table, table.columns[0]).cells
    if np.isnan(values).any():
        raise InputError(f"time has no value at position {np.isnan(values).argmax()}.")
    return np.unique(values, return_inverse=True)[1].astype(float)
