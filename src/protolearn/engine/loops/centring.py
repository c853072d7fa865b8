"""Lloyd's step for the hundreds of small runs in a search for groups, where setting up the tiles
and bounds of `lloyd.py` would take several times as long as the step itself."""

import numpy as np

from .. import Array
from ..compiler import kernel


@kernel
def move_to_means(X: Array, products: Array, W: Array, sums: Array) -> tuple[float, float]:
    """Move each centre `W` to the mean of its rows, or else to the row that is served worst.

    `products` is X Wᵀ, and `sums` is room for (centres, columns + 2) numbers. Returns the error
    before the move, and the summed squared move.
    """
    k, d = W.shape
    sums[:] = 0
    for j in range(k):  # the last two columns are the count, and half the squared length
        for f in range(d):
            sums[j, d + 1] += W[j, f] ** 2 / 2
    error, worst, farthest = 0.0, 0, 0.0
    for i in range(len(X)):
        winner, least = 0, np.inf
        for j in range(k):
            score = sums[j, d + 1] - products[i, j]
            if score < least:
                winner, least = j, score
        square = 2 * least
        for f in range(d):
            sums[winner, f] += X[i, f]
            square += X[i, f] ** 2
        sums[winner, d] += 1
        error += square
        if square > farthest:
            worst, farthest = i, square
    move = 0.0
    for j in range(k):
        for f in range(d):
            mean = sums[j, f] / sums[j, d] if sums[j, d] else X[worst, f]
            move += (mean - W[j, f]) ** 2
            W[j, f] = mean
    return error, move
