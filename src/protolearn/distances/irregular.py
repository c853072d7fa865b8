"""Distances for rows that are not complete vectors: with gaps, sparse, or known by relations.

Unsupervised estimators choose these by themselves, from the data.
"""

import numpy as np
import sklearn
from scipy import sparse

from ..engine import Array
from ..engine.loops.coarse import Searcher
from ..engine.loops.gaps import (
    distances_over_present,
    gappy_rows,
    nearest_over_present,
    present_sums,
)
from ..engine.vectors.tiles import pack
from .base import Distance
from .domains import Domain, Sphere
from .euclidean import Euclidean, TiledSearch
from .placement import Finder, Ranker, Search

_DOUBLE = np.dtype(np.float64)
_FEW = 16  # prototypes; up to here, setting the whole rows apart costs more than the tiles save
_BLOCK_CELLS = 2**18  # distances at once, since rows with gaps need a rows x prototypes matrix


class Partial(Euclidean):
    """The squared Euclidean distance over the entries that a row has. `mean` stands in for a row
    that has none."""

    keeps_gaps = True

    def __init__(self, mean: Array) -> None:
        self.mean = mean

    def filled(self, X: Array) -> Array:
        return np.where(np.isnan(X), self.mean.astype(X.dtype), X)

    def pairwise(self, X: Array, W: Array) -> Array:
        if not has_gaps(X):
            return super().pairwise(X, W)
        return distances_over_present(X, pack(W, _DOUBLE), self.mean)

    @property
    def search(self) -> Search[Distance]:
        return _PartialSearch(self)


class _PartialSearch(TiledSearch[Partial]):
    """On tiles, but for the rows with gaps."""

    def finder(self, W: Array, dtype: np.dtype) -> Finder:
        search = Searcher(W, dtype)
        packed = search.packed if dtype == _DOUBLE else pack(W, _DOUBLE)

        def find(X: Array) -> Array:
            if not has_gaps(X):
                return search(X)[0]
            if len(W) <= _FEW and X.dtype == _DOUBLE:
                return nearest_over_present(X, packed, self.distance.mean)
            is_gappy = gappy_rows(X)
            whole, gappy = np.flatnonzero(~is_gappy), np.flatnonzero(is_gappy)
            winners = np.empty(len(X), np.intp)
            winners[whole] = search(X, whole)[0]
            winners[gappy] = nearest_over_present(X[gappy], packed, self.distance.mean)
            return winners

        return find

    def ranker(self, W: Array, dtype: np.dtype, count: int) -> Ranker:
        whole = super().ranker(W, dtype, count)
        general = Search(self.distance).ranker(W, dtype, count)

        def rank(X: Array) -> tuple[Array, Array]:
            if not has_gaps(X):
                return whole(X)
            index, distances = zip(*map(general, _blocks(X, W)))
            return np.concatenate(index), np.concatenate(distances)

        return rank

    def paired(self, X: Array, W: Array, index: Array) -> Array:
        if not has_gaps(X):
            return super().paired(X, W, index)
        return present_sums(X, np.ones(len(X)), W, index)[2]

    def prototypes_at(self, X: Array, index: Array) -> Array:
        return self.distance.filled(X[index].astype(np.float64))


def has_gaps(X: Array) -> bool:
    return not sparse.issparse(X) and bool(np.isnan(X.min()))


def _blocks(X: Array, W: Array) -> list[Array]:
    return np.array_split(X, min(len(X), len(X) * len(W) // _BLOCK_CELLS + 1))


class Sparse(Distance):
    """The Euclidean or, with `unit`, cosine distance, in time proportional to the non-zeros."""

    mean_is_centre = keeps_gaps = True

    def __init__(self, unit: bool = False) -> None:
        self.unit = unit

    @property
    def domain(self) -> Domain:  # type: ignore[override]
        return Sphere() if self.unit else Domain()

    def embed(self, X: sparse.csr_array) -> sparse.csr_array:
        X = sparse.csr_array(X, dtype=np.float64)
        return sklearn.preprocessing.normalize(X) if self.unit else X

    def pairwise(self, X: sparse.csr_array, W: Array) -> Array:
        lengths = X.multiply(X).sum(axis=1)[:, None] + np.einsum("kd,kd->k", W, W)
        return np.maximum(lengths - 2 * (X @ W.T), 0)

    def reported(self, D: Array) -> Array:
        return D / 2 if self.unit else np.sqrt(D)

    @property
    def search(self) -> Search[Distance]:
        return _SparseSearch(self)


class _SparseSearch(Search[Sparse]):
    def row_cells(self, W: Array) -> int:
        return len(W) // 8 + 1  # each chunk pays for all of W, so chunks are long

    def prototypes_at(self, X: sparse.csr_array, index: Array) -> Array:
        return X[index].toarray()


class Relational(Distance):
    """A row is its dissimilarities to the training rows (Hammer and Hasenfuss, 2010).

    A prototype is a mixture α of training rows, with −½ αᵀ D α appended. With `median`, it is one
    training row, and no two share one.
    """

    keeps_gaps = True

    def __init__(self, median: bool = False) -> None:
        self.median = median

    def restore(self, W: Array) -> Array:
        return W[:, :-1]

    def pairwise(self, X: Array, W: Array) -> Array:
        if self.median:
            return X[:, W[:, :-1].argmax(axis=1)].astype(np.float64)
        return (W[:, :-1] @ X.T + W[:, -1:]).T  # (D α)_i − ½ αᵀ D α

    def mixtures(self, X: Array, alpha: Array) -> Array:
        """The prototypes for the shares `alpha` of the training rows, whose matrix is `X`."""
        return np.column_stack([alpha, -0.5 * ((alpha @ X) * alpha).sum(axis=1)])

    @property
    def search(self) -> Search[Distance]:
        return _RelationalSearch(self)


class _RelationalSearch(Search[Relational]):
    def row_cells(self, W: Array) -> int:
        return len(W)

    def prototypes_at(self, X: Array, index: Array) -> Array:
        W = np.zeros((len(index), len(X) + 1))
        W[np.arange(len(index)), index] = 1
        return W

    def centres(self, X: Array, pull: sparse.sparray, W: Array) -> Array:
        mass = pull.sum(axis=0)[:, None]
        if not self.distance.median:
            alpha = pull.toarray().T / np.maximum(mass, 1e-300)
            return self.distance.mixtures(X, np.where(mass > 0, alpha, W[:, :-1]))
        return self._medoids(X, pull, mass, W)

    def _medoids(self, X: Array, pull: sparse.sparray, mass: Array, W: Array) -> Array:
        """Ties go to the present row. Heavier prototypes choose first."""
        is_crisp = pull.nnz < 2 * len(X)
        cost = (pull if is_crisp else pull.toarray()).T @ X
        cost -= W[:, :-1] * (1e-12 * cost.max(axis=1, keepdims=True) + 1e-300)
        chosen = np.zeros(len(W), int)
        for turn, j in enumerate(np.argsort(-mass[:, 0], kind="stable")):
            chosen[j] = cost[j].argmin()
            if turn < len(X) - 1:
                cost[:, chosen[j]] = np.inf
        return self.prototypes_at(X, chosen)
