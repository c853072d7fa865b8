"""Where prototypes may lie. Solvers move free coordinates V; prototypes are `from_free(V)`."""

import numpy as np

from ..engine import Array
from ..engine.loops.formulas import FLOOR, FREE, SIMPLEX, SPHERE


class Domain:
    """Anywhere."""

    code = FREE

    def project(self, W: Array) -> Array:
        """The valid prototypes closest in kind to `W`."""
        return W

    def to_free(self, W: Array) -> Array:
        return W

    def from_free(self, V: Array) -> Array:
        return self.project(V)

    def chain(self, V: Array, gradient: Array) -> Array:
        """Turn a gradient by the prototypes into one by `V`."""
        return gradient

    def chain_projection(self, M: Array, gradient: Array) -> Array:
        """Turn a gradient by `project`(M) into one by `M`, which are means of valid points."""
        return gradient


class Sphere(Domain):
    """Vectors of length 1. A vector of zeros stays as it is."""

    code = SPHERE

    def project(self, W: Array) -> Array:
        return W / _lengths(W)

    def chain(self, V: Array, gradient: Array) -> Array:
        W = self.project(V)
        return (gradient - W * (gradient * W).sum(axis=1, keepdims=True)) / _lengths(V)

    def chain_projection(self, M: Array, gradient: Array) -> Array:
        return self.chain(M, gradient)


class Simplex(Domain):
    """Histograms: positive, and summing to 1."""

    code = SIMPLEX

    def project(self, W: Array) -> Array:
        W = np.maximum(W, 0)
        total = W.sum(axis=1, keepdims=True)
        W = np.maximum(W / np.where(total > 0, total, 1), FLOOR)
        return W / W.sum(axis=1, keepdims=True)

    def to_free(self, W: Array) -> Array:
        return np.sqrt(W)

    def from_free(self, V: Array) -> Array:
        return (V**2 + FLOOR) / (V**2 + FLOOR).sum(axis=1, keepdims=True)

    def chain(self, V: Array, gradient: Array) -> Array:
        along = (gradient * self.from_free(V)).sum(axis=1, keepdims=True)
        return 2 * V * (gradient - along) / (V**2 + FLOOR).sum(axis=1, keepdims=True)


def _lengths(W: Array) -> Array:
    lengths = np.sqrt(np.einsum("kd,kd->k", W, W, dtype=np.float64))[:, None]
    return np.where(lengths > 0, lengths, 1).astype(W.dtype)
