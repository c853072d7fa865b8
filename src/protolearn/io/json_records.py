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
from .typed_columns import from_series

Json: TypeAlias = "dict[str, Json] | list[Json] | str | float | bool | None"
Row: TypeAlias = dict[str, str | float | None]

JSON = (".json", ".jsonl", ".ndjson")
_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_BLOCK = 100_000  # lines


def is_json(path: Path) -> bool:
    with opened(path) as file:
        return bool(_START.match(file.read(4096)))


def _flat(record: dict[str, Json], above: str = "") -> Row:
    """A field inside another is named by both; a list is several answers in one cell."""
    row: Row = {}
    for key, value in record.items():
        if isinstance(value, dict):
            row |= _flat(value, f"{above}{key}.")
        elif isinstance(value, list):
            row[above + key] = ";".join(map(str, value)) or None
        else:
            row[above + key] = str(value).lower() if isinstance(value, bool) else value
    return row


def _records_in(content: Json) -> list[Json]:
    """From a list of records, one inside an object, or the layouts that pandas writes."""
    if not isinstance(content, dict):
        return content if isinstance(content, list) else [content]
    names, data = content.get("columns"), content.get("data")
    if (
        isinstance(names, list)
        and isinstance(data, list)
        and all(isinstance(r, list) for r in data)
    ):
        return [dict(zip(map(str, names), row, strict=True)) for row in data]  # type: ignore[arg-type]
    lists = [value for value in content.values() if isinstance(value, list)]
    if tables := [records for records in lists if records and isinstance(records[0], dict)]:
        return max(tables, key=len)
    if len(lists) == len(content):
        return [dict(zip(content, row)) for row in zip(*lists, strict=True)]
    parts = {name: value for name, value in content.items() if isinstance(value, dict)}
    if len(parts) < len(content):
        return [content]
    keys = dict.fromkeys(key for part in parts.values() for key in part)
    if all(map(str.isdigit, parts)) or (len(parts) > len(keys) and not all(map(str.isdigit, keys))):
        return list(parts.values())
    return [{name: part.get(key) for name, part in parts.items()} for key in keys]


def _rows(records: Iterable[Json]) -> Iterator[Row]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f'Record {number} is no JSON object, such as {{"age": 54}}.')
        yield _flat(record)


def _series(name: str, cells: list[str | float | None]) -> pl.Series:
    if any(
        isinstance(cell, str) or (isinstance(cell, int) and abs(cell) > 2**53) for cell in cells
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
        first, second = file.readline().removeprefix("\ufeff"), file.readline()
        while second and not second.strip():
            second = file.readline()
        if second and re.fullmatch(r"\s*\{.*\}\s*", first):
            return None
        check_room(12 * path.stat().st_size, "The JSON file", "Save it as JSON Lines.")
        return _records_in(json.loads(first + second + file.read()))


def json_blocks(path: Path, options: Options) -> Iterator[RawTable]:
    """A field that some records lack is a gap in those."""
    whole = _whole(path, options)

    def rows() -> Iterator[Row]:
        return _rows(_lines(path, options) if whole is None else whole)

    names, remaining, start = dict.fromkeys(key for row in rows() for key in row), rows(), 1
    while block := list(islice(remaining, _BLOCK)):
        series = [_series(name, [row.get(name) for row in block]) for name in names]
        yield from_series(series, options, start=start)
        start += len(block)
