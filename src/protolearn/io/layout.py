"""Where the table is in a text file, judged from its first lines."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from ..engine import Array
from ..runtime.errors import InputError
from .cells import Notation, decimal_mark, numeric, units_in
from .column_names import key_of
from .options import MOST_COLUMNS, Options
from .records import Record, records

SEPARATORS = ("\t", ";", ",", "|", " ")
_ALONE = ("class", "label", "target", "outcome")  # under an empty cell, these continue no span

_IMPORT_ID = re.compile(r'\{"ImportId"')  # the third row of a Qualtrics export


@dataclass(frozen=True)
class Layout:
    separator: str
    notation: Notation
    header: list[str] | None
    width: int
    skipped: int  # lines before the first row
    numeric: Array  # which columns are mostly numbers
    numbers: Array  # which of those are held as numbers
    plain: Array  # which of those need no cleaning
    titles: list[int]  # lines above the table that are not empty
    descriptions: list[str]  # of the columns, such as a survey's questions; or none at all


def _first_records(text: str, separator: str, most_cells: int) -> Iterator[Record]:
    for count, record in enumerate(records(text, separator, strict=False), 1):
        yield record
        most_cells -= len(record.cells)
        if most_cells < 0 and count >= 12:
            return


def _flat(rows: list[list[str]]) -> pl.Series:
    return pl.Series([cell for row in rows for cell in row], dtype=pl.String)


def _body(rows: list[Record]) -> tuple[int, list[Record]]:
    """The usual width of the later rows, and those that have it."""
    later = rows[min(len(rows) // 2, 30) :]
    counts = Counter(len(cells) for _, cells in later)
    width = max(counts, key=lambda width: (counts[width], width))
    return width, [row for row in later if len(row[1]) == width]


def _separator(text: str) -> str:
    """The one that gives even rows and, of those, the most cells that are numbers."""

    def performance(separator: str) -> tuple[bool, float]:
        rows = list(islice(_first_records(text, separator, 5000), 200)) if separator in text else []
        width, body = _body(rows) if rows else (0, [])
        even = len(body) / max(len(rows) - min(len(rows) // 2, 30), 1)
        # Spaces split titles and sentences too, so they must split nearly every row alike.
        if width < 2 or even < (0.8 if separator == " " else 0.5):
            return False, 0.0
        cells = _flat([row[:500] for _, row in body])
        known = numeric(cells) | Notation().gaps(cells) | units_in(cells).is_not_null().to_numpy()
        headed = any(abs(len(row) - width) <= 1 for _, row in rows[: -len(body)] or rows)
        return True, 2 * round(even, 1) + round(known.mean(), 1) + headed - 0.5 * (separator == " ")

    return max(SEPARATORS, key=performance)


def layout_of(text: str, options: Options) -> Layout:
    separator = options.separator or _separator(text)
    rows = list(_first_records(text, separator, 100_000))
    if not rows:
        raise InputError("The table is empty.")
    width, body = _body(rows)
    if width > MOST_COLUMNS:
        raise InputError(f"The table has {width:,} columns; the limit is {MOST_COLUMNS:,}.")
    cells = _flat([row for _, row in body])
    filled, numbers = (a.reshape(-1, width) for a in (~Notation().gaps(cells), numeric(cells)))
    mostly = numbers.sum(axis=0) > filled.sum(axis=0) / 2
    start = _start(rows, width, int(filled.any(axis=0).sum()), mostly, separator)
    if len(rows) > 3 and all(map(_IMPORT_ID.match, rows[2].cells)):
        start = 0
    first, rest = (
        _fitted(rows[start][1], width),
        [r for r in rows[start + 1 :] if len(r[1]) == width],
    )
    headed = options.header
    if headed is None:
        known = set(map(key_of, options.expected)) & set(map(key_of, first))
        headed = 2 * len(known) > min(len(options.expected), width) or _is_header(
            first, rest, mostly
        )
    titles = [line for line, _ in rows[:start]]
    descriptions: list[str] = []
    if headed and len(rest) > 2 and all(map(_IMPORT_ID.match, rest[1].cells)):
        descriptions, start, rest = rest[0].cells, start + 2, rest[2:]
    elif headed and len(rest) > 2 and rest[0] is rows[start + 1] and _has_units(rest[0][1], mostly):
        if joined := _joined(first, rest[0].cells):
            first = joined
        else:
            titles.append(rest[0].line)
        start, rest = start + 1, rest[1:]
    elif headed and start and (joined := _joined(rows[start - 1].cells, first)):
        first, titles = joined, titles[:-1]
    data = rest if headed else [Record(rows[start].line, first), *rest]
    skipped = (
        (rows[start + 1][0] if start + 1 < len(rows) else text.count("\n") + 1)
        if headed
        else rows[start][0]
    )

    cells = _flat([row for _, row in data])
    some = pl.Series(np.tile(mostly, len(data)))
    mark = options.decimal or decimal_mark(cells.set(~some, ""), [line for line, _ in data], width)
    padded = cells.str.contains(r"^(\+|-?0\d)").to_numpy().reshape(-1, width).any(axis=0)
    held = mostly & ~padded & ~_has_tenths(cells, width)
    # Whole numbers at either end are likely labels or identifiers, where "007" is not "7".
    fractions = cells.str.contains(r"[.,]\d*[1-9]").to_numpy().reshape(-1, width)
    held[[0, -1]] &= fractions[:, [0, -1]].any(axis=0)
    text_keys = set(map(key_of, [*options.as_text, *options.category]))
    names = first if headed else [f"column {j + 1}" for j in range(width)]
    held &= [not text_keys & {key_of(name), str(j + 1)} for j, name in enumerate(names)]
    clean = (
        cells.str.contains(rf"^(-?\d*[{mark}]?\d+([eE][-+]?\d+)?)?$").to_numpy().reshape(-1, width)
    )
    return Layout(
        separator,
        Notation(mark, tuple(options.missing), options.dates),
        first if headed else None,
        width,
        skipped - 1,
        mostly,
        held,
        held & clean.all(axis=0),
        titles,
        descriptions,
    )


def _has_tenths(cells: pl.Series, width: int) -> Array:
    """Which columns have such a cell as 1.10 beside one such as 1.1. Those may be two labels."""
    short, long = (
        cells.str.contains(rf"^\d+\.{tail}$").to_numpy().reshape(-1, width).any(axis=0)
        for tail in ("1", "10")
    )
    return np.asarray(short & long)


def _start(rows: list[Record], width: int, used: int, mostly: Array, separator: str) -> int:
    """The index of the header, or of the first row if there is none."""

    def count(cells: list[str]) -> int:
        return sum(map(bool, cells))

    def has_number(cells: list[str]) -> bool:
        return bool((numeric(_flat([_fitted(cells, width)])) & mostly).any())

    for index, (_, cells) in enumerate(rows[:-1]):
        cells = cells[1:] if cells[0] == "#" and separator == " " else cells
        if count(cells) > width or len(cells) < min(width, used) - 1:
            continue
        if count(cells) < max(0.6 * used, min(used, 2)) - (width == 2 and not cells[0]):
            continue
        below = rows[index + 1][1]
        remark = separator == " " or cells[0].startswith("#")
        fuller = count(below) + remark > count(cells) and len(below) >= width - 1
        if not (mostly.any() and fuller and not has_number(below) and index + 2 < len(rows)):
            return index
    return 0


def _has_units(cells: list[str], mostly: Array) -> bool:
    """One word among numbers could be a row's, unless it is in brackets or all that the row has."""
    row = _flat([cells])
    over_numbers, filled = row.filter(mostly), ~Notation().gaps(row)
    if len(over_numbers) > 1 and over_numbers.str.contains(r"^\(\d\d?\)$").all():
        return True  # the columns' numbers, as printed tables have them
    is_plain = (
        filled[mostly].sum() > 1
        or over_numbers.str.contains(r"^[(\[].*[)\]]$").any()
        or filled.sum() == 1 < len(row)
    )
    return bool(not numeric(over_numbers).any() and filled[mostly].any() and is_plain)


