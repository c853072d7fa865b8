"""A product for use inside kernels, where `np.dot` would call BLAS, and be slow to compile."""

from .. import Array
from ..compiler import helper


@helper
def dot(first: Array, second: Array) -> float:
    """Of two vectors."""
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total
