"""Lloyd's step with Hamerly's (2010) bounds, which skip the rows that cannot have changed."""

import math

import numpy as np

from .. import Array
from ..chunks.rows import Rows
from ..chunks.threads import in_order
from ..compiler import kernel
from ..vectors.tiles import squared_distance
from .coarse import Searcher


@kernel
def _doubtful(
    winners: Array, upper: Array, lower: Array, moved: Array, rival: Array, index: Array
) -> int:
    """Loosen each row's bounds by how far the centres `moved`; list the rows where they cross."""
    count = 0
    for i in range(len(winners)):
        j = np.uintp(winners[i])
        upper[i] += moved[j]
        lower[i] -= rival[j]
        index[count] = i
        count += upper[i] >= lower[i]
    return count


@kernel
def _reassign(
    X: Array,
    weight: Array,
    index: Array,
    found: tuple[Array, Array],
    W: Array,
    origin: Array,
    bounds: tuple[Array, Array, Array],
    sums: Array,
) -> None:
    """Record the search of the rows `index`; move each changed row between the clusters' sums."""
    (new, runner_up), (winners, upper, lower), d = found, bounds, X.shape[1]
    for r in range(len(index)):
        i, j, old = np.uintp(index[r]), np.uintp(new[r]), winners[index[r]]
        upper[i] = math.sqrt(squared_distance(X, i, W, j)) * (1 + 1e-6)
        lower[i] = math.sqrt(runner_up[r])
        if old != new[r]:
            winners[i], part, length = new[r], weight[i], 0.0
            for f in range(d):
                offset = X[i, f] - origin[f]
                sums[j, f] += part * offset
                sums[old, f] -= part * offset
                length += offset * offset
            for column, amount in ((d, part), (d + 1, part * length), (d + 2, 1.0)):
                sums[j, column] += amount
                sums[old, column] -= amount


class BoundedSums:
    """`winner_sums` of the same rows for one set of centres after another."""

    def __init__(self, rows: Rows, W: Array) -> None:
        (k, d), n = W.shape, len(rows)
        self.rows, self.W, self.origin = rows, W.astype(rows.X.dtype), np.median(W, axis=0)
        # Rows begin in a spare cluster k. Columns: Σ (x − origin), weight, Σ |x − origin|², count.
        self.winners, self.sums = np.full(n, k, np.int32), np.zeros((k + 1, d + 3))
        self.upper, self.lower = np.ones(n), np.zeros(n)
        self.searched = n

    def __call__(self, W: Array) -> tuple[Array, Array, Array]:
        search = Searcher(W, self.rows.X.dtype)
        packed = search.packed
        moved = np.r_[np.linalg.norm((packed.W - self.W).astype(np.float64), axis=1), 0.0]
        second, most = np.sort(moved)[-2:]
        rival, self.W = np.full(len(moved), most), packed.W
        rival[moved.argmax()] = second
        parts = self.rows.parts(1, W.size, most_rows=65_536)
        # When few rows are searched, waking a thread costs more than it saves.
        n_jobs = self.rows.n_jobs if self.searched * (W.size + 300) > 5e6 else 1
        self.searched = 0
        for change, count in in_order(
            lambda p: self._update(p, search, moved, rival), parts, n_jobs
        ):
            self.sums += change
            self.searched += count
        self.sums[self.sums[:, -1] == 0] = 0
        first, mass, second = self.sums[:-1, :-3], self.sums[:-1, -3], self.sums[:-1, -2]
        shift = packed.W - self.origin
        offsets = first - mass[:, None] * shift
        return offsets, mass.copy(), np.maximum(second - ((first + offsets) * shift).sum(axis=1), 0)

    def _update(
        self, part: slice, search: Searcher, moved: Array, rival: Array
    ) -> tuple[Array, int]:
        X, _, weight = self.rows.chunk(part)
        bounds = self.winners[part], self.upper[part], self.lower[part]
        index, change = np.empty(len(X), np.intp), np.zeros_like(self.sums)
        index = index[: _doubtful(*bounds, moved, rival, index)]
        if len(index):
            found = search(X, index)
            _reassign(X, weight, index, found, search.packed.W, self.origin, bounds, change)
        return change, len(index)
