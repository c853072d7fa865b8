"""Tables in JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import polars as pl

from ..runtime.errors import InputError
from ..runtime.memory import check_room
from .encoding import open_text, opened
from .options import Options
from .raw_table import RawTable
from .typed_columns import FIRST_INEXACT, from_series

Json: TypeAlias = "dict[str, Json] | list[Json] | str | float | bool | None"
Row: TypeAlias = dict[str, str | float | None]

JSON = (".json", ".jsonl", ".ndjson")
_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_START_BYTES = 4096  # enough to reach the first key
_BLOCK = 100_000  # records at a time, since they take much memory as dictionaries
_BYTES_PER_BYTE = 12  # of a file that is parsed whole, as objects of Python


def is_json(path: Path) -> bool:
    with opened(path) as file:
        return bool(_START.match(file.read(_START_BYTES)))


def _flat(record: dict[str, Json], above: str = "") -> Row:
    """A field inside another is named by both; a list is several answers in one cell."""
    row: Row = {}
    for key, value in record.items():
        if isinstance(value, dict):
            row |= _flat(value, f"{above}{key}.")
        elif isinstance(value, list):
            row[above + key] = ";".join(map(str, value)) or None
        elif isinstance(value, bool):
            row[above + key] = str(value).lower()
        else:
            row[above + key] = value
    return row


def _records_in(content: Json) -> list[Json]:
    """From a list of records, one inside an object, or the layouts that pandas writes."""
    if not isinstance(content, dict):
        return content if isinstance(content, list) else [content]
    names = content.get("columns")
    data = content.get("data")
    if isinstance(names, list) and isinstance(data, list):  # pandas' "split"
        rows = [row for row in data if isinstance(row, list)]
        if len(rows) == len(data):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    lists = [value for value in content.values() if isinstance(value, list)]
    tables = [records for records in lists if records and isinstance(records[0], dict)]
    if tables:
        return max(tables, key=len)
    if len(lists) == len(content):  # a list for each column
        return [dict(zip(content, row)) for row in zip(*lists, strict=True)]
    parts = {name: value for name, value in content.items() if isinstance(value, dict)}
    if len(parts) < len(content):  # a single record
        return [content]
    return _records_of_parts(parts)


def _records_of_parts(parts: dict[str, dict[str, Json]]) -> list[Json]:
    """From an object for each row, or for each column. Rows are what is numbered, or else what
    there is more of."""
    keys = dict.fromkeys(key for part in parts.values() for key in part)
    are_parts_numbered = all(map(str.isdigit, parts))
    are_keys_numbered = all(map(str.isdigit, keys))
    if are_parts_numbered or (len(parts) > len(keys) and not are_keys_numbered):
        return list(parts.values())
    return [{name: part.get(key) for name, part in parts.items()} for key in keys]


def _rows(records: Iterable[Json]) -> Iterator[Row]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f'Record {number} is no JSON object, such as {{"age": 54}}.')
        yield _flat(record)


def _series(name: str, cells: list[str | float | None]) -> pl.Series:
    if any(
        isinstance(cell, str) or (isinstance(cell, int) and abs(cell) > FIRST_INEXACT)
        for cell in cells
    ):
        return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)
    return pl.Series(name, cells, pl.Float64, strict=False)


def _lines(path: Path, options: Options) -> Iterator[Json]:
    with open_text(path, options.encoding) as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield json.loads(line.removeprefix("\ufeff"))
            except json.JSONDecodeError as error:
                raise InputError(f"Line {number} is not valid JSON: {error.msg}.") from None


def _whole(path: Path, options: Options) -> list[Json] | None:
    """The records of a file that is one JSON value; None if it has one on each line."""
    with open_text(path, options.encoding) as file:
        first = file.readline().removeprefix("\ufeff")
        second = file.readline()
        while second and not second.strip():
            second = file.readline()
        if second and re.fullmatch(r"\s*\{.*\}\s*", first):
            return None
        check_room(_BYTES_PER_BYTE * path.stat().st_size, "The JSON file", "Save it as JSON Lines.")
        return _records_in(json.loads(first + second + file.read()))


def json_blocks(path: Path, options: Options) -> Iterator[RawTable]:
    """A field that some records lack is a gap in those."""
    whole = _whole(path, options)

    def rows() -> Iterator[Row]:
        return _rows(_lines(path, options) if whole is None else whole)

    names = dict.fromkeys(key for row in rows() for key in row)
    remaining = rows()
    start = 1
    while block := list(islice(remaining, _BLOCK)):
        series = [_series(name, [row.get(name) for row in block]) for name in names]
        yield from_series(series, options, start=start)
        start += len(block)
