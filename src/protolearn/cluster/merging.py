"""The order in which clusters merge. Each merge is (a row, a row, the distance)."""

import heapq
from collections.abc import Callable

import numpy as np

from ..engine import Array
from ..engine.loops.linkage import Centres, PairTable
from ..runtime.progress import track

Merges = list[tuple[int, int, float]]


def by_chain(clusters: Centres | PairTable, n: int) -> Merges:
    """Follow nearest neighbours until two are each other's. Right where merging never shortens."""
    merges: Merges = []
    chain: list[int] = []
    alive = [True] * n
    chained = [False] * n
    first = 0
    for _ in track(range(n - 1), "Merging"):
        while not alive[first]:
            first += 1
        if not chain:
            chain = [first]
        while True:
            chained[chain[-1]] = True
            nearest, distance = clusters.nearest(chain[-1])
            # A neighbour further back in the chain can only be a tie, broken by rounding.
            if len(chain) > 1 and (chained[nearest] or clusters.from_last(chain[-2]) <= distance):
                break
            chain.append(nearest)
        distance = clusters.from_last(chain[-2])
        a, b = sorted((chain.pop(), chain.pop()))
        clusters.merge(a, b, distance)
        alive[a] = chained[a] = chained[b] = False
        merges.append((a, b, distance))
    return sorted(merges, key=lambda merge: merge[2])


def by_queue(clusters: Centres | PairTable, n: int) -> Merges:
    """Always merge the closest pair; for centroid linkage, where a merge can shorten distances.

    Each cluster queues with its nearest neighbour, and looks again if that has changed.
    """
    merges: Merges = []
    version = [0] * n  # how often each cluster has grown; −1 once it is merged away

    def entry(i: int) -> tuple[float, int, int, int, int]:
        j, distance = clusters.nearest(i)
        return distance, i, version[i], j, version[j]

    queue = sorted(map(entry, range(n)))
    for step in track(range(n - 1), "Merging"):
        while True:
            distance, a, version_a, b, version_b = heapq.heappop(queue)
            if version_a == version[a] and version_b == version[b]:
                break
            if version_a == version[a]:
                heapq.heappush(queue, entry(a))
        clusters.merge(a, b, distance)
        version[a] = -1
        version[b] += 1
        merges.append((a, b, distance))
        if step < n - 2:
            heapq.heappush(queue, entry(b))
    return merges


def by_spanning_tree(distances_from: Callable[[int], Array], n: int) -> Merges:
    """Single linkage, by Prim's algorithm, in memory linear in the rows."""
    merges: Merges = []
    closest = np.full(n, np.inf)  # each row's distance from the tree
    source = np.zeros(n, int)  # the row of the tree that is so close
    outside = np.ones(n, bool)
    row = 0
    for _ in track(range(n - 1), "Merging"):
        outside[row] = False
        closest[row] = np.inf
        distances = distances_from(row)
        closer = (distances < closest) & outside
        np.copyto(closest, distances, where=closer)
        np.copyto(source, row, where=closer)
        row = int(closest.argmin())
        merges.append((int(source[row]), row, float(closest[row])))
    return sorted(merges, key=lambda merge: merge[2])
