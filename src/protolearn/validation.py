"""Checks that every estimator makes on its data and settings."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import assert_all_finite, check_array, check_random_state, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .engine import Array
from .engine.lazy import Lazy
from .engine.rows import Chunk, Rows
from .errors import InputError

FLOATS: dict[str, Any] = {"dtype": [np.float64, np.float32], "ensure_all_finite": False}
_SMALL = 1000


def keep_parameters(estimator: Any, arguments: dict[str, Any]) -> None:
    """Store a constructor's `locals()` unchanged, as scikit-learn requires."""
    vars(estimator).update({k: v for k, v in arguments.items() if k not in ("self", "__class__")})


def column_names(estimator: Any) -> list[str]:
    """The names that a fitted estimator was given, or x0, x1, and so on."""
    default = (f"x{j}" for j in range(estimator.n_features_in_))
    return list(getattr(estimator, "feature_names_in_", default))


def input_options(estimator: Any) -> dict[str, Any]:
    """How scikit-learn should check the rows that `estimator` is given."""
    return FLOATS | {"accept_sparse": "csr" if get_tags(estimator).input_tags.sparse else False}


def check_dissimilarities(D: Array) -> None:
    if D.shape[0] != D.shape[1]:
        raise InputError(f"A precomputed matrix must be square, not of shape {D.shape}.")
    if not D.min() >= 0:
        raise InputError("Negative values in data, or gaps: dissimilarities must be at least 0.")
    if D.diagonal().max() > 1e-6 * D.max():
        raise InputError("The diagonal must be 0: this looks like similarities, not distances.")
    some = slice(None, None, len(D) // 512 + 1)
    if not np.allclose(D[some], D[:, some].T, rtol=1e-4, atol=1e-6 * D.max()):
        raise InputError("The matrix is not symmetric; pass (D + D.T) / 2.")


def checked_rows(estimator: Any, X: Any, reset: bool, lazy: bool = True) -> Rows:
    """`X` as rows. If it is on disk or on a Dask cluster and `lazy` allows, it stays there."""
    n_jobs = getattr(estimator, "n_jobs", None)
    if lazy and type(X).__module__.startswith(("dask.", "dask_expr.")):
        from .engine.scattered import Scattered

        validate_data(
            estimator, X._meta if hasattr(X, "columns") else X, reset=reset, skip_check_array=True
        )
        rows: Rows = Scattered.of(X, n_jobs=n_jobs)
    elif isinstance(X, Lazy) or (lazy and isinstance(X, np.memmap) and X.ndim == 2 and X.size):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        rows = Rows.of(Lazy.of(X), n_jobs=n_jobs)
    else:
        rows = Rows.of(
            validate_data(estimator, X, reset=reset, **input_options(estimator)), n_jobs=n_jobs
        )
    if rows.is_lazy and (not lazy or len(rows) <= _SMALL):
        rows = Rows.of(np.asarray(rows.X[np.arange(len(rows))]), n_jobs=n_jobs)
    refuse_infinity(estimator, rows)
    return rows


def refuse_infinity(estimator: Any, X: Any) -> None:
    """NaN is a missing value; infinity is a mistake."""
    rows = X if isinstance(X, Rows) else Rows.of(X, n_jobs=getattr(estimator, "n_jobs", None))
    if issparse(rows.X):
        if not np.isfinite(rows.X.data).all():
            raise InputError("Sparse rows must not hold NaN or infinity.")
        return
    for found in rows.each(_infinite_columns):
        if found.size:
            name = column_names(estimator)[found[0]]
            raise InputError(f'Column "{name}" holds infinity; use NaN for a missing value.')


def _infinite_columns(chunk: Chunk) -> Array:
    infinite = np.isinf(chunk.X)
    return np.flatnonzero(infinite.any(axis=0)) if infinite.any() else np.empty(0, int)


def new_rows(estimator: Any, X: Any) -> Rows:
    """Rows for a fitted estimator to work on."""
    check_is_fitted(estimator)
    return checked_rows(estimator, X, reset=False)


def class_indices(estimator: Any, y: Any, n: int) -> tuple[Array, Array]:
    """The sorted classes, and the index of each row's."""
    if y is None:
        raise InputError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    y = column_or_1d(y.compute() if hasattr(y, "compute") else y, warn=True)
    if len(y) != n:
        raise InputError(
            f"There are inconsistent numbers of samples: {n} rows, and {len(y)} labels."
        )
    assert_all_finite(y, input_name="y")
    check_classification_targets(y[:: n // 10_000 + 1])
    classes = np.array(sorted(set(y)), object) if y.dtype == object else np.unique(y)
    return classes, np.searchsorted(classes, y)


def check_weights(sample_weight: Any, n: int) -> Array:
    """One float64 weight for each row."""
    if sample_weight is None:
        return np.broadcast_to(1.0, n)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n, sample_weight)
    weight = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weight.shape != (n,):
        raise InputError(f"sample_weight has shape {weight.shape}, but there are {n} rows.")
    if weight.min() < 0 or not weight.any():
        raise InputError("Sample weights must not be negative, and not all zero.")
    return weight


def canonical(rows: Rows) -> Rows:
    """Drop rows of no weight; in a small table, also sort the rows and merge equal ones.

    There, where one row can tip a result, neither the order of the rows nor whether a row is
    repeated or weighted then changes the model.
    """
    if rows.is_lazy:
        return rows
    if not rows.weight.all():
        rows = rows.take(np.flatnonzero(rows.weight))
    if len(rows) > _SMALL or (issparse(rows.X) and rows.n_features > _SMALL):
        return rows
    X = rows.X.toarray() if issparse(rows.X) else rows.X
    # Big-endian bit patterns, negatives flipped, sort as bytes in the order of the numbers.
    values = np.column_stack([rows.y, np.where(np.isnan(X), np.inf, X + 0.0)])
    bits = values.astype(np.float64).view(np.int64)
    bits = np.where(bits < 0, ~bits, bits | np.int64(-(2**63)))
    keys = np.ascontiguousarray(bits, ">i8").view(f"S{8 * bits.shape[1]}").ravel()
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    X, y, _ = rows.chunk(first)
    return Rows(X, y, np.bincount(group, rows.weight), rows.n_jobs)


def generator(random_state: Any) -> np.random.Generator:
    """A generator from anything that scikit-learn takes as `random_state`."""
    if isinstance(random_state, np.random.Generator | Integral):
        return np.random.default_rng(random_state)  # type: ignore[arg-type]
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if not (isinstance(value, str | None) and value in choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count(name: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_number(
    name: str, value: Any, low: float = 0.0, high: float = np.inf, strict: bool = False
) -> None:
    """`value` is a finite number from `low` to `high`; `strict` excludes those two."""
    number = float(value) if isinstance(value, Real) else np.nan
    if not (np.isfinite(number) and (low < number < high if strict else low <= number <= high)):
        span = f"{'above' if strict else 'at least'} {low:g}"
        span += f" and {'below' if strict else 'at most'} {high:g}" if high < np.inf else ""
        raise InputError(f"{name} must be a number {span}, not {value!r}.")
