"""A target that is a number."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from ..columns.cells.column import Column
from ..columns.coded import Coded
from ..columns.detect.far_values import tame_part
from ..columns.kinds.dates import Duration, TimeOfDay
from ..columns.kinds.number import Number
from ..columns.remarks import OfRow
from ..columns.table import Table
from ..engine import Array
from ..fitting.contracts import Intervals, offers
from ..fitting.table_model import Features
from ..runtime.errors import InputError
from ..runtime.wording import counted_as, short
from .answers import Answers
from .far import FarTargets
from .links import deviances
from .risks import Calibration, calibration_of_numbers
from .scores import Performance, Score, Scores
from .target import Target, Truth, Verdict, latest_of


@dataclass(frozen=True)
class NumberScores(Scores):
    """Where rows come in time, `r2` is against the better of the mean and the last known level."""

    main_field: ClassVar = "rmse"
    meanings: ClassVar = {
        "rmse": ("RMSE", "the typical error, where large ones count more"),
        "mae": ("MAE", "the mean error"),
        "r2": ("R²", "the share of the variance that is explained; 0 is no better than guessing"),
    }

    rmse: Score
    mae: Score
    r2: Score
    rmse_of_the_mean: float  # of always guessing the mean
    mae_of_the_mean: float
    rmse_of_the_last_level: float | None = None

    @classmethod
    def of(
        cls, truth: Truth, predicted: Array, groups: Array, level: Array | None = None
    ) -> "NumberScores":
        y, weight, mean = truth.y, truth.weight, truth.mean(truth.y)
        errors = np.abs(predicted - y)
        squared = Score.of_loss(errors**2, groups, weight=weight)
        return cls(
            Score(squared.value**0.5, squared.low**0.5, squared.high**0.5, "amount"),
            Score.of_loss(errors, groups, "amount", weight),
            Score.of_skill(weight * errors**2, weight * by_guessing(y, mean, level), groups),
            truth.mean((y - mean) ** 2) ** 0.5,
            truth.mean(np.abs(y - mean)),
            None if level is None else truth.mean((level - y) ** 2) ** 0.5,
        )

    def briefly(self) -> str:
        return f"typical error (RMSE) {self.rmse}, variance explained (R²) {self.r2.alone}"


def by_guessing(y: Array, mean: Array | float, level: Array | None, power: float = 0) -> Array:
    """Each row's loss under the better of two guesses: the `mean`, and the last known `level`."""
    guesses = [np.broadcast_to(mean, len(y)), *([] if level is None else [level])]
    return min((deviances(y, guess, power) for guess in guesses), key=np.sum)


@dataclass(frozen=True)
class Quantity(Target):
    """A number, which is never changed or dropped by a guess. If it `is_confirmed`, the user has
    said that its values are numbers, whatever they look like."""

    task: ClassVar = "number"
    shown_as: ClassVar = task
    default_model: ClassVar = "autolvqregressor"

    is_confirmed: bool = False

    @classmethod
    def of(cls, table: Table, column: Column) -> "Quantity":
        is_duration = table.kinds[column.name].name in (Duration.kind, TimeOfDay.kind)
        target = cls((Duration if is_duration else Number)(column.name))
        y = target.known(table)[1].y
        if not len(y) or y.min() == y.max():
            raise InputError(f'Column "{column.name}" does not vary, so there is nothing to learn.')
        return target

    @property
    def description(self) -> str:
        return "a number"

    @property
    def settings(self) -> dict[str, object]:
        return {"counts": False}

    def association(self, truth: Truth) -> Array:
        return truth.y.clip(*tame_part(np.sort(truth.y))[[0, -1]])[:, None]

    def remarks(self, y: Array, X: Coded, place: Callable[[int], str]) -> list[str]:
        far = FarTargets.among(y, X.array, X.columns.levels)
        if far.codes and not self.is_confirmed:
            code = f"{far.codes[0]:.10g}"
            raise InputError(
                f'"{self.name}" is {code} in {counted_as(int((y == far.codes[0]).sum()), "row")}, '
                f"far from its other values, and no column tells in which. If {code} means a gap, "
                f"pass --missing={code}; if it is a real value, pass --task {self.task}."
            )
        return list(map(OfRow, far.remarks(self.name, y, place)))

    def answers(
        self, model: BaseEstimator, X: Features, spans: Array | None, coverage: float | None
    ) -> Answers:
        has_ends = coverage and offers(model, Intervals)
        return Answers(
            model.predict(X), ends=model.predict_interval(X, coverage) if has_ends else None
        )

    def constant(self, value: float, rows: int) -> Answers:
        return Answers(np.full(rows, float(value)), ends=np.tile([-np.inf, np.inf], (rows, 1)))

    def last_level(self, earlier: Truth, later: Truth) -> Array:
        return np.full(len(later.y), earlier.y[-latest_of(len(earlier.y)) :].mean())

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        return NumberScores.of(truth, answers.predicted, groups, answers.level)

    def calibrations(
        self, truth: Truth, answers: Answers, groups: Array, positive: int | None
    ) -> dict[str, Calibration]:
        return {self.name: calibration_of_numbers(truth.y, answers.predicted, truth.weight, groups)}

    def performance(self, truth: Truth, answers: Answers) -> Performance:
        guessed = by_guessing(truth.y, truth.mean(truth.y), answers.level)
        return Performance.of_skill(
            "R²", truth.weight * (answers.predicted - truth.y) ** 2, truth.weight * guessed
        )

    def verdict(self, scores: Scores, truth: Truth, positive: int | None, where: str) -> Verdict:
        assert isinstance(scores, NumberScores)
        said = [
            f"Typical error (RMSE) on {where}: {scores.rmse}. Always guessing the mean gives "
            f"{short(scores.rmse_of_the_mean)}.",
            f"Mean error (MAE): {scores.mae}, against {short(scores.mae_of_the_mean)}. Variance "
            f"explained (R²): {scores.r2}.",
        ]
        if scores.rmse_of_the_last_level is not None:
            said[0] += f" The last known level gives {short(scores.rmse_of_the_last_level)}."
        return Verdict(said, scores.r2.low > 0)

    def outcome(self, truth: Truth) -> str:
        ends = np.quantile(truth.y, [0.25, 0.5, 0.75], weights=truth.weight, method="inverted_cdf")
        low, middle, high = (short(float(f"{end:.3g}")) for end in ends)
        return f"Their median {self.name} is {middle}, and half lie from {low} to {high}."
