"""The gap-weighted subsequence kernel (Lodhi and others, 2002), as its logarithm.

The recursions weigh only the gaps; the factor decay^(2 length) that all terms share is added last.
"""

import math

import numpy as np

from .. import Array
from ..compiler import helper, kernel
from ..vectors.tiles import workspace
from ..vectors.vector import BYTES, constant, fma, if_equal, lanes, load, store

WIDTH = BYTES // 8


@kernel
def _against_tile(
    s: Array, tile: Array, length: int, decay: float, state: Array, out: Array
) -> None:
    """One string against a vector of strings. `state` has a row of partial sums for each level."""
    width, zero, fade = lanes(tile), constant(tile, 0), constant(tile, decay)
    size = tile.size
    for at in range(0, length * (size + width), width):
        store(state, at, constant(tile, 1) if at < size + width else zero)
    total = zero
    for i in range(len(s)):
        letter, top = constant(tile, s[i]), (length - 1) * (size + width)
        for j in range(0, size, width):
            total = total + if_equal(load(tile, j), letter, load(state, top + j), zero)
        for level in range(length - 1, 0, -1):  # downward, so that each reads the row before
            this_level, below, run = (
                level * (size + width) + width,
                (level - 1) * (size + width),
                zero,
            )
            for j in range(0, size, width):
                run = fma(run, fade, if_equal(load(tile, j), letter, load(state, below + j), zero))
                store(state, this_level + j, fma(load(state, this_level + j), fade, run))
    store(out, 0, total)


@helper
def _log_sum(a: float, b: float) -> float:
    high, low = (a, b) if a > b else (b, a)
    return high if low == -np.inf else high + math.log1p(math.exp(low - high))


@kernel
def _in_logarithms(s: Array, t: Array, length: int, decay: float) -> float:
    state, fade, total = np.full((length, len(t) + 1), -np.inf), math.log(decay), -np.inf
    state[0] = 0.0
    for i in range(len(s)):
        for j in range(len(t)):
            if s[i] == t[j]:
                total = _log_sum(total, state[length - 1, j])
        for level in range(min(length - 1, i + 1), 0, -1):
            run = -np.inf
            for j in range(len(t)):
                run = _log_sum(run + fade, state[level - 1, j] if s[i] == t[j] else -np.inf)
                state[level, j + 1] = _log_sum(state[level, j + 1] + fade, run)
    return total


def log_kernels(strings: list[Array], others: list[Array], length: int, decay: float) -> Array:
    """ln K between `strings` and at most `WIDTH` `others`, all as float code points."""
    longest = max(map(len, others))
    tile = workspace(longest, np.dtype(float)).reshape(longest, WIDTH)
    tile[:] = -1
    for lane, t in enumerate(others):
        tile[: len(t), lane] = t
    state, sums = workspace(length * (longest + 1), tile.dtype), np.empty((len(strings), WIDTH))
    for s, out in zip(strings, sums):
        _against_tile(s, tile, length, decay, state, out)
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(sums[:, : len(others)])
    # A term that underflowed can have been multiplied by at most exp(growth) afterwards.
    span = max(max(map(len, strings)) + longest, 2)
    growth = 2 * length * math.log(min(span, 1 / (1 - decay + 1e-300))) + 2 * math.log(span)
    floor = growth - 650 if span * math.log(decay) < -650 else -np.inf
    for i, j in np.argwhere(~((logs >= floor) & (logs < np.inf))):
        logs[i, j] = _in_logarithms(strings[i], others[j], length, decay)
    return logs + 2 * length * math.log(decay)
