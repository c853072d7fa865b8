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

_MOST_SUBGROUPS = 50  # the rarer values are pooled, so that the table can still be read
_BANDS = 4  # a number's subgroups are its quartiles, which leave many rows for each score
_MOST_UNBANDED = 3 * _BANDS  # a number with so few values, such as a month, has a line for each
_CALIBRATION_KEYS = "calibration_intercept", "calibration_slope", "observed_over_expected"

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

    @property
    def _each_repeat(self) -> Sequence[Answers]:
        return self.repeats or [self.answers]

    def _within_sites(self, rows: Array) -> list[Array]:
        if self.sites is None:
            return [rows]
        return [rows[self.sites[rows] == site] for site in np.unique(self.sites[rows])]

    def scores_of(self, rows: Array) -> Scores:
        """Of those at these places among the assessed rows."""
        parts = self._within_sites(rows)
        sizes = [len(part) for part in parts]

        def scored(answers: Answers, part: Array) -> Scores:
            return self.target.scorer.scores(
                self.truth.take(part), answers.take(part), self.groups[part], self.positive
            )

        of_repeats = [
            pooled([scored(answers, part) for part in parts], sizes)
            for answers in self._each_repeat
        ]
        return pooled(of_repeats).widened(self._widening)

    @cached_property
    def scores(self) -> Scores:
        return self.scores_of(np.arange(len(self.y)))

    def performance_of(self, answers: Answers) -> Performance:
        """Of other answers for the same rows. A site with one class has no AUC, and is left out."""
        scorer = self.target.scorer
        whole = scorer.performance(self.truth, answers)
        if self.sites is None:
            return whole
        of_sites = []
        for members in self._within_sites(np.arange(len(self.y))):
            performance = scorer.performance(self.truth.take(members), answers.take(members))
            if performance.name == whole.name and len(members) > 1:
                of_sites.append((members, performance))
        if not of_sites:
            return whole
        total = sum(len(members) for members, _ in of_sites)
        value = 0.0
        influence = np.zeros(len(self.y))
        for members, performance in of_sites:
            value += performance.value * len(members) / total
            influence[members] = performance.influence * len(members) / total
        return Performance(whole.name, value, influence)

    @cached_property
    def performance(self) -> Performance:
        return self.performance_over(self._each_repeat)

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
        curves = {}
        of_outcomes = self.target.scorer.risks(self.truth, self.answers, self.positive)
        for name, risks in of_outcomes.items():
            # Whole percents, up to a risk that hardly any row exceeds.
            highest = np.clip(np.quantile(risks.probability, 0.98), 0.1, 0.99)
            percents = np.arange(1, int(100 * highest) + 1)
            thresholds = risks.spaced(percents / 100, fewest)
            if len(thresholds):
                curves[name] = thresholds, *risks.net_benefit(thresholds)
        return self._decision_curves.setdefault(fewest, curves)

    @cached_property
    def _decision_curves(self) -> dict[int, dict[str, tuple[Array, Array, Array]]]:
        """Those that were asked for, by their `fewest`. A page and a paper's table share them."""
        return {}

    def public(self, fewest: int) -> "Assessment":
        """For figures: with no true value that fewer rows than `fewest` have."""
        if fewest <= 1:
            return self
        return replace(self, truth=self.target.reader.public(self.truth, self.groups))

    @property
    def wrong_shares(self) -> Array:
        """For classes: how often each row was predicted wrongly."""
        return np.mean([answers.predicted != self.y for answers in self._each_repeat], axis=0)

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
        is_covered = self.is_covered
        if is_covered is None:
            return None
        weights = self.truth.weight
        if label is not None:
            weights = weights * (self.y == label)
        return share_among(is_covered, weights, self.groups)

    def subgroups(self, name: str, fewest: int = 1) -> dict[str, tuple[int, Scores]]:
        """The rows and the scores for each value of a column, or for each band of a number. Values
        with fewer rows than `fewest` are pooled."""
        column = self.table[name]
        is_number = self.table.kinds[column.name].name == "number"
        if is_number and column.categories.n_unique() > _MOST_UNBANDED:
            labels, index = _by_band(column, fewest)
        else:
            labels, index = _by_value(column)
        labels = [*labels, "(others)"]
        index = index[self.rows]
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
        summary = self.scores.summary() | {"coverage": covered.value if covered else None}
        if self.calibrations:
            summary |= self._calibration_summary()
        if by:
            summary["by"] = {self.table[name].name: self._subgroup_summary(name) for name in by}
        return summary

    def _calibration_summary(self) -> dict[str, object]:
        """That of the positive class, or at the middle one of the times; and then all."""
        summary: dict[str, object] = {}
        middle = list(self.calibrations.values())[len(self.calibrations) // 2]
        for key, score in zip(_CALIBRATION_KEYS, middle):
            summary[key] = score.value if score else None
            summary[f"{key}_interval"] = [score.low, score.high] if score else None
        summary["calibration"] = {
            name: {
                key: score.summary() if score else None
                for key, score in calibration._asdict().items()
            }
            for name, calibration in self.calibrations.items()
        }
        return summary

    def _subgroup_summary(self, name: str) -> dict[str, object]:
        return {
            label: {"rows": rows, **scores.summary()}
            for label, (rows, scores) in self.subgroups(name).items()
        }


def _by_band(column: Column, fewest: int) -> tuple[list[str], Array]:
    """The labels of a number's bands, and each row's place among them."""
    numbers = column.numbers
    public = aggregated(numbers) if fewest > 1 else numbers
    cuts = np.unique(np.nanquantile(public, np.arange(1, _BANDS) / _BANDS, method="nearest"))
    labels = [f"up to {short(cuts[0])}"]
    labels += [f"over {short(low)}, up to {short(high)}" for low, high in pairwise(cuts)]
    index = np.where(np.isnan(numbers), len(cuts) + 1, np.searchsorted(cuts, numbers))
    return [*labels, f"over {short(cuts[-1])}", "(empty)"], index


def _by_value(column: Column) -> tuple[list[str], Array]:
    """The commonest values as labels, and each row's place among them."""
    cells = column.categories
    counts = cells.drop_nulls().rename("value").value_counts()
    commonest = counts.sort("count", "value", descending=True).head(_MOST_SUBGROUPS)
    labels = commonest["value"].sort().to_list()
    places = cells.replace_strict(
        labels, range(len(labels)), default=len(labels), return_dtype=pl.Int64
    )
    index = np.where(cells.is_null().to_numpy(), len(labels) + 1, places.to_numpy())
    return [*labels, "(others)", "(empty)"], index
