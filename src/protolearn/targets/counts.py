"""A target that counts something, perhaps over unequal spans."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from ..columns.coded import Coded
from ..columns.table import Table
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.contracts import Intervals, offers
from ..fitting.table_model import Features
from ..runtime.errors import InputError
from ..runtime.wording import short
from .answers import Answers
from .links import Link, deviances
from .objective import NumberObjective
from .objectives import Deviance, FlooredError, SquaredError
from .quantity import NumberScores, Quantity, by_guessing
from .scores import Performance, Score, Scores
from .target import Truth, Verdict, latest_of

_SKEWED = 0.5
_MANY_ZEROS = 0.1  # of the rows
POISSON, TWEEDIE = 1.0, 1.5  # the power of the mean with which the variance grows


def _has_many_zeros(y: Array) -> bool:
    is_skewed = ((y - y.mean()) ** 3).mean() > _SKEWED * y.std() ** 3
    return bool(y.min() == 0 and (y == 0).mean() >= _MANY_ZEROS and is_skewed)


def look_like_counts(y: Array) -> bool:
    """Whole numbers that start with many zeros and thin out. Amounts hardly ever equal 1."""
    return (
        _has_many_zeros(y)
        and not (y % 1).any()
        and 50 * (y == 1).sum() > (y > 0).sum()
        and y.max() > 1
    )


def objectives_for_rates(rows: Rows) -> list[NumberObjective]:
    """For a target that is said to be a count, or that has an exposure."""
    if rows.y.min() < 0:
        raise InputError(f"A count, or an amount with an exposure, cannot be {rows.y.min():.6g}.")
    return [Deviance.of(rows, power, POISSON) for power in (POISSON, TWEEDIE)]


def objectives_for_numbers(rows: Rows, links: list[Link]) -> list[NumberObjective]:
    """Least squares under the `links`; and for a target that is often 0, a floor there, and the
    likelihoods of counts and of amounts. All are judged by their squared error."""
    found: list[NumberObjective] = list(map(SquaredError, links))
    if rows.y.min() == 0 and np.average(rows.y == 0, weights=rows.weight) >= _MANY_ZEROS:
        power = TWEEDIE if (rows.y % 1).any() or not look_like_counts(rows.y) else POISSON
        found += [FlooredError(links[0]), Deviance.of(rows, power, 0.0)]
    return found


@dataclass(frozen=True)
class CountScores(Scores):
    main_field: ClassVar = "deviance"
    meanings: ClassVar = {
        "deviance": ("Poisson deviance", "the error, as counts have it; lower is better"),
        "deviance_explained": ("deviance explained", "0 is guessing one rate for all rows"),
        "total": ("predicted over true total", "1 is right"),
        **NumberScores.meanings,
    }

    deviance: Score
    deviance_explained: Score
    total: Score
    rmse: Score
    mae: Score
    r2: Score
    deviance_of_the_mean: float

    def briefly(self) -> str:
        return (
            f"error (deviance) {self.deviance}, with {self.deviance_explained.value:.1%} explained"
        )


@dataclass(frozen=True)
class Count(Quantity):
    """Its `span` is the exposure. A model gives a rate, which is multiplied by that."""

    task: ClassVar = "count"

    @property
    def description(self) -> str:
        return f'a count over the exposure "{self.span.name}"' if self.span else "a count"

    @property
    def answer_name(self) -> str:
        return f"{self.name} for each unit of {self.span.name}" if self.span else self.name

    @property
    def settings(self) -> dict[str, object]:
        return {"counts": True}

    def _read(self, table: Table) -> Truth:
        y, spans, *_ = super()._read(table)
        is_wrong = y < 0 if spans is None else (y < 0) | ((spans == 0) & (y > 0))
        if is_wrong.any():
            row = int(is_wrong.argmax())
            why = "a count cannot be negative" if y[row] < 0 else "its exposure is 0"
            raise InputError(f'"{self.name}" is {y[row]:.6g} on {table.place(row)}, but {why}.')
        return Truth(y, spans)

    def fit_arguments(self, truth: Truth) -> dict[str, object]:
        return {"y": truth.y} | ({} if truth.spans is None else {"exposure": truth.spans})

    def remarks(self, y: Array, X: Coded, place: Callable[[int], str]) -> list[str]:
        """A count of 99 or 999 is asked about; any other has its full weight."""
        super().remarks(y, X, place)
        return []

    def _by_one_rate(self, truth: Truth) -> Array:
        spans = np.ones(len(truth.y)) if truth.spans is None else truth.spans
        return spans * truth.mean(truth.y) / (truth.mean(spans) or 1)

    def association(self, truth: Truth) -> Array:
        return (truth.y - self._by_one_rate(truth))[:, None]

    def answers(
        self, model: BaseEstimator, X: Features, spans: Array | None, coverage: float | None
    ) -> Answers:
        if spans is None:
            return super().answers(model, X, None, coverage)
        has_ends = coverage and offers(model, Intervals)
        ends = model.predict_interval(X, coverage, exposure=spans) if has_ends else None
        return Answers(model.predict(X) * spans, ends=ends)

    def last_level(self, earlier: Truth, later: Truth) -> Array:
        latest = earlier.take(slice(-_LATEST * latest_of(len(earlier.y)), None))
        rate = (latest.y.sum() + 0.5) / (
            len(latest.y) if latest.spans is None else latest.spans.sum()
        )
        return rate * (np.ones(len(later.y)) if later.spans is None else later.spans)

    def _losses(self, truth: Truth, answers: Answers) -> tuple[Array, Array]:
        guessed = by_guessing(truth.y, self._by_one_rate(truth), answers.level, POISSON)
        return deviances(truth.y, answers.predicted, POISSON).clip(0), guessed

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        (losses, guessed), weight = self._losses(truth, answers), truth.weight
        plain = NumberScores.of(truth, answers.predicted, groups, answers.level)
        short_of = Score.of_skill(weight * answers.predicted, weight * truth.y, groups)
        total = Score(1 - short_of.value, 1 - short_of.high, 1 - short_of.low, "index")
        of_counts = (
            Score.of_loss(losses, groups, "amount", weight),
            Score.of_skill(weight * losses, weight * guessed, groups),
            total,
        )
        return CountScores(*of_counts, plain.rmse, plain.mae, plain.r2, truth.mean(guessed))

    def performance(self, truth: Truth, answers: Answers) -> Performance:
        return Performance.of_skill(
            "deviance explained", *(truth.weight * self._losses(truth, answers))
        )

    def verdict(self, scores: Scores, truth: Truth, positive: int | None, where: str) -> Verdict:
        assert isinstance(scores, CountScores)
        said = [
            f"Share of the variation in the counts that it explains, on {where}: "
            f"{scores.deviance_explained}. Guessing one rate for all rows gives 0.",
            f"Its error (Poisson deviance) is {scores.deviance}, against "
            f"{short(scores.deviance_of_the_mean)} for that guess. The predicted total is "
            f"{scores.total.alone} times the true one.",
        ]
        return Verdict(said, scores.deviance_explained.low > 0)

    def held_out_text(self, truth: Truth, answers: Answers) -> str:
        if truth.spans is None:
            return super().held_out_text(truth, answers)
        rate = truth.mean(answers.predicted) / (truth.mean(truth.spans) or 1)
        return f"Held out, they were given {short(float(f'{rate:.3g}'))} on average."

    def answer_text(self, model: BaseEstimator, case: Coded) -> str:
        unit = f" for each unit of {self.span.name}" if self.span else ""
        return super().answer_text(model, case) + unit

    def outcome(self, truth: Truth) -> str:
        rate = truth.mean(truth.y) / (1 if truth.spans is None else truth.mean(truth.spans) or 1)
        return f"They had {short(float(f'{rate:.3g}'))} {self.answer_name} on average."


_LATEST = 5  # times as many rows as for a number, since most counts are 0
