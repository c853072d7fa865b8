"""Products of tall, narrow matrices, in slices of rows.

OpenBLAS multiplies small matrices where they lie; larger ones it first copies into its own layout,
which for these shapes takes about as long as the product.
"""

import numpy as np

from .. import Array

_SMALL = 2**19  # multiply-adds


def _sliced(count: int, cells: int) -> tuple[int, int]:
    """The rows in a slice, and in all whole slices; none where slicing would not pay."""
    step = min(_SMALL // cells, 256)
    return max(step, 1), count - count % step if 32 <= step <= count // 2 else 0


def product(X: Array, A: Array) -> Array:
    """X @ A, of X's type."""
    A, (step, whole) = np.ascontiguousarray(A, X.dtype), _sliced(len(X), A.size)
    if not whole:
        return X @ A
    out = np.empty((len(X), A.shape[1]), X.dtype)
    np.matmul(
        X[:whole].reshape(-1, step, X.shape[1]), A, out=out[:whole].reshape(-1, step, A.shape[1])
    )
    np.matmul(X[whole:], A, out=out[whole:])
    return out


def summed_products(A: Array, B: Array) -> Array:
    """Aᵀ @ B."""
    step, whole = _sliced(len(A), A.shape[1] * B.shape[1])
    if not whole:
        return A.T @ B
    left, right = (M[:whole].reshape(-1, step, M.shape[1]) for M in (A, B))
    return (left.transpose(0, 2, 1) @ right).sum(axis=0) + A[whole:].T @ B[whole:]
