"""Each class's nearest prototype."""

import numpy as np

from .. import Array
from ..compiler import kernel


@kernel
def _least(D: Array, edges: Array, least: Array, winners: Array) -> None:
    for c in range(len(edges) - 1):
        low, winner = least[c], winners[c]
        for k in range(edges[c], edges[c + 1]):
            distances = D[k]
            for i in range(len(distances)):
                is_nearer = distances[i] < low[i]
                winner[i] = k if is_nearer else winner[i]
                low[i] = distances[i] if is_nearer else low[i]


def nearest_of_classes(D: Array, edges: Array) -> tuple[Array, Array]:
    """The least distance and its prototype, each (classes, rows), from `D` (prototypes, rows).

    The prototypes of class c run from `edges[c]` to `edges[c + 1]`.
    """
    least = np.full((len(edges) - 1, D.shape[1]), np.inf, D.dtype)
    winners = np.zeros(least.shape, np.int32)
    _least(D, edges, least, winners)
    return least, winners
