"""How a model's answers fare against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from ...columns.cells.column import Column
from ...columns.kinds.shared.anonymity import aggregated
from ...columns.table import Table
from ...engine import Array
from ...fitting.conformal import USUAL_COVERAGE
from ...runtime.privacy import hidden_lines
from ...runtime.wording import short
from ...targets.answers import Answers
from ...targets.risks import Calibration
from ...targets.scores import Performance, Score, Scores, pooled, share_among
from ...targets.target import Target
from ...targets.truth import Truth

_MOST_SUBGROUPS = 50
_BANDS = 4  # of a number, as subgroups

# In cross-validation each row also trains the other folds' models, so the errors are dependent.
# In simulations, that adds about this many over the number of rows to a score's variance.
_DEPENDENCE = 25


@dataclass(frozen=True)
class Assessment:
    """Answers for `rows` of `table`, by models that had not seen them, beside the `truth`.

    If the rows were validated several times, `answers` are the mean of those `repeats`, and the
    scores are the mean of theirs. With `sites`, scores are taken within each and then pooled.
    """

    target: Target
    table: Table
    rows: Array
    truth: Truth
    answers: Answers
    groups: Array
    positive: int | None = None  # of two classes
    coverage: float = USUAL_COVERAGE
    repeats: Sequence[Answers] = ()
    sites: Array | None = None

    @property
    def y(self) -> Array:
        return self.truth.y

    @property
    def _widening(self) -> float:
        """Of all intervals. Only cross-validated answers have `repeats`."""
        return (1 + _DEPENDENCE / len(self.y)) ** 0.5 if self.repeats else 1.0

    def _within_sites(self, some: Array) -> list[Array]:
        if self.sites is None:
            return [some]
        return [some[self.sites[some] == site] for site in np.unique(self.sites[some])]

    def scores_of(self, some: Array) -> Scores:
        parts = self._within_sites(some)

        def scored(answers: Answers, kept: Array) -> Scores:
            truth, groups = self.truth.take(kept), self.groups[kept]
            return self.target.scorer.scores(truth, answers.take(kept), groups, self.positive)

        sizes, repeats = list(map(len, parts)), self.repeats or [self.answers]
        return pooled(
            [pooled([scored(answers, part) for part in parts], sizes) for answers in repeats]
        ).widened(self._widening)

    @cached_property
    def scores(self) -> Scores:
        return self.scores_of(np.arange(len(self.y)))

    def performance_of(self, answers: Answers) -> Performance:
        """Of other answers for the same rows. A site with one class has no AUC, and is left out."""
        whole = self.target.scorer.performance(self.truth, answers)
        parts = self._within_sites(np.arange(len(self.y))) if self.sites is not None else []
        performances = [
            (part, self.target.scorer.performance(self.truth.take(part), answers.take(part)))
            for part in parts
        ]
        performances = [
            (members, performance)
            for members, performance in performances
            if performance.name == whole.name and len(members) > 1
        ]
        if not performances:
            return whole
        total, value, influence = (
            sum(len(members) for members, _ in performances),
            0.0,
            np.zeros(len(self.y)),
        )
        for members, performance in performances:
            value += performance.value * len(members) / total
            influence[members] = performance.influence * len(members) / total
        return Performance(whole.name, value, influence)

    @cached_property
    def performance(self) -> Performance:
        return self.performance_over(self.repeats or [self.answers])

    @cached_property
    def performance_score(self) -> Score:
        """The performance with its interval: that of `scores`, if it is among them."""
        field = self.scores.performance_fields[self.performance.name]
        score = self.scores.named.get(field)
        if score and np.isclose(score.value, self.performance.value):
            return score
        return self.performance.score(self.groups)

    def performance_over(self, repeats: Sequence[Answers]) -> Performance:
        performance = Performance.averaged([self.performance_of(repeat) for repeat in repeats])
        return performance._replace(influence=performance.influence * self._widening)

    @cached_property
    def calibrations(self) -> dict[str, Calibration]:
        return self.target.scorer.calibrations(self.truth, self.answers, self.groups, self.positive)

    def decision_curves(self, fewest: int = 1) -> dict[str, tuple[Array, Array, Array]]:
        """For each outcome: some thresholds, the model's net benefit, and that of treating all."""
        if fewest in self._decision_curves:
            return self._decision_curves[fewest]
        found = {}
        for name, risks in self.target.scorer.risks(
            self.truth, self.answers, self.positive
        ).items():
            highest = np.clip(np.quantile(risks.probability, 0.98), 0.1, 0.99)
            thresholds = np.arange(1, int(100 * highest) + 1) / 100
            if len(thresholds := risks.spaced(thresholds, fewest)):
                found[name] = thresholds, *risks.net_benefit(thresholds)
        return self._decision_curves.setdefault(fewest, found)

    @cached_property
    def _decision_curves(self) -> dict[int, dict[str, tuple[Array, Array, Array]]]:
        """Those that were asked for, by their `fewest`. A page and a paper's table share them."""
        return {}

    def public(self, fewest: int) -> "Assessment":
        """For figures: with no true value that fewer rows than `fewest` have."""
        return (
            replace(self, truth=self.target.reader.public(self.truth, self.groups))
            if fewest > 1
            else self
        )

    @property
    def wrong_shares(self) -> Array:
        """For classes: how often each row was predicted wrongly."""
        return np.mean(
            [answers.predicted != self.y for answers in self.repeats or [self.answers]], axis=0
        )

    @property
    def has_skill(self) -> bool:
        """Whether the answers are clearly better than guessing."""
        return bool(self.target.scorer.has_skill(self.scores, self.truth))

    @property
    def is_covered(self) -> Array | None:
        """Whether each row's set, or interval, holds the truth."""
        if (ends := self.answers.ends) is not None:
            return (ends[:, 0] <= self.y) & (self.y <= ends[:, 1])
        sets = self.answers.sets
        return None if sets is None else sets[np.arange(len(self.y)), self.y]

    def covered(self, label: int | None = None) -> Score | None:
        """The share of the rows, or of one class's, that `is_covered`; under their weights."""
        among = self.truth.weight if label is None else self.truth.weight * (self.y == label)
        return None if self.is_covered is None else share_among(self.is_covered, among, self.groups)

    def subgroups(self, name: str, fewest: int = 1) -> dict[str, tuple[int, Scores]]:
        """The rows and the scores for each value of a column, or for each band of a number. Values
        with fewer rows than `fewest` are pooled."""
        column = self.table[name]
        labels, index = _subgroups(column, self.table.kinds[column.name].name == "number", fewest)
        labels, index = [*labels, "(others)"], index[self.rows]
        others = labels.index("(others)")
        is_pooled = hidden_lines(np.bincount(index), fewest)
        index = np.where(is_pooled[index], others, index)
        members = (np.flatnonzero(index == k) for k in range(len(labels)))
        return {
            label: (len(rows), self.scores_of(rows))
            for label, rows in zip(labels, members)
            if len(rows) >= fewest
        }

    def summary(self, by: Sequence[str] = ()) -> dict[str, object]:
        covered = self.covered()
        found = self.scores.summary() | {"coverage": covered and covered.value}
        if self.calibrations:  # of the positive class, or at the middle one of the times
            middle = list(self.calibrations.values())[len(self.calibrations) // 2]
            for name, score in zip(
                ("calibration_intercept", "calibration_slope", "observed_over_expected"), middle
            ):
                found[name] = score and score.value
                found[f"{name}_interval"] = score and [score.low, score.high]
            found["calibration"] = {
                name: {
                    key: score and score.summary() for key, score in calibration._asdict().items()
                }
                for name, calibration in self.calibrations.items()
            }
        for name in by:
            parts = self.subgroups(name).items()
            scores = {label: {"rows": rows, **scores.summary()} for label, (rows, scores) in parts}
            found.setdefault("by", {})[self.table[name].name] = scores  # type: ignore[index]
        return found


def _subgroups(column: Column, is_number: bool, fewest: int) -> tuple[list[str], Array]:
    cells = column.categories
    if is_number and cells.n_unique() > 3 * _BANDS:
        numbers = column.numbers
        public = aggregated(numbers) if fewest > 1 else numbers
        cuts = np.unique(np.nanquantile(public, np.arange(1, _BANDS) / _BANDS, method="nearest"))
        labels = [f"up to {short(cuts[0])}"]
        labels += [f"over {short(low)}, up to {short(high)}" for low, high in pairwise(cuts)]
        index = np.where(np.isnan(numbers), len(cuts) + 1, np.searchsorted(cuts, numbers))
        return [*labels, f"over {short(cuts[-1])}", "(empty)"], index
    counts = (
        cells.drop_nulls().rename("value").value_counts().sort("count", "value", descending=True)
    )
    labels = counts["value"].head(_MOST_SUBGROUPS).sort().to_list()
    others = cells.replace_strict(
        labels, range(len(labels)), default=len(labels), return_dtype=pl.Int64
    )
    index = np.where(cells.is_null().to_numpy(), len(labels) + 1, others.to_numpy())
    return [*labels, "(others)", "(empty)"], index
