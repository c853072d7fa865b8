"""Delimited text, block by block. Polars parses tidy blocks; others are read line by line."""

import csv
import io
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import IO

import numpy as np
import polars as pl

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.wording import counted_as
from .column_names import typed_headers, unique_names
from .layout import Layout, layout_of
from .options import MOST_LINE_BYTES, Options
from .raw_column import RawColumn
from .raw_table import RawTable
from .records import OpenQuote, Record, records
from .tidiness import tidy_bytes

_BLOCK = 2**23  # characters: enough to repay each call of Polars, and little of the memory
_WIDE_LINE = 2**14  # characters; with longer lines, a block would have only some hundred rows
_WIDE_ROWS = 1000  # so a block of a wide table gets about this many more
_MOST_FURTHER_BLOCKS = 16  # but no more than this, to bound the memory
_SHOWN_LETTERS = 40  # of a skipped line, enough to recognise it in a note
_DOS_END = "\x1a"  # with which DOS programs end a file


def _texts(file: IO[str]) -> Iterator[str]:
    """Blocks of whole lines; of a very wide table, enough lines to repay each column's price."""
    while text := file.read(_BLOCK):
        is_wide = text.find("\n", 0, _WIDE_LINE) < 0
        if is_wide:
            line_length = text.find("\n") if "\n" in text else len(text) - 1
            text += file.read(min(_WIDE_ROWS * line_length, _MOST_FURTHER_BLOCKS * _BLOCK))
        text = (text + file.readline(MOST_LINE_BYTES + 1)).rstrip(_DOS_END)
        last_line = text[text.rfind("\n", 0, -1) + 1 :]
        lines = text.split("\n") if is_wide else [last_line]
        if max(map(len, lines)) > MOST_LINE_BYTES:
            raise InputError(f"A line is longer than the limit of {MOST_LINE_BYTES >> 20} MiB.")
        yield text if text.endswith("\n") else text + "\n"


def tab_separated(rows: Iterable[Iterable[object]]) -> io.StringIO:
    """The `rows` as a text that `text_blocks` can read."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    text.seek(0)
    return text


def text_blocks(file: IO[str], options: Options) -> Iterator[RawTable]:
    """Every line that is not empty becomes a row, a note that it was skipped, or an error."""
    texts = _texts(file)
    head = next(texts, "").removeprefix("\ufeff")
    if "\0" in head:
        line = head.count("\n", 0, head.index("\0")) + 1
        raise InputError(f"Line {line} has a zero byte, as in a damaged file; mend that line.")
    layout = layout_of(head, options)
    names = unique_names(layout.header or [""] * layout.width)
    notes = [f"Line {title} is above the rows, and was skipped." for title in layout.titles]
    *above, body = head.split("\n", layout.skipped)
    headers = typed_headers(names, _typed_header(above, layout))
    line = layout.skipped + 1
    waiting = ""  # the start of a row whose quote the next block may close
    unclosed = None
    for block, tidy in _checked_ahead(chain([body], texts), layout):
        text = waiting + block
        if tidy and not waiting:
            series = _parsed(tidy, layout)
            line_count = len(series[0])
            lines = np.arange(line, line + line_count)
        else:
            waiting = ""
            try:
                rows = list(records(text, layout.separator, line))
            except OpenQuote as error:
                if len(text) - error.offset > MOST_LINE_BYTES:
                    raise
                unclosed = error
                text, waiting = text[: error.offset], text[error.offset :]
                rows = list(records(text, layout.separator, line))
            series, lines = _sorted_out(rows, layout, notes)
            line_count = text.count("\n")
        columns = _columns(series, names, layout)
        headed = bool(layout.header)
        yield RawTable(columns, lines, notes, headed=headed, unit="line", headers=headers)
        line += line_count
        notes = []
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
    doubtful = [j for j in np.flatnonzero(layout.plain).tolist() if series[j].has_nulls()]
    if doubtful:  # a null may have been a word, so these are read again as text
        for j, cells in zip(doubtful, read(columns=doubtful, infer_schema=False)):
            series[j] = cells
    return [cells.str.strip_chars() if cells.dtype == pl.String else cells for cells in series]


def _sorted_out(
    candidates: list[Record], layout: Layout, notes: list[str]
) -> tuple[list[pl.Series], Array]:
    """The columns of those records that are rows, and their lines; `notes` gets the others."""
    rows: list[list[str]] = []
    lines: list[int] = []
    width = layout.width
    names = [name for name in layout.header or [] if name]
    for line, cells in candidates:
        filled = [cell for cell in cells if cell]
        has_only_first = bool(cells[0]) and len(filled) == 1 and width > 1
        is_lone = has_only_first and (len(cells) == 1 or layout.numeric[0])
        is_remark = cells[0].startswith("#") and len(cells) != width
        _check_swallowed(line, cells, layout)
        if filled == names:
            if rows and width > 2 and not any(rows[-1][1:]):
                title = rows.pop()[0][:_SHOWN_LETTERS]
                notes.append(f'Line {lines.pop()}, "{title}", is a title, and was skipped.')
            notes.append(f"Line {line} repeats the header, and was skipped.")
        elif is_remark or (is_lone and not _could_be_number(cells[0], layout)):
            start = cells[0][:_SHOWN_LETTERS]
            notes.append(f'Line {line}, "{start}", is no row, and was skipped.')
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
    _, is_word = layout.notation.parse(pl.Series([cell]))
    return not is_word[0]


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
        placed = list(enumerate(first, j))  # each text, with the column that it would be in
        for row in [*middle, last]:
            placed += enumerate(row)
        numbers = [text.strip() for k, text in placed if layout.numeric[k] and k != j]
        if (numbers or middle) and all(_could_be_number(text, layout) for text in numbers):
            last_line = line + cell.count("\n")
            raise InputError(
                f'Line {line} opens a quote (") that swallows the rows up to line {last_line}; '
                "mend that line."
            )


def _unnamed_tail(layout: Layout) -> int:
    """How many columns at the end have no name; rows need not reach them."""
    return next((j for j, name in enumerate(reversed(layout.header or [])) if name), 0)


def _columns(series: list[pl.Series], names: list[str], layout: Layout) -> list[RawColumn]:
    notation = layout.notation
    height = len(series[0])
    values: dict[int, Array] = {}
    strays: dict[int, dict[int, str]] = {}
    typed = [j for j in np.flatnonzero(layout.numbers).tolist() if series[j].dtype == pl.String]
    if typed:  # in one piece, as each call has its price
        cells = pl.concat([series[j] for j in typed], rechunk=True)
        numbers, words = notation.parse(cells)
        values = dict(zip(typed, numbers.reshape(len(typed), height)))
        for at, word in zip(np.flatnonzero(words).tolist(), cells.filter(words)):
            place, row = divmod(at, height)
            strays.setdefault(typed[place], {})[row] = word
    columns = []
    for j, (name, cells) in enumerate(zip(names, series)):
        if not layout.numbers[j]:
            columns.append(RawColumn(name, notation, cells=cells))
        else:
            as_numbers = pl.Series(values[j]) if j in values else notation.without_codes(cells)
            columns.append(RawColumn(name, notation, values=as_numbers, strays=strays.get(j, {})))
    if not layout.descriptions:
        return columns
    return [replace(column, description=said) for column, said in zip(columns, layout.descriptions)]
