"""What every distance provides. A new one defines `pairwise` and `gradient`; the rest follows."""

from collections.abc import Callable
from itertools import islice, pairwise
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from ..engine import Array
from ..engine.chunks.lazy import plain
from ..engine.chunks.rows import Rows
from ..engine.lbfgs import lbfgs
from ..engine.loops.formulas import GIVEN, Formula
from ..runtime.errors import InputError
from .domains import Domain


class Distance(BaseEstimator):
    """A dissimilarity d(x, w) ≥ 0 between rows `X` (n, d) and prototypes `W` (k, d).

    `embed` maps rows to the coordinates in which prototypes live, and `restore` maps prototypes
    back. All other methods work in those coordinates, on one chunk of rows.
    """

    scale_columns = True  # False where columns share one unit, as in a spectrum or histogram
    power = 2.0  # d is a length to this power
    mean_is_centre = False  # whether the projected mean minimises the summed distance
    keeps_gaps = False  # whether NaN reaches the distance, or is filled with the column's mean
    learns = False  # whether training adapts `weights_`
    on_tiles = False  # whether the engine can search it without a rows x prototypes matrix
    domain: Domain = Domain()
    weights_: Array = np.empty(0)
    anchor_: Array = np.empty(0)  # where `weights_` start, and what regularisation pulls them to

    def pairwise(self, X: Array, W: Array) -> Array:
        """All distances, (n, k)."""
        raise NotImplementedError

    def gradient(self, X: Array, W: Array, pull: Array) -> Array:
        """The gradient by `W` of Σ_ij pull[i, j] d(X[i], W[j]), (k, d)."""
        raise InputError(f"This method needs the gradient of the {type(self).__name__} distance.")

    def gradients(self, X: Array, W: Array, pull: Array) -> tuple[Array, Array]:
        """`gradient`, and the gradient of the same sum by `weights_`."""
        return self.gradient(X, W, pull), self.weights_

    def fit(self, rows: Rows) -> Self:
        """Learn what `embed` needs from the training rows."""
        return self

    def embed(self, X: Array) -> Array:
        return self.domain.project(X)

    def restore(self, W: Array) -> Array:
        return W

    def for_prototypes(self, labels: Array) -> Self:
        """This distance, ready for prototypes of the classes `labels`."""
        return self

    def with_weights(self, weights: Array) -> Self:
        changed = object.__new__(type(self))  # copy.copy would go through scikit-learn's pickling
        changed.__dict__ = vars(self) | {"weights_": weights}
        return changed

    @property
    def formula(self) -> Formula:
        """How compiled online loops get this distance; by default, from `pairwise`."""
        return Formula(GIVEN, domain=self.domain.code)

    def finder(self, W: Array, dtype: Any) -> Callable[[Array], Array]:
        """A function from rows to the index of each one's nearest prototype."""
        return lambda X: np.argmin(self.pairwise(X, W), axis=1)

    def locator(self, W: Array, dtype: Any) -> Callable[[Array], Array]:
        """`finder` for rows that are not yet embedded."""
        find = self.finder(W, dtype)
        return lambda X: find(plain(self.embed(X)))

    def ranker(self, W: Array, dtype: Any, count: int) -> Callable[[Array], tuple[Array, Array]]:
        """A function from rows to their `count` nearest prototypes, and the distances."""

        def rank(X: Array) -> tuple[Array, Array]:
            D = self.pairwise(X, W)
            index = np.sort(np.argpartition(D, count - 1, axis=1)[:, :count], axis=1)
            near = np.take_along_axis(D, index, axis=1)
            order = np.argsort(near, axis=1, kind="stable")
            return np.take_along_axis(index, order, 1), np.take_along_axis(near, order, 1)

        return rank

    def row_cells(self, W: Array) -> int:
        """How many temporary values `pairwise` needs for each row."""
        return W.shape[1] + len(W)

    def paired(self, X: Array, W: Array, index: Array) -> Array:
        """d(X[i], W[index[i]])."""
        return self.pairwise(X, W)[np.arange(len(index)), index]

    def terms(self, X: Array, W: Array, index: Array) -> Array:
        """Split `paired` over the columns of `X`, which is not yet embedded.

        Each column gets its part of the gradient, integrated on the line from row to prototype.
        """
        Z = self.embed(X).astype(np.float64)
        difference, terms = W[index] - Z, np.zeros(Z.shape)
        for node, weight in zip(*np.polynomial.legendre.leggauss(8)):
            between = Z + (node + 1) / 2 * difference
            for start in range(0, len(Z), 32):
                part = slice(start, start + 32)
                slope = self.gradient(Z[part], between[part], np.eye(len(Z[part])))
                terms[part] += weight / 2 * slope * difference[part]
        size = np.abs(terms).sum(axis=1, keepdims=True)
        rest = (self.paired(Z, W, index) - terms.sum(axis=1))[:, None]
        return terms + rest * np.abs(terms) / np.where(size > 0, size, 1)

    def centre(self, X: Array, weight: Array) -> Array:
        """The prototype, (d,), with the least weighted sum of distances from `X`."""
        pull = (weight / weight.sum())[:, None]
        mean = self.domain.project(pull.T @ X)
        if self.mean_is_centre or type(self).gradient is Distance.gradient:
            return mean[0]

        def objective(v: Array) -> tuple[float, Array]:
            w = self.domain.from_free(v[None])
            slope = self.domain.chain(v[None], self.gradient(X, w, pull))
            return float(pull[:, 0] @ self.pairwise(X, w)[:, 0]), slope[0]

        *_, (best, _) = islice(lbfgs(objective, self.domain.to_free(mean)[0]), 30)
        return self.domain.from_free(best[None])[0]

    def centres(self, X: Array, pull: Any, W: Array) -> Array:
        """`centre` for each column of the sparse `pull` (rows, prototypes); `W` where it is
        empty."""
        pull, W = pull.tocsc(), W.copy()
        for j, (start, stop) in enumerate(pairwise(pull.indptr)):
            if (weight := pull.data[start:stop]).any():
                W[j] = self.centre(X[pull.indices[start:stop]], weight)
        return W

    def prototypes_at(self, X: Array, index: Array) -> Array:
        """Prototypes that sit on the rows `index`."""
        return X[index].astype(np.float64)

    def reported(self, D: Array) -> Array:
        """Distances as they are usually quoted, such as the Euclidean one without its square."""
        return D

    def collapse(self) -> tuple[float, Array]:
        """A penalty that grows as `weights_` lose rank, and its gradient."""
        raise InputError(f"rank_penalty needs a matrix distance, not {type(self).__name__}.")

    def factors(self) -> Array | None:
        """Ω on the scaled columns, where d = |Ω (x − w)|²; None for any other distance.

        Its shape is (matrices, rank, columns), or (columns,) if Ω is diagonal.
        """
        return None
