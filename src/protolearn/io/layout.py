"""Where the table is in a text file, judged from its first lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import polars as pl

from ..engine import Array
from ..runtime.errors import InputError
from .cells import Notation, decimal_mark, numeric, units_in
from .column_names import key_of
from .header import has_units, is_header, joined_names
from .options import MOST_COLUMNS, Options
from .records import Record, records

SEPARATORS = ("\t", ";", ",", "|", " ")
_IMPORT_ID = re.compile(r'\{"ImportId"')  # the third row of a Qualtrics export

_SAMPLE_CELLS = 100_000  # enough to tell the layout; more only cost time
_FEWEST_ROWS = 12  # however wide they are, so that titles and a header are not all that is seen
_TRIAL_CELLS = 5000  # a smaller sample for the separator, since each one is tried
_TRIAL_ROWS = 200  # likewise, of a narrow table
_TRIAL_COLUMNS = 500  # likewise, of a wide one
_MOST_TITLES = 30  # lines that may stand above the table, and so do not tell its width
_LEAST_EVEN = 0.5  # the share of the rows that a separator must split alike
_LEAST_EVEN_BY_SPACES = 0.8  # more, since spaces split titles and sentences too
_LEAST_FILLED = 0.6  # of the columns in use; a line that fills fewer is a title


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


@dataclass(frozen=True)
class _Parts:
    """The first records of a file, sorted into what stands above its rows, and those."""

    titles: list[int]
    header: list[str] | None
    data: list[Record]
    start: int  # the index of the first record below the titles and the header
    descriptions: list[str] = field(default_factory=list)


def layout_of(text: str, options: Options) -> Layout:
    separator = options.separator or max(SEPARATORS, key=lambda mark: _fitness(text, mark))
    rows = list(_first_records(text, separator, _SAMPLE_CELLS))
    if not rows:
        raise InputError("The table is empty.")
    width, body = _body(_later(rows))
    if width > MOST_COLUMNS:
        raise InputError(f"The table has {width:,} columns; the limit is {MOST_COLUMNS:,}.")
    cells = _flat(row.cells for row in body)
    is_filled = ~Notation().gaps(cells).reshape(-1, width)
    of_numbers = numeric(cells).reshape(-1, width).sum(axis=0) > is_filled.sum(axis=0) / 2

    used = int(is_filled.any(axis=0).sum())
    parts = _parts(rows, _top(rows, used, of_numbers, separator), of_numbers, options)
    skipped = rows[parts.start].line - 1 if parts.start < len(rows) else text.count("\n")

    cells = _flat(row.cells for row in parts.data)
    among_numbers = cells.set(~pl.Series(np.tile(of_numbers, len(parts.data))), "")
    mark = options.decimal or decimal_mark(among_numbers, [row.line for row in parts.data], width)
    names = parts.header or [f"column {j + 1}" for j in range(width)]
    is_held = of_numbers & ~_may_be_labels(cells, width) & ~_are_asked_as_text(names, options)
    is_clean = _matching(cells, rf"^(-?\d*[{mark}]?\d+([eE][-+]?\d+)?)?$", width).all(axis=0)
    return Layout(
        separator=separator,
        notation=Notation(mark, tuple(options.missing), options.dates),
        header=parts.header,
        width=width,
        skipped=skipped,
        numeric=of_numbers,
        numbers=is_held,
        plain=is_held & is_clean,
        titles=parts.titles,
        descriptions=parts.descriptions,
    )


def _first_records(text: str, separator: str, most_cells: int) -> Iterator[Record]:
    for count, record in enumerate(records(text, separator, strict=False), 1):
        yield record
        most_cells -= len(record.cells)
        if most_cells < 0 and count >= _FEWEST_ROWS:
            return


def _flat(rows: Iterable[list[str]]) -> pl.Series:
    return pl.Series([cell for row in rows for cell in row], dtype=pl.String)


def _later(rows: list[Record]) -> list[Record]:
    """Those that are unlikely to be titles."""
    return rows[min(len(rows) // 2, _MOST_TITLES) :]


def _body(rows: list[Record]) -> tuple[int, list[Record]]:
    """The usual width of the `rows`, and those that have it."""
    counts = Counter(len(row.cells) for row in rows)
    width = max(counts, key=lambda width: (counts[width], width))
    return width, [row for row in rows if len(row.cells) == width]


def _fitness(text: str, separator: str) -> tuple[bool, float]:
    """Whether it gives even rows; and a score that rises with the cells that are then numbers."""
    unfit = False, 0.0
    if separator not in text:
        return unfit
    rows = list(islice(_first_records(text, separator, _TRIAL_CELLS), _TRIAL_ROWS))
    if not rows:
        return unfit
    later = _later(rows)
    width, body = _body(later)
    even = len(body) / len(later)
    if width < 2 or even < (_LEAST_EVEN_BY_SPACES if separator == " " else _LEAST_EVEN):
        return unfit
    cells = _flat(row.cells[:_TRIAL_COLUMNS] for row in body)
    is_known = numeric(cells) | Notation().gaps(cells) | units_in(cells).is_not_null().to_numpy()
    score = 2 * round(even, 1) + round(is_known.mean(), 1)
    earlier = rows[: -len(body)] or rows
    if any(abs(len(row.cells) - width) <= 1 for row in earlier):  # which could be a header
        score += 1
    if separator == " ":
        score -= 0.5
    return True, score


def _is_import_ids(row: Record) -> bool:
    return all(map(_IMPORT_ID.match, row.cells))


def _count_filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _top(rows: list[Record], used: int, of_numbers: Array, separator: str) -> int:
    """The index of the header, or of the first row if there is none. `used` columns have cells."""
    if len(rows) > 3 and _is_import_ids(rows[2]):
        return 0
    width = len(of_numbers)
    for index, (_, cells) in enumerate(rows[:-1]):
        if cells[0] == "#" and separator == " ":
            cells = cells[1:]
        filled = _count_filled(cells)
        fewest = max(_LEAST_FILLED * used, min(used, 2))
        if width == 2 and cells[:1] == [""]:  # one name, and none above the rows' names
            fewest -= 1
        if filled > width or filled < fewest or len(cells) < min(width, used) - 1:
            continue
        # A line is a title after all if a fuller one follows that could be the header.
        below = rows[index + 1].cells
        may_be_remark = separator == " " or cells[0].startswith("#")
        needed = filled if may_be_remark else filled + 1
        is_fuller = _count_filled(below) >= needed and len(below) >= width - 1
        has_rows = index + 2 < len(rows)
        if not (is_fuller and has_rows and _lacks_the_numbers(below, of_numbers)):
            return index
    return 0


def _lacks_the_numbers(cells: list[str], of_numbers: Array) -> bool:
    """Whether there are columns of numbers, and this row has a number in none of them."""
    if not of_numbers.any():
        return False
    is_number = numeric(_flat([_fitted(cells, len(of_numbers))]))
    return not (is_number & of_numbers).any()


def _fitted(cells: list[str], width: int) -> list[str]:
    """A first row at the table's width. R writes no name above its row names, NumPy a "#"."""
    if cells[0] == "#" and len(cells) > width:
        cells = cells[1:]
    cells = [cells[0].removeprefix("# "), *cells[1:]]
    return ["", *cells] if len(cells) == width - 1 else (cells + [""] * width)[:width]


