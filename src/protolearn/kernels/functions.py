"""Kernels on dense and sparse rows. Sparse rows stay sparse."""

from typing import Self, TypeAlias

import numpy as np
import sklearn
from scipy import sparse
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from ..engine import Array
from ..fitting.checks import check_count, check_number

Items: TypeAlias = Array | sparse.csr_array  # dense or sparse rows, or an array of strings

_DIAGONAL_BLOCK = 32  # rows; more would waste values off the diagonal, and fewer would waste calls


class Kernel(BaseEstimator):
    """`kernel(A, B)` is the matrix of k(a, b), and `kernel(A)` the Gram matrix."""

    on_strings = False
    is_dissimilarity = False

    def __call__(self, A: Items, B: Items | None = None) -> Array:
        raise NotImplementedError

    def fit(self, X: Items) -> Self:
        """Take note of the training rows' scale."""
        return self

    def relative(self, A: Items, B: Items | None = None) -> Array:
        """The kernel up to a factor that `fit` chose so that nothing overflows."""
        return self(A, B)

    def diagonal(self, A: Items) -> Array:
        """`relative` of each row with itself."""
        count = A.shape[0] if issparse(A) else len(A)
        blocks = (A[i : i + _DIAGONAL_BLOCK] for i in range(0, count, _DIAGONAL_BLOCK))
        return np.concatenate([self.relative(block).diagonal() for block in blocks])


def _rows(A: Items) -> Items:
    return check_array(A, accept_sparse="csr", dtype=np.float64)


def _summed_variance(X: Items) -> float:
    if not issparse(X):
        return X.var(axis=0).sum()
    mean = np.asarray(X.mean(axis=0)).ravel()
    return row_norms(X, squared=True).mean() - mean @ mean


class Linear(Kernel):
    """a · b."""

    def __call__(self, A: Items, B: Items | None = None) -> Array:
        return safe_sparse_dot(_rows(A), _rows(A if B is None else B).T, dense_output=True)

    def diagonal(self, A: Items) -> Array:
        return row_norms(_rows(A), squared=True)


class Polynomial(Linear):
    """(`gamma` a · b + `coef0`) ^ `degree`."""

    def __init__(self, degree: int = 3, gamma: float = 1.0, coef0: float = 0.0) -> None:
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0

    def __call__(self, A: Items, B: Items | None = None) -> Array:
        check_count("degree", self.degree)
        return (self.gamma * super().__call__(A, B) + self.coef0) ** self.degree

    def diagonal(self, A: Items) -> Array:
        return (self.gamma * super().diagonal(A) + self.coef0) ** self.degree


class RBF(Kernel):
    """exp(−`gamma` |a − b|²). By default, gamma is 1 / the training rows' summed variance."""

    def __init__(self, gamma: float | None = None) -> None:
        self.gamma = gamma

    def fit(self, X: Items) -> Self:
        spread = _summed_variance(_rows(X))
        self.gamma_ = 1 / (spread or 1) if self.gamma is None else self.gamma
        check_number("gamma", self.gamma_, strict=True)
        return self

    def __call__(self, A: Items, B: Items | None = None) -> Array:
        A, B = _rows(A), _rows(A if B is None else B)
        fitted = self if hasattr(self, "gamma_") else RBF(self.gamma).fit(B)
        if not (issparse(A) or issparse(B)):  # far from 0, squared distances would lose digits
            mean = B.mean(axis=0)
            A, B = A - mean, B - mean
        return np.exp(-fitted.gamma_ * sklearn.metrics.euclidean_distances(A, B, squared=True))

    def diagonal(self, A: Items) -> Array:
        return np.ones(A.shape[0])


class Precomputed(Kernel):
    """Stands for rows that are already their kernel values with the training rows."""
