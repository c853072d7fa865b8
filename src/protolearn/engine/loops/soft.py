"""Spread each row over all prototypes.

Arrays are (rows, prototypes), and are overwritten if laid out as `all_distances` lays out its own.
"""

import numpy as np

from .. import Array
from ..compiler import helper, kernel
from ..vectors.elementary import exp, log
from ..vectors.tiles import PANEL, Packed, workspace
from ..vectors.vector import BYTES, constant, lanes, load, maximum, minimum, store
from .nearest import fill_distances

_BLOCK = 64  # rows whose distances stay in the first-level cache


@helper
def fetch(L: Array, start: int, tile: Array) -> None:
    width, (k, n) = lanes(L), L.shape
    for j in range(k):
        if start + width <= n:
            store(tile, j * width, load(L, j * n + start))
        else:
            for i in range(start, n):
                tile[j * width + i - start] = L[j, i]


@helper
def put_back(tile: Array, factor: Array, L: Array, start: int) -> None:
    """Store `tile` times the vector at `factor[start]`."""
    width, (k, n) = lanes(L), L.shape
    for j in range(k):
        if start + width <= n:
            store(L, j * n + start, load(tile, j * width) * load(factor, start))
        else:
            for i in range(start, n):
                L[j, i] = tile[j * width + i - start] * factor[i]


@kernel
def softmax_columns(L: Array, tile: Array, top: Array, share: Array) -> None:
    """In place; each column's log-sum-exp is `top` − ln `share`."""
    width = lanes(L)
    for start in range(0, L.shape[1], width):
        fetch(L, start, tile)
        high, total = load(tile, 0), constant(L, 0)
        for j in range(1, len(L)):
            high = maximum(load(tile, j * width), high)
        for j in range(len(L)):
            term = exp(load(tile, j * width) - high)
            store(tile, j * width, term)
            total = total + term
        store(top, start, high)
        store(share, start, constant(L, 1) / total)
        put_back(tile, share, L, start)


def softmax(logits: Array) -> tuple[Array, Array]:
    """Each row of `logits` as shares that sum to 1, and its log-sum-exp."""
    L = np.ascontiguousarray(logits.T)
    n = L.shape[1]
    top, share = np.empty((2, n + 64), L.dtype)
    softmax_columns(L, workspace(len(L), L.dtype), top, share)
    return L.T, top[:n] - np.log(share[:n], dtype=np.float64)


@kernel
def _fuzzy(D: Array, m: float, raised: bool, tile: Array, factor: Array, cost: Array) -> None:
    width, tiny = lanes(D), constant(D, 1e-35 if D.itemsize == 4 else 1e-300)
    for start in range(0, D.shape[1], width):
        fetch(D, start, tile)
        low, total = load(tile, 0), constant(D, 0)
        for j in range(1, len(D)):
            low = minimum(load(tile, j * width), low)
        low = maximum(low, tiny)  # a row on a centre has a ratio of 1 there, and 0 elsewhere
        for j in range(len(D)):
            ratio = maximum(low / maximum(load(tile, j * width), tiny), tiny)
            term = ratio if m == 2 else exp(log(ratio) * constant(D, 1 / (m - 1)))
            store(tile, j * width, term * ratio if raised else term)
            total = total + term
        power = exp(log(total) * constant(D, -m))
        store(factor, start, power if raised else constant(D, 1) / total)
        store(cost, start, low * total * power)
        put_back(tile, factor, D, start)


def fuzzy_shares(distances: Array, m: float, raised: bool) -> tuple[Array, Array]:
    """Memberships u ∝ d^(−1 / (m − 1)), or u^m if `raised`; and each row's Σ u^m d."""
    D = np.ascontiguousarray(distances.T)
    factor, cost = np.empty((2, D.shape[1] + 64), D.dtype)
    _fuzzy(D, float(m), raised, workspace(len(D), D.dtype), factor, cost)
    return D.T, cost[: D.shape[1]]


@kernel
def _fuzzy_pass(
    X: Array, weight: Array, packed: Packed, m: float, space: tuple[Array, ...], sums: Array
) -> float:
    tile, scores, spare, factor, cost, pulls, offsets, products = space
    (k, d), total = packed.W.shape, 0.0
    part = products[: sums.size].reshape(k, d + 1)
    for start in range(0, len(X), _BLOCK):
        count = min(_BLOCK, len(X) - start)
        D = pulls[: k * count].reshape(k, count)
        near = offsets[: count * (d + 1)].reshape(count, d + 1)
        fill_distances(X[start : start + count], packed, tile, scores, D)
        _fuzzy(D, m, True, spare, factor, cost)
        for i in range(count):
            row_weight = weight[start + i]
            for f in range(d):
                near[i, f] = row_weight * (X[start + i, f] - packed.centre[f])
            near[i, d] = row_weight
            total += row_weight * cost[i]
        np.dot(D, near, part)
        for j in range(k):
            for f in range(d + 1):
                sums[j, f] += part[j, f]
    return total


def fuzzy_sums(X: Array, weight: Array, packed: Packed, m: float) -> tuple[Array, Array, float]:
    """For each prototype Σ u^m (x − `packed.centre`) and Σ u^m; and the cost.

    Rows are complete and the distance is Euclidean, so one pass on blocks in cache does it all.
    """
    (k, d), per_block = packed.W.shape, _BLOCK * X.itemsize // BYTES
    sizes = d, PANEL, k, per_block, per_block, k * per_block, (d + 1) * per_block, k * (d + 1)
    space, sums = tuple(workspace(size, X.dtype) for size in sizes), np.zeros((k, d + 1))
    cost = _fuzzy_pass(X, weight, packed, m, space, sums)
    return sums[:, :d], sums[:, d:], cost
