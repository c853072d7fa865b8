"""Exact nearest prototypes under the Euclidean distance.

Scores shortlist; wherever rounding could change the answer, differences decide.
"""

import numpy as np

from .. import Array
from ..compiler import helper, kernel
from ..vectors.tiles import (
    PANEL,
    Packed,
    gather_tile,
    load_tile,
    score,
    squared_distance,
    squared_lengths,
    workspace,
)
from ..vectors.vector import any_less, constant, if_less, lanes, load, maximum, minimum, store


@helper
def _by_differences(X: Array, i: int, W: Array) -> int:
    winner, best = 0, np.inf
    for j in range(len(W)):
        distance = squared_distance(X, i, W, j)
        if distance < best:
            winner, best = j, distance
    return winner


@kernel
def _nearest(
    X: Array, rows: Array, p: Packed, tile: Array, scores: Array, winners: Array, runner_up: Array
) -> None:
    width, groups, norms, W, centre = lanes(X), p.groups, p.norms, p.W, p.centre
    one = constant(X, 1)
    for start in range(0, len(rows), width):
        count = gather_tile(X, rows, start, centre, tile)
        best = second = constant(X, np.inf)
        winner = index = constant(X, 0)
        for first in range(0, len(norms), PANEL):
            for j in range(score(tile, groups, norms, first, scores)):
                s = load(scores, j * width)
                winner = if_less(s, best, index, winner)
                second = minimum(second, maximum(s, best))
                best = minimum(s, best)
                index = index + one
        squared_lengths(tile, X.shape[1], scores, width)
        length = load(scores, width)
        error = constant(X, p.rounding) * (length + length + length + best)
        store(scores, 0, if_less(error + error, second - best, winner, constant(X, -1)))
        store(scores, width, maximum(second + length - error - error, constant(X, 0)))
        for lane in range(count):
            winners[start + lane] = np.int32(scores[lane])
            runner_up[start + lane] = scores[width + lane]
        for r in range(start, start + count):
            if winners[r] < 0:
                winners[r], runner_up[r] = _by_differences(X, rows[r], W), 0


def in_eights(rows: Array) -> Array:
    """These indices, with as many 0s after them as `gather_tile` needs."""
    padded = np.zeros(len(rows) + -len(rows) % 8, np.intp)
    padded[: len(rows)] = rows
    return padded


def nearest(X: Array, packed: Packed, rows: Array | None = None) -> tuple[Array, Array]:
    """For all or some `rows`: the nearest prototype, and a lower bound on d² to any other."""
    rows = np.arange(len(X)) if rows is None else rows
    count, padded = len(rows), in_eights(rows)
    winners, runner_up = np.empty(len(padded), np.intp), np.empty(len(padded), X.dtype)
    tile, scores = workspace(X.shape[1], X.dtype), workspace(PANEL, X.dtype)
    _nearest(X, padded, packed, tile, scores, winners, runner_up)
    return winners[:count], runner_up[:count]


@kernel
def _distances_to(X: Array, W: Array, index: Array, out: Array) -> None:
    for i in range(len(X)):
        out[i] = squared_distance(X, i, W, index[i])


def distances_to(X: Array, W: Array, index: Array) -> Array:
    """|X[i] − W[index[i]]|², from differences."""
    out = np.empty(len(X))
    _distances_to(X, W, index, out)
    return out


@kernel
def _neighbours(
    X: Array, p: Packed, tile: Array, scores: Array, state: Array, index: Array, found: Array
) -> None:
    width, last = lanes(X), index.shape[1] - 1
    groups, norms, W = p.groups, p.norms, p.W
    for start in range(0, len(X), width):
        count = load_tile(X, start, p.centre, tile)
        squared_lengths(tile, X.shape[1], state, width)
        for lane in range(width):  # a score under its lane's limit may be a neighbour
            state[lane] = np.inf if lane < count else -np.inf
        for first in range(0, len(norms), PANEL):
            scored = score(tile, groups, norms, first, scores)
            low = load(scores, 0)
            for j in range(1, scored):
                low = minimum(load(scores, j * width), low)
            if not any_less(low, load(state, 0)):
                continue
            for j in range(scored):
                if not any_less(load(scores, j * width), load(state, 0)):
                    continue
                for lane in range(count):
                    if not scores[j * width + lane] < state[lane]:
                        continue
                    i, place = start + lane, last
                    distance = squared_distance(X, i, W, first + j)
                    if distance >= found[i, last]:
                        continue
                    while place > 0 and found[i, place - 1] > distance:
                        found[i, place], index[i, place] = found[i, place - 1], index[i, place - 1]
                        place -= 1
                    found[i, place], index[i, place] = distance, first + j
                    length, reach = state[width + lane], found[i, last]
                    state[lane] = reach - length + 2 * p.rounding * (2 * length + reach)


def neighbours(X: Array, packed: Packed, count: int) -> tuple[Array, Array]:
    """The `count` nearest prototypes of each row, nearest first, and their squared distances."""
    index, found = np.zeros((len(X), count), np.intp), np.full((len(X), count), np.inf)
    tile, scores = workspace(X.shape[1], X.dtype), workspace(PANEL, X.dtype)
    _neighbours(X, packed, tile, scores, workspace(2, X.dtype), index, found)
    return index, found


@kernel
def fill_distances(X: Array, p: Packed, tile: Array, scores: Array, out: Array) -> None:
    width, groups, norms, W = lanes(X), p.groups, p.norms, p.W
    for start in range(0, len(X), width):
        count = load_tile(X, start, p.centre, tile)
        squared_lengths(tile, X.shape[1], scores, 0)
        length = load(scores, 0)
        # Below this, a distance has lost more than half of its digits to cancellation.
        doubtful = length * constant(X, np.sqrt(p.rounding))
        for first in range(0, len(W), PANEL):
            scored = score(tile, groups, norms, first, scores)
            for j in range(first, first + scored if first + scored < len(W) else len(W)):
                distance = load(scores, (j - first) * width) + length
                if count == width and not any_less(distance, doubtful):
                    store(out, j * len(X) + start, distance)
                else:
                    for i in range(start, start + count):
                        out[j, i] = squared_distance(X, i, W, j)


def all_distances(X: Array, packed: Packed) -> Array:
    """Squared distances of a chunk, (rows, prototypes), with each prototype's contiguous."""
    out = np.empty((len(packed.W), len(X)), X.dtype)
    fill_distances(X, packed, workspace(X.shape[1], X.dtype), workspace(PANEL, X.dtype), out)
    return out.T
