"""The names of samples, as files have them and as a table of samples spells them."""

import re
from collections.abc import Iterable
from pathlib import Path

from .archives import PACKED
from .column_names import plain_text
from .fcs import FCS
from .raw_column import RawColumn
from .spreadsheets import WORKBOOKS

# The formats of a folder's files. Only the first that it has is data, so notes.txt does no harm.
FORMATS = (FCS, (".csv", ".tsv", ".tab"), (".txt", ".dat"), WORKBOOKS)


def _any_of(suffixes: Iterable[str]) -> str:
    return "|".join(map(re.escape, suffixes))


_ENDING = re.compile(f"({_any_of(sum(FORMATS, ()))})({_any_of(PACKED)})?$", re.I)


def format_of(file: Path) -> int | None:
    """Its index among the `FORMATS`, also if it is compressed."""
    if not (ending := _ENDING.search(file.name)):
        return None
    return next(j for j, suffixes in enumerate(FORMATS) if ending[1].lower() in suffixes)


def sample_name(file_name: str) -> str:
    """Without its suffix."""
    return _ENDING.sub("", file_name)


def sample_key(name: str) -> str:
    """What all spellings of a sample have in common. A file's may have a folder and a suffix, and a
    spreadsheet drops a number's leading zeros."""
    if _ENDING.search(name):
        name = sample_name(re.split(r"[/\\]", name)[-1])
    return re.sub(r"^0+(?=\d+$)", "", plain_text(name).casefold())


def sample_keys(column: RawColumn) -> list[str]:
    """Of each row; empty for a gap."""
    return [sample_key(cell or "") for cell in column.text]
