"""What the clusterers with a fixed number of centres share."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.batch_steps import spread_out
from ..fitting.checks import Seed, check_choice, check_count
from ..fitting.unsupervised import Quantizer
from ..runtime.errors import InputError

MOST_CLUSTERS = 100_000  # more is refused at once, and not after a long wait
_FEWEST_SAMPLED = 8192  # rows; enough to place a few centres roughly
_SAMPLED_FOR_A_CENTRE = 40  # rows, so that the sample grows with many centres
_MOST_PROBES = 512  # rows; a tolerance needs the columns' variance only roughly
_MOST_PROBED_CELLS = 2**20  # keeps those rows small in memory, even if sparse ones are very wide
_ROUNDING = 1e-22  # of the centres' squared lengths; a smaller error is only that of rounding


def check_cluster_count(n_clusters: int, n_rows: int) -> None:
    check_count("n_clusters", n_clusters)
    if n_clusters > MOST_CLUSTERS:
        raise InputError(f"{n_clusters:,} clusters are past the limit of {MOST_CLUSTERS:,}.")
    if n_clusters > n_rows:
        raise InputError(
            f"n_samples={n_rows}: there are fewer rows than the {n_clusters} clusters."
        )


class Clusterer(ClusterMixin, Quantizer):
    """Parameters that the clusterers share."""

    n_clusters: int
    init: str | ArrayLike
    max_iter: int
    tol: float
    random_state: Seed

    def _check_size(self, n_rows: int) -> None:
        check_cluster_count(self.n_clusters, n_rows)
        check_count("max_iter", self.max_iter)

    def _sample(self, rows: Rows, rng: np.random.Generator) -> Rows:
        """Rows enough to place the centres roughly."""
        size = max(_FEWEST_SAMPLED, _SAMPLED_FOR_A_CENTRE * self.n_clusters)
        return rows if self._precomputed else rows.sample(size, rng)

    def _start(self, space: Space, sample: Rows, rng: np.random.Generator) -> Array:
        k = self.n_clusters
        if not isinstance(self.init, str):
            return self._given_start(space, self.init, k)
        check_choice("init", self.init, ("k-means++", "random"))
        if self.init == "k-means++":
            return spread_out(sample, space.distance, k, rng)
        chosen = rng.choice(len(sample), k, replace=k > len(sample))
        return space.distance.search.prototypes_at(sample.X, chosen)

    def _settled(self, space: Space, sample: Rows) -> float:
        """The summed squared move below which the centres count as still."""
        count = min(len(sample), _MOST_PROBED_CELLS // sample.n_features + 2, _MOST_PROBES)
        probes = np.linspace(0, len(sample) - 1, count).astype(int)
        points = space.distance.search.prototypes_at(sample.X, probes)
        return self.tol * float(points.var(axis=0).mean())

    def _conclude(self, rows: Rows) -> None:
        """The largest cluster is 0, unless the user's centres have an order."""
        self._summarise(rows)
        if isinstance(self.init, str):
            self._keep(np.argsort(-self.counts_, kind="stable"))
        self._note_usual(rows)

    def _summarise(self, rows: Rows) -> None:
        super()._summarise(rows)
        rounding = _ROUNDING * self.counts_ @ (self.codebook_.W**2).sum(axis=1)
        used = np.count_nonzero(self.counts_)
        if self.inertia_ <= rounding and used < self.n_clusters:
            message = (
                f"There are only {used} distinct rows, so {used} clusters, not {self.n_clusters}."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    @property
    def cluster_centers_(self) -> Array:
        return self.prototypes_