def _joined(upper: list[str], lower: list[str]) -> list[str] | None:
    """The names in a header of two rows; None unless a cell of `upper` spans several below it.

    Such a cell is followed by empty ones, or repeated. A title or a row of units spans none.
    """
    if len(upper) != len(lower):
        return None
    names, spans, above = [], 0, ""
    for top, bottom in zip(upper, lower):
        goes_on = bool(above and bottom) and top in ("", above) and key_of(bottom) not in _ALONE
        spans += goes_on
        above = above if goes_on else top
        names.append(above if above == bottom else f"{above} {bottom}".strip())
        above = above if bottom else ""
    filled = [cell for cell in upper if cell]
    used = [j for j, name in enumerate(names) if name]
    stands_alone = len({lower[j] for j in used} - {""}) == len(used)
    is_title = stands_alone and (
        spans < len(filled) or (not any(upper[used[0] + 2 :]) and upper[used[0]])
    )
    return names if spans and not is_title and not numeric(_flat([filled])).all() else None


def _fitted(cells: list[str], width: int) -> list[str]:
    """A first row at the table's width. R writes no name above its row names, NumPy a "#"."""
    if cells[0] == "#" and len(cells) > width:
        cells = cells[1:]
    cells = [cells[0].removeprefix("# "), *cells[1:]]
    return ["", *cells] if len(cells) == width - 1 else (cells + [""] * width)[:width]


def _is_header(first: list[str], rest: list[Record], mostly: Array) -> bool:
    cells = _flat([first])
    is_number, filled = (
        numeric(cells),
        ~Notation().gaps(cells, ("na", "nan", "n/a", "none", "null")),
    )
    words, numbers = (mostly & filled & ~is_number).sum(), (mostly & is_number).sum()
    if not rest:
        return not is_number.any()
    if words and words >= numbers:
        return True
    # A name does not recur below, as a category does.
    votes = []
    for j in np.flatnonzero(~mostly & filled)[:200]:
        below = [row[j] for _, row in rest if row[j]]
        if len(set(below)) <= len(below) / 2:
            votes.append(first[j] not in below)
    novel = bool(votes) and 2 * sum(votes) > len(votes)
    if not numbers:
        return novel or not votes
    # Numbers as names are wavelengths, years or positions: in order, as a row seldom is.
    steps = _steps(first, mostly & is_number)
    ordered = (steps > 0).all() or (steps < 0).all()
    if novel or words:
        return bool(ordered)
    if ordered and _are_years(first, mostly & is_number) and not _are_years(rest[0][1], mostly):
        return True
    even = ordered and len(steps) >= (1 if first[0] in ("", "0") else 3) and _is_even(steps)
    if first[0] in ("", "0") and len(steps) < 3:
        even = even and steps[0] == 1 and any("." in cell for cell in rest[0][1])
    return bool(even and not (len(steps) > 2 and _is_even(_steps(rest[0][1], mostly & is_number))))


def _steps(row: list[str], which: Array) -> Array:
    return np.diff(Notation().parse(_flat([row]).str.replace(",", "."))[0][which])


def _are_years(row: list[str], which: Array) -> bool:
    cells = _flat([row]).filter(which)
    return len(cells) > 1 and bool(cells.str.contains(r"^(1[6-9]|20)\d\d$").all())


def _is_even(steps: Array) -> bool:
    return bool(np.ptp(steps) < 0.1 * np.abs(steps).min())
