"""Distances |Ω (x − w)|² whose Ω, held in `weights_`, is learned with the prototypes."""

import copy
from typing import Self

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.coarse import Searcher
from ..engine.vectors.products import product, summed_products
from ..runtime.errors import InputError
from .base import Distance
from .euclidean import Quadratic, TiledSearch
from .learnable import Learnable
from .linear import Linear, roots_of
from .placement import Finder, Search
from .whitening import spread_of

_QUIET = 0.05  # a direction with this share of the mean variance starts at half weight
_TIE_BREAK = 1e-3  # the say of the variance, which ranks directions that part no classes


class Learned(Learnable, Quadratic):
    """One Ω for all prototypes."""

    def from_sums(self, W: Array, by_prototype: Array, by_omega: Array) -> tuple[Array, Array]:
        """The gradients by `W` and Ω, from Σ e and Σ e xᵀ, where e = pull · Ω (x − w)."""
        raise NotImplementedError

    def gradients(self, X: Array, W: Array, pull: Array) -> tuple[Array, Array]:
        pull = pull.astype(X.dtype, copy=False)
        Z = self.flatten(X)
        P = self.flatten(W)
        pulled = summed_products(pull, X).astype(np.float64)
        by_prototype = self.flatten(pulled) - pull.sum(axis=0)[:, None] * P
        Z *= pull.sum(axis=1)[:, None]
        if self.weights_.ndim == 2:
            by_omega = summed_products(Z, X) - P.T @ pulled
        else:
            by_omega = np.einsum("nd,nd->d", Z, X) - (P * pulled).sum(axis=0)
        return self.from_sums(W, by_prototype, by_omega)


class Relevance(Learned):
    """Σ λ_i (x_i − w_i)², with a learned λ_i = Ω_i² (Hammer and Villmann, 2002)."""

    def fit(self, rows: Rows) -> Self:
        self.weights_ = self.anchor_ = np.ones(rows.n_features)
        return self

    def starting_from(self, relevances: Array) -> Self:
        """Once fitted: at these relevances."""
        sizes = np.linalg.norm(roots_of(relevances, len(self.weights_)), axis=1)
        self.weights_ = self.anchor_ = sizes / np.sqrt((sizes**2).mean())
        return self

    def flatten(self, X: Array) -> Array:
        return X * self.weights_.astype(X.dtype)

    def from_sums(self, W: Array, by_prototype: Array, by_omega: Array) -> tuple[Array, Array]:
        return -2 * by_prototype * self.weights_, 2 * (by_omega - (by_prototype * W).sum(axis=0))

    def factors(self) -> Array:
        return self.weights_


class Matrix(Learned):
    """|Ω (x − w)|², with a learned Ω of at most `rank` rows, which acts on the columns themselves.

    Training chooses where Ω starts.
    """

    def __init__(self, rank: int | None = None) -> None:
        self.rank = rank

    def fit(self, rows: Rows) -> Self:
        is_count = isinstance(self.rank, int | np.integer) and self.rank > 0
        if self.rank is not None and not is_count:
            raise InputError(f"rank must be a whole number of at least 1, not {self.rank!r}.")
        return self

    def starting_from(self, relevances: Array) -> Self:
        """Once fitted: at this relevance matrix."""
        roots = roots_of(relevances, len(relevances))[:, : self.rank]
        self.weights_ = self.anchor_ = np.ascontiguousarray(roots.T)
        return self

    def flatten(self, X: Array) -> Array:
        return product(X, self.weights_.T)

    def from_sums(self, W: Array, by_prototype: Array, by_omega: Array) -> tuple[Array, Array]:
        return -2 * by_prototype @ self.weights_, 2 * (by_omega - by_prototype.T @ W)

    def slopes(self, difference: Array, index: Array) -> Array:
        return self.flatten(difference) @ self.weights_

    def collapse(self) -> tuple[float, Array]:
        """−½ ln det(Ω Ωᵀ) for each row of Ω, taken at a fixed size of Ω and 0 at its least."""
        omega = self.weights_.reshape(-1, *self.weights_.shape[-2:])
        rank = omega.shape[1]
        size = (omega**2).sum(axis=(1, 2), keepdims=True) / rank + 1e-300
        gram = omega @ omega.transpose(0, 2, 1) / size + 1e-9 * np.eye(rank)
        slope = np.linalg.solve(gram, omega) / size
        along = (slope * omega).sum(axis=(1, 2), keepdims=True) / (rank * size)
        gradient = (along * omega - slope).reshape(self.weights_.shape)
        return -np.linalg.slogdet(gram)[1].sum() / (2 * rank), gradient / rank

    def terms(self, X: Array, W: Array, index: Array) -> Array:
        difference = X - W[index]
        return self.slopes(difference, index) * difference

    def factors(self) -> Array:
        return self.weights_.reshape(-1, *self.weights_.shape[-2:])


