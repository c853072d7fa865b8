"""The `X` that estimators are given, as rows: arrays, data frames, and rows on disk or on Dask."""

from enum import Enum, auto
from functools import lru_cache
from numbers import Integral
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..columns.coded import Coded, Columns
from ..columns.detect.recognition import is_named_like_a_key
from ..columns.frames.coding import (
    Frame,
    coded,
    coded_by_name,
    read_as,
    read_frame,
)
from ..columns.schema import Schema
from ..columns.table import Table
from ..engine import Array
from ..engine.chunks.lazy import Lazy, plain
from ..engine.chunks.rows import Chunk, Rows
from ..io.column_names import key_of
from ..io.frames import collected, is_all_numbers, library_of
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .order import SMALL

Tabular: TypeAlias = "ArrayLike | Frame | Coded"

_FLOATS = [np.float64, np.float32]  # the compiled loops take these; any other becomes the first
_MOST_READ = 1000  # columns; a wider frame of numbers is a matrix of measurements
_LISTED = 20  # columns; more would swamp a message


def columns_in(estimator: BaseEstimator) -> Columns:
    """The columns that a fitted estimator was given; without names, x0, x1, and so on."""
    if hasattr(estimator, "columns_"):
        return estimator.columns_
    if hasattr(estimator, "feature_names_in_"):
        return Columns.of_numbers(list(estimator.feature_names_in_))
    return _unnamed_columns(estimator.n_features_in_)


@lru_cache(maxsize=1)
def _unnamed_columns(count: int) -> Columns:
    """The last are kept: a fit asks many times, and thousands of columns are slow to describe."""
    return Columns.of_numbers([f"x{j}" for j in range(count)])


def column_index(columns: Columns, name: str | int) -> int:
    """The column of this name, in any letter case; or at this position."""
    names = columns.names
    if str(name) in names:
        return names.index(str(name))
    if isinstance(name, Integral) and 0 <= int(name) < len(names):
        return int(name)
    keys = [key_of(known) for known in names]
    key = key_of(str(name))
    if keys.count(key) == 1:
        return keys.index(key)
    raise InputError(f'There is no column "{name}". There is {listed(names, _LISTED)}.')


def takes_codes(estimator: BaseEstimator) -> bool:
    return getattr(estimator, "_takes_codes", False)


def takes_any_dilution(estimator: BaseEstimator) -> bool:
    return getattr(estimator, "_takes_any_dilution", False)


class _Kind(Enum):
    """The ways in which an estimator reads its input."""

    MATRIX = auto()  # plain numbers: an array, a sparse matrix, rows on disk, or such a frame
    EXPANDED = auto()  # a bare matrix with a column for each level, as `prototypes_` is
    CODED = auto()  # a table that has been read already
    FRAME = auto()  # a frame with more than plain numbers, or for an estimator fitted on one
    BY_NAME = auto()  # a frame that needs only the columns that the model has kept


class _Input(NamedTuple):
    """`X`, with a lazy frame collected; its `kind`; and its `library`, if it is a frame."""

    X: Tabular
    kind: _Kind
    library: str | None = None

    @classmethod
    def of(cls, estimator: BaseEstimator, X: Tabular, reset: bool) -> "_Input":
        if isinstance(X, Coded):
            return cls(X, _Kind.CODED)
        library = library_of(X)
        if library is None:
            is_expanded = not reset and _is_expanded(estimator, X)
            return cls(X, _Kind.EXPANDED if is_expanded else _Kind.MATRIX)
        frame = cast("Frame", collected(cast("Frame", X)))
        if library not in ("pandas", "dask"):
            library = "polars"
        if not reset and library != "dask" and getattr(estimator, "max_columns", None):
            return cls(frame, _Kind.BY_NAME, library)
        is_plain = _is_plain(estimator, frame, library, reset)
        return cls(frame, _Kind.MATRIX if is_plain else _Kind.FRAME, library)

    def check_names(self, estimator: BaseEstimator, reset: bool) -> None:
        """Note or compare the count and the names of the columns, without reading a row."""
        described = getattr(self.X, "_meta", self.X) if self.library == "dask" else self.X
        validate_data(estimator, described, reset=reset, skip_check_array=True)


def _is_plain(estimator: BaseEstimator, frame: Frame, library: str, reset: bool) -> bool:
    """Whether a frame is a mere matrix of numbers, with nothing in it to work out."""
    if not is_all_numbers(frame):
        return False
    if not reset:
        columns = getattr(estimator, "columns_", None)
        return columns is None or (takes_codes(estimator) and columns.are_numbers)
    if library == "dask" or len(frame.columns) > _MOST_READ:
        return True
    if takes_codes(estimator):
        return False
    return not any(is_named_like_a_key(str(name)) for name in frame.columns)


