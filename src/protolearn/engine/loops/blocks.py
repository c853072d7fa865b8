"""The city-block distance, with a ceiling on each column's term."""

import numpy as np

from .. import Array
from ..compiler import kernel


@kernel
def block_distances(rows: Array, points: Array, ceilings: Array) -> Array:
    """Σ_j min(|rows[i, j] − points[j, l]|, ceilings[j]) as (rows, points)."""
    out = np.zeros((len(rows), points.shape[1]), rows.dtype)
    for i in range(len(rows)):
        for j in range(len(points)):
            x, ceiling = rows[i, j], ceilings[j]
            for p in range(points.shape[1]):
                term = abs(x - points[j, p])
                out[i, p] += term if term < ceiling else ceiling
    return out


@kernel
def block_terms(rows: Array, points: Array, ceilings: Array, weights: Array) -> Array:
    """Each column's terms of `block_distances`, added over the points with `weights`."""
    out = np.empty_like(rows)
    for i in range(len(rows)):
        for j in range(len(points)):
            x, ceiling, total = rows[i, j], ceilings[j], 0.0
            for p in range(points.shape[1]):
                term = abs(x - points[j, p])
                total += weights[i, p] * (term if term < ceiling else ceiling)
            out[i, j] = total
    return out
