"""The lines of `points.csv`, sorted by what they are for, each with its place in the file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ..auto.explain.points_table import LEVEL, MODEL, SINCE, TOTAL, WORD_KIND, Line
from ..columns.kinds.dates import CYCLES, Date, Duration, TimeOfDay
from ..columns.kinds.number import Number
from ..columns.kinds.shared.feature import Feature
from ..columns.table import Table
from ..fitting.checks import check_number
from ..io.cells import Notation
from ..runtime.errors import InputError
from ..runtime.wording import listed

HEAD = "column", "kind", "value", "points"  # the columns that every points table has
TEXTS = "column", "kind", "value", "class"  # those that are read as they were typed

# Kinds of the lines `MODEL`.
TARGET = "target"
TASK = "task"
CLASS = "class"
CLASSES_ARE = "classes are"
THRESHOLD = "threshold"
QUANTILE = "quantile"
PREVALENCE = "prevalence"
MISSING = "missing"
IDENTIFIER = "identifier"
SUBJECT = "subject"
OFFSETS = "offsets for"
WEIGHT = "weight"
SPAN = "span in "  # a kind of column
HAZARD = "cumulative hazard at"

# Kinds of the lines that say how the training table wrote a column.
HEADER = "header"
LIMIT = "limit"
DATE_ORDER = "order of dates"
DATE_PART = "part of the date"
ZONE = "time zone"
UTC_OFFSET = "hours from UTC"
SHORT_YEARS = "years of two digits"
_OF_SPELLING = HEADER, LIMIT, DATE_ORDER, DATE_PART, ZONE, UTC_OFFSET, SHORT_YEARS

# Values.
ORDERED = "ordered"  # of `CLASSES_ARE`
PAST = "are in the past"  # of `SHORT_YEARS`

SCALES: dict[str, type[Feature]] = {kind.kind: kind for kind in (Number, Date, TimeOfDay, Duration)}
_WITH_POINTS = (LEVEL, WORD_KIND, *SCALES, *CYCLES)


def number_in(text: str) -> float:
    """A spreadsheet may have saved it with a decimal comma."""
    return float(text.replace(",", "."))


class Entry(NamedTuple):
    """A line, and its `place` in the user's terms."""

    line: Line
    place: str

    def refusal(self, reason: str) -> InputError:
        return InputError(f"In the points table, {self.place} {reason}.")


def entries_in(table: Table) -> Iterator[Entry]:
    """The lines of a file that has been read as a table."""
    if lacking := [name for name in HEAD if not table.get(name)]:
        raise InputError(f"This is not a protolearn model: a points table has {listed(lacking)}.")

    def texts(name: str) -> list[str]:
        cells = table[name].text.fill_null("") if table.get(name) else pl.Series([""] * len(table))
        # What a spreadsheet would take for a formula was written after an apostrophe.
        return cells.str.replace(r"^'([=+\-@])", "$1").to_list()

    def numbers(name: str) -> np.ndarray:
        return table[name].numbers if table.get(name) else np.full(len(table), np.nan)

    columns = [*map(texts, TEXTS), numbers("points"), numbers("answer")]
    for row, cells in enumerate(zip(*columns)):
        yield Entry(Line(*cells), table.place(row))


def _check_has_points(entry: Entry) -> None:
    line = entry.line
    is_known_kind = line.kind in _WITH_POINTS or line.kind.startswith(SINCE)
    if line.column != TOTAL and not (line.column and is_known_kind):
        kinds = listed(_WITH_POINTS, len(_WITH_POINTS))
        raise entry.refusal(f"needs a column and a kind, one of {kinds}")
    if line.points is not None and not np.isfinite(line.points):
        raise entry.refusal("has no number of points")


@dataclass(frozen=True)
class Sheet:
    """All entries, in the order of the file. Its numbers are written in the `notation`."""

    settings: dict[tuple[str, str], list[Entry]]  # by column, or `MODEL`, and kind
    points: dict[tuple[str, str], list[Entry]]  # by column and kind
    totals: dict[str, list[Entry]]  # by kind
    notation: Notation

    @classmethod
    def of(cls, entries: Sequence[Entry], notation: Notation) -> "Sheet":
        sheet = cls({}, {}, {}, notation)
        for entry in entries:
            column = entry.line.column
            kind = entry.line.kind
            if column == MODEL or kind in _OF_SPELLING:
                sheet.settings.setdefault((column, kind), []).append(entry)
                continue
            _check_has_points(entry)
            if column == TOTAL:
                sheet.totals.setdefault(kind, []).append(entry)
            else:
                sheet.points.setdefault((column, kind), []).append(entry)
        return sheet

    def values(self, kind: str, column: str = MODEL) -> list[str]:
        """Those of a setting that may be repeated."""
        return [entry.line.value for entry in self.settings.get((column, kind), ())]

    def setting(self, kind: str, column: str = MODEL) -> str | None:
        """The first of its `values`, if any."""
        return next(iter(self.values(kind, column)), None)

    def share(self, kind: str) -> float | None:
        """A setting that lies between 0 and 1."""
        text = self.setting(kind)
        if not text:
            return None
        share = number_in(text)
        check_number(f"In the points table, the {kind}", share, 0, 1)
        return share

    @property
    def classes(self) -> list[str]:
        """Two are sorted; more are in the order of the file."""
        classes = self.values(CLASS)
        return sorted(classes) if self.setting(TASK) == "classes" and len(classes) == 2 else classes
