"""The points and the totals of `points.csv`, checked, as a scorecard."""

from collections.abc import Sequence

import numpy as np

from ..auto.explain.points_table import (
    DOUBLING,
    EMPTY,
    MODEL,
    PREDICTION,
    PROBABILITY,
    RISK,
    START,
    SURVIVAL,
    TOTAL,
    WEEKDAY,
    WORD_KIND,
)
from ..auto.explain.scorecards import (
    Card,
    ClassScorecard,
    EventScorecard,
    NumberScorecard,
    Scorecard,
    Term,
)
from ..auto.model.baseline_hazard import Baseline
from ..columns.coded import Columns
from ..columns.kinds.dates import WEEKDAYS
from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.wording import listed
from ..targets.tasks import TASKS
from .points_columns import coded_values
from .points_sheet import (
    CLASSES_ARE,
    HAZARD,
    ORDERED,
    PREVALENCE,
    QUANTILE,
    TASK,
    THRESHOLD,
    Entry,
    Sheet,
    number_in,
)


def _labels(sheet: Sheet) -> list[str]:
    """Of the scores: each of many classes has its own, and a single score has none."""
    return sheet.classes if DOUBLING in sheet.totals else [""]


def _points_by_value(sheet: Sheet, entries: Sequence[Entry]) -> dict[str, Array]:
    """For each value, its points for each score."""
    labels = _labels(sheet)
    by_value: dict[str, Array] = {}
    for entry in entries:
        line = entry.line
        if line.label not in labels:
            raise entry.refusal(f"names none of the classes {listed(sheet.classes)}")
        points = by_value.setdefault(line.value, np.full(len(labels), np.nan))
        score = labels.index(line.label)
        if not np.isnan(points[score]):
            raise entry.refusal("repeats a value")
        points[score] = line.points
    for entry in entries:
        if np.isnan(by_value[entry.line.value]).any():
            raise entry.refusal("has a value that lacks the points of another class")
    return by_value


def _term(sheet: Sheet, columns: Columns, name: str, kind: str) -> Term:
    entries = sheet.points[name, kind]
    points = _points_by_value(sheet, entries)
    of_gap = points.pop(EMPTY, None)
    if of_gap is None and kind == WORD_KIND:  # the column's numbers have that line
        of_gap = np.zeros(len(_labels(sheet)))
    lacks_a_day = kind == WEEKDAY and len(points) != len(WEEKDAYS)
    if of_gap is None or not points or lacks_a_day:
        raise entries[0].refusal(f'starts "{name}", which lacks a value or its line {EMPTY}')

    column = columns.names.index(name)
    values = coded_values(sheet, columns.features[column], kind, list(points))
    for text, value in zip(points, values):
        if not np.isfinite(value) or (values == value).sum() > 1:
            entry = next(entry for entry in entries if entry.line.value == text)
            raise entry.refusal(f'has "{text}", which is no {kind} or is listed twice')
    order = np.argsort(values)
    return Term(column, kind, values[order], np.array(list(points.values()))[order], of_gap)


def _answers(kind: str, entries: Sequence[Entry]) -> tuple[Array, Array]:
    """The ascending totals of one kind of answer, and the answer at each."""
    entries = sorted(entries, key=lambda entry: entry.line.points or 0)
    is_share = kind.startswith((SURVIVAL, PROBABILITY))
    previous = None
    for entry in entries:
        answer = entry.line.answer or 0
        if is_share and not 0 <= answer <= 1:
            raise entry.refusal("needs an answer from 0 to 1")
        if not np.isfinite(answer):
            raise entry.refusal("needs an answer")
        if previous and previous.line.points == entry.line.points:
            raise entry.refusal("repeats a total")
        previous = entry
    totals = np.array([entry.line.points for entry in entries])
    return totals, np.array([entry.line.answer for entry in entries])


