"""An additive model as a points table, from which a reader can work out its answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...columns.kinds.dates import CYCLES, WEEKDAYS
from ...columns.kinds.shared.derivations import Cut, Cycle, Difference, Filter, Replace
from ...columns.kinds.shared.feature import Feature
from ...engine import Array
from ...program.operations import WORD
from ...runtime.errors import InputError
from ...targets.links import Link
from ..model.coded_predictor import CodedPredictor
from .listed_values import corners, plain_number, round_values, tried_in_cycle, tried_on_scale
from .points_table import (
    DOUBLING,
    EMPTY,
    LEVEL,
    PREDICTION,
    PROBABILITY,
    RISK,
    SINCE,
    START,
    SURVIVAL,
    TOTAL,
    WEEKDAY,
    WORD_KIND,
    Line,
    cycle_of,
    written_unit,
)

_WIDEST = 100.0  # points, of the column with the largest effect, as in a nomogram
_TOLERANCE = 0.3  # points by which a line may miss the model; less would list many more values
_OF_SCORES = 0.02  # the same in log odds, where a point is worth much: half a percent of chance
_TRIED_TOTALS = 800  # the totals reach over all columns' points, so more are tried than of one
_OF_ANSWERS = 0.002  # the same for the last table, as a share of the range of its answers
_OF_ITSELF = 10  # times that share of a small answer itself, which the range's share would swamp
_SMALLEST = 0.05  # of that range; down to here, a smaller answer gets a smaller tolerance
_MONDAY = WEEKDAYS.index("Monday")  # a listed week starts there

_Answers = Callable[[Array], Mapping[str, Array]]  # from scores, by their kind


class _Part(NamedTuple):
    """Some `values` of a column, and how each is `written`."""

    kind: str
    values: Array
    written: Callable[[float], str]
    is_scale: bool = False  # whether points run straight between values, so that few are listed


class _Effect(NamedTuple):
    """That of one column, or of one part of a date."""

    column: str
    parts: list[_Part]  # the values, any words, and the gap
    scores: list[Array]  # for each part, (values, scores)


@dataclass(frozen=True)
class _Points:
    """Effects as points, of which each column's least are 0."""

    lines: list[Line]
    start: Array  # the scores at a total of 0
    unit: float  # the score that one point is worth
    most: float  # the highest total
    digits: int  # to which points are rounded

    @classmethod
    def of(
        cls, effects: Sequence[_Effect], constant: Array, labels: Sequence[str | None]
    ) -> "_Points":
        stacked = [np.vstack(effect.scores) for effect in effects]
        widest = max((np.ptp(scores, axis=0).max() for scores in stacked), default=0)
        unit = widest / _WIDEST or 1
        tolerance = min(_TOLERANCE, _OF_SCORES / unit)
        digits = int(np.ceil(-np.log10(tolerance / 2)))
        lines: list[Line] = []
        start = constant
        most = 0.0
        for effect, all_scores in zip(effects, stacked):
            least = all_scores.min(axis=0)
            start = start + least
            most += np.ptp(all_scores) / unit
            for part, scores in zip(effect.parts, effect.scores):
                points = (scores - least) / unit
                listed = np.arange(len(points))
                if part.is_scale:
                    listed = corners(part.values, points, tolerance)
                for value, of_labels in zip(part.values[listed], points[listed].round(digits)):
                    lines += [
                        Line(effect.column, part.kind, part.written(value), label, of_label)
                        for label, of_label in zip(labels, of_labels.tolist())
                    ]
        return cls(lines, start, unit, most, digits)


