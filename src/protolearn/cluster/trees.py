"""Reading a tree in SciPy's linkage format. Nothing here recurses, so depth is no limit."""

from collections.abc import Sequence

import numpy as np

from ..engine import Array
from ..fitting.order import by_size


def linkage_from(merges: Sequence[tuple[int, int, float]]) -> Array:
    """The linkage matrix of `merges` (a row of each cluster, and the height), in their order."""
    n = len(merges) + 1
    parent = list(range(2 * n - 1))
    size = [1] * (2 * n - 1)
    Z = np.empty((n - 1, 4))

    def root(node: int) -> int:
        while parent[node] != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for step, (a, b, height) in enumerate(merges):
        a, b = sorted((root(a), root(b)))
        new = n + step
        parent[a] = parent[b] = new
        size[new] = size[a] + size[b]
        Z[step] = a, b, height, size[new]
    return Z


def leaves(Z: Array) -> Array:
    """The rows from left to right."""
    n = len(Z) + 1
    children = Z[:, :2].astype(int).tolist()
    order = []
    stack = [2 * n - 2]  # the root
    while stack:
        node = stack.pop()
        if node < n:
            order.append(node)
        else:
            stack += reversed(children[node - n])
    return np.array(order)


def cut(Z: Array, count: int) -> Array:
    """Labels for exactly `count` clusters, the largest first; equal ones from left to right."""
    n = len(Z) + 1
    children = Z[:, :2].astype(int).tolist()
    top = list(range(2 * n - 1))  # each node's highest ancestor below the cut
    for step in reversed(range(n - count)):
        a, b = children[step]
        top[a] = top[b] = top[n + step]
    order = leaves(Z)
    labels = np.empty(n, np.intp)
    starts_cluster = np.diff(np.array(top)[order]) != 0
    labels[order] = np.r_[0, np.cumsum(starts_cluster)]
    return by_size(np.bincount(labels))[labels]


def count_at(Z: Array, height: float) -> int:
    """The clusters left when merging stops at the first merge above `height`."""
    return int((np.maximum.accumulate(Z[:, 2]) > height).sum()) + 1


def newick(Z: Array, names: Sequence[object]) -> str:
    """The tree in Newick format, with branch lengths."""
    n = len(Z) + 1
    text = []
    heights = np.r_[np.zeros(n), Z[:, 2]]
    stack: list[int | str] = [";", 2 * n - 2]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            text.append(item)
        elif item < n:
            name = str(names[item])
            text.append(name if name.isalnum() else "'" + name.replace("'", "''") + "'")
        else:
            a, b = map(int, Z[item - n, :2])
            to_a, to_b = heights[item] - heights[[a, b]]
            stack += [f":{to_b:.10g})", b, f":{to_a:.10g},", a, "("]
    return "".join(text)