def _course(sheet: Sheet) -> Baseline | None:
    """The cumulative hazard of an average row, if the table has it."""
    if (MODEL, HAZARD) not in sheet.settings:
        return None
    entries = sorted(sheet.settings[MODEL, HAZARD], key=lambda entry: number_in(entry.line.value))
    times = np.array([number_in(entry.line.value) for entry in entries])
    hazards = np.array([entry.line.answer for entry in entries], float)
    for entry, rise in zip(entries, np.diff(hazards, prepend=0)):
        if not 0 <= rise < np.inf:
            raise entry.refusal("needs an answer that is at least that of the time before")
    return Baseline(times, hazards[None])


def _check_kinds_of_totals(sheet: Sheet, *known: str) -> None:
    """A line of a mistyped kind would be missing from the answers."""
    for kind, entries in sheet.totals.items():
        if kind not in known:
            choices = " or ".join(f'"{name}"' for name in known)
            raise entries[0].refusal(f"needs the kind {choices}")


def _of_many_classes(sheet: Sheet, columns: Columns, terms: Sequence[Term]) -> ClassScorecard:
    _check_kinds_of_totals(sheet, START, DOUBLING)
    classes = sheet.classes
    start = _points_by_value(sheet, sheet.totals.get(START, ())).get("", np.zeros(1))
    return ClassScorecard(
        Card(columns, terms, start, answers={}),
        classes,
        doubling=sheet.totals[DOUBLING][0].line.points or 1,
        is_ordered=sheet.setting(CLASSES_ARE) == ORDERED or classes != sorted(classes),
    )


def _of_two_classes(sheet: Sheet, card: Card) -> ClassScorecard:
    classes = sheet.classes
    kind, *others = sheet.totals
    positive = kind.removeprefix(PROBABILITY)
    if positive not in classes:
        raise sheet.totals[kind][0].refusal(f"names none of the classes {listed(classes)}")
    if others:
        raise sheet.totals[others[0]][0].refusal(f'needs the kind "{kind}", as the first total has')
    model = ClassScorecard(card, classes, positive=classes.index(positive))
    model.positive_ = positive
    model.prevalence_ = sheet.share(PREVALENCE)
    if (threshold := sheet.share(THRESHOLD)) is not None:
        model.threshold_ = threshold
    return model


def _of_event(sheet: Sheet, card: Card) -> EventScorecard:
    first, *survivals = sheet.totals
    if first != RISK:
        raise sheet.totals[first][0].refusal(f'needs the kind "{RISK}", whose totals come first')
    if not survivals:
        raise InputError(f'The points table lacks its lines {TOTAL} of a kind "{SURVIVAL}TIME".')
    times = [float(kind.removeprefix(SURVIVAL)) for kind in survivals]
    return EventScorecard(card, times, _course(sheet))


def scorecard_of(sheet: Sheet, columns: Columns) -> Scorecard:
    """The estimator that answers by the `sheet`, for rows of its `columns`."""
    terms = [_term(sheet, columns, name, kind) for name, kind in sheet.points]
    if len(_labels(sheet)) > 1:
        return _of_many_classes(sheet, columns, terms)
    task = sheet.setting(TASK)
    if not sheet.totals or not task:
        raise InputError(f"The points table lacks its lines {TOTAL}, or its lines {MODEL}.")
    if task not in TASKS:
        raise sheet.settings[MODEL, TASK][0].refusal(f"names none of the tasks {listed(TASKS)}")
    answers = {kind: _answers(kind, entries) for kind, entries in sheet.totals.items()}
    card = Card(columns, terms, start=np.zeros(1), answers=answers)
    if task == "event":
        return _of_event(sheet, card)
    if task == "classes":
        return _of_two_classes(sheet, card)
    if len(sheet.totals) > 1:
        _check_kinds_of_totals(sheet, PREDICTION)
    return NumberScorecard(card, counts=task == "count", quantile=sheet.share(QUANTILE))
