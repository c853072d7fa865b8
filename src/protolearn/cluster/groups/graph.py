"""The graph that links each row with its nearest neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import eigh

from ...engine import Array
from ...fitting.batch_steps import membership
from .partitions import k_means, nearest

NEIGHBOURS = 10  # enough to hold a group together, and few enough to follow a thin chain
_ROWS_FOR_A_NEIGHBOUR = 8  # in a small table, so that a small group can keep to itself
_FEWEST_NEIGHBOURS = 3  # with fewer, even one cloud falls apart
_NEIGHBOURS_ON_A_LINE = 20  # where fewer would leave gaps by chance
# A far group can have fewer rows than a row has neighbours, and its further links would leave it.
_NEAR = 3  # neighbours that even such a group has within itself
_LONGEST = 16.0  # times the square of their links, and of a usual one; a longer link leaves it
_HEAVIEST = 9.0  # usual links; a bound, or links between equal rows would weigh without end
_LIGHTEST = 1e-6  # of a usual link, so that even a wild row has some weight
_MOST_CELLS = 400  # into which rows are merged, since the eigenvectors take cubic time
_FAINT = 1e-4  # a link between all cells, so that each has a place on the first eigenvector
_SMOOTHINGS = 3  # that carry the cells' eigenvectors over to their rows


@dataclass(frozen=True)
class Links:
    """The `neighbours` of each of the `points`, (rows, count). A link has less weight where rows
    are sparse, so that a border is cheap along a valley."""

    points: Array
    neighbours: Array
    weights: Array

    @classmethod
    def of(cls, points: Array) -> "Links":
        most = NEIGHBOURS if points.shape[1] > 1 else _NEIGHBOURS_ON_A_LINE
        wanted = np.clip(len(points) // _ROWS_FOR_A_NEIGHBOUR, _FEWEST_NEIGHBOURS, most)
        index, squares = nearest(points, points, min(int(wanted) + 1, len(points)))
        usual = np.median(squares[squares[:, -1] > 0, -1]) if squares.any() else 1.0
        near = np.maximum(squares[:, : _NEAR + 1].max(axis=1, keepdims=True), usual)
        is_kept = squares <= _LONGEST * near
        # Column 0 is the row itself. A link that is too long goes to the nearest row once more.
        closest = index[:, 1:2] if len(points) > 1 else 0
        neighbours = np.where(is_kept, index, closest)[:, 1:]
        reach = np.where(is_kept, squares, 0).max(axis=1)
        longer = np.maximum(reach[:, None], reach[neighbours])
        return cls(points, neighbours, 1 / np.clip(longer / usual, 1 / _HEAVIEST, 1 / _LIGHTEST))

    def between(self, labels: Array) -> Array:
        """The weight of the links between each two groups, and within each."""
        count = labels.max() + 1
        pairs = labels[:, None] * count + labels[self.neighbours]
        directed = np.bincount(pairs.ravel(), self.weights.ravel(), count**2).reshape(count, count)
        return directed + directed.T

    def spectrum(self, count: int) -> tuple[Array, Array]:
        """The `count` least eigenvalues of the normalised Laplacian, and each row's place on
        their eigenvectors (Shi and Malik, 2000)."""
        n, each = self.neighbours.shape
        starts = np.arange(n + 1) * each
        graph = sparse.csr_array((np.ones(n * each), self.neighbours.ravel(), starts), (n, n))
        graph = graph + graph.T
        is_merged = n > _MOST_CELLS
        cells = k_means(self.points, _MOST_CELLS, is_rough=True) if is_merged else np.arange(n)
        members = membership(cells, np.ones(n), cells.max() + 1)
        merged = (members.T @ graph @ members).toarray()
        roots = np.sqrt(merged.sum(axis=1))
        products = np.outer(roots, roots)
        leading = max(len(merged) - count, 0), len(merged) - 1
        # D^−½ A D^−½, which is the identity less the Laplacian.
        steps = merged / products + _FAINT * products / merged.sum()
        values, vectors = eigh(steps, subset_by_index=leading)
        places = (vectors[:, ::-1] / roots[:, None])[cells]
        if is_merged:
            for _ in range(_SMOOTHINGS):
                places = (places + graph @ places / graph.sum(axis=1)[:, None]) / 2
        return 1 - values[::-1], places


def prices_of(between: Array) -> Array:
    """Of each border: the share of one group's links that cross it, plus that of the other's."""
    volumes = between.sum(axis=1)
    prices = between * (1 / volumes[:, None] + 1 / volumes)
    np.fill_diagonal(prices, 0)
    return prices
