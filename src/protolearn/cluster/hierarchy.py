"""Trees of clusters, built from the bottom or from the top."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
import scipy
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from ..distances import Distance, DistanceLike
from ..distances.irregular import Relational
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.chunks.threads import in_order
from ..engine.loops import linkage
from ..engine.loops.linkage import Centres, PairTable
from ..fitting.batch_steps import membership
from ..fitting.checks import check_choice, check_number, fitting
from ..fitting.codebook import Codebook
from ..fitting.inputs import Tabular, new_rows
from ..fitting.surroundings import Sites
from ..fitting.unsupervised import Unsupervised
from ..runtime.errors import InputError
from ..runtime.memory import check_room
from . import merging, split_order, trees
from .base import check_cluster_count
from .merging import Merges

LINKAGES = {
    "single": linkage.SINGLE,
    "complete": linkage.COMPLETE,
    "average": linkage.AVERAGE,
    "centroid": linkage.CENTROID,
    "ward": linkage.WARD,
}
MOST_ORDERED = 3000  # rows, since the optimal ordering takes cubic time
_SQUARE = 240  # rows on a side of a block of distances that stays in cache
_CENTRED_ON = 1024  # rows; any origin among the rows keeps their squares from cancelling


class Hierarchy(ClusterMixin, Unsupervised):
    """A tree over the rows, in `linkage_` as SciPy's linkage matrix. Gaps get the column's mean.

    `predict` gives a row the cluster of its nearest training row, so the model keeps those rows.
    """

    fits_in_chunks = False
    n_clusters: int
    height: float | None
    optimal_ordering: bool

    def _merges(self, X: Array, distance: Distance) -> Merges:
        raise NotImplementedError

    def fit(self, X: Tabular, y: object = None) -> Self:
        """Build the tree; `y` is ignored."""
        with fitting(self):
            rows = self._rows(X)
            check_cluster_count(self.n_clusters if self.height is None else 1, len(rows))
            if self.optimal_ordering and len(rows) > MOST_ORDERED:
                raise InputError(
                    f"optimal_ordering takes cubic time; its limit is {MOST_ORDERED:,} rows."
                )
            given = rows
            space, rows = self._space(given, keep_gaps=False)
            points = np.ascontiguousarray(rows.X, None if self._precomputed else np.float64)
            merges = self._merges(points, space.distance) if len(rows) > 1 else []
            self.linkage_ = trees.linkage_from(merges)
            if self.optimal_ordering and len(rows) > 2:
                D = self._matrix(points, space.distance)
                condensed = scipy.spatial.distance.squareform(D, checks=False)
                self.linkage_ = scipy.cluster.hierarchy.optimal_leaf_ordering(
                    self.linkage_, condensed
                )
            self.leaves_ = trees.leaves(self.linkage_)
            self.labels_ = self.cut(self.n_clusters, self.height)
            self.n_clusters_ = int(self.labels_.max()) + 1
            self._keep(space, points, given)
            self._note_usual(given)
        return self

    def _sites(self) -> Sites:
        counts = np.bincount(self.labels_).astype(float)
        if not self._precomputed:
            return Sites(counts, self.prototypes_)
        medoids = self.prototypes_.argmax(axis=1)
        return Sites(counts, None, lambda D: D[:, medoids])

    def _prototypes_of(self, rows: Rows) -> Array:
        return self.labels_[rows.y]

    def _keep(self, space: Space, points: Array, given: Rows) -> None:
        """Store the clusters' centres, and the rows that `predict` needs."""
        members = membership(self.labels_, np.ones(len(points)), self.n_clusters_)
        distance = Relational(median=True) if self._precomputed else space.distance
        _, first_rows = np.unique(self.labels_, return_index=True)
        start = distance.search.prototypes_at(points, first_rows)
        centres = distance.search.centres(points, members, start)
        self._note_centres(space, centres, given, self.labels_)
        self.prototypes_ = space.backward(centres) if self.row_means_ is None else self.row_means_
        if not self._precomputed:
            self.codebook_ = Codebook(space, points.copy(), self.labels_)

    def _matrix(self, X: Array, distance: Distance) -> Array:
        """All distances among the rows, in memory of our own."""
        check_room(
            8 * len(X) ** 2,
            f"The distances among {len(X):,} rows",
            "Ward, centroid and single linkage on vectors need no matrix, nor does KMeans.",
        )
        if self._precomputed:
            return np.array(X, np.float64)
        D = np.empty((len(X), len(X)))

        def fill(start: int) -> None:  # in squares that stay in cache, each used on both sides
            part = slice(start, start + _SQUARE)
            for first in range(0, start + 1, _SQUARE):
                other = slice(first, first + _SQUARE)
                block = distance.reported(distance.pairwise(X[other], X[part]).T)
                if not distance.search.on_tiles:  # a divergence differs by direction
                    block = (block + distance.reported(distance.pairwise(X[part], X[other]))) / 2
                D[part, other], D[other, part] = block, block.T

        list(in_order(fill, range(0, len(X), _SQUARE), self.n_jobs))
        return D

    def cut(self, n_clusters: int | None = None, height: float | None = None) -> Array:
        """The rows' labels at `height` if that is given, else for `n_clusters` clusters."""
        check_is_fitted(self, "linkage_")
        if height is not None:
            check_number("height", height)
            n_clusters = trees.count_at(self.linkage_, height)
        if n_clusters is None:
            raise InputError("Give n_clusters or a height, to cut the tree by.")
        check_cluster_count(n_clusters, len(self.linkage_) + 1)
        return trees.cut(self.linkage_, n_clusters)

    def to_newick(self, names: Sequence[object] | None = None) -> str:
        """The tree in Newick format. Leaves are named by `names`, or numbered from 0."""
        check_is_fitted(self, "linkage_")
        if names is not None and len(names) != len(self.labels_):
            raise InputError(f"There are {len(names)} names for {len(self.labels_)} rows.")
        return trees.newick(
            self.linkage_, range(len(self.labels_)) if names is None else list(names)
        )

    def predict(self, X: Tabular) -> Array:
        """The cluster of each row's nearest training row."""
        rows = new_rows(self, X)
        if self._precomputed:
            nearest = rows.map(lambda D: np.argmin(D, axis=1))
        else:
            nearest = self.codebook_.nearest(rows)
        return self.labels_[nearest]

    @property
    def cluster_centers_(self) -> Array:
        return self.prototypes_


