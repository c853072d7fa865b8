"""Weka's ARFF format: dense or sparse rows, dates, and weights."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ..runtime.errors import InputError
from ..runtime.memory import check_room
from .encoding import open_text
from .options import Options
from .raw_table import RawTable
from .typed_columns import from_series

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Commas and white space both part tokens; "%" starts a remark.
_TOKEN = re.compile(rf"{_QUOTED}|[{{}}]|%.*|[^\s,{{}}%]+")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_NUMBERS = ("numeric", "real", "integer")  # Weka reads all three as real numbers
_ROWS_PER_CHECK = 1000  # of the free memory, which is too slow to ask about for each row
_BYTES_PER_CELL = 60  # of a short string in Python, with its place in a list

# The letters of Java's SimpleDateFormat, as `strptime` spells them.
_DIRECTIVES = {
    "y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j",
    "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f",
    "E": "%a", "EEEE": "%A", "Z": "%z", "X": "%z", "z": "%Z",
}  # fmt: skip


class _Attribute(NamedTuple):
    name: str
    kind: str  # "number", "category", "string" or "date"
    levels: list[str]
    pattern: str = ""  # of a date, as `strptime` takes it

    @property
    def zero(self) -> str:
        """What a sparse row has where it gives no value."""
        if self.kind == "date":
            return datetime(1970, 1, 1).strftime(self.pattern or "%Y-%m-%d")
        return self.levels[0] if self.levels else "0"


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _lines(path: Path, options: Options) -> Iterator[tuple[int, list[str]]]:
    with open_text(path, options.encoding) as file:
        for number, line in enumerate(file, 1):
            with_remarks = _TOKEN.findall(line.removeprefix("\ufeff"))
            if tokens := [token for token in with_remarks if token[0] != "%"]:
                yield number, tokens


def _attribute(tokens: list[str]) -> _Attribute:
    name, kind, *rest = tokens
    if kind == "{":
        return _Attribute(_unquoted(name), "category", list(map(_unquoted, rest[:-1])))
    kind = re.split(r"[\[(]", kind.lower())[0]  # a range may follow, as in real[0,5]
    if kind not in (*_NUMBERS, "string", "date"):
        raise ValueError(f'the type "{kind}" is not one of a flat table')
    pattern = _as_strptime(_unquoted(rest[0])) if kind == "date" and rest else ""
    return _Attribute(_unquoted(name), "number" if kind in _NUMBERS else kind, [], pattern)


def _as_strptime(java: str) -> str:
    """From a pattern of Java's SimpleDateFormat."""

    def directive(match: re.Match[str]) -> str:
        part = match[0]
        if part.startswith("'"):
            return part.strip("'") or "'"
        known = _DIRECTIVES.get(part) or _DIRECTIVES.get(part[0])
        if not known:
            raise ValueError(f'"{part}" in the format of a date is not supported')
        return known

    return re.sub(r"'[^']*'|([A-Za-z])\1*", directive, java)


def _row(tokens: list[str], attributes: list[_Attribute]) -> tuple[list[str | None], float]:
    """The cells and the weight. A sparse row's other cells are 0, or a category's first level."""
    weight = 1.0
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        weight = float(tokens[-2])
        tokens = tokens[:-3]
    if not 0 <= weight < np.inf:
        raise ValueError("a weight must be a number of at least 0")
    cells = [None if token == "?" else _unquoted(token) for token in tokens]
    if tokens[0] == "{":
        given = dict(zip(map(int, tokens[1:-1:2]), cells[2:-1:2], strict=True))
        cells = [given.pop(j, attribute.zero) for j, attribute in enumerate(attributes)]
        cells += given.values()  # those at an index that no attribute has, to be refused below
    if len(cells) != len(attributes):
        raise ValueError(f"there are {len(cells)} values for {len(attributes)} attributes")
    for j, (cell, attribute) in enumerate(zip(cells, attributes)):
        if cell is None:
            continue
        if attribute.pattern:
            cells[j] = datetime.strptime(cell, attribute.pattern).isoformat(" ")
        elif attribute.kind == "number":
            float(cell)  # which raises for a word
        elif attribute.levels and cell not in attribute.levels:
            raise ValueError(f'"{cell}" is no declared value of "{attribute.name}"')
    return cells, weight


def from_arff(path: Path, options: Options) -> RawTable:
    attributes: list[_Attribute] = []
    rows = []
    in_data = False
    for line, tokens in _lines(path, options):
        try:
            if in_data:
                rows.append(_row(tokens, attributes))
            elif tokens[0].lower() == "@attribute":
                attributes.append(_attribute(tokens[1:]))
            elif tokens[0].lower() not in ("@relation", "@data"):
                raise ValueError("@relation, @attribute or @data was expected")
        except ValueError as error:
            raise InputError(f"Line {line} of {path.name} is not valid ARFF: {error}.") from None
        in_data = in_data or tokens[0].lower() == "@data"
        if len(rows) % _ROWS_PER_CHECK == 1:
            size = _ROWS_PER_CHECK * _BYTES_PER_CELL * len(attributes)
            check_room(size, "More rows", "Save the table as CSV or Parquet.")
    if not rows:
        raise InputError("The table has a header but no rows.")
    cells, weights = zip(*rows)
    kinds = {"number": pl.Float64, "category": pl.Categorical}
    series = [
        pl.Series(attribute.name, column, pl.String).cast(kinds.get(attribute.kind, pl.String))
        for attribute, column in zip(attributes, zip(*cells))
    ]
    table = from_series(series, options)
    columns = [
        replace(column, declared="date") if attribute.kind == "date" else column
        for column, attribute in zip(table.columns, attributes)
    ]
    given = None if set(weights) == {1.0} else np.array(weights)
    return replace(table, columns=columns, weights=given)
