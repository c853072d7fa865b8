"""Points for items that are known only by their dissimilarities."""

import numpy as np
from scipy.linalg import eigh

from ..engine import Array

_AXES = 10  # groups lie along the leading ones, and the rest would only cost time


def coordinates(D: Array) -> Array:
    """Points whose distances are nearest to these (classical scaling), the widest axis first."""
    squares = D**2 - (D**2).mean(axis=0)
    products = (squares.mean(axis=1, keepdims=True) - squares) / 2  # −½ J D² J, for J that centres
    sizes, axes = eigh(products, subset_by_index=(max(len(D) - _AXES, 0), len(D) - 1))
    return np.ascontiguousarray((axes * np.sqrt(sizes.clip(0)))[:, ::-1])
