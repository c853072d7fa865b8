"""The register tile: one vector of rows against six prototypes at a time.

Lanes run across rows, so finding a minimum over prototypes needs no horizontal step.
A row's *score* for a prototype is |w|² − 2 x·w, with both taken about a common centre.
"""

import math
from typing import NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from .. import Array
from ..compiler import helper
from .vector import (
    BYTES,
    any_less,
    broadcast,
    constant,
    fma,
    lanes,
    load,
    lowest,
    minimum,
    store,
    transpose,
)

GROUP = 6
PANEL = 16 * GROUP  # prototypes scored at once; their scores stay in the first-level cache


class Packed(NamedTuple):
    """Prototypes, laid out for `score`."""

    W: Array  # (k, d), as given
    centre: Array  # (d,)
    groups: Array  # (ceil(k / 6), d, 6): −2 (W − centre)
    norms: Array  # |W − centre|², padded with infinity
    rounding: float  # a score's error, as a share of the squared lengths in it


def pack(W: Array, dtype: np.dtype, centre: Array | None = None) -> Packed:
    """Lay out `W` for rows of `dtype`. The default centre is a median, which outliers can't
    move."""
    W = np.require(W, dtype, ["C", "W"])
    k, d = W.shape
    if centre is None:
        some = np.sort(W[:: k // 32 + 1], axis=0)
        centre = some[len(some) // 2]
    padded = np.zeros((-(-k // GROUP) * GROUP, d), dtype)
    np.subtract(W, centre, out=padded[:k])
    norms = np.einsum("kd,kd->k", padded, padded)
    norms[k:] = np.inf
    groups = np.multiply(padded.reshape(-1, GROUP, d).transpose(0, 2, 1), -2, order="C")
    return Packed(W, centre.astype(dtype), groups, norms, float(np.finfo(dtype).eps * (4 + d**0.5)))


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that start at a cache line, so that no register straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def workspace(vectors: int, dtype: np.dtype) -> Array:
    """Room for some vectors."""
    return aligned((vectors * BYTES // np.dtype(dtype).itemsize,), dtype)


@helper
def _load_eight(X: Array, starts: tuple[int, ...], centre: Array, tile: Array, lane: int) -> None:
    d = X.shape[1]
    if d >= 4:
        for f in range(0, d, 4):
            transpose(X, starts, f if f + 4 <= d else d - 4, centre, tile, lane)
    else:
        for f in range(d):
            for r in range(8):
                tile[np.uintp(f * lanes(X) + lane + r)] = X.flat[starts[r] + f] - centre[f]


@helper
def load_tile(X: Array, start: int, centre: Array, tile: Array) -> int:
    """Transpose centred rows from `start` into `tile`; return how many there were.

    Spare lanes hold one of the rows again, or what they held before.
    """
    width, d = lanes(X), X.shape[1]
    count, last = width if start + width <= len(X) else len(X) - start, X.size - d
    for lane in range(0, count, 8):
        a = (start + lane) * d
        starts = (
            a,
            min(a + d, last),
            min(a + 2 * d, last),
            min(a + 3 * d, last),
            min(a + 4 * d, last),
            min(a + 5 * d, last),
            min(a + 6 * d, last),
            min(a + 7 * d, last),
        )
        _load_eight(X, starts, centre, tile, lane)
    return count


@helper
def gather_tile(X: Array, rows: Array, start: int, centre: Array, tile: Array) -> int:
    """`load_tile` for the rows `rows[start:]`, whose length is a multiple of eight."""
    width, d = lanes(X), X.shape[1]
    count = width if start + width <= len(rows) else len(rows) - start
    for lane in range(0, count, 8):
        r = start + lane
        starts = (
            rows[r] * d,
            rows[r + 1] * d,
            rows[r + 2] * d,
            rows[r + 3] * d,
            rows[r + 4] * d,
            rows[r + 5] * d,
            rows[r + 6] * d,
            rows[r + 7] * d,
        )
        _load_eight(X, starts, centre, tile, lane)
    return count


@helper
def squared_lengths(tile: Array, d: int, out: Array, at: int) -> None:
    """Store the squared length of each row of `tile` in the vector at `at`."""
    total = constant(tile, 0)
    for f in range(d):
        x = load(tile, f * lanes(tile))
        total = fma(x, x, total)
    store(out, at, total)


@helper
def score(tile: Array, groups: Array, norms: Array, first: int, out: Array) -> int:
    """Store one vector of scores for each prototype of the panel from `first`; return how many."""
    width, d = lanes(tile), groups.shape[1]
    count = PANEL if first + PANEL <= len(norms) else len(norms) - first
    for j in range(first, first + count, GROUP):
        s0, s1, s2 = broadcast(norms, j), broadcast(norms, j + 1), broadcast(norms, j + 2)
        s3, s4, s5 = broadcast(norms, j + 3), broadcast(norms, j + 4), broadcast(norms, j + 5)
        for f in range(d):
            x, at = load(tile, f * width), j * d + f * GROUP
            s0 = fma(x, broadcast(groups, at), s0)
            s1 = fma(x, broadcast(groups, at + 1), s1)
            s2 = fma(x, broadcast(groups, at + 2), s2)
            s3 = fma(x, broadcast(groups, at + 3), s3)
            s4 = fma(x, broadcast(groups, at + 4), s4)
            s5 = fma(x, broadcast(groups, at + 5), s5)
        at = (j - first) * width
        store(out, at, s0)
        store(out, at + width, s1)
        store(out, at + 2 * width, s2)
        store(out, at + 3 * width, s3)
        store(out, at + 4 * width, s4)
        store(out, at + 5 * width, s5)
    return count


@helper
def squared_distance(X: Array, i: SupportsIndex, W: Array, j: SupportsIndex) -> float:
    """|X[i] − W[j]|², from differences and in float64."""
    total = 0.0
    for f in range(X.shape[1]):
        difference = np.float64(X[i, f] - W[j, f])
        total += difference * difference
    return total


@helper
def least(values: Array, count: int) -> int:
    """The index of the first least of the first `count` values."""
    width = lanes(values)
    whole, winner, best = count - count % width, 0, np.inf
    low = constant(values, np.inf)
    for start in range(0, whole, width):
        low = minimum(load(values, start), low)
    if whole:
        best = lowest(low)
        while winner < whole - width and not any_less(
            load(values, winner), constant(values, np.nextafter(best, np.inf))
        ):
            winner += width
        while winner < whole - 1 and values[winner] != best:
            winner += 1
    for j in range(whole, count):
        if values[j] < best:
            winner, best = j, values[j]
    return winner
