"""What every distance provides. A new one defines `pairwise` and `gradient`; the rest follows."""

from itertools import islice
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.lbfgs import lbfgs
from ..engine.loops.formulas import GIVEN, Formula
from ..runtime.errors import InputError
from .domains import Domain
from .placement import Search

_NODES = 8  # of the Gauss-Legendre rule in `terms`, which is then exact up to the 15th power
_AT_ONCE = 32  # rows in `terms`; `gradient` pairs each with all the others
_CENTRE_STEPS = 30  # of L-BFGS; few will do, since it starts from the mean
MEASURED = 4096  # rows; enough for a typical size or a direction, and more only cost time


class Distance(BaseEstimator):
    """A dissimilarity d(x, w) ≥ 0 between rows `X` (n, d) and prototypes `W` (k, d).

    `embed` maps rows to the coordinates in which prototypes live, and `restore` maps prototypes
    back. All other methods work in those coordinates, on one chunk of rows.
    """

    scale_columns = True  # False where columns share one unit, as in a spectrum or histogram
    power = 2.0  # d is a length to this power
    mean_is_centre = False  # whether the projected mean minimises the summed distance
    keeps_gaps = False  # whether NaN reaches the distance, or is filled with the column's mean
    domain: Domain = Domain()

    def pairwise(self, X: Array, W: Array) -> Array:
        """All distances, (n, k)."""
        raise NotImplementedError

    def gradient(self, X: Array, W: Array, pull: Array) -> Array:
        """The gradient by `W` of Σ_ij pull[i, j] d(X[i], W[j]), (k, d)."""
        raise InputError(f"This method needs the gradient of the {type(self).__name__} distance.")

    def fit(self, rows: Rows) -> Self:
        """Learn what `embed` needs from the training rows."""
        return self

    def embed(self, X: Array) -> Array:
        return self.domain.project(X)

    def restore(self, W: Array) -> Array:
        return W

    @property
    def formula(self) -> Formula:
        """How compiled online loops get this distance; by default, from `pairwise`."""
        return Formula(GIVEN, domain=self.domain.code)

    @property
    def search(self) -> "Search[Distance]":
        """How the methods find and place prototypes under this distance."""
        return Search(self)

    def terms(self, X: Array, W: Array, index: Array) -> Array:
        """Split d(X[i], W[index[i]]) over the columns of `X`, which is not yet embedded.

        Each column gets its part of the gradient, integrated on the line from row to prototype.
        """
        Z = self.embed(X).astype(np.float64)
        difference = W[index] - Z
        terms = np.zeros(Z.shape)
        for node, weight in zip(*np.polynomial.legendre.leggauss(_NODES)):
            between = Z + (node + 1) / 2 * difference
            for start in range(0, len(Z), _AT_ONCE):
                part = slice(start, start + _AT_ONCE)
                slope = self.gradient(Z[part], between[part], np.eye(len(Z[part])))
                terms[part] += weight / 2 * slope * difference[part]
        # What the quadrature has missed is shared out, so that the terms sum to the distance.
        size = np.abs(terms).sum(axis=1, keepdims=True)
        rest = (self.search.paired(Z, W, index) - terms.sum(axis=1))[:, None]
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

        steps = lbfgs(objective, self.domain.to_free(mean)[0])
        best, _ = list(islice(steps, _CENTRE_STEPS))[-1]
        return self.domain.from_free(best[None])[0]

    def reported(self, D: Array) -> Array:
        """Distances as they are usually quoted, such as the Euclidean one without its square."""
        return D
