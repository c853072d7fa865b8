"""The one table of all pages: it wraps long names, fits a printed page, and says what it omits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from markupsafe import Markup

from ...insight.positions_in_column import Standing
from ...plot.style import PALETTE, wide_letters
from ...runtime.wording import short

_PAGE = 92  # letters that fit across a printed page
_PADDING = 2  # letters that the space around a cell takes
_TRACK = 8  # letters that the picture of a `Mark` takes, at the least
_LONGEST = 14  # letters; a longer word may be broken, and a cell may be narrowed to this
_JOINTS = re.compile(r"(?<=[_./])(?=[^\W\d])|(?<=[a-z])(?=[A-Z])")


class Mark(NamedTuple):
    """A cell with a small picture."""

    standing: Standing
    colour: str = PALETTE[0]
    is_strong: bool = True


class Grid(NamedTuple):
    """The first cell of each row heads it."""

    head: Sequence[object]
    rows: Sequence[Sequence[object]]

    @property
    def widths(self) -> list[int]:
        """The letters that each column needs."""
        return [max(map(_width, cells)) + _PADDING for cells in zip(self.head, *self.rows)]

    def strips(self) -> Iterator["Grid"]:
        """Parts that each fit across a printed page, and each have the first column."""
        widths = self.widths
        strips = [[0]]
        for j in range(1, len(widths)):
            would_take = sum(widths[k] for k in strips[-1]) + widths[j]
            if len(strips[-1]) > 1 and would_take > _PAGE:
                strips.append([0])
            strips[-1].append(j)
        for strip in strips:
            head = [self.head[j] for j in strip]
            yield Grid(head, [[row[j] for j in strip] for row in self.rows])


@dataclass(frozen=True)
class TableView:
    """One or several `grids` under a caption. `selections` say what it has only some of."""

    template: ClassVar = "table.html"
    caption: str
    grids: Sequence[Grid]
    selections: Sequence[str] = ()
    has_rows: bool = False


def table(
    caption: str,
    head: Sequence[object],
    rows: Sequence[Sequence[object]],
    most: tuple[int, str] | None = None,
    *,
    selections: Sequence[str] = (),
    has_rows: bool = False,
) -> TableView:
    """`most` is how many of the `rows` are shown, and what they are, such as (12, "levels")."""
    if most:
        shown, things = most
        selections = [some_of(shown, len(rows), things), *selections]
        rows = rows[:shown]
    return TableView(caption, [Grid(head, rows)], selections, has_rows)


def some_of(shown: int, total: int, things: str) -> str:
    """Such as "12 of 51 levels"; nothing, if all are shown."""
    return f"{shown:,} of {total:,} {things}" if shown < total else ""


def number(value: object) -> str:
    """A cell: text as it is, and numbers to three digits or more; a year has no comma."""
    if isinstance(value, Mark):
        return number(value.standing.value)
    if not isinstance(value, float | np.floating):
        return "" if value is None else str(value)
    value = float(value)
    if np.isnan(value):
        return ""
    if abs(value) >= 10_000:
        return short(value)
    digits = 4 if abs(value) >= 999 else 3  # three would turn into an exponent
    return f"{value:.{digits}g}"


def _pieces(word: str) -> list[str]:
    """A long name is broken between its words, and only a very long word within itself."""
    pieces = _JOINTS.split(word) if len(word) > _LONGEST else [word]
    return [part for piece in pieces for part in re.findall(f"(?s).{{1,{2 * _LONGEST}}}", piece)]


def _width(cell: object) -> int:
    text = number(cell)
    longest = max((len(piece) for word in text.split() for piece in _pieces(word)), default=0)
    least = _TRACK if isinstance(cell, Mark) else 0
    return max(longest, least, min(len(text) + wide_letters(text), _LONGEST))


def breakable(text: str) -> Markup:
    """Escaped, with the places at which a browser may wrap it."""
    words = text.split(" ")
    return Markup(" ").join(Markup("<wbr>").join(_pieces(word)) for word in words)
