"""The squared Euclidean distance over the entries that a row has, in float64 and from differences.

A row that has no entries is measured from a `blank` row instead.
"""

import numpy as np

from .. import Array
from ..compiler import helper, kernel
from ..vectors.tiles import GROUP, Packed, load_tile, workspace
from ..vectors.vector import (
    BYTES,
    broadcast,
    constant,
    fma,
    if_equal,
    if_less,
    lanes,
    load,
    maximum,
    minimum,
    store,
)

_AT_ONCE = GROUP // 2  # prototypes; the sums of a whole group would not stay in registers


def gappy_rows(X: Array) -> Array:
    """A mask. A sum is several times as quick as `any` along short rows."""
    return np.isnan(np.einsum("nd->n", X))


@helper
def _mark_gaps(tile: Array, blank: Array, present: Array) -> None:
    """Make `tile` 2x, and `present` 1; both are 0 at a gap."""
    width, zero, one = lanes(tile), constant(tile, 0), constant(tile, 1)
    has_any = zero
    for f in range(len(blank)):
        x = load(tile, f * width)
        has_any = maximum(has_any, if_equal(x, x, one, zero))
    for f in range(len(blank)):
        x = if_equal(has_any, one, load(tile, f * width), broadcast(blank, f))
        store(present, f * width, if_equal(x, x, one, zero))
        store(tile, f * width, if_equal(x, x, x + x, zero))


@helper
def _three_distances(tile: Array, present: Array, groups: Array, first: int, out: Array) -> None:
    """Store a vector of distances for each of the three prototypes from `first`."""
    width, d = lanes(tile), groups.shape[1]
    start = (first - first % GROUP) * d + first % GROUP
    s0 = s1 = s2 = constant(tile, 0)
    for f in range(d):
        x, has, at = load(tile, f * width), load(present, f * width), start + f * GROUP
        a0 = fma(has, broadcast(groups, at), x)
        a1 = fma(has, broadcast(groups, at + 1), x)
        a2 = fma(has, broadcast(groups, at + 2), x)
        s0, s1, s2 = fma(a0, a0, s0), fma(a1, a1, s1), fma(a2, a2, s2)
    quarter = constant(tile, 0.25)  # `groups` hold −2w, so each difference was doubled
    store(out, 0, s0 * quarter)
    store(out, width, s1 * quarter)
    store(out, 2 * width, s2 * quarter)


@kernel
def _search(
    X: Array, p: Packed, blank: Array, room: tuple[Array, Array, Array], winners: Array, out: Array
) -> None:
    """Find the `winners`, and fill `out` (prototypes, rows) if it has room."""
    (tile, present, found), width, k = room, lanes(X), len(p.W)
    for start in range(0, len(X), width):
        count = load_tile(X, start, p.centre, tile)
        _mark_gaps(tile, blank, present)
        best, winner = constant(X, np.inf), constant(X, 0)
        for first in range(0, k, _AT_ONCE):
            _three_distances(tile, present, p.groups, first, found)
            for j in range(first, min(first + _AT_ONCE, k)):
                distance = load(found, (j - first) * width)
                winner = if_less(distance, best, constant(X, j), winner)
                best = minimum(distance, best)
                if out.size:
                    store(out, j * out.shape[1] + start, distance)
        store(found, 0, winner)
        for lane in range(count):
            winners[start + lane] = np.intp(found[lane])


def _searched(X: Array, packed: Packed, blank: Array, out: Array) -> Array:
    X = np.require(X, np.float64, ["C", "W"])
    tile, present = workspace(X.shape[1], X.dtype), workspace(X.shape[1], X.dtype)
    room = tile, present, workspace(_AT_ONCE, X.dtype)
    winners = np.empty(len(X), np.intp)
    _search(X, packed, blank - packed.centre, room, winners, out)
    return winners


def nearest_over_present(X: Array, packed: Packed, blank: Array) -> Array:
    """Each row's nearest prototype. These are `packed` for float64."""
    return _searched(X, packed, blank, np.empty((0, 0)))


def distances_over_present(X: Array, packed: Packed, blank: Array) -> Array:
    """(rows, prototypes), with each prototype's contiguous."""
    width = BYTES // 8  # whole vectors are stored
    out = np.empty((len(packed.W), len(X) + -len(X) % width))
    _searched(X, packed, blank, out)
    return out[:, : len(X)].T


@kernel
def _add_present(
    X: Array, weight: Array, W: Array, winners: Array, offsets: Array, mass: Array, squares: Array
) -> None:
    for i in range(len(X)):
        j, part, square = np.uintp(winners[i]), weight[i], 0.0
        for f in range(X.shape[1]):
            is_present = X[i, f] == X[i, f]
            difference = X[i, f] - W[j, f] if is_present else 0.0
            offsets[j, f] += part * difference
            mass[j, f] += part if is_present else 0.0
            square += difference * difference
        squares[i] = square


def present_sums(X: Array, weight: Array, W: Array, winners: Array) -> tuple[Array, Array, Array]:
    """For each prototype w and each column, over its rows x that have it: Σ (x − w) and Σ 1, both
    weighted. And each row's |x − w|², which is 0 for a row without entries."""
    offsets, mass, squares = np.zeros(W.shape), np.zeros(W.shape), np.empty(len(X))
    _add_present(X, weight, np.require(W, np.float64, ["C", "W"]), winners, offsets, mass, squares)
    return offsets, mass, squares