class MatrixRelevance(Linear, Matrix):
    """|Ω (x − w)|², with a learned Ω of at most `rank` rows (Schneider, Biehl and Hammer, 2009).

    Ω acts on the span of the rows, whitened by the within-class covariance after that is shrunk
    by `shrinkage` toward a multiple of the identity; 1 is no whitening.
    """

    def __init__(self, rank: int | None = None, shrinkage: float = 0.3) -> None:
        self.rank = rank
        self.shrinkage = shrinkage

    def fit(self, rows: Rows) -> Self:
        super().fit(rows)
        if not 0 <= self.shrinkage <= 1:
            raise InputError(f"shrinkage must be from 0 to 1, not {self.shrinkage}.")
        spread = spread_of(rows)
        stretch = self._whiten(spread, self.shrinkage)
        # Nothing in the data would ever correct Ω where the rows hardly vary, such as along the
        # difference of two correlated columns. So it starts small there, lest it look relevant.
        variance = spread.within + (spread.between**2).sum(axis=0)
        omega = np.diag(np.sqrt(variance / (variance + _QUIET * variance.mean() + 1e-300)))
        if self.rank is not None and self.rank < len(omega):
            between = spread.between * stretch
            interest = between.T @ between + _TIE_BREAK * np.diag(variance * stretch**2)
            _, directions = np.linalg.eigh(interest)
            omega = directions[:, ::-1][:, : self.rank].T @ omega
        self.weights_ = self.anchor_ = omega
        return self

    def starting_from(self, relevances: Array) -> Self:
        """Once fitted: at this relevance matrix."""
        roots = roots_of(relevances, len(self.forward_))[:, : len(self.weights_)]
        omega = np.zeros_like(self.weights_)
        omega[: roots.shape[1]] = (self.backward_ @ roots).T
        self.weights_ = self.anchor_ = omega * np.linalg.norm(self.weights_) / np.linalg.norm(omega)
        return self

    @property
    def search(self) -> Search[Distance]:
        return _MatrixSearch(self)

    def slopes(self, difference: Array, index: Array) -> Array:
        return Matrix.slopes(self, difference, index)

    def factors(self) -> Array:
        return Matrix.factors(self) @ self.forward_.T

    def on_columns(self) -> Matrix:
        """The same distance, unfitted and without the whitening."""
        return Matrix(self.rank)


