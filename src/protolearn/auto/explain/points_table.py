"""The lines of a points table, and the words in them.

`tabulation` writes an additive model in these, and `scorecards` answers by them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...columns.cells.date_spellings import HOURS
from ...columns.kinds.dates import CYCLES

# In place of a value, or of a column.
EMPTY = "(empty)"
TOTAL = "(total)"
MODEL = "(model)"

# Kinds of a column's lines, besides the kinds of columns themselves and the other `CYCLES`.
LEVEL = "level"
WORD_KIND = "word"  # among numbers
HOUR = "hour"
WEEKDAY = "weekday"
SINCE = "days since "  # another column

# Kinds of the lines `TOTAL`.
START = "start"
DOUBLING = "odds double in"
PREDICTION = "prediction"
PROBABILITY = "probability of "  # a class
RISK = "relative risk"
SURVIVAL = "survival at "  # a time


class Line(NamedTuple):
    """One line of the table. `label` is the class that its points are for, if there are many."""

    column: str
    kind: str
    value: str
    label: str | None = None
    points: float | None = None
    answer: float | None = None


def cycle_of(period: float) -> str:
    """The kind of the lines for a cycle of so many days."""
    return next(kind for kind, days in CYCLES.items() if days == period)


def written_unit(kind: str) -> int:
    """A value of this kind is written as so many times its cell. A time of day is coded in days."""
    return HOURS if kind == HOUR else 1


def as_cells(lines: Sequence[Line]) -> dict[str, list[object]]:
    """The table by column; with `class` only if there are many."""
    cells: dict[str, list[object]] = {
        "column": [line.column for line in lines],
        "kind": [line.kind for line in lines],
        "value": [line.value for line in lines],
        "class": [line.label for line in lines],
        "points": [line.points for line in lines],
        "answer": [line.answer for line in lines],
    }
    if not any(cells["class"]):
        del cells["class"]
    return cells