def _is_expanded(estimator: BaseEstimator, X: Tabular) -> bool:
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
    if reset:
        vars(estimator).pop("columns_", None)
    given = _Input.of(estimator, X, reset)
    if given.kind is _Kind.EXPANDED:
        return _expanded_rows(estimator, np.asarray(given.X, float))
    if given.kind is _Kind.MATRIX:
        rows = _matrix_rows(estimator, given, reset, lazy)
        columns = getattr(estimator, "columns_", None)
    else:
        table = _as_coded(estimator, given, reset, y)
        rows = _rows_of_table(estimator, table, lazy)
        columns = table.columns

    if rows.is_lazy and (not lazy or len(rows) <= SMALL):
        rows = _rows_of(estimator, np.asarray(rows.X[np.arange(len(rows))]))
    _refuse_infinity(estimator, rows, columns)
    if takes_codes(estimator):
        if reset:
            estimator.columns_ = columns_in(estimator)
            estimator.library_ = given.library
        return rows
    if not columns or issparse(rows.X):
        return rows
    if takes_any_dilution(estimator):
        columns = columns.diluted
    return rows.transformed(columns.expand)


def _rows_of(estimator: BaseEstimator, matrix: Array | Lazy) -> Rows:
    return Rows.of(matrix, n_jobs=getattr(estimator, "n_jobs", None))


def _rows_left_in_place(estimator: BaseEstimator, X: Tabular, lazy: bool) -> Rows | None:
    """Rows that stay where they are, on Dask or on disk; None for rows in memory."""
    if lazy and type(X).__module__.startswith(("dask.", "dask_expr.")):
        from ..engine.chunks.scattered import Scattered

        return Scattered.of(X, n_jobs=getattr(estimator, "n_jobs", None))
    is_mapped = isinstance(X, np.memmap) and X.ndim == 2 and X.size > 0
    if isinstance(X, Lazy) or (lazy and is_mapped):
        return _rows_of(estimator, Lazy.of(cast("Array | Lazy", X)))
    return None


def _matrix_rows(estimator: BaseEstimator, given: _Input, reset: bool, lazy: bool) -> Rows:
    rows = _rows_left_in_place(estimator, given.X, lazy)
    if rows is None:
        sparse = "csr" if get_tags(estimator).input_tags.sparse else False
        options = {"dtype": _FLOATS, "ensure_all_finite": False, "accept_sparse": sparse}
        rows = _rows_of(estimator, validate_data(estimator, given.X, reset=reset, **options))
    else:
        given.check_names(estimator, reset)
    columns = getattr(estimator, "columns_", None)
    if columns and not columns.are_numbers and columns.edges[-1] > len(columns):
        raise InputError("This model was fitted on a frame with categories, so it needs one.")
    return rows


def _expanded_rows(estimator: BaseEstimator, X: Array) -> Rows:
    columns = estimator.columns_
    if np.isinf(X).any():
        _refuse_infinity(estimator, Rows.of(columns.contract(X)), columns)
    return _rows_of(estimator, columns.contract(X) if takes_codes(estimator) else X)


def _as_coded(
    estimator: BaseEstimator, given: _Input, reset: bool, y: ArrayLike | None = None
) -> Coded:
    """An input that is a table. With `reset`, the estimator notes its columns."""
    if given.kind is _Kind.CODED:
        table = cast(Coded, given.X)
        if reset:
            estimator.columns_ = table.columns
            estimator.n_features_in_ = len(table.columns)
            estimator.feature_names_in_ = np.array(table.columns.names, object)
        return table
    frame = cast("Frame", given.X)
    if given.kind is _Kind.BY_NAME:
        return coded_by_name(frame, estimator.columns_, estimator.used_columns_)
    given.check_names(estimator, reset)
    if reset:
        table = read_frame(frame, y)
        estimator.columns_ = table.columns
        return table
    if given.library != "dask" and not len(frame):
        raise InputError("The frame has no rows.")
    return coded(frame, columns_in(estimator))


def _rows_of_table(estimator: BaseEstimator, table: Coded, lazy: bool) -> Rows:
    rows = _rows_left_in_place(estimator, table.matrix, lazy)
    return _rows_of(estimator, plain(table.array)) if rows is None else rows


def new_rows(estimator: BaseEstimator, X: Tabular) -> Rows:
    """Rows for a fitted estimator to work on."""
    check_is_fitted(estimator)
    return checked_rows(estimator, X, reset=False)


def coded_rows(estimator: BaseEstimator, X: Tabular) -> Coded:
    """`X` in memory, with one column for each of the columns that `estimator` was fitted on."""
    check_is_fitted(estimator)
    given = _Input.of(estimator, X, reset=False)
    if given.kind not in (_Kind.MATRIX, _Kind.EXPANDED):
        table = _as_coded(estimator, given, reset=False)
        return Coded(table.array, table.columns)
    columns = columns_in(estimator)
    matrix = np.asarray(checked_rows(estimator, given.X, reset=False, lazy=False).X, float)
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


def _refuse_infinity(estimator: BaseEstimator, rows: Rows, columns: Columns | None) -> None:
    """NaN is a missing value; infinity is a mistake."""
    if issparse(rows.X):
        if not np.isfinite(rows.X.data).all():
            raise InputError("Sparse rows must not hold NaN or infinity.")
        return
    for infinite in rows.each(_infinite_columns):
        if infinite.size:
            name = (columns or columns_in(estimator)).names[infinite[0]]
            raise InputError(f'Column "{name}" holds infinity; use NaN for a missing value.')


def _infinite_columns(chunk: Chunk) -> Array:
    infinite = np.isinf(chunk.X)
    return np.flatnonzero(infinite.any(axis=0)) if infinite.any() else np.empty(0, int)
