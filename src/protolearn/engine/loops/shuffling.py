"""Passes over weighted rows, each in a new random order."""

import numpy as np

from .. import Array
from ..compiler import kernel

# Knuth's 64-bit linear congruential generator. Its upper half is random enough for an order.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)
_HALF = np.uint64(32)


@kernel
def fill_passes(reach: Array, starts: Array, seed: np.uint64, passes: Array) -> None:
    """Fill each of the `passes` with the rows that the marks start, start + 1, … fall on, shuffled
    as by Fisher and Yates. `reach` is the rows' cumulative weight, which ends at their count."""
    state, last = seed, len(reach) - 1
    for p in range(len(passes)):
        row = 0
        for i in range(len(reach)):
            while row < last and reach[row] <= i + starts[p]:
                row += 1
            state = state * _MULTIPLIER + _INCREMENT
            other = ((state >> _HALF) * np.uint64(i + 1)) >> _HALF
            passes[p, i] = passes[p, other]
            passes[p, other] = row
