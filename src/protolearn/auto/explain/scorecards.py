"""A points table as a model."""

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
from ..model.baseline_hazard import Baseline, lowered_curves, medians
from .points_table import LEVEL, SINCE, WORD_KIND

_TRICKLE = 1e-9  # a cumulative hazard that changes no answer


class Term(NamedTuple):
    """The `points` of one column at its coded `values`, and those for a gap."""

    column: int
    kind: str
    values: Array
    points: Array  # (values, scores)
    of_gap: Array

    def lowered(self, cells: ProgramCells) -> Node:
        x, is_gap = cells[self.column]
        if self.kind.startswith(SINCE):
            other = cells[cells.columns.names.index(self.kind.removeprefix(SINCE))]
            x, is_gap = x - other.number, either(is_gap, other.is_gap)
        x = remainder(x, CYCLES[self.kind]) if self.kind in CYCLES else x
        if self.kind in (LEVEL, "weekday", WORD_KIND):
            index = x / WORD - 1 if self.kind == WORD_KIND else floor(x)
            is_gap = either(is_gap, less(x, WORD)) if self.kind == WORD_KIND else is_gap
            table = np.vstack([self.points[np.argsort(self.values)], self.of_gap])
            return look_up(select(is_gap, len(self.values), index), table)
        found = joined(interpolate(x, self.values, points) for points in self.points.T)
        found = (
            select(less(x, WORD), found, 0)
            if cells.columns.features[self.column].lowering.has_words
            else found
        )
        return select(is_gap, self.of_gap, found)


@dataclass(frozen=True)
class Card:
    """The points of some `columns`; and by their kind, the answers at some totals."""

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
        total = self.total(cells)
        return [interpolate(total, *table) for table in self.answers.values()]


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
        """By how far each column's values move the total, beside how far all its lines do."""
        of_values, of_lines = np.zeros((2, len(self.card.columns)))
        for term in self.card.terms:
            of_values[term.column] += np.ptp(term.points, axis=0).max()
            of_lines[term.column] += np.ptp(np.vstack([term.points, term.of_gap]), axis=0).max()
        return of_values**2 / (of_lines @ of_lines or 1)

    def fit(self, X: Tabular, y: object = None) -> NoReturn:
        raise InputError("A points table is edited, and not fitted.")

    def _answers(self, cells: ProgramCells) -> Node:
        return joined(self.card.lowered(cells))

    def _run(self, X: Tabular) -> Array:
        columns, rows = self.card.columns, coded_rows(self, X).array
        cells = {name: rows[:, j] for j, name in enumerate(columns.names)}
        for j, feature in enumerate(columns.features):
            if len(feature.sources) > 1:
                typed = [
                    {} if np.isnan(cell) else feature.lowering.typed(cell) for cell in rows[:, j]
                ]
                cells |= {
                    n: np.array([row.get(n, np.nan) for row in typed]) for n in feature.sources
                }
        return run(Program([Output("", self._answers(ProgramCells(columns)))]), cells, len(rows))[
            ""
        ]

    def predict(self, X: Tabular) -> Array:
        return self._run(X)[:, 0].copy()


class NumberScorecard(RegressorMixin, Scorecard):
    def __init__(self, card: Card, counts: bool = False, quantile: float | None = None) -> None:
        self.card, self.counts, self.quantile = card, counts, quantile

    def predict(self, X: Tabular, exposure: ArrayLike = 1.0) -> Array:
        return super().predict(X) * np.asarray(exposure)

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered:
        rate, exposure = self._answers(cells), request.exposure
        predicted = rate * exposure.number if exposure else rate
        return Lowered(
            [Output("prediction", predicted, unless=exposure.is_gap if exposure else None)], []
        )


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

    def _answers(self, cells: ProgramCells) -> Node:
        if len(self.classes) > 2:
            return softmax(self.card.total(cells) * (np.log(2) / self.doubling))
        (chance,) = self.card.lowered(cells)
        return joined([1 - chance, chance][:: 1 if self.positive else -1])

    def predict_proba(self, X: Tabular) -> Array:
        return self._as_sorted(self._run(X).copy())

    def predict(self, X: Tabular) -> Array:
        return self.numbered_classes_[self._decisions(self._run(X))]

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered:
        probabilities = self._answers(cells)
        return Lowered(
            class_outputs(self, probabilities, decision(self, probabilities), None, None), []
        )


class EventScorecard(Scorecard):
    """The card gives the relative risk, and the survival at some `times`. Between those, the hazard
    rises as the `course` of an average row's does; without one, it is taken to be constant."""

    causes_, positive_index_ = np.array([1]), 0

    def __init__(self, card: Card, times: Sequence[float], course: Baseline | None = None) -> None:
        self.card, self.times, self.course = card, times, course

    @property
    def baseline_(self) -> Baseline:
        """How much the hazard at 0, and at each of the `times`, counts at each knot."""
        listed = np.r_[0.0, self.times]
        knots = np.union1d(listed, self.course.times if self.course else ())
        knots = knots[knots <= listed[-1]]
        # Where the course is level, time alone must tell the knots apart.
        clock = knots * _TRICKLE / listed[-1]
        if self.course:
            clock += np.interp(knots, self.course.times, self.course.hazards[0], left=0)
        at_listed = clock[np.searchsorted(knots, listed)]
        return Baseline(knots, Baseline(at_listed, np.eye(len(listed))).at(clock))

    @property
    def follow_up_end_(self) -> float:
        return self.times[-1]

    def _answers(self, cells: ProgramCells) -> Node:
        """The risk, and then the cumulative hazard at 0 and at each of the `times`."""
        risk, *survival = self.card.lowered(cells)
        return joined([risk, 0, -apply("log", apply("maximum", joined(survival), 1e-12))])

    def _spreading(self, times: Array) -> Array:
        return self.baseline_.at(np.ravel(times))

    def predict_survival(self, X: Tabular, times: Array) -> Array:
        return np.exp(-self._run(X)[:, 1:] @ self._spreading(times))

    def predict_median(self, X: Tabular) -> Array:
        baseline = self.baseline_
        return medians(baseline.times, self._run(X)[:, None, 1:] @ baseline.hazards)

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered:
        found, at = self._answers(cells), [t for t in request.at if t <= self.follow_up_end_]
        grid = np.union1d(self.baseline_.times, at)
        survival, _, median = lowered_curves(grid, [found[1:] @ self._spreading(grid)], 0)
        outputs = [Output(name, found[0]) for name in ("prediction", "risk")]
        outputs.append(Output("median_time", median.number, unless=median.is_gap))
        outputs += [Output(f"survival_{t:g}", survival[np.searchsorted(grid, t)]) for t in at]
        return Lowered(outputs, [])
