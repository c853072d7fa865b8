"""A map's regions: the groups of its rows, chosen as by `AutoVQ`, and drawn on its units."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ..cluster.groups.partitions import k_means, majority_in, means_of, renumbered
from ..cluster.groups.rule import Candidate
from ..cluster.groups.sample import MOST_ROWS, Sample
from ..cluster.groups.search import Findings, Grouping, Search, check_group_count
from ..cluster.groups.verdict import NONE
from ..cluster.groups.views import LEARNED, PLAIN
from ..distances import DistanceLike, Euclidean
from ..distances.irregular import Partial
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.chunks.threads import single_threaded_blas
from ..fitting.checks import Seed
from ..fitting.order import by_size
from ..fitting.unsupervised import Quantizer
from ..runtime.errors import InputError
from .lattice import Lattice

AUTO = "auto"  # the distance that is learned
_LEAST_SAY = 0.25  # of a direction in which groups do not differ, so that a map still shows it


class Regional(Grouping, Quantizer):
    """Prototypes on a `lattice_`, which fall into regions.

    Finding those can take longer than training. So it waits until they are asked for, or until the
    model is stored, which must not keep the rows that it needs.
    """

    lattice_: Lattice
    n_regions: int | None
    random_state: Seed = 0
    _waiting: Rows | Search | None = None

    def _edge_distances(self, a: Array, b: Array) -> Array:
        raise NotImplementedError

    @property
    def _learns_distance(self) -> bool:
        return isinstance(self.distance, str) and self.distance == AUTO

    @property
    def _measure(self) -> DistanceLike:
        return "euclidean" if self._learns_distance else self.distance

    def _learn_from(self, rows: Rows) -> tuple[Space, Array, list[float]]:
        check_group_count("n_regions", self.n_regions)
        self.__dict__.pop("_waiting", None)
        if self._learns_distance:
            self._waiting = self._search_in(Sample.of(rows, self._levels), given=None)
        return super()._learn_from(rows)

    def _space(self, rows: Rows, keep_gaps: bool = True) -> tuple[Space, Rows]:
        if isinstance(self._waiting, Search):
            space = _space_for_groups(self._waiting)
            if space is not None:
                return space, rows.transformed(space.forward)
        return super()._space(rows, keep_gaps)

    def _search_in(self, sample: Sample, given: Space | None) -> Search:
        """In a `given` space, or else under a distance that the search learns."""
        start: Space | Scaler
        if given is None:
            start = self._scaler(Rows.of(sample.X), Euclidean(), damps_unrelated=False)
        else:
            start = given
        return Search.of(
            sample, start, count=self.n_regions, seed=self.random_state, n_jobs=self.n_jobs
        )

    def _conclude(self, rows: Rows) -> None:
        units = len(self.lattice_)
        if self.n_regions is not None and self.n_regions > units:
            raise InputError(f"A map of {units} units cannot have {self.n_regions} regions.")
        super()._conclude(rows)
        if self._precomputed:
            search = Search.of_items(
                rows.X, power=2, count=self.n_regions, seed=self.random_state, n_jobs=self.n_jobs
            )
            self._find_regions(search, self.labels_[search.sample.lines])
        elif self._learns_distance:
            self._settle()
        else:
            sample = rows.sample(MOST_ROWS)
            self._waiting = sample.take(np.arange(len(sample)))  # a copy: the user's may change

    def _settle(self) -> None:
        """Find the regions, if that is still to do."""
        search = self._waiting
        if search is None:
            return
        space = self.codebook_.space
        with single_threaded_blas():
            if isinstance(search, Rows):
                given = None if type(space.distance) in (Euclidean, Partial) else space
                search = self._search_in(Sample.of(search, self._levels), given)
            self._find_regions(search, self.codebook_.nearest(Rows.of(search.sample.X)))

    def _find_regions(self, search: Search, units: Array) -> None:
        """The sample's rows are on these `units`. A unit without any joins the nearest with one."""
        candidates = _on_units(search, renumbered(units))
        chosen = search.ranked(candidates)[0]
        of_occupied = np.zeros(len(self.lattice_), int)
        of_occupied[units] = chosen.labels
        regions = of_occupied[self._nearest_among(np.unique(units))]
        self._regions = by_size(np.bincount(regions, self.counts_))[regions]
        # Groups do not overlap only because some unit straddles their border.
        off_units = [other.dearest for other in search.candidates if other.count == chosen.count]
        judged = replace(chosen, dearest=min([chosen.dearest, *off_units]))
        self._findings = search.findings(judged, candidates)
        self.__dict__.pop("_waiting", None)

    def _nearest_among(self, occupied: Array) -> Array:
        """For each unit, the one of the `occupied` to which its way over the map is shortest."""
        a, b = self.lattice_.edges()
        lengths = self._edge_distances(a, b).astype(float).clip(1e-300)  # 0 would be no edge
        count = len(self.lattice_)
        steps = sparse.csr_array((lengths, (a, b)), (count, count))
        _, _, sources = dijkstra(steps, indices=occupied, min_only=True, return_predecessors=True)
        return sources

    def __getstate__(self) -> dict[str, object]:
        self._settle()
        return super().__getstate__()

    @property
    def regions_(self) -> Array:
        """Each unit's region. The one with the most rows is 0."""
        self._settle()
        return self._regions

    @property
    def findings_(self) -> Findings:
        """As for `AutoVQ`, of the regions."""
        self._settle()
        return self._findings


def _space_for_groups(search: Search) -> Space | None:
    """In which a map shows the groups; None if the columns as they are will do.

    A map has few units for many directions, so those that part the groups get the most say.
    """
    best = search.ranked(search.candidates)[0]
    if search.verdict(best).name == NONE:
        return None
    view = best.view
    if view.kind == LEARNED:
        variances, axes = np.linalg.eigh(np.cov(view.blurred.T))
        say = (1 - 1 / variances.clip(1)).clip(_LEAST_SAY)
        return view.stretched(axes * np.sqrt(say)).space()
    return None if view.kind == PLAIN and view.is_used.all() else view.space()


def _on_units(search: Search, units: Array) -> list[Candidate]:
    """The candidates, once each unit has gone to the group that has most of its rows."""
    partitions = [
        (candidate.view, majority_in(units, candidate.labels)) for candidate in search.candidates
    ]
    if search.count and search.candidates:  # the others can lose a group that wins no unit
        places = means_of(search.views[0].points, units)
        partitions.append((search.views[0], k_means(places, min(search.count, len(places)))))
    of_rows = ((view, renumbered(of_units[units])) for view, of_units in partitions)
    return [Candidate.of(view, labels) for view, labels in of_rows if labels.any()]
