"""The likelihood of a row's class, from the distance to each class's nearest prototype."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .. import Array
from ..chunks.rows import Chunk
from ..compiler import helper, kernel
from ..vectors.elementary import exp, log
from ..vectors.tiles import workspace
from ..vectors.vector import BYTES, constant, if_equal, lanes, load, maximum, minimum, store
from .soft import fetch, put_back

_BLOCK = 256  # rows whose projections and distances stay in cache


class Rule(NamedTuple):
    """p ∝ (`floor` + d)^−`power`; class c has the prototypes from `edges[c]` to `edges[c + 1]`."""

    floor: float
    power: float
    edges: Array


@kernel
def _least(D: Array, edges: Array, least: Array, winners: Array) -> None:
    for c in range(len(edges) - 1):
        low, winner = least[c], winners[c]
        low[:], winner[:] = np.inf, 0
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
    least = np.empty((len(edges) - 1, D.shape[1]), D.dtype)
    winners = np.empty(least.shape, np.int32)
    _least(D, edges, least, winners)
    return least, winners


@kernel
def _power_pull(
    D: Array, y: Array, weight: Array, floor: float, power: float, space: tuple[Array, ...]
) -> float:
    tile, ratios, classes, weights, factor = space
    width, n, one, zero = lanes(D), D.shape[1], constant(D, 1), constant(D, 0)
    cost = 0.0
    for start in range(0, n, width):
        count = min(width, n - start)
        for lane in range(count):
            classes[lane], weights[lane] = y[start + lane], weight[start + lane]
        fetch(D, start, tile)
        low, own_class = load(tile, 0), load(classes, 0)
        for c in range(1, len(D)):
            low = minimum(load(tile, c * width), low)
        low = low + constant(D, floor)
        total = own = zero
        for c in range(len(D)):
            ratio = maximum(low / (load(tile, c * width) + constant(D, floor)), constant(D, 1e-30))
            if power == 8:  # the default, without a logarithm
                square = ratio * ratio
                term = (square * square) * (square * square)
            else:
                term = exp(log(ratio) * constant(D, power))
            store(tile, c * width, term)
            store(ratios, c * width, ratio)
            own = if_equal(own_class, constant(D, c), ratio, own)
            total = total + term
        inverse = one / total
        for c in range(len(D)):
            error = if_equal(own_class, constant(D, c), one, zero) - load(tile, c * width) * inverse
            store(tile, c * width, error * load(ratios, c * width))
        store(factor, start, constant(D, power) * load(weights, 0) / low)
        put_back(tile, factor, D, start)
        store(ratios, 0, (log(total) - constant(D, power) * log(own)) * load(weights, 0))
        for lane in range(count):
            cost += ratios[lane]
    return cost


def _power_space(classes: int, rows: int, dtype: np.dtype) -> tuple[Array, ...]:
    width = BYTES // dtype.itemsize
    ends = np.cumsum([classes, classes, 1, 1]) * width
    whole = workspace(2 * classes + 3 + rows // width, dtype)
    return tuple(whole[start:end] for start, end in pairwise([0, *ends.tolist(), len(whole)]))


def power_pull(D: Array, y: Array, weight: Array, floor: float, power: float) -> float:
    """−Σ `weight` ln p(y), for p ∝ (`floor` + d)^−`power`. The distances `D` (classes, rows) are
    overwritten with its derivatives by them."""
    return _power_pull(D, y, weight, floor, power, _power_space(len(D), D.shape[1], D.dtype))


@kernel
def _pull_nearest(D: Array, chunk: Chunk, rule: Rule, space: tuple[Array, ...]) -> float:
    """`_power_pull`, where the rows of `D` are prototypes."""
    if (np.diff(rule.edges) == 1).all():
        return _power_pull(D, chunk.y, chunk.weight, rule.floor, rule.power, space)
    least = np.empty((len(rule.edges) - 1, D.shape[1]), D.dtype)
    winners = np.empty(least.shape, np.int32)
    _least(D, rule.edges, least, winners)
    cost = _power_pull(least, chunk.y, chunk.weight, rule.floor, rule.power, space)
    D[:] = 0
    for c in range(len(least)):
        for i in range(D.shape[1]):
            D[winners[c, i], i] += least[c, i]
    return cost


@helper
def _block(chunk: Chunk, start: int) -> Chunk:
    end = start + _BLOCK
    return Chunk(chunk.X[start:end], chunk.y[start:end], chunk.weight[start:end])


@helper
def _add(part: Array, total: Array) -> None:
    for i in range(len(part)):
        for j in range(part.shape[1]):
            total[i, j] += part[i, j]


@kernel
def _matrix_pass(
    chunk: Chunk,
    omega: Array,
    centre: Array,
    P: Array,
    rule: Rule,
    space: tuple[Array, ...],
    sums: tuple[Array, Array],
) -> float:
    """A row's features are z = Ωx − `centre`, |z|² and 1, so that `P` times them is its distances.

    Add the gradients by `P` and by Ω to the `sums`.
    """
    rank, cost, dtype = len(centre), 0.0, chunk.X.dtype
    by_P, by_omega = np.empty(P.shape, dtype), np.empty(omega.shape, dtype)
    features, slopes = np.empty((rank + 2) * _BLOCK, dtype), np.empty((rank + 2) * _BLOCK, dtype)
    distances = np.empty(len(P) * _BLOCK, dtype)
    for start in range(0, len(chunk.X), _BLOCK):
        block = _block(chunk, start)
        count = len(block.X)
        Z = features[: (rank + 2) * count].reshape(rank + 2, count)
        by_Z = slopes[: Z.size].reshape(Z.shape)
        D = distances[: len(P) * count].reshape(len(P), count)
        np.dot(omega, block.X.T, Z[:rank])
        lengths = Z[rank]
        lengths[:], Z[rank + 1] = 0, 1
        for f in range(rank):
            z = Z[f]
            for i in range(count):
                z[i] -= centre[f]
                lengths[i] += z[i] * z[i]
        np.dot(P, Z, D)
        cost += _pull_nearest(D, block, rule, space)
        np.dot(D, Z.T, by_P)
        np.dot(P.T, D, by_Z)
        by_lengths = by_Z[rank]
        for f in range(rank):
            z, by_z = Z[f], by_Z[f]
            for i in range(count):
                by_z[i] += (z[i] + z[i]) * by_lengths[i]
        np.dot(by_Z[:rank], block.X, by_omega)
        _add(by_P, sums[0])
        _add(by_omega, sums[1])
    return cost


@kernel
def _diagonal_pass(
    chunk: Chunk,
    relevances: Array,
    centre: Array,
    P: Array,
    rule: Rule,
    space: tuple[Array, ...],
    sums: tuple[Array, Array],
) -> float:
    """The same for the features z = x − `centre`, Σ λ z² and 1, and the gradient by λ."""
    columns, cost, dtype = len(centre), 0.0, chunk.X.dtype
    by_P, features = np.empty(P.shape, dtype), np.empty((_BLOCK, columns + 2), dtype)
    distances, by_relevances = np.empty(len(P) * _BLOCK, dtype), sums[1]
    for start in range(0, len(chunk.X), _BLOCK):
        block = _block(chunk, start)
        count = len(block.X)
        Z, D = features[:count], distances[: len(P) * count].reshape(len(P), count)
        for i in range(count):
            x, z, length = block.X[i], Z[i], dtype.type(0)
            for f in range(columns):
                z[f] = x[f] - centre[f]
                length += relevances[f] * z[f] * z[f]
            z[columns], z[columns + 1] = length, 1
        np.dot(P, Z.T, D)
        cost += _pull_nearest(D, block, rule, space)
        np.dot(D, Z, by_P)
        _add(by_P, sums[0])
        for i in range(count):
            z, by_length = Z[i], D[:, i].sum()
            for f in range(columns):
                by_relevances[f] += by_length * z[f] * z[f]
    return cost


def _coefficients(slopes: Array, constants: Array, dtype: np.dtype) -> Array:
    """`P`, for distances of |z|² − 2 z · slope + constant."""
    P = np.empty((len(slopes), slopes.shape[1] + 2), dtype)
    P[:, :-2], P[:, -2], P[:, -1] = -2 * slopes, 1, constants
    return P


def likelihood_sums(
    chunk: Chunk, omega: Array, W: Array, offsets: Array, rule: Rule
) -> tuple[float, Array, Array, Array]:
    """`power_pull` under the distance |Ω (x − w)|² + offset.

    `omega` is a matrix, or a vector for a diagonal one. Returns the summed cost of the chunk, and
    its gradients by `W`, by Ω and by the `offsets`.
    """
    dtype, is_diagonal = chunk.X.dtype, omega.ndim == 1
    points = W if is_diagonal else W @ omega.T
    centre = points[0].astype(dtype)  # any point amid the rows keeps the terms small
    points = points - centre
    slopes = points * omega**2 if is_diagonal else points
    P = _coefficients(slopes, (slopes * points).sum(axis=1) + offsets, dtype)
    weights = np.ascontiguousarray(omega**2 if is_diagonal else omega, dtype)
    by_P, by_weights = sums = np.zeros(P.shape), np.zeros(omega.shape)
    space = _power_space(len(rule.edges) - 1, _BLOCK, dtype)
    run = _diagonal_pass if is_diagonal else _matrix_pass
    cost = run(chunk, weights, centre, P, rule, space, sums)
    pulled, by_offsets = by_P[:, :-2], by_P[:, -1]
    by_points = 2 * (by_offsets[:, None] * points - pulled)
    if not is_diagonal:
        return cost, by_points @ omega, by_weights + by_points.T @ W, by_offsets
    by_weights += ((by_points / 2 - pulled) * points).sum(axis=0)
    return cost, by_points * omega**2, 2 * omega * by_weights, by_offsets
