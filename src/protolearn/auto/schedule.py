"""The rates and the rows of a stochastic descent."""

import math

import numpy as np

from ..engine import Array


def rates_of(steps: int, top: float) -> Array:
    """A short rise, a plateau until halfway, and a fall to almost nothing."""
    done = np.arange(1, steps + 1) / steps
    return top * np.minimum(20 * done, 1) * np.minimum(2 * (1.02 - done), 1)


def _shuffles(n: int, count: int, rng: np.random.Generator) -> Array:
    """(count, n) permutations. They are the products of a few, as drawing each takes far longer."""
    few = math.isqrt(count)
    sizes = few, -(-count // few)
    first, second = (rng.permuted(np.tile(np.arange(n), (size, 1)), axis=1) for size in sizes)
    return first.take(second, axis=1).reshape(-1, n)[:count]


def draws(weight: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` row indices, in shuffled passes in which each row comes as often as its weight
    asks."""
    n = len(weight)
    passes = count // n + 1
    order = _shuffles(n, passes, rng)
    if (weight != weight[0]).any():
        marks = (np.arange(n) + rng.random((passes, 1))) * (weight.sum() / n)
        drawn = np.searchsorted(weight.cumsum(), marks).clip(max=n - 1)
        order = np.take_along_axis(drawn, order, axis=1)
    return order.ravel()[:count]
