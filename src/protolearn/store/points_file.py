"""`points.csv`: a points table with all that it takes to serve as a model file."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ..auto.explain.points_table import (
    DOUBLING,
    EMPTY,
    LEVEL,
    MODEL,
    SINCE,
    START,
    TOTAL,
    WORD_KIND,
    Line,
)
from ..auto.explain.scorecards import Card, ClassScorecard, EventScorecard, NumberScorecard, Term
from ..auto.model.baseline_hazard import Baseline
from ..auto.survival import AutoLVQSurvival
from ..columns.cells.column import Column
from ..columns.cells.date_spellings import HOURS
from ..columns.coded import Columns
from ..columns.kinds.category import Category
from ..columns.kinds.dates import CYCLES, WEEKDAYS, Date, Duration, TimeOfDay
from ..columns.kinds.distribution import Distribution
from ..columns.kinds.feature import Feature
from ..columns.kinds.number import Number
from ..columns.kinds.subject import Subject
from ..columns.load.whole_table import read_table
from ..columns.schema import Schema
from ..columns.span import Span
from ..columns.table import Table
from ..engine import Array
from ..fitting.checks import check_number
from ..fitting.contracts import Population, classes_of, offers, threshold_of
from ..fitting.table_model import TableModel
from ..io.cells import Notation
from ..runtime.errors import InputError
from ..runtime.wording import listed
from ..targets.tasks import target_of

_HEAD = "column", "kind", "value", "points"
_SCALES: dict[str, type[Feature]] = {
    kind.kind: kind for kind in (Number, Date, TimeOfDay, Duration)
}
_OF_COLUMNS = (LEVEL, WORD_KIND, *_SCALES, *CYCLES)
_UNKNOWN = Distribution(np.nan)  # a points table does not say what its training rows were like
_ORDERED, _HAZARD = "ordered", "cumulative hazard at"
_HEADER, _LIMIT, _ORDER, _PART = "header", "limit", "order of dates", "part of the date"
_ZONE, _OFFSET, _SHORT_YEARS = "time zone", "hours from UTC", "years of two digits"
_OFFSETS = "offsets for"
_OF_SPELLING = _HEADER, _LIMIT, _ORDER, _PART, _ZONE, _OFFSET, _SHORT_YEARS
_PAST = "are in the past"
_SURVIVAL, _PROBABILITY = "survival at ", "probability of "


def model_lines(model: TableModel) -> list[Line]:
    """What a points table must know besides its points, to read and to score another table."""
    target = target_of(model, model.target.name if model.target else "target")
    assert target is not None
    said: list[tuple[str, object]] = [("target", target.name), ("task", target.task)]
    said += [("class", label) for label in classes_of(model.estimator) or target.feature.levels]
    said += [("classes are", _ORDERED if target.is_ordered else None)]
    said += [
        ("threshold", threshold_of(model.estimator)),
        ("quantile", target.settings.get("quantile")),
    ]
    if offers(model.estimator, Population):
        said.append(("prevalence", model.estimator.prevalence_))
    said += [("missing", spelling) for spelling in model.missing]
    said += [
        ("identifier", model.schema.identifier),
        ("subject", model.group),
        (_OFFSETS, model.schema.subject and model.schema.subject.name),
        ("weight", model.weight),
    ]
    spans = (
        [feature for feature in (model.span.end, model.span.start) if feature] if model.span else []
    )
    said += [(f"span in {feature.kind}", feature.name) for feature in spans]
    found = [Line(MODEL, kind, str(value)) for kind, value in said if value is not None]
    if isinstance(model.estimator, AutoLVQSurvival):
        course = model.estimator.course_
        found += [
            Line(MODEL, _HAZARD, f"{time:.12g}", answer=float(f"{hazard:.4g}"))
            for time, hazard in zip(course.times, course.hazards[0])
        ]
    headers, spare = dict(model.schema.headers), set(model.schema.spare)
    for feature in (*model.schema.features, *spans):
        if feature.name not in spare:
            found += _spelling_lines(feature, headers)
    return found


def _spelling_lines(feature: Feature, headers: Mapping[str, str]) -> list[Line]:
    """How the training table wrote a column."""
    # In quotes, as a cell does not keep the spaces around it.
    found = [
        Line(name, _HEADER, json.dumps(headers[name], ensure_ascii=False))
        for name in feature.sources
        if name in headers
    ]
    said: list[tuple[str, str | None]] = []
    if isinstance(feature, Number):
        said += [(_LIMIT, text) for text, _ in feature.written_limits]
    if isinstance(feature, Date):
        said += [(_ORDER, feature.order), (_ZONE, feature.zone)]
        said += [(_OFFSET, f"{offset * HOURS:g}") for offset in feature.zones]
        said += [(_PART, name) for name in feature.parts]
        said += [(_SHORT_YEARS, _PAST if feature.is_past else None)]
    return found + [Line(feature.name, kind, value) for kind, value in said if value]


def _number(text: str) -> float:
    """A spreadsheet may have saved it with a decimal comma."""
    return float(text.replace(",", "."))


class _Entry(NamedTuple):
    line: Line
    place: str

    def refuse(self, reason: str) -> InputError:
        return InputError(f"In the points table, {self.place} {reason}.")


def _entries(table: Table) -> Iterator[_Entry]:
    if lacking := [name for name in _HEAD if not table.get(name)]:
        raise InputError(f"This is not a protolearn model: a points table has {listed(lacking)}.")

    def texts(name: str) -> list[str]:
        cells = table[name].text.fill_null("") if table.get(name) else pl.Series([""] * len(table))
        return cells.str.replace(r"^'([=+\-@])", "$1").to_list()

    numbers = [
        table[n].numbers if table.get(n) else np.full(len(table), np.nan)
        for n in ("points", "answer")
    ]
    for row, cells in enumerate(zip(*map(texts, ("column", "kind", "value", "class")), *numbers)):
        yield _Entry(Line(*cells), table.place(row))


class _Reader:
    def __init__(self, entries: Sequence[_Entry], notation: Notation) -> None:
        self.notation = notation
        self.settings: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.groups: dict[tuple[str, str], list[_Entry]] = defaultdict(list)
        self.totals: dict[str, list[_Entry]] = defaultdict(list)
        self.hazards = [entry for entry in entries if entry.line[:2] == (MODEL, _HAZARD)]
        for entry in entries:
            column, kind, value, _, points, _ = entry.line
            if column == MODEL or kind in _OF_SPELLING:
                self.settings[column, kind].append(value)
                continue
            if column != TOTAL and not (column and (kind in _OF_COLUMNS or kind.startswith(SINCE))):
                raise entry.refuse(f"needs a column and a kind, one of {listed(_OF_COLUMNS, 12)}")
            if not np.isfinite(points or 0):
                raise entry.refuse("has no number of points")
            (self.totals[kind] if column == TOTAL else self.groups[column, kind]).append(entry)
        self.classes = self.settings[MODEL, "class"]
        if self.setting("task") == "classes" and len(self.classes) == 2:
            self.classes.sort()
        self.labels = self.classes if DOUBLING in self.totals else [""]
        since = (kind.removeprefix(SINCE) for _, kind in self.groups if kind.startswith(SINCE))
        names = dict.fromkeys([*(name for name, _ in self.groups), *since])
        self.columns = Columns(tuple(map(self._feature, names)))

    def setting(self, kind: str, column: str = MODEL) -> str | None:
        return next(iter(self.settings[column, kind]), None)

    def share(self, kind: str) -> float | None:
        if not (text := self.setting(kind)):
            return None
        check_number(f"In the points table, the {kind}", _number(text), 0, 1)
        return _number(text)

    def _values(self, column: str, kind: str) -> tuple[str, ...]:
        values = (entry.line.value for entry in self.groups.get((column, kind), ()))
        return tuple(value for value in dict.fromkeys(values) if value != EMPTY)

    def _scale(self, name: str, kind: str) -> Feature:
        if kind != Date.kind:
            return _SCALES.get(kind, Number)(name)
        zone = self.setting(_ZONE, name)
        pl.Series(dtype=pl.Datetime).dt.replace_time_zone(zone)  # refuses an unknown one
        return Date(
            name,
            self.setting(_ORDER, name),
            tuple(_number(hours) / HOURS for hours in self.settings[name, _OFFSET]),
            tuple(self.settings[name, _PART]),
            zone=zone,
            is_past=self.setting(_SHORT_YEARS, name) == _PAST,
        )

    def _numbers(self, name: str) -> Number:
        texts, words = self.settings[name, _LIMIT], self._values(name, WORD_KIND)
        numbers = Column(name, self.notation, cells=pl.Series(texts, dtype=pl.String)).numbers
        limits = tuple(pair for pair in zip(texts, numbers.tolist()) if np.isfinite(pair[1]))
        seen = replace(_UNKNOWN, words_are_gaps=bool(words))
        return Number(name, words=words, seen=seen, written_limits=limits)

    def _feature(self, name: str) -> Feature:
        if (name, LEVEL) in self.groups:
            of_levels = Subject if name == self.setting(_OFFSETS) else Category
            return of_levels(name, self._values(name, LEVEL))
        if (name, WORD_KIND) in self.groups or (name, Number.kind) in self.groups:
            return self._numbers(name)
        kind = next((kind for kind in _SCALES if (name, kind) in self.groups), Date.kind)
        return self._scale(name, kind)

    def _coded(self, feature: Feature, kind: str, values: Sequence[str]) -> Array:
        column = Column(feature.name, self.notation, cells=pl.Series(values, dtype=pl.String))
        if kind in (LEVEL, WORD_KIND):
            return np.arange(len(values), dtype=float)
        if kind == "weekday":
            return column.codes(WEEKDAYS)[0]
        if kind == feature.kind != Number.kind:
            plain = replace(feature, parts=()) if isinstance(feature, Date) else feature
            return plain.read(
                Table([column], np.arange(len(values)), [], True, "line"), column
            ).cells
        return column.numbers / (24 if kind == "hour" else 1)

    def _points(self, entries: Sequence[_Entry]) -> dict[str, Array]:
        """By value."""
        found: dict[str, Array] = defaultdict(lambda: np.full(len(self.labels), np.nan))
        for entry in entries:
            if entry.line.label not in self.labels:
                raise entry.refuse(f"names none of the classes {listed(self.classes)}")
            points, at = found[entry.line.value], self.labels.index(entry.line.label)
            if not np.isnan(points[at]):
                raise entry.refuse("repeats a value")
            points[at] = entry.line.points
        for entry in entries:
            if np.isnan(found[entry.line.value]).any():
                raise entry.refuse("has a value that lacks the points of another class")
        return dict(found)

    def term(self, name: str, kind: str) -> Term:
        entries, column = self.groups[name, kind], self.columns.names.index(name)
        points = self._points(entries)
        of_gap = points.pop(EMPTY, np.zeros(len(self.labels)) if kind == WORD_KIND else None)
        if of_gap is None or not points or (kind == "weekday" and len(points) != len(WEEKDAYS)):
            raise entries[0].refuse(f'starts "{name}", which lacks a value or its line {EMPTY}')
        values = self._coded(self.columns.features[column], kind, list(points))
        for value, coded in zip(points, values):
            if not np.isfinite(coded) or (values == coded).sum() > 1:
                entry = next(entry for entry in entries if entry.line.value == value)
                raise entry.refuse(f'has "{value}", which is no {kind} or is listed twice')
        order = np.argsort(values)
        return Term(column, kind, values[order], np.array(list(points.values()))[order], of_gap)

    def _answers(self, kind: str) -> tuple[Array, Array]:
        entries = sorted(self.totals[kind], key=lambda entry: entry.line.points or 0)
        is_share = kind.startswith((_SURVIVAL, _PROBABILITY))
        for before, entry in zip([None, *entries], entries):
            answer = entry.line.answer or 0
            if not np.isfinite(answer) or (is_share and not 0 <= answer <= 1):
                raise entry.refuse("needs an answer" + " from 0 to 1" * is_share)
            if before and before.line.points == entry.line.points:
                raise entry.refuse("repeats a total")
        return np.array([e.line.points for e in entries]), np.array(
            [e.line.answer for e in entries]
        )

    def _course(self) -> Baseline | None:
        if not self.hazards:
            return None
        entries = sorted(self.hazards, key=lambda entry: _number(entry.line.value))
        hazards = np.array([entry.line.answer for entry in entries], float)
        for entry, rise in zip(entries, np.diff(hazards, prepend=0)):
            if not 0 <= rise < np.inf:
                raise entry.refuse("needs an answer that is at least that of the time before")
        return Baseline(np.array([_number(entry.line.value) for entry in entries]), hazards[None])

    def estimator(self) -> BaseEstimator:
        terms, task = [self.term(*key) for key in self.groups], self.setting("task")
        if len(self.labels) > 1:
            card = Card(
                self.columns, terms, self._points(self.totals[START]).get("", np.zeros(1)), {}
            )
            is_sorted = self.classes == sorted(self.classes)
            return ClassScorecard(
                card,
                self.classes,
                doubling=self.totals[DOUBLING][0].line.points or 1,
                is_ordered=self.setting("classes are") == _ORDERED or not is_sorted,
            )
        if not self.totals or not task:
            raise InputError(f"The points table lacks its lines {TOTAL}, or its lines {MODEL}.")
        card = Card(
            self.columns, terms, np.zeros(1), {kind: self._answers(kind) for kind in self.totals}
        )
        first = next(iter(self.totals))
        if task == "event":
            times = [float(kind.removeprefix(_SURVIVAL)) for kind in list(self.totals)[1:]]
            return EventScorecard(card, times, self._course())
        if task != "classes":
            return NumberScorecard(card, task == "count", self.share("quantile"))
        if (positive := first.removeprefix(_PROBABILITY)) not in self.classes:
            raise self.totals[first][0].refuse(f"names none of the classes {listed(self.classes)}")
        model = ClassScorecard(card, self.classes, self.classes.index(positive))
        model.positive_ = positive
        model.prevalence_ = self.share("prevalence")
        if (threshold := self.share("threshold")) is not None:
            model.threshold_ = threshold
        return model

    def model(self) -> TableModel:
        name, columns = self.setting("target") or "target", self.columns
        spans = [
            self._scale(value, kind.removeprefix("span in "))
            for (_, kind), values in list(self.settings.items())
            for value in values
            if kind.startswith("span in ")
        ]
        estimator, identifier = self.estimator(), self.setting("identifier")
        headers = tuple(
            (column, str(json.loads(values[0])))
            for (column, kind), values in self.settings.items()
            if kind == _HEADER
        )
        return TableModel(
            Schema(columns.features, {}, identifier, tuple(columns.names), headers=headers),
            estimator,
            tuple(self.settings[MODEL, "missing"]),
            target=Category(name, tuple(self.classes)) if self.classes else Number(name),
            group=self.setting("subject"),
            weight=self.setting("weight"),
            span=Span(*spans) if spans else None,
            at=tuple(estimator.times[:-1]) if isinstance(estimator, EventScorecard) else (),
        )


def model_of_lines(lines: Sequence[Line]) -> TableModel:
    entries = [
        _Entry(line._replace(label=line.label or ""), f"line {k + 2}")
        for k, line in enumerate(lines)
    ]
    return _Reader(entries, Notation()).model()


def load_points(path: str | os.PathLike[str]) -> TableModel:
    table = read_table(
        path, header=True, as_text=["column", "kind", "value", "class"], expected=_HEAD
    )
    entries = list(_entries(table))
    try:
        return _Reader(entries, table["points"].notation).model()
    except InputError:
        raise
    except (ValueError, pl.exceptions.ComputeError) as error:
        raise InputError(
            f"In the points table, a setting or a line {TOTAL} is malformed: {error}."
        ) from None
