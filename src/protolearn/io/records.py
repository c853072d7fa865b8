"""Lines of text as rows of cells. Quoting is as in RFC 4180, and spaces around a cell don't
count."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..runtime.errors import InputError

_QUOTED = r'"((?:[^"]++|"")*+)"'


class Record(NamedTuple):
    line: int  # the number of its first line
    cells: list[str]


class OpenQuote(InputError):
    """A quote that is still open where the text ends; its row starts at `offset`."""

    def __init__(self, line: int, offset: int) -> None:
        super().__init__(f'Line {line} opens a quote (") that is never closed; mend that line.')
        self.line = line
        self.offset = offset


@cache
def _cell(separator: str) -> re.Pattern[str]:
    """A quoted cell or a bare one, and what ends it."""
    if separator == " ":
        return re.compile(rf"[ \t]*+(?:{_QUOTED}|([^ \t\n]*))([ \t]*\n|[ \t])")
    ends = f"{re.escape(separator)}\\n"
    return re.compile(rf" *+(?:{_QUOTED} *|([^{ends}]*))([{ends}])")


def _quoted_row(
    text: str, start: int, separator: str, line: int, strict: bool
) -> tuple[list[str], int]:
    """The cells of the row at `start`, and where the next row starts."""
    cells = []
    at = start
    end = ""
    while not end.endswith("\n"):
        match = _cell(separator).match(text, at)
        assert match is not None  # every text ends with a line end
        quoted, bare, end = match.groups()
        if strict and quoted is None and bare.startswith('"') and bare.count('"') % 2:
            runs_on = not re.compile(rf" *{_QUOTED}").match(text, at)
            error = OpenQuote(line, start)
            raise error if runs_on else InputError(str(error))
        cell = bare if quoted is None else quoted.replace('""', '"')
        cells.append(cell.strip())
        at = match.end()
    return cells, at


def records(text: str, separator: str, line: int = 1, strict: bool = True) -> Iterator[Record]:
    """The rows that are not empty. Unless `strict`, a quote that is never closed is plain text."""
    if not text.endswith("\n"):
        text += "\n"
    at = 0
    while at < len(text):
        end = text.index("\n", at) + 1
        chunk = text[at:end]
        if '"' in chunk:
            cells, end = _quoted_row(text, at, separator, line, strict)
        elif separator == " ":
            cells = chunk.split()
        else:
            cells = list(map(str.strip, chunk.split(separator)))
        if any(cells):
            yield Record(line, cells)
        line += text.count("\n", at, end)
        at = end
