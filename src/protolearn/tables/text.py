"""Delimited text, block by block. Polars parses regular blocks, and `csv` the others."""

import gzip
import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
from charset_normalizer import from_bytes

from ..engine import Array
from ..errors import InputError
from .column import Column
from .layout import Layout, layout_of, records
from .options import MOST_LINE_BYTES, Options
from .table import Table, unique_names

_BLOCK = 2**23  # characters


def opened(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")  # type: ignore[return-value]


def open_text(path: Path, encoding: str | None) -> IO[str]:
    if encoding is None:
        with opened(path) as file:
            blocks = iter(lambda: file.read(2**20), b"")
            sample = next((block for block in blocks if not block.isascii()), b"ascii")
        if len(sample) == 2**20:  # it may end within a character
            sample = sample.rstrip(bytes(range(128, 256)))
        match = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
        if match is None:
            raise InputError(f"{path.name} is not UTF-8, UTF-16 or Windows-1252; pass --encoding.")
        encoding = match.encoding
    return io.TextIOWrapper(opened(path), encoding)


def _texts(file: IO[str]) -> Iterator[str]:
    """Blocks of whole rows. Few rows of a wide table would each pay for all its columns."""
    while text := file.read(_BLOCK):
        if text.find("\n", 0, 2**14) < 0:
            text += file.read(min(1000 * (text.find("\n") % len(text)), 16 * _BLOCK))
        lines = [text, file.readline(MOST_LINE_BYTES)]
        if len(lines[1]) == MOST_LINE_BYTES:
            raise InputError(f"A line is longer than the limit of {MOST_LINE_BYTES >> 20} MiB.")
        quotes = sum(line.count('"') for line in lines if '"' in line)
        while quotes % 2 and len(lines) < 1000:  # a quoted cell runs on
            lines.append(file.readline(MOST_LINE_BYTES))
            quotes += lines[-1].count('"')
        text = "".join(lines)
        yield text if text.endswith("\n") else text + "\n"


def text_blocks(file: IO[str], options: Options) -> Iterator[Table]:
    texts = _texts(file)
    head = next(texts, "").removeprefix("\ufeff")
    if "\0" in head:
        raise InputError("This is not a text table, or its encoding is unusual; pass --encoding.")
    layout = layout_of(head, options)
    names = unique_names(layout.header or [""] * layout.width)
    line = layout.skipped + 1
    notes = [f"Line {n} is above the rows, and was skipped." for n in layout.titles[:3]]
    for text in chain([head.split("\n", layout.skipped)[-1]], texts):
        if series := _regular(text.encode(), layout):
            lines = np.arange(line, line + (count := len(series[0])))
        else:
            (series, lines), count = _irregular(text, line, layout, notes), text.count("\n")
        columns = _columns(series, names, layout)
        yield Table(columns, lines, notes, layout.header is not None, "line")
        line, notes = line + count, []


def _count(data: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _regular(data: bytes, layout: Layout) -> list[pl.Series] | None:
    """The block's columns, if each line is a row of the right width and none needs a second
    look."""
    for floats in (layout.plain, np.zeros(layout.width, bool)):
        try:
            series = pl.read_csv(
                data,
                has_header=False,
                separator=layout.separator,
                schema={str(j): pl.Float64 if f else pl.String for j, f in enumerate(floats)},
                decimal_comma=layout.notation.decimal == "," and layout.separator != ",",
            ).get_columns()
        except pl.exceptions.PolarsError:
            continue
        count = len(series[0])
        if not count or (b'"' in data and count != _count(data, "\n")):  # a cell of several lines
            return None
        if series[-1].has_nulls():  # a gap, or a line that is empty or too short
            bare = b"".join(data.split(b'"')[::2])
            if _count(bare, layout.separator) != count * (layout.width - 1):
                return None
        series = [cells if f else cells.str.strip_chars() for cells, f in zip(series, floats)]
        return None if _has_odd_line(series, layout) else series
    return None


def _has_odd_line(series: list[pl.Series], layout: Layout) -> bool:
    """Whether a line has nothing past its first cell, as a title has, or repeats the header."""
    lone = np.ones(len(series[0]), bool)
    for cells in series[1:] or series:
        lone &= (
            cells.fill_null("") == "" if cells.dtype == pl.String else cells.is_null()
        ).to_numpy()
        if not lone.any():
            named = [(c, name) for c, name in zip(series[:3], layout.header or ()) if name]
            return bool(named) and all(
                c.dtype == pl.String and (c == name).any() for c, name in named
            )
    return True


def _irregular(
    text: str, line: int, layout: Layout, notes: list[str]
) -> tuple[list[pl.Series], Array]:
    rows: list[list[str]] = []
    lines: list[int] = []
    width = layout.width
    header = [name for name in layout.header or [] if name]
    for number, cells in records(text, layout.separator, line):
        filled = [cell for cell in cells if cell]
        lone = (
            cells[0] and len(filled) == 1 and width > 1 and (len(cells) == 1 or layout.numeric[0])
        )
        remark = cells[0].startswith("#") and len(cells) != width
        if filled == header:
            if rows and width > 2 and not any(rows[-1][1:]):  # its title
                del rows[-1], lines[-1]
            notes.append(f"Line {number} repeats the header, and was skipped.")
        elif remark or (lone and layout.notation.parse(pl.Series(filled))[1][0]):
            notes.append(f'Line {number}, "{cells[0][:40]}", is no row, and was skipped.')
        elif len(cells) < width - _unnamed_tail(layout) or any(cells[width:]):
            raise InputError(
                f"Line {number} has {len(cells)} cells where the others have {width}. Mend that "
                f"line, or pass --separator if the file is not separated by {layout.separator!r}."
            )
        else:
            rows.append(cells[:width] + [""] * (width - len(cells)))
            lines.append(number)
    columns = zip(*rows) if rows else [()] * width
    return [pl.Series(cells, dtype=pl.String) for cells in columns], np.array(lines, int)


def _unnamed_tail(layout: Layout) -> int:
    """How many columns at the end have no name; rows need not reach them."""
    return next((j for j, name in enumerate(reversed(layout.header or [])) if name), 0)


def _columns(series: list[pl.Series], names: list[str], layout: Layout) -> list[Column]:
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
            columns.append(Column(name, notation, cells=cells))
        else:
            own = pl.Series(values[j]) if j in values else notation.without_codes(cells)
            columns.append(Column(name, notation, own, strays.get(j, {})))
    return columns
