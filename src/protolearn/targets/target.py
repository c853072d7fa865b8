"""What every kind of target offers to a study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ..columns.coded import Coded
from ..columns.kinds.anonymity import aggregated
from ..columns.kinds.feature import Feature
from ..columns.span import Span
from ..columns.table import Table
from ..engine import Array
from ..fitting.table_model import Features
from ..runtime.errors import InputError
from ..runtime.wording import short
from .answers import Answers
from .risks import Calibration, Risks
from .scores import Performance, Scores

DECIMALS = 9  # of a probability, in a table of results


class Truth(NamedTuple):
    """What is known of some rows."""

    y: Array  # class indices, numbers, or 1.0 for an event
    spans: Array | None = None  # exposures, or follow-up times
    entries: Array | None = None  # when each row came to be at risk
    weights: Array | None = None  # with a mean of 1, if rows were sampled unequally

    def take(self, rows: Array | slice) -> "Truth":
        return Truth(self.y[rows], *(None if part is None else part[rows] for part in self[1:]))

    @property
    def weight(self) -> Array:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))


class Verdict(NamedTuple):
    """Scores in plain words, and whether they are clearly better than guessing."""

    lines: list[str]
    has_skill: bool


@dataclass(frozen=True)
class Target:
    """The column that is predicted. Its values are floats, and NaN where a row has none."""

    task: ClassVar[str]
    shown_as: ClassVar[str]  # the task whose figures, and whose choice of models, it has
    default_model: ClassVar[str]
    is_ordered: ClassVar[bool] = False
    answer_word: ClassVar[str] = "about"  # before a prototype's value

    feature: Feature
    span: Span | None = field(default=None, kw_only=True)
    weight: str | None = field(default=None, kw_only=True)  # the column of sampling weights
    competing: tuple[str, ...] = field(default=(), kw_only=True)  # events that rule its own out

    @property
    def name(self) -> str:
        return self.feature.name

    @property
    def names(self) -> list[str]:
        """All columns that it is read from."""
        return [self.name, *(self.span.names if self.span else ()), *filter(None, [self.weight])]

    @property
    def answer_name(self) -> str:
        """What a model's answer is."""
        return self.name

    @property
    def description(self) -> str:
        raise NotImplementedError

    @property
    def classes(self) -> Array:
        """Empty, unless the target is classes."""
        return np.empty(0, str)

    @property
    def settings(self) -> dict[str, object]:
        """Of the default model."""
        return {}

    @property
    def answer_times(self) -> tuple[float, ...]:
        """Those at which its answers are given, if they are curves."""
        return ()

    def given_at(self, times: Sequence[float]) -> Self:
        """With its answers given at these times."""
        if len(times):
            raise InputError(f'--at is for the time to an event, which "{self.name}" is not.')
        return self

    def within(self, table: Table, is_anonymous: bool = False) -> Self:
        """The target, as it is scored on this table."""
        return self

    def anonymous(self, table: Table, units: Array | None) -> Self:
        """The target, knowing nothing that fewer than five rows or `units` have."""
        return replace(self, span=self.span and self.span.anonymous(table, units))

    def public(self, truth: Truth, units: Array | None) -> Truth:
        """The truth, with each number as the mean of those of five rows or `units`."""
        return truth._replace(y=aggregated(truth.y, units))

    def read(self, table: Table) -> Truth:
        """A row without a weight, or with one of 0, has no value."""
        truth, weights = self._read(table), table.weights_from(self.weight)
        if weights is None:
            return truth
        y = np.where(weights > 0, truth.y, np.nan)
        if np.isnan(y).all():
            raise InputError("No row has both a target and a weight above 0.")
        return truth._replace(y=y, weights=weights / weights[~np.isnan(y)].mean())

    def weights_in(self, table: Table) -> Array:
        """Those of its column of weights, or else those that the file gives its rows."""
        weights = table.weights_from(self.weight)
        return np.ones(len(table)) if weights is None else weights

    def _read(self, table: Table) -> Truth:
        y = self.feature.read(table, table[self.name]).cells
        if self.span is None:
            return Truth(y)
        spans = self.span.read(table)
        return Truth(np.where(np.isnan(spans), np.nan, y), spans)

    def known(self, table: Table) -> tuple[Array, Truth]:
        """The rows that have a value, and their truth."""
        truth = self.read(table)
        rows = np.flatnonzero(~np.isnan(truth.y))
        return rows, truth.take(rows)

    def cells(self, table: Table) -> pl.Series:
        """The column as it is shown beside results."""
        return table[self.name].text

    def strata(self, truth: Truth) -> Array:
        """What random folds are balanced by: integers, or numbers to be banded."""
        return truth.y

    def fit_arguments(self, truth: Truth) -> dict[str, object]:
        """What an estimator's `fit` is given, besides the rows."""
        return {"y": truth.y}

    def association(self, truth: Truth) -> Array:
        """(rows, outputs) that a column should go with, if it tells anything."""
        return truth.y[:, None]

    def remarks(self, y: Array, X: Coded, place: Callable[[int], str]) -> list[str]:
        """On odd values among `y`; `place` says where a row is."""
        return []

    def answers(
        self, model: BaseEstimator, X: Features, spans: Array | None, coverage: float | None
    ) -> Answers:
        raise NotImplementedError

    def constant(self, value: float, rows: int) -> Answers:
        """The answers of a fold whose training rows all have one value."""
        raise NotImplementedError

    def last_level(self, earlier: Truth, later: Truth) -> Array | None:
        """A guess for `later` rows from the latest of the `earlier` ones, which come in order."""
        return None

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        raise NotImplementedError

    def risks(self, truth: Truth, answers: Answers, positive: int | None) -> dict[str, Risks]:
        """Each outcome that the answers give a probability of, by its name."""
        return {}

    def calibrations(
        self, truth: Truth, answers: Answers, groups: Array, positive: int | None
    ) -> dict[str, Calibration]:
        """By what was predicted."""
        risks = self.risks(truth, answers, positive)
        return {name: of_outcome.calibration(groups) for name, of_outcome in risks.items()}

    def outcome_groups(self, truth: Truth) -> dict[str, Array]:
        """The rows by their outcome, as masks; none, if that is a number."""
        return {}

    def events(self, truth: Truth) -> int | None:
        """How many rows had the rarest outcome that is predicted."""
        return None

    def notes(self) -> list[str]:
        """On answers that were asked for, and cannot be given."""
        return []

    def performance(self, truth: Truth, answers: Answers) -> Performance:
        raise NotImplementedError

    def verdict(self, scores: Scores, truth: Truth, positive: int | None, where: str) -> Verdict:
        """`where` is such as "rows that the model had not seen"."""
        raise NotImplementedError

    def outcome(self, truth: Truth) -> str:
        """A sentence on how some rows turned out."""
        raise NotImplementedError

    def held_out_text(self, truth: Truth, answers: Answers) -> str:
        """A sentence on the answers that some rows got while they were held out."""
        median = short(float(f"{np.median(answers.predicted):.3g}"))
        return f"Held out, their median answer was {median}."

    def answer_text(self, model: BaseEstimator, case: Coded) -> str:
        """The model's answer for one case, as a card says it."""
        return short(float(f"{model.predict(case)[0]:.3g}"))

    def columns(self, answers: Answers) -> dict[str, Array]:
        """The answers, as columns of a table of results."""
        found = {"prediction": answers.predicted}
        if answers.ends is not None:
            found["low"], found["high"] = answers.ends.T
        return found

    def summary(self) -> dict[str, object]:
        return {"target": self.name, "task": self.task}


def latest_of(rows: int) -> int:
    """How many of so many earlier rows make their last known level."""
    return max(rows // 50, 3)
