"""The rates and the rows of a stochastic descent."""

import numpy as np

from ..engine import Array


def rates_of(steps: int, top: float) -> Array:
    """A short rise, a plateau until halfway, and a fall to almost nothing."""
    done = np.arange(1, steps + 1) / steps
    return top * np.minimum(20 * done, 1) * np.minimum(2 * (1.02 - done), 1)


def draws(weight: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` row indices, in shuffled passes in which each row comes as often as its weight
    asks."""
    n = len(weight)
    passes = count // n + 1
    if (weight == weight[0]).all():
        order = np.tile(np.arange(n), (passes, 1))
    else:
        marks = (np.arange(n) + rng.random((passes, 1))) * (weight.sum() / n)
        order = np.searchsorted(weight.cumsum(), marks).clip(max=n - 1)
    return rng.permuted(order, axis=1, out=order).ravel()[:count]
