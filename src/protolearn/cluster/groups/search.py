"""From a sample to its groups: candidates enter, the rule chooses, and the verdict is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from sklearn.utils import get_tags

from ...distances import Euclidean
from ...distances.coordinates import coordinates
from ...distances.scaler import Scaler
from ...distances.space import Space
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.chunks.threads import in_order
from ...engine.thinning import thinned
from ...fitting.checks import Seed, check_count, generator
from ...fitting.inputs import columns_in
from ...runtime.errors import InputError
from .entrants import MOST_GROUPS, partitions_in
from .refinding import Fold, Refit, folds_of
from .relevances import relevances_of
from .rule import Candidate, merits, next_price
from .sample import Sample
from .verdict import NONE, Verdict, can_be_tested, verdict_on
from .views import ANY, View, given_views, repeated, views_of

_NEARLY = 0.7  # the merit by which a rival may fall short; it is about that of twice the cut
_NEARLY_IF_WHOLE = 2.5  # more for finer groups that are whole, which are groups within groups
_WHOLE = 0.6  # their dearest border costs at most this share of the next finer one's
_MOST_SEGMENTS = 6  # of one cloud; they are only a summary, so they should be few
_MOST_ITEMS = 1000  # of a matrix, since their coordinates take cubic time
_FEWEST_ROWS = 3  # two rows are no evidence of two groups


def check_group_count(name: str, count: int | None) -> None:
    if count is not None:
        check_count(name, count)
        if count > MOST_GROUPS:
            raise InputError(f"{name} is at most {MOST_GROUPS}, not {count:,}; KMeans takes more.")


@dataclass(frozen=True)
class Findings:
    """How some groups were chosen, and what is known of them."""

    verdict: Verdict | None
    view: str  # "plain", "learned" or "shares"; "given" under the user's distance
    cut: float  # the share of the links between neighbours that cross a border
    merits: dict[int, float]  # the best for each number of groups; empty if that was given
    rivals: tuple[int, ...]  # a smaller and a larger number, where they are nearly as good
    is_idle: Array  # for each expanded column
    relevances: Array  # the same
    usual_counts: Array  # the same: in a view of shares, each count's mean; else 0

    @property
    def verdict_name(self) -> str | None:
        return self.verdict.name if self.verdict else None


class Grouping:
    """For an estimator with `findings_`."""

    @property
    def relevances_(self) -> Array:
        """Each column's share in making the groups; 0 for an idle one."""
        if get_tags(self).input_tags.pairwise:
            raise AttributeError("A matrix of dissimilarities has no columns with relevances.")
        return columns_in(self).summed(self.findings_.relevances)  # type: ignore[attr-defined]

    @property
    def evidence_shares_(self) -> Array:
        """Columns that are not idle are related, so each can stand in for the others."""
        is_used = self.relevances_ > 0
        return is_used / is_used.sum()

    @property
    def verdict_(self) -> str | None:
        """ "separate", "overlapping", or "none" for segments of one cloud."""
        return self.findings_.verdict_name  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Search:
    """For `count` groups, or else the best number, in the views that `viewer` has of a sample."""

    sample: Sample
    viewer: Callable[[Sample, str], list[View]]
    view: str  # the kind that is asked for
    count: int | None
    seed: int  # of the searches that the verdict repeats
    n_jobs: int | None
    _refits: dict[int, list[Refit]] = field(default_factory=dict)  # by the count of groups

    @classmethod
    def of(
        cls,
        sample: Sample,
        start: Scaler | Space,
        count: int | None,
        seed: Seed,
        n_jobs: int | None,
        view: str = ANY,
    ) -> "Search":
        """From a scaler, a distance is learned. A whole space is taken as it is."""
        if isinstance(start, Space):
            viewer = partial(given_views, start)
        else:
            viewer = partial(views_of, start)
        drawn = int(generator(seed).integers(2**63))
        return cls(sample, viewer, view=view, count=count, seed=drawn, n_jobs=n_jobs)

    @classmethod
    def of_items(
        cls, D: Array, power: float, count: int | None, seed: Seed, n_jobs: int | None
    ) -> "Search":
        """Among up to 1,000 of the items whose distances, to this `power`, are `D`."""
        items = thinned(np.arange(len(D)), _MOST_ITEMS)
        points = coordinates(D[np.ix_(items, items)] ** (1 / power))
        sample = Sample.of(Rows.of(points), np.zeros(points.shape[1], int))
        space = Space(Scaler.identity(points.shape[1]), Euclidean())
        return cls.of(replace(sample, lines=items[sample.lines]), space, count, seed, n_jobs)

    @cached_property
    def views(self) -> list[View]:
        return self.viewer(self.sample, self.view)

    @cached_property
    def candidates(self) -> list[Candidate]:
        """With a given count, finer ones too, by which the others are judged.

        They are the same for every seed. Many tables have several partitions that are about as
        good, and a seed should not pick among them.
        """
        if self.count == 1 or not self.views[0].points.any():
            return []
        counts = None if self.count is None else [self.count, self.count + 1]
        by_view = in_order(partial(_entrants, counts=counts, seed=0), self.views, self.n_jobs)
        return [candidate for entrants in by_view for candidate in entrants]

    def whole(self) -> Candidate:
        """All rows as one group."""
        return Candidate(self.views[0], np.zeros(len(self.sample), int))

    def ranked(self, candidates: list[Candidate], is_judged: bool = True) -> list[Candidate]:
        """The best first, and one group last. The nearest to a given count come before others, and
        one cloud is cut into a few segments only."""
        if not candidates:
            return [self.whole()]
        best = [candidates[j] for j in np.argsort(-merits(candidates), kind="stable")]
        if self.count is not None:
            best = [candidate for candidate in best if candidate.count <= self.count]
            best.sort(key=lambda candidate: -candidate.count)
        elif is_judged and best[0].count > _MOST_SEGMENTS and self.verdict(best[0]).name == NONE:
            best = [candidate for candidate in best if candidate.count <= _MOST_SEGMENTS]
        return [*best, self.whole()]

    def _again(self, chosen: Candidate, fold: Fold) -> Refit:
        """The best as many groups of the rows that a fold sees."""
        views = self.viewer(fold.seen, repeated(chosen.view.kind, self.view))
        candidates = []
        for view in views:
            candidates += _entrants(view, [chosen.count], self.seed)
        if not candidates:
            return Refit.of(fold, Candidate(views[0], np.zeros(len(fold.seen), int)))
        return Refit.of(fold, candidates[merits(candidates).argmax()])

    def verdict(self, chosen: Candidate) -> Verdict:
        if not can_be_tested(chosen):
            return Verdict(NONE)
        if chosen.count not in self._refits:
            again = partial(self._again, chosen)
            self._refits[chosen.count] = list(in_order(again, folds_of(self.sample), self.n_jobs))
        price = next_price(chosen.count, self.candidates)
        return verdict_on(chosen, price, self._refits[chosen.count])

    def findings(
        self, chosen: Candidate, among: list[Candidate], is_judged: bool = True
    ) -> Findings:
        """Of the candidate that was `chosen` from `among` those."""
        view = chosen.view
        by_count, rivals = _compared(chosen, among if self.count is None else [])
        verdict = self.verdict(chosen) if is_judged else None
        is_cut = chosen.labels[view.links.neighbours] != chosen.labels[:, None]
        return Findings(
            verdict=verdict,
            view=view.kind,
            cut=float(is_cut.sum() / max(is_cut.size, 1)),
            merits=by_count,
            rivals=() if verdict and verdict.name == NONE else rivals,
            is_idle=~view.is_used,
            relevances=relevances_of(view, chosen.cover.centres, chosen.labels),
            usual_counts=view.usual_counts,
        )


