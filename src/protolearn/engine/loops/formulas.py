"""Distances from one row to every prototype, for loops that move prototypes after each row."""

import math
from typing import NamedTuple

import numpy as np

from .. import Array
from ..compiler import helper, kernel

SQUARED, MINKOWSKI, KULLBACK_LEIBLER, GAMMA, GIVEN = range(5)
FREE, SPHERE, SIMPLEX = range(3)
FLOOR = 1e-9  # the least share in a histogram, so that its logarithm is finite


class Formula(NamedTuple):
    """A distance as compiled code knows it. With `GIVEN`, the caller supplies the distances."""

    kind: int
    parameter: float = 2.0
    domain: int = FREE


@helper
def _power_sum(x: Array, W: Array, j: int, p: float) -> float:
    total = 0.0
    if p == 1:
        for f in range(len(x)):
            total += abs(x[f] - W[j, f])
    else:
        for f in range(len(x)):
            total += abs(x[f] - W[j, f]) ** p
    return total


@helper
def distances_from(x: Array, W: Array, formula: Formula, out: Array) -> None:
    """Fill `out` with the distance from `x` to each prototype. NaN in `x` is not allowed."""
    g = formula.parameter
    if formula.kind == SQUARED:
        for j in range(len(W)):
            total = 0.0
            for f in range(len(x)):
                total += (x[f] - W[j, f]) * (x[f] - W[j, f])
            out[j] = total
    elif formula.kind == MINKOWSKI:
        for j in range(len(W)):
            out[j] = _power_sum(x, W, j, g)
    elif formula.kind == KULLBACK_LEIBLER:
        for j in range(len(W)):
            out[j] = 0.0
            for f in range(len(x)):
                out[j] += x[f] * math.log(x[f] / W[j, f])
    elif formula.kind == GAMMA:
        row = 0.0
        for f in range(len(x)):
            row += x[f] ** (g + 1)
        for j in range(len(W)):
            norm = shared = 0.0
            for f in range(len(x)):
                power = W[j, f] ** g
                norm += power * W[j, f]
                shared += power * x[f]
            out[j] = (math.log(row) / g + math.log(norm)) / (g + 1) - math.log(shared) / g


@helper
def keep_in_domain(W: Array, j: int, domain: int) -> None:
    """Put prototype `j` back on the unit sphere, or among the histograms."""
    if domain == FREE:
        return
    size = 0.0
    for f in range(W.shape[1]):
        if domain == SIMPLEX and W[j, f] < FLOOR:
            W[j, f] = FLOOR
        size += W[j, f] if domain == SIMPLEX else W[j, f] * W[j, f]
    if size > 0:
        size = size if domain == SIMPLEX else math.sqrt(size)
        for f in range(W.shape[1]):
            W[j, f] /= size


@kernel
def _power_sums(X: Array, W: Array, p: float, out: Array) -> None:
    for i in range(len(X)):
        x = X[i]
        for j in range(len(W)):
            out[i, j] = _power_sum(x, W, j, p)


def power_sums(X: Array, W: Array, p: float) -> Array:
    """Σ |x − w|^p for every row and prototype."""
    out = np.empty((len(X), len(W)))
    _power_sums(np.ascontiguousarray(X), np.ascontiguousarray(W, X.dtype), float(p), out)
    return out


@kernel
def _power_sum_gradient(X: Array, W: Array, p: float, pull: Array, out: Array) -> None:
    for i in range(len(X)):
        for j in range(len(W)):
            if pull[i, j] != 0:
                for f in range(X.shape[1]):
                    difference = W[j, f] - X[i, f]
                    size = 1.0 if p == 1 else p * abs(difference) ** (p - 1)
                    out[j, f] += pull[i, j] * np.sign(difference) * size


def power_sum_gradient(X: Array, W: Array, p: float, pull: Array) -> Array:
    """The gradient by `W` of Σ pull · `power_sums`."""
    out, X = np.zeros(W.shape), np.ascontiguousarray(X)
    W, pull = np.ascontiguousarray(W, X.dtype), np.ascontiguousarray(pull, np.float64)
    _power_sum_gradient(X, W, float(p), pull, out)
    return out
