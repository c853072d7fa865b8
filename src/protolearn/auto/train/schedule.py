"""The rates and the rows of a stochastic descent."""

import numpy as np

from ...engine import Array
from ...engine.loops.shuffling import fill_passes


def rates_of(steps: int, top: float) -> Array:
    """A short rise, a plateau until halfway, and a fall to almost nothing."""
    done = np.arange(1, steps + 1) / steps
    rise = np.minimum(20 * done, 1)  # over the first twentieth
    fall = np.minimum(2 * (1.02 - done), 1)
    return top * rise * fall


def draws(weight: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` row indices, in shuffled passes in which each row comes as often as its weight
    asks."""
    passes = np.empty((count // len(weight) + 1, len(weight)), np.intp)
    reach = weight.cumsum(dtype=float) * (len(weight) / weight.sum())
    fill_passes(reach, rng.random(len(passes)), rng.integers(2**63, dtype=np.uint64), passes)
    return passes.ravel()[:count]
