"""The order in which clusters split. A split gives a mask of one part, and the parent's height."""

from collections.abc import Callable

import numpy as np

from ..engine import Array
from ..runtime.progress import track
from .merging import Merges

Division = Callable[[Array], tuple[Array, float]]
_POWER_STEPS = 8  # toward the principal axis, which is only a start
_LLOYD_STEPS = 20  # at most; from a good cut, 2-means mostly settles sooner
_ROWS_AT_ONCE = 256  # so that a cluster's part of the matrix is never copied whole


def top_down(split: Division, n: int) -> Merges:
    """Split down to single rows; return the splits as merges, lowest first."""
    merges: Merges = []
    stack = [(np.arange(n), np.inf)]
    for _ in track(range(n - 1), "Splitting"):
        members, ceiling = stack.pop()
        part, height = split(members)
        if part.all() or not part.any():  # equal rows
            part = np.arange(len(members)) < len(members) // 2
        halves = members[part], members[~part]
        height = min(height, ceiling)
        merges.append((int(halves[0][0]), int(halves[1][0]), height))
        stack += [(half, height) for half in halves if len(half) > 1]
    merges.reverse()  # of equal heights, a child must come before its parent
    return sorted(merges, key=lambda merge: merge[2])


def bisect(X: Array, members: Array) -> tuple[Array, float]:
    """2-means from the best cut across the principal axis. The height is √(2 Σ |x − mean|²)."""
    Z = X[members] - X[members].mean(axis=0)
    lengths = np.einsum("nd,nd->n", Z, Z)
    part = _best_cut(Z @ _principal_axis(Z, start=Z[lengths.argmax()]))
    if len(Z) > 2 and part.any():
        part = _two_means(Z, part)
    return part, float(np.sqrt(2 * lengths.sum()))


def _principal_axis(Z: Array, start: Array) -> Array:
    """Of centred rows, by power iteration. Either of two rows is on it already."""
    axis = start
    if len(Z) > 2:
        for _ in range(_POWER_STEPS):
            axis = Z @ axis @ Z
            axis /= np.linalg.norm(axis) or 1
    return axis


def _best_cut(along: Array) -> Array:
    """The centred values above the threshold that leaves most variance between its sides."""
    ordered = np.sort(along)
    below = np.arange(1, len(along))
    between = np.cumsum(ordered)[:-1] ** 2 / (below * below[::-1])
    return along > ordered[between.argmax()]


def _two_means(Z: Array, part: Array) -> Array:
    """Lloyd's iteration for two parts of centred rows, where one part's sum gives both means.

    A tree needs this once for each row, and mostly on a few rows, so it sets nothing up.
    """
    for _ in range(_LLOYD_STEPS):
        total = part @ Z
        count = part.sum()
        inside = total / count
        outside = -total / (len(Z) - count)
        before = part
        part = Z @ (inside - outside) > (inside @ inside - outside @ outside) / 2
        if (before == part).all() or part.all() or not part.any():
            break
    return part


def splinter(D: Array, members: Array) -> tuple[Array, float]:
    """DIANA (Kaufman and Rousseeuw, 1990): the most remote row leaves, and draws after it those
    that are on average closer to the leavers. The height is the diameter."""
    n = len(members)
    sums = []
    widest = []
    for rows in np.array_split(members, n // _ROWS_AT_ONCE + 1):
        block = D[np.ix_(rows, members)]
        sums.append(block.sum(axis=1))
        widest.append(block.max())
    to_all = np.concatenate(sums)
    to_part = np.zeros(n)
    part = np.zeros(n, bool)
    for moved in range(n - 1):
        wish = (to_all - to_part) / (n - moved - 1) - to_part / max(moved, 1)
        row = np.where(part, -np.inf, wish).argmax()
        if wish[row] <= 0:
            break
        part[row] = True
        to_part += D[members[row], members]
    return part, float(max(widest))
