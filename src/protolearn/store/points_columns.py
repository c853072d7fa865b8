"""The columns of `points.csv`: the lines that say how each is written, and each one read back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ..auto.explain.points_table import (
    EMPTY,
    LEVEL,
    SINCE,
    WEEKDAY,
    WORD_KIND,
    Line,
    written_unit,
)
from ..columns.cells.column import Column
from ..columns.cells.date_spellings import HOURS
from ..columns.coded import Columns
from ..columns.kinds.category import Category
from ..columns.kinds.dates import WEEKDAYS, Date
from ..columns.kinds.number import Number
from ..columns.kinds.shared.distribution import Distribution
from ..columns.kinds.shared.feature import Feature
from ..columns.kinds.subject import Subject
from ..columns.table import Table
from ..engine import Array
from .points_sheet import (
    DATE_ORDER,
    DATE_PART,
    HEADER,
    LIMIT,
    OFFSETS,
    PAST,
    SCALES,
    SHORT_YEARS,
    UTC_OFFSET,
    ZONE,
    Sheet,
    number_in,
)

_UNKNOWN = Distribution(np.nan)  # a points table does not say what its training rows were like


def spelling_lines(feature: Feature, headers: Mapping[str, str]) -> list[Line]:
    """How the training table wrote a column."""
    # In quotes, as a cell does not keep the spaces around it.
    of_headers = [
        Line(name, HEADER, json.dumps(headers[name], ensure_ascii=False))
        for name in feature.sources
        if name in headers
    ]
    settings: list[tuple[str, str | None]] = []
    if isinstance(feature, Number):
        settings += [(LIMIT, text) for text, _ in feature.written_limits]
    if isinstance(feature, Date):
        settings += [(DATE_ORDER, feature.order), (ZONE, feature.zone)]
        settings += [(UTC_OFFSET, f"{offset * HOURS:g}") for offset in feature.zones]
        settings += [(DATE_PART, name) for name in feature.parts]
        settings += [(SHORT_YEARS, PAST if feature.is_past else None)]
    return of_headers + [Line(feature.name, kind, value) for kind, value in settings if value]


def headers_in(sheet: Sheet) -> tuple[tuple[str, str], ...]:
    """Each column that the training table had under another header, with that."""
    return tuple(
        (column, str(json.loads(entries[0].line.value)))
        for (column, kind), entries in sheet.settings.items()
        if kind == HEADER
    )


def columns_of(sheet: Sheet) -> Columns:
    """Those that have points, and those that days are counted from."""
    names = [name for name, _ in sheet.points]
    names += [kind.removeprefix(SINCE) for _, kind in sheet.points if kind.startswith(SINCE)]
    return Columns(tuple(_feature(sheet, name) for name in dict.fromkeys(names)))


def _feature(sheet: Sheet, name: str) -> Feature:
    kinds = {kind for column, kind in sheet.points if column == name}
    if LEVEL in kinds:
        levels = _listed(sheet, name, LEVEL)
        return Subject(name, levels) if name == sheet.setting(OFFSETS) else Category(name, levels)
    if WORD_KIND in kinds or Number.kind in kinds:
        return _number_column(sheet, name)
    # A date may have points only for its parts, or none at all.
    scale = next((kind for kind in SCALES if kind in kinds), Date.kind)
    return scale_column(sheet, name, scale)


def _listed(sheet: Sheet, name: str, kind: str) -> tuple[str, ...]:
    """The distinct values that have points."""
    values = (entry.line.value for entry in sheet.points.get((name, kind), ()))
    return tuple(value for value in dict.fromkeys(values) if value != EMPTY)


def _cells(sheet: Sheet, name: str, texts: Sequence[str]) -> Column:
    return Column(name, sheet.notation, cells=pl.Series(texts, dtype=pl.String))


def _number_column(sheet: Sheet, name: str) -> Number:
    texts = sheet.values(LIMIT, name)
    numbers = _cells(sheet, name, texts).numbers.tolist()
    limits = tuple((text, number) for text, number in zip(texts, numbers) if np.isfinite(number))
    words = _listed(sheet, name, WORD_KIND)
    seen = replace(_UNKNOWN, words_are_gaps=bool(words))
    return Number(name, words=words, seen=seen, written_limits=limits)


def scale_column(sheet: Sheet, name: str, kind: str) -> Feature:
    """A column of one of the `SCALES`. Only a date has settings."""
    if kind != Date.kind:
        return SCALES.get(kind, Number)(name)
    zone = sheet.setting(ZONE, name)
    pl.Series(dtype=pl.Datetime).dt.replace_time_zone(zone)  # refuses an unknown one
    return Date(
        name,
        order=sheet.setting(DATE_ORDER, name),
        zones=tuple(number_in(hours) / HOURS for hours in sheet.values(UTC_OFFSET, name)),
        parts=tuple(sheet.values(DATE_PART, name)),
        zone=zone,
        is_past=sheet.setting(SHORT_YEARS, name) == PAST,
    )


def coded_values(sheet: Sheet, feature: Feature, kind: str, values: Sequence[str]) -> Array:
    """The listed `values` of one kind, as a model sees them; NaN for one that is not of it."""
    if kind in (LEVEL, WORD_KIND):
        return np.arange(len(values), dtype=float)
    cells = _cells(sheet, feature.name, values)
    if kind == WEEKDAY:
        return cells.codes(WEEKDAYS)[0]
    if kind != feature.kind or kind == Number.kind:
        return cells.numbers / written_unit(kind)
    # A date that the training table had in several columns is listed whole.
    whole = replace(feature, parts=()) if isinstance(feature, Date) else feature
    table = Table([cells], lines=np.arange(len(values)), notes=[], headed=True, unit="line")
    return whole.read(table, cells).cells