class Tabulation:
    """Writes the lines of an additive `model`. Some of its columns hold only whole numbers."""

    def __init__(self, model: CodedPredictor, is_whole: Array) -> None:
        if not model.predictor.is_additive:
            raise InputError("Only an additive model has a points table; fit it with that form.")
        self.model = model
        self.is_whole = is_whole
        self.owners = model.owners.tolist()
        self.steps = model.steps

    def of_number(self, link: Link) -> list[Line]:
        """The totals give the prediction."""
        return self._with_answers(np.eye(1), lambda scores: {PREDICTION: link.backward(scores)})

    def of_two_classes(self, classes: Sequence[str], positive: int) -> list[Line]:
        """The totals give the probability of the `positive` one."""
        log_odds = np.where(np.arange(2) == positive, 1.0, -1.0)[:, None]
        kind = PROBABILITY + classes[positive]
        return self._with_answers(log_odds, lambda scores: {kind: expit(scores)})

    def of_many_classes(self, classes: Sequence[str]) -> list[Line]:
        """Each class has its own points, and the lead of one over another gives their odds."""
        points = self._points(np.eye(len(classes)) - 1 / len(classes), classes)
        starts = ((points.start - points.start.min()) / points.unit).round(points.digits).tolist()
        doubling = float(f"{np.log(2) / points.unit:.4g}")
        return [
            *points.lines,
            *(Line(TOTAL, START, "", label, start) for label, start in zip(classes, starts)),
            Line(TOTAL, DOUBLING, "", points=doubling),
        ]

    def of_event(
        self, link: Link, times: Sequence[float], risks: Array, hazards: Array
    ) -> list[Line]:
        """The totals give the relative risk, and the survival at some `times`.

        Each prototype stands for the band around one of the `risks`, and has its own cumulative
        `hazards` at a risk of 1, (prototypes, times).
        """
        order = np.argsort(risks)

        def answers(scores: Array) -> dict[str, Array]:
            risk = link.backward(scores)
            by_kind = {RISK: risk}
            for time, of_bands in zip(times, hazards[order].T):
                hazard = np.interp(risk, risks[order], of_bands)
                by_kind[f"{SURVIVAL}{time:g}"] = np.exp(-risk * hazard)
            return by_kind

        return self._with_answers(np.eye(1), answers)

    def _with_answers(self, contrast: Array, answers: _Answers) -> list[Line]:
        """The points of one score, and the last tables."""
        points = self._points(contrast, [None])
        totals = round_values(0, points.most, _TRIED_TOTALS)
        return [*points.lines, *_answer_lines(totals, answers(points.start + points.unit * totals))]

    def _points(self, contrast: Array, labels: Sequence[str | None]) -> _Points:
        """Of the scores `contrast`ᵀ outputs, which have these `labels`."""
        predictor = self.model.predictor
        effects = []
        for (column, kind), sources in self._groups().items():
            parts = list(self._parts_of(column, kind, sources))
            scores = [self._scores(column, sources, part.values, contrast) for part in parts]
            effects.append(_Effect(self.model.columns.names[column], parts, scores))
        constant = predictor.gain * predictor.effects.constant[: len(contrast)] + predictor.offset
        return _Points.of(effects, constant @ contrast, labels)

    def _groups(self) -> dict[tuple[int, str], list[int]]:
        """The scales and factors that are listed together, by their column and kind."""
        groups: dict[tuple[int, str], list[int]] = {}
        for source, column in enumerate(self.owners):
            groups.setdefault((column, self._kind_of(source)), []).append(source)
        return {key: groups[key] for key in sorted(groups, key=lambda key: key[0])}

    def _kind_of(self, source: int) -> str:
        columns = self.model.columns
        feature = columns.features[self.owners[source]]
        step = self.steps[source]
        if isinstance(step, Filter) or feature.width > 1:
            raise InputError(f'A points table cannot hold "{feature.name}", a text or a curve.')
        if isinstance(step, Difference):
            return SINCE + columns.names[step.other]
        if isinstance(step, Cut | Cycle) and step.period:
            return cycle_of(step.period)
        return LEVEL if feature.levels else feature.kind

    def _parts_of(self, column: int, kind: str, sources: Sequence[int]) -> Iterator[_Part]:
        feature = self.model.columns.features[column]
        if kind == LEVEL:
            yield _Part(kind, np.arange(len(feature.levels), dtype=float), feature.shown)
        elif kind == WEEKDAY:
            yield _Part(kind, _MONDAY + np.arange(len(WEEKDAYS), dtype=float), _weekday)
        else:
            written = partial(_written, feature, kind)
            values = self._tried(column, kind, sources)
            _, firsts = np.unique([written(value) for value in values], return_index=True)
            yield _Part(kind, values[np.sort(firsts)], written, is_scale=True)
        if kind == feature.kind and feature.seen:
            words = [value for value in feature.seen.apart if value >= WORD]
            if words:
                yield _Part(WORD_KIND, np.array(words), feature.shown)
        yield _Part(kind, np.array([np.nan]), lambda _: EMPTY)

    def _tried(self, column: int, kind: str, sources: Sequence[int]) -> Array:
        """The coded values at which an effect is worked out."""
        steps = [self.steps[source] for source in sources]
        if kind in CYCLES:
            return tried_in_cycle(kind, steps)
        scales = self.model.predictor.scales
        knots = [
            scales.curve(source)[0]
            for source, step in zip(sources, steps)
            if source < len(scales.values) and isinstance(step, Replace | Difference | None)
        ]
        cuts = [step for step in steps if isinstance(step, Cut)]
        feature = self.model.columns.features[column]
        return tried_on_scale(feature, kind, knots, cuts, is_whole=self.is_whole[column])

    def _scores(self, column: int, sources: list[int], values: Array, contrast: Array) -> Array:
        """(values, scores): what these scales and factors add, with the `values` in one column."""
        columns = self.model.columns
        predictor = self.model.predictor
        X = np.full((len(values), columns.width), -1.0)  # the further cells of a text are unused
        X[:, : len(columns)] = 0
        X[:, column] = values
        sums = predictor.effects.each(self.model.design(X))[sources].sum(axis=0)
        return predictor.gain * sums[: len(contrast)].T @ contrast


def _weekday(day: float) -> str:
    return WEEKDAYS[int(day) % len(WEEKDAYS)]


def _written(feature: Feature, kind: str, value: float) -> str:
    """A date or a time as the table has it; anything else as a number."""
    if kind == feature.kind and feature.is_typed:
        return feature.written(value)
    return plain_number(value * written_unit(kind))


def _answer_lines(totals: Array, answers: Mapping[str, Array]) -> Iterator[Line]:
    """Each kind of answer, at the same few of the `totals`."""
    given = np.column_stack(list(answers.values()))
    ranges = np.ptp(given, axis=0) + 1e-300
    # The highest totals of a risk or a rate are far above those of any row.
    is_growing = (given.min(axis=0) > 0) & (given.max(axis=0) > 1)
    usual_ranges = np.where(is_growing, np.minimum(np.median(given, axis=0), ranges), ranges)
    tolerance = _OF_ANSWERS * np.clip(_OF_ITSELF * np.abs(given), _SMALLEST * usual_ranges, ranges)
    digits = -np.floor(np.log10(tolerance / 2)).astype(int)
    listed = corners(totals, given, tolerance)
    for j, kind in enumerate(answers):
        for k in listed:
            answer = round(float(given[k, j]), int(digits[k, j]))
            yield Line(TOTAL, kind, "", points=float(totals[k]), answer=answer)