def _entrants(view: View, counts: Sequence[int] | None, seed: int) -> list[Candidate]:
    if len(view.points) < _FEWEST_ROWS and counts is None:
        return []
    partitions = partitions_in(view, counts, np.random.default_rng(seed))
    return [Candidate.of(view, labels) for labels in partitions if labels.any()]


def _compared(
    chosen: Candidate, among: list[Candidate]
) -> tuple[dict[int, float], tuple[int, ...]]:
    """The best merit of each count, and the counts of the best coarser and finer rivals."""
    if not among:
        return {}, ()
    # The best come last, so they are the ones that stay in each dict.
    scored = sorted(zip(merits(among).tolist(), among), key=lambda pair: pair[0])
    by_count = {candidate.count: merit for merit, candidate in scored}
    if len(by_count) > 1 and max(by_count) != chosen.count:
        del by_count[max(by_count)]  # it was there to judge the others, and none judges it
    by_count = dict(sorted(by_count.items()))
    if chosen.count not in by_count:
        return by_count, ()
    rivals = {}
    for merit, candidate in scored:
        is_finer = candidate.count > chosen.count
        is_whole = candidate.dearest <= _WHOLE * next_price(candidate.count, among)
        reach = _NEARLY_IF_WHOLE if is_finer and is_whole else _NEARLY
        if candidate.count != chosen.count and merit > by_count[chosen.count] - reach:
            rivals["finer" if is_finer else "coarser"] = candidate.count
    return by_count, tuple(sorted(rivals.values()))
