"""Delimited text, block by block. Polars parses tidy blocks; others are read line by line."""

import csv
import gzip
import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.wording import counted_as
from .column_names import typed_headers, unique_names
from .encoding import encoding_of, wide_encoding_of
from .layout import Layout, layout_of
from .options import MOST_LINE_BYTES, Options
from .raw_column import RawColumn
from .raw_table import RawTable
from .records import OpenQuote, Record, records
from .tidiness import tidy_bytes

_BLOCK = 2**23  # characters
_SAMPLE = 2**20  # bytes, from which the encoding is told
_DOS_END = "\x1a"  # with which DOS programs end a file


def opened(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")  # type: ignore[return-value]


def open_text(path: Path, encoding: str | None) -> io.TextIOWrapper:
    """The file as text, with its line ends as "\\n"."""
    with opened(path) as file:
        head = file.read(_SAMPLE)
        if b"\0" in head:
            text = f"text in {encoding}" if encoding else "text"
            encoding = encoding or wide_encoding_of(head)
            if encoding is None or "\0" in head.decode(encoding, "replace"):
                raise InputError(
                    f"{path.name} is not {text}, or is damaged. If it is a table in another "
                    "format, save it as CSV, or end its name as that format does, such as in .xlsx."
                )
        if encoding is None:
            file.seek(0)
            blocks = iter(lambda: file.read(_SAMPLE) + file.readline(_SAMPLE), b"")
            encoding = encoding_of(next((block for block in blocks if not block.isascii()), b""))
    return io.TextIOWrapper(opened(path), encoding)


def _texts(file: IO[str]) -> Iterator[str]:
    """Blocks of whole lines; of a very wide table, enough lines to repay each column's price."""
    while text := file.read(_BLOCK):
        is_wide = text.find("\n", 0, 2**14) < 0
        if is_wide:
            text += file.read(min(1000 * (text.find("\n") % len(text)), 16 * _BLOCK))
        text = (text + file.readline(MOST_LINE_BYTES + 1)).rstrip(_DOS_END)
        lines = text.split("\n") if is_wide else [text[text.rfind("\n", 0, -1) + 1 :]]
        if max(map(len, lines)) > MOST_LINE_BYTES:
            raise InputError(f"A line is longer than the limit of {MOST_LINE_BYTES >> 20} MiB.")
        yield text if text.endswith("\n") else text + "\n"


def text_blocks(file: IO[str], options: Options) -> Iterator[RawTable]:
    """Every line that is not empty becomes a row, a note that it was skipped, or an error."""
    texts = _texts(file)
    head = next(texts, "").removeprefix("\ufeff")
    if "\0" in head:
        line = head.count("\n", 0, head.index("\0")) + 1
        raise InputError(f"Line {line} has a zero byte, as in a damaged file; mend that line.")
    layout = layout_of(head, options)
    names = unique_names(layout.header or [""] * layout.width)
    notes = [f"Line {n} is above the rows, and was skipped." for n in layout.titles]
    *above, body = head.split("\n", layout.skipped)
    headers = typed_headers(names, _typed_header(above, layout))
    line, waiting, unclosed = layout.skipped + 1, "", None
    for block, tidy in _checked_ahead(chain([body], texts), layout):
        continues_a_row = bool(waiting)
        text, waiting = waiting + block, ""
        if tidy and not continues_a_row:
            series = _parsed(tidy, layout)
            lines, count = np.arange(line, line + len(series[0])), len(series[0])
        else:
            try:
                rows = list(records(text, layout.separator, line))
            except OpenQuote as error:  # the next block may close it
                if len(text) - error.offset > MOST_LINE_BYTES:
                    raise
                text, waiting, unclosed = text[: error.offset], text[error.offset :], error
                rows = list(records(text, layout.separator, line))
            (series, lines), count = _sorted_out(rows, layout, notes), text.count("\n")
        columns = _columns(series, names, layout)
        yield RawTable(columns, lines, notes, bool(layout.header), "line", headers=headers)
        line, notes = line + count, []
    if waiting and unclosed:
        raise unclosed


def _typed_header(lines: list[str], layout: Layout) -> list[str]:
    """The header among these lines, with the spaces around its cells that other programs keep."""
    header = layout.header or []
    with suppress(csv.Error):
        for cells in csv.reader((line + "\n" for line in lines), delimiter=layout.separator):
            if [cell.strip() for cell in cells] == header:
                return cells
    return header


def _checked_ahead(blocks: Iterator[str], layout: Layout) -> Iterator[tuple[str, bytes | None]]:
    """Each block, and its bytes if it is tidy. A thread gets the next one ready meanwhile."""
    checked = ((block, tidy_bytes(block, layout)) for block in blocks)
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, checked, None)
        while ready := coming.result():
            coming = reader.submit(next, checked, None)
            yield ready