class Agglomerative(Hierarchy):
    """Merges the two closest clusters until one is left.

    Parameters
    ----------
    n_clusters : int, default=2
        `labels_` cuts the tree into this many clusters.
    linkage : str, default='ward'
        "ward", "average", "complete", "single" or "centroid". Ward and centroid need a distance
        that is Euclidean in some coordinates, or a precomputed matrix of such distances.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    scale : bool or str, default=False
        Whether to standardise the columns first; clusterers and maps also take "even".
    height : float or None, default=None
        If given, it is cut at this height in place of that.
    optimal_ordering : bool, default=False
        Flip branches so that neighbouring leaves are alike; up to 3,000 rows.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    linkage_, leaves_
        The tree as SciPy's linkage matrix, and the rows from left to right.
    labels_, n_clusters_, prototypes_
        Each row's cluster, their count, and their centres in the user's units.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> groups = Agglomerative().fit(X).predict(X)
    >>> bool(groups[0] != groups[100])
    True
    """

    linkage: str

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        linkage: str = "ward",
        distance: DistanceLike = "euclidean",
        scale: bool | str = False,
        height: float | None = None,
        optimal_ordering: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.distance = distance
        self.scale = scale
        self.height = height
        self.optimal_ordering = optimal_ordering
        self.n_jobs = n_jobs

    def _merges(self, X: Array, distance: Distance) -> Merges:
        check_choice("linkage", self.linkage, LINKAGES)
        kind = LINKAGES[self.linkage]
        n = len(X)
        if self.linkage == "single":
            return self._single(X, distance)
        if self.linkage in ("average", "complete"):
            return merging.by_chain(PairTable(self._matrix(X, distance), kind), n)
        clusters: Centres | PairTable
        if self._precomputed:
            D = self._matrix(X, distance)
            clusters = PairTable(np.square(D, out=D), kind)
        elif distance.search.on_tiles:
            clusters = Centres(X - np.median(X[:_CENTRED_ON], axis=0), kind)
        else:
            raise InputError(
                f"{self.linkage.title()} linkage needs means, which the {type(distance).__name__} "
                "distance does not have; use linkage='average'."
            )
        order = merging.by_chain if self.linkage == "ward" else merging.by_queue
        return [(a, b, max(squared, 0) ** 0.5) for a, b, squared in order(clusters, n)]

    def _single(self, X: Array, distance: Distance) -> Merges:
        centres = Centres(X, linkage.SINGLE) if distance.search.on_tiles else None

        def distances_from(i: int) -> Array:
            if centres:
                centres.nearest(i)  # which leaves all distances in `scanned`
                return centres.scanned[: len(X)]
            if self._precomputed:
                return X[i]
            row = X[i : i + 1]
            return (distance.pairwise(X, row)[:, 0] + distance.pairwise(row, X)[0]) / 2

        merges = merging.by_spanning_tree(distances_from, len(X))
        heights = distance.reported(np.array([height for _, _, height in merges]))
        return [(a, b, height) for (a, b, _), height in zip(merges, heights)]


class Divisive(Hierarchy):
    """Splits clusters until each row stands alone.

    Parameters
    ----------
    n_clusters : int, default=2
        `labels_` cuts the tree into this many clusters.
    method : str, default='auto'
        "bisecting" splits by 2-means, in memory linear in the rows. "diana" works on the matrix of
        any distance. "auto" is the first wherever the distance has means.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    scale : bool or str, default=False
        Whether to standardise the columns first; clusterers and maps also take "even".
    height : float or None, default=None
        If given, it is cut at this height in place of that.
    optimal_ordering : bool, default=False
        Flip branches so that neighbouring leaves are alike; up to 3,000 rows.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    linkage_, leaves_
        The tree as SciPy's linkage matrix, and the rows from left to right.
    labels_, n_clusters_, prototypes_
        Each row's cluster, their count, and their centres in the user's units.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> groups = Divisive().fit(X).predict(X)
    >>> bool(groups[0] != groups[100])
    True
    """

    method: str

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        method: str = "auto",
        distance: DistanceLike = "euclidean",
        scale: bool | str = False,
        height: float | None = None,
        optimal_ordering: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.distance = distance
        self.scale = scale
        self.height = height
        self.optimal_ordering = optimal_ordering
        self.n_jobs = n_jobs

    def _merges(self, X: Array, distance: Distance) -> Merges:
        check_choice("method", self.method, ("auto", "bisecting", "diana"))
        if self.method == "bisecting" and not distance.search.on_tiles:
            raise InputError(
                f"Bisecting needs means, which {self.distance!r} does not have; use 'diana'."
            )
        if self.method != "diana" and distance.search.on_tiles:
            split = partial(split_order.bisect, X)
        else:
            split = partial(split_order.splinter, self._matrix(X, distance))
        return split_order.top_down(split, len(X))
