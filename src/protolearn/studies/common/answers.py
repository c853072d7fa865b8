"""What a model answers for some rows, and how those answers fare against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ...columns.column import Column
from ...columns.spelling import positions
from ...columns.table import Table
from ...engine import Array
from ...fitting.contracts import Intervals, Probabilities, Sets, offers
from ...fitting.table_model import Features
from ...runtime.wording import short
from .scores import ClassScores, NumberScores, Score, Scores, share_among
from .targets import Target

USUAL_COVERAGE = 0.9  # at which sets and intervals are checked, unless another is asked for
_MOST_SUBGROUPS = 50
_BANDS = 4  # of a number, as subgroups


@dataclass(frozen=True)
class Answers:
    """`predicted` is numbers, or indices among the target's classes."""

    predicted: Array
    probabilities: Array | None = None
    sets: Array | None = None  # (rows, classes)
    ends: Array | None = None  # (rows, 2)

    @classmethod
    def of(
        cls, model: BaseEstimator, X: Features, classes: Array, coverage: float | None
    ) -> "Answers":
        """`classes` is empty for a number. A model may know only some of them."""
        if not len(classes):
            ends = None
            if coverage and offers(model, Intervals):
                ends = model.predict_interval(X, coverage)
            return cls(model.predict(X), ends=ends)
        own = np.array(positions([str(label) for label in model.classes_], classes.tolist()))
        labels, index = np.unique(model.predict(X), return_inverse=True)
        predicted = np.array(positions([str(label) for label in labels], classes.tolist()))[index]
        if not offers(model, Probabilities):
            return cls(predicted)
        probabilities, sets = np.zeros((len(predicted), len(classes))), None
        probabilities[:, own] = model.predict_proba(X)
        if coverage and offers(model, Sets) and model.has_held_out:
            sets = np.ones(probabilities.shape, bool)  # a class never met cannot be ruled out
            sets[:, own] = model.predict_set(X, coverage)
        return cls(predicted, probabilities, sets)

    @classmethod
    def constant(cls, value: float, rows: int, n_classes: int) -> "Answers":
        """Of a fold whose training rows all have one value."""
        if not n_classes:
            return cls(np.full(rows, value), ends=np.tile([-np.inf, np.inf], (rows, 1)))
        probabilities = np.tile(np.arange(n_classes) == value, (rows, 1)).astype(float)
        return cls(np.full(rows, value), probabilities, np.ones((rows, n_classes), bool))

    def _parts(self) -> list[Array | None]:
        return [getattr(self, field.name) for field in fields(self)]

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        predicted, *others = zip(*(part._parts() for part in parts))
        complete = (None if any(a is None for a in own) else np.concatenate(own) for own in others)
        return cls(np.concatenate(predicted), *complete)

    def take(self, rows: Array | slice) -> "Answers":
        others = (None if part is None else part[rows] for part in self._parts()[1:])
        return Answers(self.predicted[rows], *others)

    def overruled(self, rows: Array, others: "Answers") -> "Answers":
        """With `others` in place of those for `rows`."""
        index = np.arange(len(self.predicted))
        index[rows] = len(index) + np.arange(len(rows))
        return Answers.joined([self, others]).take(index)


@dataclass(frozen=True)
class Assessment:
    """Answers for `rows` of `table`, by models that had not seen them, beside the truth `y`."""

    target: Target
    table: Table
    rows: Array
    y: Array
    answers: Answers
    groups: Array
    positive: int | None = None  # of two classes
    coverage: float = USUAL_COVERAGE

    def scores_of(self, some: Array | slice) -> Scores:
        y, answers, groups = self.y[some], self.answers.take(some), self.groups[some]
        if self.target.is_number:
            return NumberScores.of(y, answers.predicted, groups)
        predicted, probabilities = answers.predicted, answers.probabilities
        return ClassScores.of(
            y, predicted, probabilities, groups, self.positive, self.target.is_ordered
        )

    @cached_property
    def scores(self) -> Scores:
        return self.scores_of(slice(None))

    @property
    def is_covered(self) -> Array | None:
        """Whether each row's set, or interval, holds the truth."""
        if (ends := self.answers.ends) is not None:
            return (ends[:, 0] <= self.y) & (self.y <= ends[:, 1])
        sets = self.answers.sets
        return None if sets is None else sets[np.arange(len(self.y)), self.y]

    def covered(self, label: int | None = None) -> Score | None:
        """The share of the rows, or of one class's, that `is_covered`."""
        among = np.ones(len(self.y), bool) if label is None else self.y == label
        return None if self.is_covered is None else share_among(self.is_covered, among, self.groups)

    def subgroups(self, name: str) -> dict[str, tuple[int, Scores]]:
        """The rows and the scores for each value of a column, or for each band of a number."""
        column = self.table[name]
        labels, index = _subgroups(column, self.table.kinds[column.name].name == "number")
        members = (np.flatnonzero(index[self.rows] == k) for k in range(len(labels)))
        return {
            label: (len(own), self.scores_of(own))
            for label, own in zip(labels, members)
            if len(own)
        }

    def summary(self, by: Sequence[str] = ()) -> dict[str, object]:
        covered = self.covered()
        found = self.scores.summary() | {"coverage": covered and covered.value}
        for name in by:
            parts = self.subgroups(name).items()
            scores = {label: {"rows": rows, **own.summary()} for label, (rows, own) in parts}
            found.setdefault("by", {})[self.table[name].name] = scores  # type: ignore[index]
        return found


def _subgroups(column: Column, is_number: bool) -> tuple[list[str], Array]:
    cells = column.categories
    if is_number and cells.n_unique() > 3 * _BANDS:
        numbers = column.numbers
        cuts = np.unique(np.nanquantile(numbers, np.arange(1, _BANDS) / _BANDS, method="nearest"))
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
