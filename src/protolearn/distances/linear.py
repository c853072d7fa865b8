"""Distances that are Euclidean after a fixed linear map of the rows."""

from typing import Self

import numpy as np
import scipy
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.vectors.products import product
from ..runtime.errors import InputError
from .base import MEASURED
from .euclidean import Quadratic
from .whitening import Covariance, spread_of

_DEGREE = 3  # of the splines: cubic ones have the two derivatives that can be asked for
_COLUMNS_FOR_A_SPLINE = 4  # by default, so that fitting them smooths the curve
_MOST_SPLINES = 200  # by default, so that very long curves become short rows
_NODES_FOR_A_SPLINE = 16  # of the midpoint rule; a cubic piece is nearly straight between them
_PROBES = 256  # rows that a transformer gets at once; a few show whether it is linear
_NEARLY_LINEAR = 1e-3  # of its largest output; this allows for one that works in float32


class Linear(Quadratic):
    """Rows are embedded as (x − `mean_`) @ `forward_`; `backward_` undoes that."""

    def _whiten(self, spread: Covariance, shrinkage: float) -> Array:
        stretch = spread.stretch(shrinkage)
        self.mean_ = spread.mean
        self.forward_ = spread.basis * stretch
        self.backward_ = (spread.basis / stretch).T
        return stretch

    def _map_by(self, forward: Array, rows: Rows) -> Self:
        """What the map drops is restored as the training rows' best guess of it."""
        X = rows.sample(MEASURED).X
        self.mean_ = X.mean(axis=0, dtype=np.float64)
        self.forward_ = forward
        inverse = np.linalg.pinv(forward)
        Z = (X - self.mean_) @ forward
        dropped = X - self.mean_ - Z @ inverse
        self.backward_ = inverse + np.linalg.lstsq(Z, dropped, rcond=1e-4)[0]
        return self

    def embed(self, X: Array) -> Array:
        return product(X - self.mean_.astype(X.dtype), self.forward_)

    def restore(self, W: Array) -> Array:
        return W @ self.backward_ + self.mean_

    def slopes(self, difference: Array, index: Array) -> Array:
        """Λ (x − w), in the embedded coordinates."""
        return difference

    def terms(self, X: Array, W: Array, index: Array) -> Array:
        slopes = self.slopes(self.embed(X) - W[index], index)
        return (slopes @ self.forward_.T) * (X - self.restore(W)[index])

    def factors(self) -> Array:
        """Ω, where d = |Ω (x − w)|², as (matrices, rank, columns)."""
        return self.forward_.T[None]


class Mahalanobis(Linear):
    """(x − w)ᵀ C⁻¹ (x − w), for the covariance C within classes, or of all rows if unlabelled.

    `shrinkage`, from 0 to 1, moves C toward a multiple of the identity.
    """

    def __init__(self, shrinkage: float = 0.01) -> None:
        self.shrinkage = shrinkage

    def fit(self, rows: Rows) -> Self:
        if not 0 <= self.shrinkage <= 1:
            raise InputError(f"shrinkage must be from 0 to 1, not {self.shrinkage}.")
        self._whiten(spread_of(rows), self.shrinkage)
        return self


class Projection(Linear):
    """The Euclidean distance along the given `axes` (columns, coordinates) of the scaled rows."""

    def __init__(self, axes: Array) -> None:
        self.axes = axes

    def fit(self, rows: Rows) -> Self:
        return self._map_by(self.axes, rows)


class OfStandardised(np.ndarray):
    """Relevances that a model has learned on standardised columns. Arithmetic gives plain
    arrays."""

    def __array_wrap__(  # type: ignore[override]
        self, array: Array, context: object = None, return_scalar: bool = False
    ) -> Array:
        return np.asarray(array)[()]

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def roots_of(relevances: ArrayLike, columns: int) -> Array:
    """(columns, rank), the strongest first: Ωᵀ of a relevance matrix, or of its diagonal."""
    matrix = np.asarray(relevances, float)
    if matrix.shape not in ((columns,), (columns, columns)):
        raise InputError(f"There are {columns} columns, but relevances of shape {matrix.shape}.")
    if matrix.ndim == 1:
        values = matrix
        vectors = np.eye(columns)
        rounding = 0.0
    else:
        values, vectors = np.linalg.eigh(matrix)
        rounding = 1e-14 * values.max()
    if not values.max() > 0 or values.min() < -1e-8 * values.max():
        raise InputError("Relevances must not be negative, nor a matrix's eigenvalues.")
    rank = (values > rounding).sum()
    kept = np.argsort(-values, kind="stable")[:rank]
    return vectors[:, kept] * np.sqrt(values[kept])


