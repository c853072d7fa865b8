"""The order in which clusters split. A split gives a mask of one part, and the parent's height."""

from collections.abc import Callable

import numpy as np

from ..engine import Array
from ..runtime.progress import track
from .merging import Merges

Division = Callable[[Array], tuple[Array, float]]


def top_down(split: Division, n: int) -> Merges:
    """Split down to single rows; return the splits as merges, lowest first."""
    merges: Merges = []
    stack = [(np.arange(n), np.inf)]
    for _ in track(range(n - 1), "Splitting"):
        members, ceiling = stack.pop()
        part, height = split(members)
        if part.all() or not part.any():  # equal rows
            part = np.arange(len(members)) < len(members) // 2
        halves, height = (members[part], members[~part]), min(height, ceiling)
        merges.append((int(halves[0][0]), int(halves[1][0]), height))
        stack += [(half, height) for half in halves if len(half) > 1]
    merges.reverse()  # of equal heights, a child must come before its parent
    return sorted(merges, key=lambda merge: merge[2])


def bisect(X: Array, members: Array) -> tuple[Array, float]:
    """2-means from the best cut across the principal axis. The height is √(2 Σ |x − mean|²)."""
    Z = X[members] - X[members].mean(axis=0)
    lengths = np.einsum("nd,nd->n", Z, Z)
    axis = Z[lengths.argmax()]
    for _ in range(8 if len(Z) > 2 else 0):
        axis = Z @ axis @ Z
        axis /= np.linalg.norm(axis) or 1
    along = Z @ axis
    ordered, left = np.sort(along), np.arange(1, len(Z))
    part = along > ordered[(np.cumsum(ordered)[:-1] ** 2 / (left * left[::-1])).argmax()]
    for _ in range(20 if len(Z) > 2 and part.any() else 0):
        total, count = part @ Z, part.sum()
        a, b = total / count, -total / (len(Z) - count)
        before, part = part, Z @ (a - b) > (a @ a - b @ b) / 2
        if (before == part).all() or part.all() or not part.any():
            break
    return part, float(np.sqrt(2 * lengths.sum()))


def splinter(D: Array, members: Array) -> tuple[Array, float]:
    """DIANA (Kaufman and Rousseeuw, 1990): the most remote row leaves, and draws after it those
    that are on average closer to the leavers. The height is the diameter."""
    n, part = len(members), np.zeros(len(members), bool)
    blocks = (D[np.ix_(some, members)] for some in np.array_split(members, n // 256 + 1))
    sums, widest = zip(*((block.sum(axis=1), block.max()) for block in blocks))
    to_all, to_part = np.concatenate(sums), np.zeros(n)
    for moved in range(n - 1):
        wish = (to_all - to_part) / (n - moved - 1) - to_part / max(moved, 1)
        row = np.where(part, -np.inf, wish).argmax()
        if wish[row] <= 0:
            break
        part[row] = True
        to_part += D[members[row], members]
    return part, float(max(widest))