class LocalMatrix(Matrix):
    """`Matrix` with an Ω for each class, or with `per="prototype"` for each prototype.

    The matrices may differ in size, which gives each its own radius.
    """

    owners_: Array  # the matrix of each prototype

    def __init__(self, rank: int | None = None, per: str = "class") -> None:
        self.rank = rank
        self.per = per

    def for_prototypes(self, labels: Array) -> Self:
        if self.per not in ("class", "prototype"):
            raise InputError(f"per must be 'class' or 'prototype', not {self.per!r}.")
        ready = copy.copy(self)
        ready.owners_ = labels if self.per == "class" else np.arange(len(labels))
        if self.weights_.ndim == 2:
            ready.weights_ = np.repeat(self.weights_[None], ready.owners_.max() + 1, axis=0)
        return ready

    def _groups(self) -> list[tuple[Array, slice]]:
        """Each matrix with its prototypes, which are sorted by class."""
        edges = np.searchsorted(self.owners_, np.arange(len(self.weights_) + 1))
        members = map(slice, edges, edges[1:])
        return list(zip(self.weights_, members))

    def pairwise(self, X: Array, W: Array) -> Array:
        # |Ω x|² − 2 xᵀ Λ w + wᵀ Λ w, where Λ = Ωᵀ Ω.
        omega = self.weights_.astype(X.dtype)
        Z = (omega.reshape(-1, X.shape[1]) @ X.T).reshape(len(omega), -1, len(X))
        slopes = self.slopes(W, np.arange(len(W)))
        D = (-2 * slopes).astype(X.dtype) @ X.T
        D += np.einsum("gmn,gmn->gn", Z, Z)[self.owners_]
        D += (slopes * W).sum(axis=1).astype(X.dtype)[:, None]
        return np.maximum(D, 0, out=D).T

    def _scatters(self, X: Array, totals: Array) -> Array:
        """Σ total · Ω x xᵀ for each matrix, by its `totals` (matrices, rows) of pull."""
        omegas = self.weights_.astype(X.dtype)
        if 2 * np.count_nonzero(totals) > totals.size:
            Z = (omegas.reshape(-1, X.shape[1]) @ X.T).reshape(len(omegas), -1, len(X))
            Z *= totals[:, None]
            return (Z.reshape(-1, len(X)) @ X).reshape(omegas.shape)
        # Under a margin, a row pulls only two of them.
        scatters = np.empty(omegas.shape)
        for g, (omega, total) in enumerate(zip(omegas, totals)):
            index = np.flatnonzero(total)
            near = X.take(index, axis=0)
            scatters[g] = ((omega @ near.T) * total[index]) @ near
        return scatters

    def gradients(self, X: Array, W: Array, pull: Array) -> tuple[Array, Array]:
        pull = pull.T.astype(X.dtype, copy=False)
        pulled = pull @ X
        offsets = pulled - pull.sum(axis=1)[:, None] * W
        groups = self._groups()
        totals = np.array([pull[members].sum(axis=0) for _, members in groups])
        scatters = self._scatters(X, totals)
        by_prototype = np.empty(W.shape)
        by_omega = np.empty(self.weights_.shape)
        for g, (omega, members) in enumerate(groups):
            toward = offsets[members] @ omega.T
            by_omega[g] = (
                scatters[g] - (W[members] @ omega.T).T @ pulled[members] - toward.T @ W[members]
            )
            by_prototype[members] = toward @ omega
        return -2 * by_prototype, 2 * by_omega

    def slopes(self, difference: Array, index: Array) -> Array:
        slopes = np.empty(difference.shape)
        owners = self.owners_[index]
        for g, omega in enumerate(self.weights_):
            mine = owners == g
            slopes[mine] = difference[mine] @ omega.T @ omega
        return slopes

    @property
    def search(self) -> Search[Distance]:
        return _LocalSearch(self)


class LocalRelevance(LocalMatrix, MatrixRelevance):
    """`MatrixRelevance` with an Ω for each class, or with `per="prototype"` for each prototype.

    The matrices may differ in size, which gives each its own radius.
    """

    def __init__(self, rank: int | None = None, shrinkage: float = 0.3, per: str = "class") -> None:
        self.rank = rank
        self.shrinkage = shrinkage
        self.per = per

    def on_columns(self) -> Matrix:
        return LocalMatrix(self.rank, self.per)


class _MatrixSearch(TiledSearch[MatrixRelevance]):
    def locator(self, W: Array, dtype: np.dtype) -> Finder:
        # One product serves for both maps. The columns are centred already, so little cancels.
        distance = self.distance
        both = distance.flatten(distance.forward_)
        nearest = Searcher(distance.flatten(W) + distance.mean_ @ both, dtype)
        return lambda X: nearest(product(X, both))[0]


class _LocalSearch(Search[LocalMatrix]):
    def row_cells(self, W: Array) -> int:
        projected = self.distance.weights_[..., 0].size
        return (super().row_cells(W) + projected) // 4  # fewer, longer products

    def paired(self, X: Array, W: Array, index: Array) -> Array:
        difference = X - W[index]
        return (self.distance.slopes(difference, index) * difference).sum(axis=1)