class Weighted(Linear):
    """(x − w)ᵀ Λ (x − w) in the user's units, for given relevances or a relevance matrix Λ."""

    scale_columns = False

    def __init__(self, relevances: ArrayLike) -> None:
        self.relevances = relevances

    def fit(self, rows: Rows) -> Self:
        if isinstance(self.relevances, OfStandardised) and not self.scale_columns:
            raise InputError(
                "A model's relevances are for standardised columns, and Weighted is in the user's "
                "units. Write GMLVQ(relevances=model.relevance_matrix_, learn_relevances=False), "
                "or for any other method distance=Projected(model)."
            )
        return self._map_by(roots_of(self.relevances, rows.n_features), rows)


class Fixed(Weighted):
    """`Weighted`, on standardised columns."""

    scale_columns = True


class Functional(Linear):
    """The integrated squared difference of two smooth curves, or of their derivatives.

    Columns are equally spaced samples, fitted by `n_basis` cubic B-splines; the default is one
    for every four columns. `derivative` is 0, 1 or 2.
    """

    scale_columns = False

    def __init__(self, n_basis: int | None = None, derivative: int = 0) -> None:
        self.n_basis = n_basis
        self.derivative = derivative

    def fit(self, rows: Rows) -> Self:
        d = rows.n_features
        size = self.n_basis
        if size is None:
            size = min(max(d // _COLUMNS_FOR_A_SPLINE, _DEGREE + 1), _MOST_SPLINES)
        if not 4 <= size <= d or self.derivative not in (0, 1, 2):
            raise InputError(
                f"The Functional distance needs from 4 splines up to one for each column (here "
                f"{size} for {d}), and a derivative of 0, 1 or 2 (here {self.derivative})."
            )
        knots = np.pad(np.linspace(0, 1, size - _DEGREE + 1), _DEGREE, mode="edge")
        splines = scipy.interpolate.BSpline(knots, np.eye(size), _DEGREE)
        basis = splines(np.linspace(0, 1, d))
        nodes = _NODES_FOR_A_SPLINE * size
        slopes = splines((np.arange(nodes) + 0.5) / nodes, nu=self.derivative)
        _, values, vectors = np.linalg.svd(slopes / np.sqrt(len(slopes)), full_matrices=False)
        kept = size - self.derivative
        smoother = np.linalg.pinv(basis).T
        self._map_by(smoother @ (vectors[:kept].T * values[:kept]), rows)
        self.mean_ = self.mean_ @ smoother @ basis.T
        self.backward_ = self.backward_ @ smoother @ basis.T
        return self


class Projected(Linear):
    """The Euclidean distance after a linear transformer, such as `GMLVQ`, `LMNN` or NCA.

    A fitted transformer is used as it is. Any other is fitted on the training rows.
    """

    scale_columns = False

    def __init__(self, transformer: TransformerMixin) -> None:
        self.transformer = transformer

    def fit(self, rows: Rows) -> Self:
        probes = rows.sample(_PROBES).X.astype(np.float64)
        return self._map_by(_matrix_of(_fitted(self.transformer, rows), probes), rows)


def _fitted(transformer: TransformerMixin, rows: Rows) -> TransformerMixin:
    try:
        check_is_fitted(transformer)
    except NotFittedError:
        if transformer.__sklearn_tags__().target_tags.required and len(rows.class_weights) < 2:
            raise InputError(
                f"{type(transformer).__name__} learns from labels, and there are none here. Fit it "
                "first, and wrap it in sklearn.frozen.FrozenEstimator so that it stays fitted when "
                "cloned."
            ) from None
        X, y, _ = rows.chunk()
        return clone(transformer).fit(X, y)
    return transformer


def _matrix_of(transformer: TransformerMixin, X: Array) -> Array:
    """A linear map shows itself in its response to a step along each column of the rows `X`."""

    def transform(rows: Array) -> Array:
        names = list(getattr(transformer, "feature_names_in_", ()))
        if len(names) == rows.shape[1]:
            import polars

            return np.asarray(transformer.transform(polars.from_numpy(rows, names)), float)
        return np.asarray(transformer.transform(rows), float)

    d = X.shape[1]
    mean = X.mean(axis=0)
    step = np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    origin = transform(mean[None])
    blocks = (np.eye(min(_PROBES, d - first), d, first) * step for first in range(0, d, _PROBES))
    forward = np.vstack([transform(mean + block) - origin for block in blocks]) / step[:, None]
    expected = transform(X) - origin
    if np.abs((X - mean) @ forward - expected).max() > _NEARLY_LINEAR * np.abs(expected).max():
        raise InputError(
            f"{type(transformer).__name__} is not a linear map, so it cannot serve as a distance."
        )
    return forward