def _parts(rows: list[Record], top: int, of_numbers: Array, options: Options) -> _Parts:
    """Of a table that begins with the record at `top`."""
    width = len(of_numbers)
    titles = [row.line for row in rows[:top]]
    first = _fitted(rows[top].cells, width)
    rest = [row for row in rows[top + 1 :] if len(row.cells) == width]
    if not _is_headed(first, rest, of_numbers, options):
        return _Parts(titles, header=None, data=[Record(rows[top].line, first), *rest], start=top)
    if len(rest) > 2 and _is_import_ids(rest[1]):
        return _Parts(titles, first, rest[2:], start=top + 3, descriptions=rest[0].cells)
    if len(rest) > 2 and rest[0] is rows[top + 1] and has_units(rest[0].cells, of_numbers):
        if names := joined_names(first, rest[0].cells):
            return _Parts(titles, names, rest[1:], start=top + 2)
        return _Parts([*titles, rest[0].line], first, rest[1:], start=top + 2)
    if top > 0 and (names := joined_names(rows[top - 1].cells, first)):
        return _Parts(titles[:-1], names, rest, start=top + 1)
    return _Parts(titles, first, rest, start=top + 1)


def _is_headed(first: list[str], rest: list[Record], of_numbers: Array, options: Options) -> bool:
    """As the user says; or by having most of the names that a model expects; or by its looks."""
    if options.header is not None:
        return options.header
    known = set(map(key_of, options.expected)) & set(map(key_of, first))
    if 2 * len(known) > min(len(options.expected), len(first)):
        return True
    return is_header(first, rest, of_numbers)


def _matching(cells: pl.Series, pattern: str, width: int) -> Array:
    """(rows, `width`): which cells have the `pattern`."""
    return cells.str.contains(pattern).to_numpy().reshape(-1, width)


def _may_be_labels(cells: pl.Series, width: int) -> Array:
    """Which columns have numbers whose spelling may matter, and so must be kept."""

    def has(pattern: str) -> Array:
        return np.asarray(_matching(cells, pattern, width).any(axis=0))

    is_padded = has(r"^(\+|-?0\d)")
    has_tenths = has(r"^\d+\.1$") & has(r"^\d+\.10$")  # 1.1 and 1.10 may be two labels
    # Whole numbers at either end are likely labels or identifiers, where "007" is not "7".
    is_at_end = np.isin(np.arange(width), [0, width - 1])
    is_whole = ~has(r"[.,]\d*[1-9]")
    return is_padded | has_tenths | (is_at_end & is_whole)


def _are_asked_as_text(names: list[str], options: Options) -> Array:
    """Which columns the user has named, or given by number, as text or as categories."""
    asked = set(map(key_of, [*options.as_text, *options.category]))
    return np.array([key_of(name) in asked or str(j + 1) in asked for j, name in enumerate(names)])
