"""Greedy k-means++ (Arthur and Vassilvitskii, 2007), on rows transposed once into tiles."""

import numpy as np

from .. import Array
from ..compiler import kernel
from ..vectors.tiles import GROUP, PANEL, load_tile, score, squared_lengths, workspace
from ..vectors.vector import BYTES, broadcast, constant, fma, lanes, load, minimum, store


@kernel
def _seed(
    X: Array,
    centre: Array,
    draws: Array,
    tiles: Array,
    state: tuple[Array, Array, Array, Array, Array, Array, Array, Array],
    chosen: Array,
) -> None:
    weight, closest, lengths, scores, groups, norms, mass, candidates = state
    width, d = lanes(X), X.shape[1]
    for t in range(len(tiles)):
        load_tile(X, t * width, centre, tiles[t])
        squared_lengths(tiles[t], d, lengths, t * width)
    gains = PANEL // 2 * width  # the upper half of `scores` holds each candidate's error
    for step in range(1, len(chosen)):
        last, total = chosen[step - 1], 0.0
        for t in range(len(tiles)):
            distance = constant(X, 0)
            for f in range(d):
                at = (last // width * d + f) * width + last % width
                difference = load(tiles, (t * d + f) * width) - broadcast(tiles, at)
                distance = fma(difference, difference, distance)
            store(closest, t * width, minimum(distance, load(closest, t * width)))
            part = X.dtype.type(0)
            for lane in range(width):
                part += closest[np.uintp(t * width + lane)] * weight[np.uintp(t * width + lane)]
            total += part
            mass[t] = total
        for c in range(len(candidates)):
            target, t = draws[step, c] * total, 0
            while t < len(tiles) - 1 and mass[t] <= target:
                t += 1
            i, reached = t * width, mass[t - 1] if t else 0.0
            while i < len(X) - 1 and reached + closest[i] * weight[i] <= target:
                reached += closest[i] * weight[i]
                i += 1
            candidates[c], norms[c] = i, lengths[i]
            for f in range(d):
                groups[c // GROUP, f, c % GROUP] = -2 * (X[i, f] - centre[f])
            store(scores, gains + c * width, constant(X, 0))
        for t in range(len(tiles)):
            at = t * width
            for c in range(score(tiles[t], groups, norms, 0, scores)):
                left = minimum(load(scores, c * width) + load(lengths, at), load(closest, at))
                error = fma(left, load(weight, at), load(scores, gains + c * width))
                store(scores, gains + c * width, error)
        chosen[step], least = candidates[0], np.inf
        for c in range(len(candidates)):
            total = 0.0
            for lane in range(width):
                total += scores[gains + c * width + lane]
            if total < least:
                chosen[step], least = candidates[c], total


def greedy_seeds(X: Array, weight: Array, count: int, rng: np.random.Generator) -> Array:
    """Indices of `count` rows that spread over `X`. They repeat only if `X` has too few."""
    (n, d), dtype = X.shape, X.dtype
    width = BYTES // X.itemsize
    n_tiles, trials = -(-n // width), GROUP
    padded, closest, lengths = (workspace(n_tiles, dtype) for _ in range(3))
    padded[:n], closest[:] = weight, np.inf
    state = (
        *(padded, closest, lengths, workspace(PANEL, dtype)),
        *(np.empty((trials // GROUP, d, GROUP), dtype), np.empty(trials, dtype)),
        *(np.empty(n_tiles), np.empty(trials, np.intp)),
    )
    chosen = np.empty(count, np.intp)
    chosen[0] = np.searchsorted(np.cumsum(weight), rng.random() * weight.sum()).clip(max=n - 1)
    tiles = workspace(n_tiles * d, dtype).reshape(n_tiles, -1)
    centre = X[:: n // 256 + 1].mean(axis=0)
    _seed(X, centre, rng.random((count, trials)), tiles, state, chosen)
    return chosen
