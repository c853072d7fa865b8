"""Points for items that are known only by their dissimilarities."""

import numpy as np
from scipy.linalg import eigh

from ..engine import Array

_AXES = 10


def coordinates(D: Array) -> Array:
    """Points whose distances are nearest to these (classical scaling), the widest axis first."""
    squares = D**2 - (D**2).mean(axis=0)
    first = max(len(D) - _AXES, 0)
    sizes, axes = eigh(
        (squares.mean(axis=1, keepdims=True) - squares) / 2, subset_by_index=(first, len(D) - 1)
    )
    return np.ascontiguousarray((axes * np.sqrt(sizes.clip(0)))[:, ::-1])
