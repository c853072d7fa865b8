"""The clusters of an agglomeration, held either as centres or as a matrix of distances.

Both say which cluster is `nearest` to another, and `merge` two into the second one's place.
"""

import numpy as np

from .. import Array
from ..compiler import helper, kernel
from ..vectors.tiles import least, workspace
from ..vectors.vector import BYTES, broadcast, constant, fma, lanes, load, store

SINGLE, COMPLETE, AVERAGE, WARD, CENTROID = range(5)


@kernel
def _scan(
    tiles: Array, sizes: Array, count: int, slot: int, ward: bool, backward: bool, out: Array
) -> int:
    width, d = lanes(tiles), tiles.shape[1]
    start_of_slot, size = slot // width * d * width + slot % width, broadcast(sizes, slot)
    last = (count - 1) // (2 * width) * 2 * width
    for step in range(0, count, 2 * width):  # two tiles at once hide the latency of a sum
        start = last - step if backward else step
        first = second = constant(tiles, 0)
        for f in range(d):
            x = broadcast(tiles, start_of_slot + f * width)
            a = load(tiles, start * d + f * width) - x
            b = load(tiles, (start + width) * d + f * width) - x
            first, second = fma(a, a, first), fma(b, b, second)
        if ward:
            a, b = load(sizes, start), load(sizes, start + width)
            first = first * ((a + a) * size / (a + size))
            second = second * ((b + b) * size / (b + size))
        store(out, start, first)
        store(out, start + width, second)
    out[slot] = np.inf
    return least(out, count)


class Centres:
    """Squared centroid or Ward distances from the clusters' means. Memory is linear in the rows."""

    def __init__(self, X: Array, kind: int) -> None:
        (n, d), self.width = X.shape, BYTES // 8
        padded = np.zeros((-(-n // (2 * self.width)) * 2 * self.width, d))
        padded[:n] = X
        self.tiles = workspace(padded.size // self.width, padded.dtype).reshape(-1, d, self.width)
        self.tiles[:] = padded.reshape(-1, self.width, d).transpose(0, 2, 1)
        self.sizes, self.scanned = np.ones(len(padded)), np.empty(len(padded))
        self.slot, self.cluster = list(range(n)), list(range(n))
        self.ward, self.backward = kind == WARD, False

    def _centre(self, slot: int) -> Array:
        return self.tiles[slot // self.width, :, slot % self.width]

    def nearest(self, i: int) -> tuple[int, float]:
        # Each scan starts where the last one ended, on what is still in cache.
        count, self.backward = len(self.cluster), not self.backward
        slot = _scan(
            self.tiles, self.sizes, count, self.slot[i], self.ward, self.backward, self.scanned
        )
        return self.cluster[slot], self.scanned[slot]

    def from_last(self, j: int) -> float:
        """The distance to `j` from the cluster last asked about."""
        return self.scanned[self.slot[j]]

    def merge(self, a: int, b: int, distance: float) -> None:
        gone, kept, last = self.slot[a], self.slot[b], len(self.cluster) - 1
        self.sizes[kept] += self.sizes[gone]
        centre = self._centre(kept)
        centre += (self._centre(gone) - centre) * (self.sizes[gone] / self.sizes[kept])
        self._centre(gone)[:], self.sizes[gone] = self._centre(last), self.sizes[last]
        self.cluster[gone], self.slot[self.cluster[last]] = self.cluster[last], gone
        self.cluster.pop()


@helper
def _combined(kind: int, to_a: float, to_b: float, merge: Array, size: float) -> float:
    """Lance and Williams: the distance from a cluster of `size` to the union of a and b."""
    a, b, apart = merge[0], merge[1], merge[2]
    if kind == AVERAGE:
        return to_a * merge[3] + to_b * (1 - merge[3])
    if kind == WARD:
        return ((a + size) * to_a + (b + size) * to_b - size * apart) / (a + b + size)
    if kind == CENTROID:
        return to_a * merge[3] + (to_b - merge[3] * apart) * (1 - merge[3])
    return to_a if (to_a < to_b) == (kind == SINGLE) else to_b


@kernel
def _catch_up(row: Array, kind: int, size: float, pairs: Array, merges: Array) -> int:
    for m in range(len(pairs)):
        a, b = pairs[m, 0], pairs[m, 1]
        row[a], row[b] = np.inf, _combined(kind, row[a], row[b], merges[m], size)
    return least(row, len(row))


@kernel
def _merge_rows(to_a: Array, to_b: Array, kind: int, merge: Array, sizes: Array) -> None:
    for j in range(len(to_a)):
        both = _combined(kind, to_a[j], to_b[j], merge, sizes[j])
        to_b[j] = both if to_a[j] + to_b[j] < np.inf else np.inf


class PairTable:
    """A square matrix of distances, squared for Ward and centroid, which is overwritten.

    Writing a column would miss the cache at every entry. So a row replays the merges that it has
    missed only when it is next needed.
    """

    def __init__(self, D: Array, kind: int) -> None:
        n = len(D)
        np.fill_diagonal(D, np.inf)
        self.D, self.kind, self.sizes = D, kind, np.ones(n)
        self.pairs, self.merges = np.empty((n, 2), np.uintp), np.empty((n, 4))
        self.seen, self.count, self.last = [0] * n, 0, 0

    def nearest(self, i: int) -> tuple[int, float]:
        missed, row = slice(self.seen[i], self.count), self.D[i]
        j = _catch_up(row, self.kind, self.sizes[i], self.pairs[missed], self.merges[missed])
        self.seen[i], self.last = self.count, i
        return j, row[j]

    def from_last(self, j: int) -> float:
        return self.D[self.last, j]

    def merge(self, a: int, b: int, distance: float) -> None:
        for i in (a, b):
            if self.seen[i] < self.count:
                self.nearest(i)
        sizes, m = self.sizes, self.count
        self.pairs[m] = a, b
        self.merges[m] = sizes[a], sizes[b], distance, sizes[a] / (sizes[a] + sizes[b])
        _merge_rows(self.D[a], self.D[b], self.kind, self.merges[m], sizes)
        sizes[b] += sizes[a]
        self.count = self.seen[b] = m + 1
