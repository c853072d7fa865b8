"""Sums over the rows that each prototype wins."""

import numpy as np

from .. import Array
from ..chunks.rows import Chunk
from ..compiler import kernel
from ..vectors.tiles import Packed
from .nearest import nearest


@kernel
def _add_offsets(
    X: Array, weight: Array, W: Array, winners: Array, offsets: Array, mass: Array, error: Array
) -> None:
    for i in range(len(X)):
        j, part, distance = np.uintp(winners[i]), weight[i], 0.0
        for f in range(X.shape[1]):
            difference = np.float64(X[i, f] - W[j, f])
            offsets[j, f] += part * difference
            distance += difference * difference
        mass[j] += part
        error[j] += part * distance


def offset_sums(X: Array, weight: Array, W: Array, winners: Array) -> tuple[Array, Array, Array]:
    """For each prototype w, over its rows x: Σ (x − w), Σ 1 and Σ |x − w|², all weighted."""
    offsets, mass, error = np.zeros(W.shape), np.zeros(len(W)), np.zeros(len(W))
    _add_offsets(X, weight, np.asarray(W, X.dtype), winners, offsets, mass, error)
    return offsets, mass, error


def winner_sums(chunk: Chunk, packed: Packed) -> tuple[Array, Array, Array]:
    """`offset_sums`, where each row goes to its nearest prototype."""
    return offset_sums(chunk.X, chunk.weight, packed.W, nearest(chunk.X, packed)[0])


def class_sums(chunk: Chunk, n_classes: int) -> tuple[Array, Array, Array]:
    """`offset_sums` about the origin, for each class."""
    return offset_sums(chunk.X, chunk.weight, np.zeros((n_classes, chunk.X.shape[1])), chunk.y)
