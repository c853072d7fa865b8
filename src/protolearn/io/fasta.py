"""FASTA: a line with ">" and a name, and then the lines of its sequence."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from ..runtime.errors import InputError
from .encoding import open_text
from .options import Options
from .raw_table import RawTable
from .typed_columns import from_series

SUFFIXES = (".fasta", ".fa", ".fas", ".fna", ".faa", ".ffn")
_TAGGED = re.compile(r"\b(?:class|label)\s*[=:]\s*([^\s|;,\]]+)", re.I)


def is_fasta(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in SUFFIXES


def _named(title: str) -> tuple[str, str | None]:
    """The name and the class: what is tagged class= or label=, or else follows the name."""
    words = title.split(maxsplit=1)
    name = words[0] if words else ""
    rest = words[1] if len(words) > 1 else ""
    if tagged := _TAGGED.search(title):
        return name, tagged[1]
    if not rest and "|" in name:
        name, _, rest = name.rpartition("|")
    return name, rest.strip("| ") or None


def from_fasta(path: Path, options: Options) -> RawTable:
    """The columns id, sequence and class."""
    titles = []
    lines = []
    parts: list[list[str]] = []  # the lines of each sequence
    with open_text(path, options.encoding) as file:
        for number, line in enumerate(file, 1):
            line = line.removeprefix("\ufeff").strip()
            if line.startswith(">"):
                titles.append(_named(line[1:]))
                lines.append(number)
                parts.append([])
            elif line and not line.startswith(";"):
                if not parts:
                    raise InputError(f'Line {number} of {path.name} should start with ">".')
                parts[-1].append(line)
    if not titles:
        raise InputError("The table is empty.")
    names, classes = zip(*titles)
    cells = {"id": names, "sequence": list(map("".join, parts)), "class": classes}
    series = [pl.Series(name, column, pl.String) for name, column in cells.items()]
    table = from_series(series, options)
    return replace(table, lines=np.array(lines), unit="line")
