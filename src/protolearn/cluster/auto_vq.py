"""The default clusterer."""

import warnings
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from ..distances import Euclidean
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.checks import Seed, check_choice, fitting
from ..fitting.codebook import Codebook
from ..fitting.inputs import Tabular
from ..fitting.order import by_size
from ..fitting.unsupervised import Quantizer
from .base import check_cluster_count
from .groups.rule import Candidate
from .groups.sample import Sample
from .groups.search import Findings, Grouping, Search, check_group_count
from .groups.views import ANY, LEARNED, PLAIN, SHARES


class AutoVQ(ClusterMixin, Grouping, Quantizer):
    """Finds the groups of a table, how many there are, and the distance that shows them.

    A cluster is one prototype, or several for a long or curved group. A row gets the cluster of its
    nearest prototype. The groups are chosen on up to 4,096 rows, and do not depend on the order of
    the rows or the columns.

    Parameters
    ----------
    n_clusters : int, optional
        The number of groups, up to 128; by default it is chosen.
    scale : bool or str, default="even"
        As for `KMeans`.
    view : str, default="auto"
        How rows are compared: by their "plain" scaled columns, by a "learned" distance, or by their
        "shares" of counts. By default all three enter. One that does not suit the table is plain.
    verdict : bool, default=True
        Whether to test the groups, which takes nearly half of the time.
    random_state : int or Generator or RandomState or None, default=0
        Seeds the searches that the verdict repeats.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    labels_, n_clusters_
        Each training row's cluster, and their number. The largest is cluster 0.
    prototypes_, prototype_labels_, counts_
        Each prototype as the mean of its rows in the user's units, its cluster, and its rows.
    relevances_
        Each column's share in making the groups; 0 for an idle one.
    verdict_
        "separate", "overlapping", or "none" if the groups are only segments of one cloud.
    findings_
        The evidence for that, and the merit of each number of groups.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> model = AutoVQ().fit(make_moons(400, noise=0.05, random_state=0)[0])
    >>> model.n_clusters_, model.verdict_
    (2, 'separate')
    """

    findings_: Findings

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        scale: bool | str = "even",
        view: str = ANY,
        verdict: bool = True,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.scale = scale
        self.view = view
        self.verdict = verdict
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Tabular, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from the rows `X`; `y` is ignored."""
        check_group_count("n_clusters", self.n_clusters)
        check_choice("view", self.view, (ANY, PLAIN, LEARNED, SHARES))
        with fitting(self):
            rows = self._rows(X, sample_weight)
            check_cluster_count(self.n_clusters or 1, len(rows))
            sample = Sample.of(rows, self._levels)
            scaler = self._scaler(Rows.of(sample.X), Euclidean(), damps_unrelated=False)
            search = Search.of(
                sample,
                scaler,
                count=self.n_clusters,
                seed=self.random_state,
                n_jobs=self.n_jobs,
                view=self.view,
            )
            best_first = search.ranked(search.candidates, is_judged=self.verdict)
            chosen = next(candidate for candidate in best_first if _can_be_told(candidate))
            self.findings_ = search.findings(chosen, search.candidates, is_judged=self.verdict)
            self.codebook_ = Codebook(
                chosen.view.space(), chosen.cover.centres, chosen.cover.owners
            )
            self._conclude(rows)
        if self.n_clusters_ < (self.n_clusters or 1):
            message = (
                f"The rows are too alike for {self.n_clusters} clusters, so there are "
                f"{self.n_clusters_}."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _summarise(self, rows: Rows) -> None:
        """Keeps the prototypes that have rows, cluster by cluster and the largest first."""
        super()._summarise(rows)
        owners = self.codebook_.labels
        counts = self.counts_
        clusters = by_size(np.bincount(owners, counts))[owners]
        order = np.lexsort((-counts, clusters))
        order = order[counts[order] > 0]
        self._keep(order)
        self.codebook_ = replace(self.codebook_, labels=clusters[order])
        if not rows.weight.all():  # a row of no weight may have lost its prototype
            self.labels_ = self.codebook_.nearest(rows)
        self.labels_ = self.prototype_labels_[self.labels_]

    @property
    def prototype_labels_(self) -> Array:
        return self.codebook_.labels

    @property
    def n_clusters_(self) -> int:
        return int(self.codebook_.labels.max()) + 1

    def nearest_prototype(self, X: Tabular) -> Array:
        """The index of each row's nearest prototype."""
        return super().predict(X)

    def predict(self, X: Tabular) -> Array:
        """The cluster of each row's nearest prototype."""
        nearest = self.nearest_prototype(X)
        return self.prototype_labels_[nearest]


def _can_be_told(candidate: Candidate) -> bool:
    """Whether prototypes keep all its groups. Equal rows, for one, cannot be parted."""
    return len(np.unique(candidate.cover.groups_of(candidate.view.points))) == candidate.count
