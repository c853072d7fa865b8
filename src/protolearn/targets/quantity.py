"""A target that is a number."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from ..columns.cells.column import Column
from ..columns.coded import Coded
from ..columns.detect.far_values import tame_part
from ..columns.kinds.dates import Duration, TimeOfDay
from ..columns.kinds.number import Number
from ..columns.table import Table
from ..engine import Array
from ..fitting.contracts import Intervals, offers
from ..fitting.input_kinds import Features
from ..names import MODELS
from ..runtime.errors import InputError
from ..runtime.wording import counted_as
from .answers import Answers
from .far import FarTargets
from .links import deviances
from .modeller import Modeller, latest_of
from .risks import Calibration, calibration_of_numbers
from .scorer import Scorer
from .scores import Performance, Score, Scores
from .target import Target
from .truth import Truth, TruthReader


@dataclass(frozen=True)
class NumberReader(TruthReader):
    task: str
    is_confirmed: bool

    def far_values(self, y: Array, X: Coded) -> FarTargets | None:
        """One that looks like a code for a gap, as −999 does, is asked about."""
        far = FarTargets.among(y, X.array, X.columns.levels)
        if far.codes and not self.is_confirmed:
            code = f"{far.codes[0]:.10g}"
            rows = counted_as(int((y == far.codes[0]).sum()), "row")
            raise InputError(
                f'"{self.feature.name}" is {code} in {rows}, far from its other values, and no '
                f"column tells in which. If {code} means a gap, pass --missing={code}; if it is a "
                f"real value, pass --task {self.task}."
            )
        return far


@dataclass(frozen=True)
class NumberModeller(Modeller):
    def association(self, truth: Truth) -> Array:
        tame = tame_part(np.sort(truth.y))
        return truth.y.clip(tame[0], tame[-1])[:, None]

    def answers(
        self, model: BaseEstimator, X: Features, spans: Array | None, coverage: float | None
    ) -> Answers:
        predicted = model.predict(X)
        if coverage and offers(model, Intervals):
            return Answers(predicted, ends=model.predict_interval(X, coverage))
        return Answers(predicted)

    def constant(self, value: float, rows: int) -> Answers:
        return Answers(np.full(rows, float(value)), ends=np.tile([-np.inf, np.inf], (rows, 1)))

    def last_level(self, earlier: Truth, later: Truth) -> Array:
        latest = earlier.y[-latest_of(len(earlier.y)) :]
        return np.full(len(later.y), latest.mean())

    def columns(self, answers: Answers) -> dict[str, Array]:
        columns = {"prediction": answers.predicted}
        if answers.ends is not None:
            columns["low"], columns["high"] = answers.ends.T
        return columns


def by_guessing(y: Array, mean: Array | float, level: Array | None, power: float = 0) -> Array:
    """Each row's loss under the better of two guesses: the `mean`, and the last known `level`."""
    of_mean = deviances(y, np.broadcast_to(mean, len(y)), power)
    if level is None:
        return of_mean
    return min(of_mean, deviances(y, level, power), key=np.sum)


@dataclass(frozen=True)
class NumberScores(Scores):
    """Where rows come in time, `r2` is against the better of the mean and the last known level."""

    main_field: ClassVar = "rmse"
    performance_fields: ClassVar = {"R²": "r2"}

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
        y = truth.y
        weight = truth.weight
        mean = truth.mean(y)
        errors = np.abs(predicted - y)
        squared = Score.of_loss(errors**2, groups, weight=weight)
        return cls(
            rmse=Score(squared.value**0.5, squared.low**0.5, squared.high**0.5, "amount"),
            mae=Score.of_loss(errors, groups, "amount", weight),
            r2=Score.of_skill(weight * errors**2, weight * by_guessing(y, mean, level), groups),
            rmse_of_the_mean=truth.mean((y - mean) ** 2) ** 0.5,
            mae_of_the_mean=truth.mean(np.abs(y - mean)),
            rmse_of_the_last_level=None if level is None else truth.mean((level - y) ** 2) ** 0.5,
        )


@dataclass(frozen=True)
class NumberScorer(Scorer):
    name: str  # of the target

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        return NumberScores.of(truth, answers.predicted, groups, answers.level)

    def performance(self, truth: Truth, answers: Answers) -> Performance:
        losses = (answers.predicted - truth.y) ** 2
        guessed = by_guessing(truth.y, truth.mean(truth.y), answers.level)
        return Performance.of_skill("R²", truth.weight * losses, truth.weight * guessed)

    def has_skill(self, scores: Scores, truth: Truth) -> bool:
        assert isinstance(scores, NumberScores)
        return scores.r2.low > 0

    def calibrations(
        self, truth: Truth, answers: Answers, groups: Array, positive: int | None
    ) -> dict[str, Calibration]:
        return {self.name: calibration_of_numbers(truth.y, answers.predicted, truth.weight, groups)}


@dataclass(frozen=True)
class Quantity(Target):
    """A number, which is never changed or dropped by a guess. If it `is_confirmed`, the user has
    said that its values are numbers, whatever they look like."""

    task: ClassVar = "number"
    models: ClassVar = MODELS[task]
    default_model: ClassVar = "autolvqregressor"

    is_confirmed: bool = False

    @classmethod
    def of(cls, table: Table, column: Column) -> Self:
        is_duration = table.kinds[column.name].name in (Duration.kind, TimeOfDay.kind)
        target = cls(Duration(column.name) if is_duration else Number(column.name))
        _, truth = target.reader.known(table)
        if not len(truth.y) or truth.y.min() == truth.y.max():
            raise InputError(f'Column "{column.name}" does not vary, so there is nothing to learn.')
        return target

    @property
    def reader(self) -> TruthReader:
        return NumberReader(self.feature, self.span, self.weight, self.task, self.is_confirmed)

    @property
    def modeller(self) -> Modeller:
        return NumberModeller()

    @property
    def scorer(self) -> Scorer:
        return NumberScorer(self.name)

    @property
    def description(self) -> str:
        return "a number"

    @property
    def settings(self) -> dict[str, object]:
        return {"counts": False}