def _parsed(data: bytes, layout: Layout) -> list[pl.Series]:
    """The columns of `tidy_bytes`: floats where every cell is a plain number, and else text."""
    read = partial(pl.read_csv, data, has_header=False, skip_lines=1, separator=layout.separator)
    series = read(
        schema={str(j): pl.Float64 if plain else pl.String for j, plain in enumerate(layout.plain)},
        decimal_comma=layout.notation.decimal == "," and layout.separator != ",",
        ignore_errors=True,
    ).get_columns()
    if doubtful := [j for j in np.flatnonzero(layout.plain).tolist() if series[j].has_nulls()]:
        for j, cells in zip(doubtful, read(columns=doubtful, infer_schema=False)):
            series[j] = cells
    return [cells.str.strip_chars() if cells.dtype == pl.String else cells for cells in series]


def _sorted_out(
    found: list[Record], layout: Layout, notes: list[str]
) -> tuple[list[pl.Series], Array]:
    """The columns of those records that are rows, and their lines; `notes` gets the others."""
    rows: list[list[str]] = []
    lines: list[int] = []
    width, header = layout.width, layout.header or []
    names = [name for name in header if name]
    for line, cells in found:
        filled = [cell for cell in cells if cell]
        is_lone = cells[0] and len(filled) == 1 < width and (len(cells) == 1 or layout.numeric[0])
        is_remark = cells[0].startswith("#") and len(cells) != width
        _check_swallowed(line, cells, layout)
        if filled == names:
            if rows and width > 2 and not any(rows[-1][1:]):
                notes.append(
                    f'Line {lines.pop()}, "{rows.pop()[0][:40]}", is a title, and was skipped.'
                )
            notes.append(f"Line {line} repeats the header, and was skipped.")
        elif is_remark or (is_lone and not _could_be_number(cells[0], layout)):
            notes.append(f'Line {line}, "{cells[0][:40]}", is no row, and was skipped.')
        elif len(cells) < width - _unnamed_tail(layout) or any(cells[width:]):
            raise InputError(
                f"Line {line} has {counted_as(len(cells), 'cell')} where the others have {width}. "
                f"Mend that line, or pass --separator if that is not {layout.separator!r}."
            )
        else:
            rows.append(cells[:width] + [""] * (width - len(cells)))
            lines.append(line)
    columns = zip(*rows) if rows else [()] * width
    return [pl.Series(cells, dtype=pl.String) for cells in columns], np.array(lines, int)


def _could_be_number(cell: str, layout: Layout) -> bool:
    return not layout.notation.parse(pl.Series([cell]))[1][0]


def _check_swallowed(line: int, cells: list[str], layout: Layout) -> None:
    """Two stray quotes make one valid cell of the rows between them. Those rows give it away: they
    have the right number of cells, and numbers where the table has them."""
    for j, cell in enumerate(cells):
        if "\n" not in cell or layout.width == 1 or layout.separator == " ":
            continue
        first, *middle, last = (part.split(layout.separator) for part in cell.split("\n"))
        middle = [row for row in middle if len(row) > 1]
        if len(first) != layout.width - j or len(last) != j + 1:
            continue
        if any(len(row) != layout.width for row in middle):
            continue
        placed = [
            *enumerate(first, j),
            *(pair for row in [*middle, last] for pair in enumerate(row)),
        ]
        numbers = [text.strip() for k, text in placed if layout.numeric[k] and k != j]
        if (numbers or middle) and all(_could_be_number(text, layout) for text in numbers):
            raise InputError(
                f'Line {line} opens a quote (") that swallows the rows up to line '
                f"{line + cell.count(chr(10))}; mend that line."
            )


def _unnamed_tail(layout: Layout) -> int:
    """How many columns at the end have no name; rows need not reach them."""
    return next((j for j, name in enumerate(reversed(layout.header or [])) if name), 0)


def _columns(series: list[pl.Series], names: list[str], layout: Layout) -> list[RawColumn]:
    notation, n = layout.notation, len(series[0])
    values: dict[int, Array] = {}
    strays: dict[int, dict[int, str]] = {}
    typed = [j for j in np.flatnonzero(layout.numbers).tolist() if series[j].dtype == pl.String]
    if typed:  # in one piece, as each call has its price
        cells = pl.concat([series[j] for j in typed], rechunk=True)
        numbers, words = notation.parse(cells)
        values = dict(zip(typed, numbers.reshape(len(typed), n)))
        for at, word in zip(np.flatnonzero(words).tolist(), cells.filter(words)):
            strays.setdefault(typed[at // n], {})[at % n] = word
    columns = []
    for j, (name, cells) in enumerate(zip(names, series)):
        if not layout.numbers[j]:
            columns.append(RawColumn(name, notation, cells=cells))
        else:
            as_numbers = pl.Series(values[j]) if j in values else notation.without_codes(cells)
            columns.append(RawColumn(name, notation, as_numbers, strays.get(j, {})))
    if not layout.descriptions:
        return columns
    return [replace(column, description=said) for column, said in zip(columns, layout.descriptions)]
