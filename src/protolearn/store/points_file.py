"""`points.csv`: a points table with all that it takes to serve as a model file.

The lines of a file are sorted into a `Sheet` (`points_sheet`). From that come its columns
(`points_columns`) and its scorecard (`points_cards`), and here the model around those.
"""

import os
from collections.abc import Sequence

import polars as pl

from ..auto.explain.points_table import MODEL, TOTAL, Line
from ..auto.explain.scorecards import EventScorecard
from ..auto.survival import AutoLVQSurvival
from ..columns.kinds.category import Category
from ..columns.kinds.number import Number
from ..columns.kinds.shared.feature import Feature
from ..columns.load.whole_table import read_table
from ..columns.schema import Schema
from ..columns.span import Span
from ..fitting.contracts import Population, classes_of, offers, threshold_of
from ..io.cells import Notation
from ..runtime.errors import InputError
from ..targets.as_learned import target_of
from . import points_sheet as kinds
from .points_cards import scorecard_of
from .points_columns import columns_of, headers_in, scale_column, spelling_lines
from .points_sheet import HEAD, TEXTS, Entry, Sheet, entries_in
from .table_model import TableModel


def _span_features(model: TableModel) -> list[Feature]:
    span = model.target.span if model.target else None
    if not span:
        return []
    return [feature for feature in (span.end, span.start) if feature]


def _setting_lines(model: TableModel) -> list[Line]:
    estimator = model.estimator
    target = model.target
    assert target is not None
    classes = classes_of(estimator) or target.feature.levels
    subject = model.schema.subject
    settings: list[tuple[str, object]] = [
        (kinds.TARGET, target.name or "target"),
        (kinds.TASK, target.task),
        *((kinds.CLASS, label) for label in classes),
        (kinds.CLASSES_ARE, kinds.ORDERED if target.is_ordered else None),
        (kinds.THRESHOLD, threshold_of(estimator)),
        (kinds.QUANTILE, target.settings.get("quantile")),
        (kinds.PREVALENCE, estimator.prevalence_ if offers(estimator, Population) else None),
        *((kinds.MISSING, spelling) for spelling in model.missing),
        (kinds.IDENTIFIER, model.schema.identifier),
        (kinds.SUBJECT, model.group),
        (kinds.OFFSETS, subject.name if subject else None),
        (kinds.WEIGHT, target.weight),
        *((kinds.SPAN + feature.kind, feature.name) for feature in _span_features(model)),
    ]
    return [Line(MODEL, kind, str(value)) for kind, value in settings if value is not None]


def model_lines(model: TableModel) -> list[Line]:
    """What a points table must know besides its points, to read and to score another table."""
    lines = _setting_lines(model)
    if isinstance(model.estimator, AutoLVQSurvival):
        course = model.estimator.course_
        lines += [
            Line(MODEL, kinds.HAZARD, f"{time:.12g}", answer=float(f"{hazard:.4g}"))
            for time, hazard in zip(course.times, course.hazards[0])
        ]
    headers = dict(model.schema.headers)
    spare = set(model.schema.spare)
    for feature in (*model.schema.features, *_span_features(model)):
        if feature.name not in spare:
            lines += spelling_lines(feature, headers)
    return lines


def _span_in(sheet: Sheet) -> Span | None:
    features = [
        scale_column(sheet, entry.line.value, kind.removeprefix(kinds.SPAN))
        for (_, kind), entries in sheet.settings.items()
        if kind.startswith(kinds.SPAN)
        for entry in entries
    ]
    return Span(*features) if features else None


def _model_of(sheet: Sheet) -> TableModel:
    columns = columns_of(sheet)
    span = _span_in(sheet)
    estimator = scorecard_of(sheet, columns)
    name = sheet.setting(kinds.TARGET) or "target"
    target = target_of(
        estimator,
        Category(name, tuple(sheet.classes)) if sheet.classes else Number(name),
        span=span,
        weight=sheet.setting(kinds.WEIGHT),
        # The last of a scorecard's times is the end of the follow-up, which nobody asked for.
        at=tuple(estimator.times[:-1]) if isinstance(estimator, EventScorecard) else (),
    )
    schema = Schema(
        columns.features,
        left_out={},
        identifier=sheet.setting(kinds.IDENTIFIER),
        source=tuple(columns.names),
        headers=headers_in(sheet),
    )
    return TableModel(
        schema,
        estimator,
        missing=tuple(sheet.values(kinds.MISSING)),
        target=target,
        group=sheet.setting(kinds.SUBJECT),
    )


def model_of_lines(lines: Sequence[Line]) -> TableModel:
    """The model that a file of these lines would open as."""
    entries = [
        Entry(line._replace(label=line.label or ""), f"line {number}")
        for number, line in enumerate(lines, start=2)  # after the header
    ]
    return _model_of(Sheet.of(entries, Notation()))


def load_points(path: str | os.PathLike[str]) -> TableModel:
    """Open a points table, which may have been edited by hand or saved by a spreadsheet."""
    table = read_table(path, header=True, as_text=list(TEXTS), expected=HEAD)
    entries = list(entries_in(table))
    try:
        return _model_of(Sheet.of(entries, table["points"].notation))
    except InputError:
        raise
    except (ValueError, pl.exceptions.ComputeError) as error:
        raise InputError(
            f"In the points table, a setting or a line {TOTAL} is malformed: {error}."
        ) from None
