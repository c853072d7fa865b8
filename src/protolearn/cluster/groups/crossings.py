"""Where rows lie on the way from one group to the next, even if the groups are curved.

Groups are cut into pieces. A row's place is −½ at the mean of its piece, and ½ at the mean of the
piece across the border.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from ...engine import Array
from .graph import Links, prices_of
from .partitions import k_means, means_of
from .valleys import discriminants, squared_distances

_MOST_PIECES = 16  # of a group; enough to follow a ring
_MOST_IN_ALL = 200  # small pieces, since each is compared with every other
_ROWS_IN_A_SMALL_PIECE = 12  # on average, so that its mean is more than noise
_FEWEST_IN_A_PIECE = 8  # rows; fewer have no shape to speak of
_CURVED = 0.1  # nats for a row, by which two halves are likelier; a straight cloud gains about 0
_BENT = 0.1  # the same for `_bend_of`, which also works where rows are too few for that
_AXES_OF_A_BEND = 4  # the leading ones, in which a bend would show; more would fit noise
_UNLINKED = 1e-6  # the price of a border without links, so that the tree takes the shortest


class Crossings(NamedTuple):
    """For some rows: the two groups whose border is near, and their place toward the second."""

    groups: Array  # (rows, 2), in rising order
    places: Array


@dataclass(frozen=True)
class _Pieces:
    """The piece of each point, and the name of the group that owns each piece."""

    index: Array
    owners: Array
    directions: Array  # (coordinates, pieces), as in `discriminants`
    products: Array  # of each piece's mean with each direction

    @classmethod
    def of(cls, points: Array, labels: Array, names: Array, parts: list[Array]) -> "_Pieces":
        counts = [part.max() + 1 for part in parts]
        index = np.r_[0, np.cumsum(counts)][labels]
        index[np.argsort(labels, kind="stable")] += np.concatenate(parts)
        directions = discriminants(points, index)
        return cls(index, names.repeat(counts), directions, means_of(points, index) @ directions)

    @cached_property
    def apart(self) -> Array:
        return squared_distances(self.products)

    def crossings(self, held: Array, is_paired: Array) -> Crossings:
        """A row counts for a pair of pieces if it lies straight before the border that they share.
        In an even cloud, as many rows are then at each place."""
        scores = held @ self.directions - self.products.diagonal() / 2
        nearest = scores.argmax(axis=1)
        groups = [np.empty((0, 2), int)]
        places = [np.empty(0)]
        is_across = (is_paired | is_paired.T) & (self.owners[:, None] < self.owners)
        for a, b in np.argwhere(is_across):
            of_pair = scores[(nearest == a) | (nearest == b)]
            place = (of_pair[:, b] - of_pair[:, a]) / self.apart[a, b]
            on_border = of_pair - np.outer(place, self.products[b] - self.products[a])
            places.append(place[np.isin(on_border.argmax(axis=1), (a, b))])
            groups.append(np.tile(self.owners[[a, b]], (len(places[-1]), 1)))
        return Crossings(np.vstack(groups), np.concatenate(places))


def across_straight_pieces(links: Links, labels: Array, names: Array, held: Array) -> Crossings:
    """Of the `held` points, between the groups `labels` of the linked points, which go by `names`.

    The arms of one bent cloud face each other across empty space. So only those borders count
    that are needed to join all pieces.
    """
    points = links.points
    parts = [_straight(points[labels == group], _MOST_PIECES) for group in range(len(names))]
    pieces = _Pieces.of(points, labels, names, parts)
    lengths = 1 / (prices_of(links.between(pieces.index)) + _UNLINKED / (1 + pieces.apart))
    return pieces.crossings(held, minimum_spanning_tree(np.triu(lengths, 1)).toarray() > 0)


def across_small_pieces(links: Links, labels: Array, names: Array, held: Array) -> Crossings:
    """The same all along the borders, to find a narrow gap between chains or rings."""
    most = np.clip(_MOST_IN_ALL // len(names), 1, _MOST_PIECES)
    counts = np.clip(np.bincount(labels) // _ROWS_IN_A_SMALL_PIECE, 1, most).tolist()
    parts = [k_means(links.points[labels == group], count) for group, count in enumerate(counts)]
    pieces = _Pieces.of(links.points, labels, names, parts)
    is_foreign = pieces.owners != pieces.owners[:, None]
    facing = np.where(is_foreign, pieces.apart, np.inf).argmin(axis=1)
    is_paired = facing[:, None] == np.arange(len(facing))
    return pieces.crossings(held, is_paired)


def _log_volume(points: Array) -> float:
    """½ ln det of their covariance."""
    covariance = np.atleast_2d(np.cov(points.T, bias=True))
    least = 1e-12 * covariance.trace() + 1e-300
    return float(np.linalg.slogdet(covariance + least * np.eye(len(covariance)))[1] / 2)


def _straight(points: Array, most: int) -> Array:
    """Up to `most` pieces. The two arcs of one gradient pile up along some direction, and would
    seem to have a valley between them."""
    pieces = np.zeros(len(points), int)
    if most < 2 or len(points) < 2 * _FEWEST_IN_A_PIECE:
        return pieces
    halves = k_means(points, 2)
    if np.bincount(halves, minlength=2).min() < _FEWEST_IN_A_PIECE:
        return pieces
    if _gain_of(halves, points) < _CURVED and _bend_of(points) < _BENT:
        return pieces
    first = _straight(points[halves == 0], most // 2)
    second = _straight(points[halves == 1], most // 2)
    pieces[halves == 0] = first
    pieces[halves == 1] = first.max() + 1 + second
    return pieces


def _gain_of(halves: Array, points: Array) -> float:
    """In nats for a row. Halving a straight cloud gains just what naming the halves costs."""
    n, d = points.shape
    if np.bincount(halves, minlength=2).min() < 2 * d:  # too few rows for a covariance
        return 0.0
    parts = [points[halves == half] for half in (0, 1)]
    after = sum(len(part) / n * (_log_volume(part) - np.log(len(part) / n)) for part in parts)
    penalty = d * (d + 3) / 4 * np.log(n) / n  # BIC's, for another mean and covariance
    return float(_log_volume(points) - after - penalty)


def _bend_of(points: Array) -> float:
    """How well the other axes tell a row's distance from the middle of the longest one, as a share
    of its variance. Ranks keep tails from counting."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :_AXES_OF_A_BEND]
    scores = centred @ axes
    n = len(points)
    ranks = scores[:, 0].argsort().argsort()
    outward = np.abs(ranks - (n - 1) / 2)
    outward -= outward.mean()
    others = scores[:, 1:]
    residuals = outward - others @ np.linalg.lstsq(others, outward, rcond=None)[0]
    unexplained = (residuals @ residuals) / (outward @ outward)
    return float(1 - unexplained * (n - 1) / (n - 1 - others.shape[1]))  # the adjusted R²
