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

_DIRECTIVES = {
    **{"y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j"},
    **{"H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f"},
    **{"E": "%a", "EEEE": "%A", "Z": "%z", "X": "%z", "z": "%Z"},
}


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
        return (self.levels or ["0"])[0]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _lines(path: Path, options: Options) -> Iterator[tuple[int, list[str]]]:
    with open_text(path, options.encoding) as file:
        for number, line in enumerate(file, 1):
            found = _TOKEN.findall(line.removeprefix("\ufeff"))
            if tokens := [token for token in found if token[0] != "%"]:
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

    def directive(found: re.Match[str]) -> str:
        if (part := found[0]).startswith("'"):
            return part.strip("'") or "'"
        if not (known := _DIRECTIVES.get(part) or _DIRECTIVES.get(part[0])):
            raise ValueError(f'"{part}" in the format of a date is not supported')
        return known

    return re.sub(r"'[^']*'|([A-Za-z])\1*", directive, java)


def _row(tokens: list[str], attributes: list[_Attribute]) -> tuple[list[str | None], float]:
    """The cells and the weight. A sparse row's other cells are 0, or a category's first level."""
    weight = 1.0
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        tokens, weight = tokens[:-3], float(tokens[-2])
    if not 0 <= weight < np.inf:
        raise ValueError("a weight must be a number of at least 0")
    cells = [None if token == "?" else _unquoted(token) for token in tokens]
    if tokens[0] == "{":
        given = dict(zip(map(int, tokens[1:-1:2]), cells[2:-1:2], strict=True))
        cells = [given.pop(j, a.zero) for j, a in enumerate(attributes)]
        cells += given.values()
    if len(cells) != len(attributes):
        raise ValueError(f"there are {len(cells)} values for {len(attributes)} attributes")
    for j, (cell, attribute) in enumerate(zip(cells, attributes)):
        if cell is not None and attribute.pattern:
            cells[j] = datetime.strptime(cell, attribute.pattern).isoformat(" ")
        elif cell is not None and attribute.kind == "number":
            float(cell)
        elif cell is not None and attribute.levels and cell not in attribute.levels:
            raise ValueError(f'"{cell}" is no declared value of "{attribute.name}"')
    return cells, weight


def from_arff(path: Path, options: Options) -> RawTable:
    attributes: list[_Attribute] = []
    rows, in_data = [], False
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
        if len(rows) % 1000 == 1:
            check_room(60_000 * len(attributes), "More rows", "Save the table as CSV or Parquet.")
    if not rows:
        raise InputError("The table has a header but no rows.")
    cells, weights = zip(*rows)
    kinds = {"number": pl.Float64, "category": pl.Categorical}
    series = [
        pl.Series(a.name, column, pl.String).cast(kinds.get(a.kind, pl.String))
        for a, column in zip(attributes, zip(*cells))
    ]
    table = from_series(series, options)
    columns = [
        replace(column, declared="date") if attribute.kind == "date" else column
        for column, attribute in zip(table.columns, attributes)
    ]
    given = None if set(weights) == {1.0} else np.array(weights)
    return replace(table, columns=columns, weights=given)
