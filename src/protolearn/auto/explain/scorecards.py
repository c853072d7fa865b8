"""A points table as a model.

A scorecard only adds up points, and looks the total up. From there on it answers by the code of the
model that it came from: `Deciding` for classes, and `SurvivalAnswers` for the time to an event.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from ...columns.coded import Columns
from ...columns.kinds.dates import CYCLES
from ...columns.lowering import ProgramCells
from ...engine import Array
from ...fitting.decisions import Deciding
from ...fitting.inputs import Tabular, coded_rows
from ...fitting.lowering import Lowered, Request, class_outputs, decision
from ...program.arrays import run
from ...program.formulas import (
    Value,
    either,
    floor,
    interpolate,
    less,
    look_up,
    remainder,
    select,
    softmax,
)
from ...program.operations import WORD, Node, Output, Program, apply, joined
from ...runtime.errors import InputError
from ..model.baseline_hazard import Baseline
from ..model.lowering import prediction_of
from ..model.survival_answers import SurvivalAnswers, lowered_answers
from .points_table import LEVEL, SINCE, WEEKDAY, WORD_KIND

_TRICKLE = 1e-9  # a cumulative hazard that changes no answer
_LEAST_SURVIVAL = 1e-12  # a listed survival may be rounded to 0, whose hazard would be infinite


class Term(NamedTuple):
    """The `points` of one column at its coded `values`, and those for a gap."""

    column: int
    kind: str
    values: Array
    points: Array  # (values, scores)
    of_gap: Array

    def lowered(self, cells: ProgramCells) -> Node:
        """The points of one row."""
        x, is_gap = self._value(cells)
        if self.kind == WORD_KIND:  # the words are coded as multiples of `WORD`
            return self._looked_up(x / WORD - 1, either(is_gap, less(x, WORD)))
        if self.kind in (LEVEL, WEEKDAY):
            return self._looked_up(floor(x), is_gap)
        points = joined(interpolate(x, self.values, of_score) for of_score in self.points.T)
        if cells.columns.features[self.column].lowering.has_words:  # those have their own term
            points = select(less(x, WORD), points, 0)
        return select(is_gap, self.of_gap, points)

    def _value(self, cells: ProgramCells) -> Value:
        """The row's cell, or the part of its date that the points are for."""
        x, is_gap = cells[self.column]
        if self.kind.startswith(SINCE):
            other = cells[cells.columns.names.index(self.kind.removeprefix(SINCE))]
            return Value(x - other.number, either(is_gap, other.is_gap))
        if self.kind in CYCLES:
            return Value(remainder(x, CYCLES[self.kind]), is_gap)
        return Value(x, is_gap)

    def _looked_up(self, index: Node, is_gap: Node) -> Node:
        table = np.vstack([self.points[np.argsort(self.values)], self.of_gap])
        return look_up(select(is_gap, len(self.values), index), table)


@dataclass(frozen=True)
class Card:
    """The points of some `columns`; and by their kind, some totals with the answers at those."""

    columns: Columns
    terms: Sequence[Term]
    start: Array
    answers: Mapping[str, tuple[Array, Array]]

    def total(self, cells: ProgramCells) -> Node:
        names = self.columns.names
        terms = (
            term.lowered(cells).named(f"points of {names[term.column]}") for term in self.terms
        )
        return apply("add", self.start, *terms).named("total points")

    def lowered(self, cells: ProgramCells) -> list[Node]:
        """Each kind of answer for one row."""
        total = self.total(cells)
        return [interpolate(total, totals, answers) for totals, answers in self.answers.values()]

    @property
    def evidence_shares(self) -> Array:
        """By how far each column's values move the total, beside how far all its lines do."""
        of_values = np.zeros(len(self.columns))
        of_lines = np.zeros(len(self.columns))
        for term in self.terms:
            of_values[term.column] += np.ptp(term.points, axis=0).max()
            of_lines[term.column] += np.ptp(np.vstack([term.points, term.of_gap]), axis=0).max()
        return of_values**2 / (of_lines @ of_lines or 1)


def _program_inputs(columns: Columns, rows: Array) -> dict[str, Array]:
    """Coded rows by the names under which a program reads them. It takes a date that the table has
    in several columns as those."""
    inputs = {name: rows[:, j] for j, name in enumerate(columns.names)}
    for feature, cells in zip(columns.features, rows.T):
        if len(feature.sources) > 1:
            typed = [{} if np.isnan(cell) else feature.lowering.typed(cell) for cell in cells]
            for name in feature.sources:
                inputs[name] = np.array([parts.get(name, np.nan) for parts in typed])
    return inputs


