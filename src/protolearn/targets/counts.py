"""A target that counts something, perhaps over unequal spans."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from ..columns.coded import Coded
from ..columns.table import Table
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.contracts import Intervals, offers
from ..fitting.input_kinds import Features
from ..runtime.errors import InputError
from .answers import Answers
from .far import FarTargets
from .links import Link, deviances
from .modeller import Modeller, latest_of
from .objective import NumberObjective
from .objectives import Deviance, FlooredError, SquaredError
from .quantity import (
    NumberModeller,
    NumberReader,
    NumberScorer,
    NumberScores,
    Quantity,
    by_guessing,
)
from .scorer import Scorer
from .scores import Performance, Score, Scores
from .truth import Truth, TruthReader

# The power of the mean with which the variance grows.
CONSTANT_VARIANCE = 0.0
POISSON = 1.0
TWEEDIE = 1.5

_SKEWED = 0.5  # the skewness from which values thin out toward the top, as counts do
_MANY_ZEROS = 0.1  # of the rows; fewer zeros are no heap that needs a loss of its own
_ONES_AMONG = 50  # more than one in so many positive counts is 1, and hardly any amount is
_LATEST = 5  # times as many rows as for a number make the last level, since most counts are 0


def _has_many_zeros(y: Array) -> bool:
    is_skewed = ((y - y.mean()) ** 3).mean() > _SKEWED * y.std() ** 3
    return bool(y.min() == 0 and (y == 0).mean() >= _MANY_ZEROS and is_skewed)


def look_like_counts(y: Array) -> bool:
    """Whole numbers that start with many zeros and thin out. Amounts hardly ever equal 1."""
    if not _has_many_zeros(y) or (y % 1).any():
        return False
    has_ones = _ONES_AMONG * (y == 1).sum() > (y > 0).sum()
    return bool(has_ones and y.max() > 1)


def objectives_for_rates(rows: Rows) -> list[NumberObjective]:
    """For a target that is said to be a count, or that has an exposure."""
    if rows.y.min() < 0:
        raise InputError(f"A count, or an amount with an exposure, cannot be {rows.y.min():.6g}.")
    return [Deviance.of(rows, power, judged=POISSON) for power in (POISSON, TWEEDIE)]


def objectives_for_numbers(rows: Rows, links: list[Link]) -> list[NumberObjective]:
    """Least squares under the `links`; and for a target that is often 0, a floor there, and the
    likelihoods of counts and of amounts. All are judged by their squared error."""
    objectives: list[NumberObjective] = [SquaredError(link) for link in links]
    if rows.y.min() == 0 and np.average(rows.y == 0, weights=rows.weight) >= _MANY_ZEROS:
        power = POISSON if look_like_counts(rows.y) else TWEEDIE
        objectives.append(FlooredError(links[0]))
        objectives.append(Deviance.of(rows, power, judged=CONSTANT_VARIANCE))
    return objectives


def _exposures(truth: Truth) -> Array:
    return np.ones(len(truth.y)) if truth.spans is None else truth.spans


def _by_one_rate(truth: Truth) -> Array:
    """Each row's expected count, if all had the same rate."""
    spans = _exposures(truth)
    return spans * truth.mean(truth.y) / (truth.mean(spans) or 1)


@dataclass(frozen=True)
class CountReader(NumberReader):
    def unweighted(self, table: Table) -> Truth:
        truth = super().unweighted(table)
        y = truth.y
        is_wrong = y < 0
        if truth.spans is not None:
            is_wrong |= (truth.spans == 0) & (y > 0)
        if is_wrong.any():
            row = int(is_wrong.argmax())
            raise InputError(
                f'"{self.feature.name}" is {y[row]:.6g} on {table.place(row)}, but '
                + ("a count cannot be negative." if y[row] < 0 else "its exposure is 0.")
            )
        return truth

    def far_values(self, y: Array, X: Coded) -> FarTargets | None:
        """A count of 99 or 999 is asked about; any other has its full weight."""
        super().far_values(y, X)
        return None


@dataclass(frozen=True)
class CountModeller(NumberModeller):
    """A model gives a rate, which is multiplied by the row's exposure."""

    def association(self, truth: Truth) -> Array:
        return (truth.y - _by_one_rate(truth))[:, None]

    def fit_arguments(self, truth: Truth) -> dict[str, object]:
        if truth.spans is None:
            return {"y": truth.y}
        return {"y": truth.y, "exposure": truth.spans}

    def answers(
        self, model: BaseEstimator, X: Features, spans: Array | None, coverage: float | None
    ) -> Answers:
        if spans is None:
            return super().answers(model, X, None, coverage)
        has_ends = coverage and offers(model, Intervals)
        ends = model.predict_interval(X, coverage, exposure=spans) if has_ends else None
        return Answers(model.predict(X) * spans, ends=ends)

    def last_level(self, earlier: Truth, later: Truth) -> Array:
        count = _LATEST * latest_of(len(earlier.y))
        latest = earlier.take(slice(-count, None))
        # Half an event more keeps the rate above 0, where the deviance is finite.
        rate = (latest.y.sum() + 0.5) / _exposures(latest).sum()
        return rate * _exposures(later)


@dataclass(frozen=True)
class CountScores(Scores):
    main_field: ClassVar = "deviance"
    performance_fields: ClassVar = {"deviance explained": "deviance_explained"}

    deviance: Score
    deviance_explained: Score
    total: Score  # the predicted one over the true one
    rmse: Score
    mae: Score
    r2: Score
    deviance_of_the_mean: float


@dataclass(frozen=True)
class CountScorer(NumberScorer):
    def _losses(self, truth: Truth, answers: Answers) -> tuple[Array, Array]:
        """Each row's under its answer, and under a guess."""
        guessed = by_guessing(truth.y, _by_one_rate(truth), answers.level, POISSON)
        return deviances(truth.y, answers.predicted, POISSON).clip(0), guessed

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        losses, guessed = self._losses(truth, answers)
        weight = truth.weight
        as_numbers = NumberScores.of(truth, answers.predicted, groups, answers.level)
        shortfall = Score.of_skill(weight * answers.predicted, weight * truth.y, groups)
        return CountScores(
            deviance=Score.of_loss(losses, groups, "amount", weight),
            deviance_explained=Score.of_skill(weight * losses, weight * guessed, groups),
            total=Score(1 - shortfall.value, 1 - shortfall.high, 1 - shortfall.low, "index"),
            rmse=as_numbers.rmse,
            mae=as_numbers.mae,
            r2=as_numbers.r2,
            deviance_of_the_mean=truth.mean(guessed),
        )

    def performance(self, truth: Truth, answers: Answers) -> Performance:
        losses, guessed = self._losses(truth, answers)
        weight = truth.weight
        return Performance.of_skill("deviance explained", weight * losses, weight * guessed)

    def has_skill(self, scores: Scores, truth: Truth) -> bool:
        assert isinstance(scores, CountScores)
        return scores.deviance_explained.low > 0


@dataclass(frozen=True)
class Count(Quantity):
    """Its `span` is the exposure."""

    task: ClassVar = "count"

    @property
    def reader(self) -> TruthReader:
        return CountReader(self.feature, self.span, self.weight, self.task, self.is_confirmed)

    @property
    def modeller(self) -> Modeller:
        return CountModeller()

    @property
    def scorer(self) -> Scorer:
        return CountScorer(self.name)

    @property
    def description(self) -> str:
        return f'a count over the exposure "{self.span.name}"' if self.span else "a count"

    @property
    def settings(self) -> dict[str, object]:
        return {"counts": True}
