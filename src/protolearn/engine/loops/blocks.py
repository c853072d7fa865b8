"""The city-block distance, with a ceiling on each column's term."""

import numpy as np

from .. import Array
from ..compiler import kernel


@kernel
def block_distances(rows: Array, points: Array, ceilings: Array, gains: Array) -> Array:
    """Σ_j gains[j, l] min(|rows[i, j] − points[j, l]|, ceilings[j]) as (rows, points)."""
    out = np.zeros((len(rows), points.shape[1]), rows.dtype)
    for i in range(len(rows)):
        for j in range(len(points)):
            x, ceiling = rows[i, j], ceilings[j]
            for p in range(points.shape[1]):
                term = abs(x - points[j, p])
                out[i, p] += gains[j, p] * (term if term < ceiling else ceiling)
    return out
