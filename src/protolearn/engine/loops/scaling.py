"""Shift and scale columns, and fill their gaps, in one pass."""

import numpy as np

from .. import Array
from ..compiler import kernel


@kernel
def _rescale(X: Array, shift: Array, gain: Array, fill: Array, out: Array) -> None:
    for i in range(len(X)):
        for f in range(X.shape[1]):
            x = X[i, f]
            out[i, f] = ((x if x == x else fill[f]) - shift[f]) * gain[f]


def rescale(X: Array, shift: Array, gain: Array, fill: Array, dtype: np.dtype) -> Array:
    """(X − shift) gain, worked in float64, with `fill` in place of NaN."""
    out = np.empty(X.shape, dtype)
    _rescale(X, shift, gain, fill, out)
    return out


@kernel
def _weighted_offsets(X: Array, origin: Array, weight: Array, out: Array) -> None:
    for i in range(len(X)):
        for f in range(X.shape[1]):
            out[i, f] = (X[i, f] - origin[f]) * weight[i]


def weighted_offsets(X: Array, origin: Array, weight: Array) -> Array:
    """(X − origin), each row times its weight."""
    out = np.empty_like(X)
    _weighted_offsets(X, origin, weight, out)
    return out
