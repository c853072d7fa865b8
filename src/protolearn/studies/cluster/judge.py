"""The number of groups and the verdict for methods that do not give their own."""

from dataclasses import dataclass, replace

import numpy as np

from ...cluster.groups.entrants import MOST_GROUPS
from ...cluster.groups.partitions import renumbered
from ...cluster.groups.rule import Candidate
from ...cluster.groups.sample import Sample
from ...cluster.groups.search import Findings, Search
from ...cluster.kmeans import KMeans
from ...distances import DistanceLike
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.chunks.threads import single_threaded_blas
from ..data.dataset import Dataset


@dataclass(frozen=True)
class Judge:
    """The search of `AutoVQ`, under the method's own distance."""

    search: Search

    @classmethod
    def of(cls, data: Dataset, distance: DistanceLike, scale: bool | str, seed: int) -> "Judge":
        with single_threaded_blas():
            if data.is_matrix:
                D = data.coded.array
                return cls(Search.of_items(D, power=1, count=None, seed=seed, n_jobs=None))
            reader = KMeans(distance=distance, scale=scale)
            sample = Sample.of(reader._rows(data.coded), reader._levels)
            space, _ = reader._space(Rows.of(sample.X), keep_gaps=False)
            return cls(Search.of(sample, space, count=None, seed=seed, n_jobs=None))

    def best_count(self) -> int:
        with single_threaded_blas():
            return self.search.ranked(self.search.candidates)[0].count

    def findings(self, labels: Array, is_chosen: bool) -> Findings | None:
        """Of the method's groups; None if they are too many."""
        labels = renumbered(labels[self.search.sample.lines])
        count = int(np.max(labels)) + 1
        if count > MOST_GROUPS:
            return None
        with single_threaded_blas():
            search = self.search if is_chosen else replace(self.search, count=count)
            theirs = Candidate.of(search.views[0], labels) if count > 1 else search.whole()
            return search.findings(theirs, search.candidates)