class Scorecard(BaseEstimator):
    """Answers by a `card`, and learns nothing."""

    _takes_codes = True

    def __init__(self, card: Card) -> None:
        self.card = card

    def __sklearn_is_fitted__(self) -> bool:
        return True

    @property
    def columns_(self) -> Columns:
        return self.card.columns

    @property
    def n_features_in_(self) -> int:
        return len(self.card.columns)

    @property
    def evidence_shares_(self) -> Array:
        return self.card.evidence_shares

    def fit(self, X: Tabular, y: object = None) -> NoReturn:
        raise InputError("A points table is edited, and not fitted.")

    def _reading(self, cells: ProgramCells) -> Node:
        """All that the card says of one row."""
        return joined(self.card.lowered(cells))

    def _readings(self, X: Tabular) -> Array:
        """(rows, answers), by the very program that an export has."""
        rows = coded_rows(self, X).array
        program = Program([Output("answers", self._reading(ProgramCells(self.columns_)))])
        return run(program, _program_inputs(self.columns_, rows), len(rows))["answers"]

    def predict(self, X: Tabular) -> Array:
        return self._readings(X)[:, 0].copy()


class NumberScorecard(RegressorMixin, Scorecard):
    """The card gives a number, or the rate of a count. `counts` and `quantile` only say how the
    answers are to be scored."""

    def __init__(self, card: Card, counts: bool = False, quantile: float | None = None) -> None:
        self.card = card
        self.counts = counts
        self.quantile = quantile

    def predict(self, X: Tabular, exposure: ArrayLike = 1.0) -> Array:
        return super().predict(X) * np.asarray(exposure)

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered:
        return Lowered([prediction_of(self._reading(cells), request.exposure)], inner=[])


class ClassScorecard(ClassifierMixin, Deciding, Scorecard):
    """Of two classes, the card gives the probability of the `positive` one. Of more, a class's odds
    double with so many points as `doubling`. The `classes` are sorted, or in their order."""

    def __init__(
        self,
        card: Card,
        classes: Sequence[str],
        positive: int = 0,
        doubling: float = 1.0,
        is_ordered: bool = False,
    ) -> None:
        self.card = card
        self.classes = classes
        self.positive = positive
        self.doubling = doubling
        self.is_ordered = is_ordered
        self.classes_ = np.sort(classes)
        self.order_ = np.array(classes) if is_ordered else None

    def _reading(self, cells: ProgramCells) -> Node:
        """The probability of each class."""
        if len(self.classes) > 2:
            return softmax(self.card.total(cells) * (np.log(2) / self.doubling))
        (chance,) = self.card.lowered(cells)
        return joined([chance, 1 - chance] if self.positive == 0 else [1 - chance, chance])

    def predict_proba(self, X: Tabular) -> Array:
        return self._as_sorted(self._readings(X).copy())

    def predict(self, X: Tabular) -> Array:
        return self.numbered_classes_[self._decisions(self._readings(X))]

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered:
        probabilities = self._reading(cells)
        decided = decision(self, probabilities)
        outputs = class_outputs(self, probabilities, decided, prototype=None, coverage=None)
        return Lowered(outputs, inner=[])


class EventScorecard(SurvivalAnswers, Scorecard):
    """The card gives the relative risk, and the survival at some `times`. Between those, the hazard
    rises as the `course` of an average row's does; without one, it is taken to be constant."""

    causes_ = np.array([1])
    positive_index_ = 0

    def __init__(self, card: Card, times: Sequence[float], course: Baseline | None = None) -> None:
        self.card = card
        self.times = times
        self.course = course

    @property
    def _knots(self) -> Array:
        listed = np.r_[0.0, self.times]
        knots = np.union1d(listed, self.course.times if self.course else ())
        return knots[knots <= listed[-1]]

    @property
    def baseline_(self) -> Baseline:
        """How much the hazard at 0, and at each of the `times`, counts at each knot."""
        listed = np.r_[0.0, self.times]
        knots = self._knots
        # Where the course is level, time alone must tell the knots apart.
        clock = knots * _TRICKLE / listed[-1]
        if self.course:
            clock += np.interp(knots, self.course.times, self.course.hazards[0], left=0)
        at_listed = clock[np.searchsorted(knots, listed)]
        return Baseline(knots, Baseline(at_listed, np.eye(len(listed))).at(clock))

    def _reading(self, cells: ProgramCells) -> Node:
        """The risk, and then the cumulative hazard at 0 and at each of the `times`."""
        risk, *survival = self.card.lowered(cells)
        hazards = -apply("log", apply("maximum", joined(survival), _LEAST_SURVIVAL))
        return joined([risk, 0, hazards])

    def _hazards(self, X: Tabular, times: Array) -> Array:
        listed = self._readings(X)[:, 1:]
        return (listed @ self.baseline_.at(times))[:, None]

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered:
        answers = self._reading(cells)
        at, grid = self._lowered_times(request)
        curves = lowered_answers(at, grid, [answers[1:] @ self.baseline_.at(grid)], cause=0)
        risks = [Output("prediction", answers[0]), Output("risk", answers[0])]
        return Lowered([*risks, *curves.outputs], inner=[])
