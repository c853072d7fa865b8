"""From a path or a frame to a `RawTable`."""

import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, TypeAlias

import polars as pl
from narwhals.typing import IntoFrame
from numpy.typing import ArrayLike

from ..runtime.errors import InputError
from . import archives, formats
from .arff import from_arff
from .column_names import typed_headers
from .fasta import from_fasta, is_fasta
from .fcs import FCS, fcs_blocks
from .json_records import JSON, is_json, json_blocks
from .layout import layout_of
from .options import Options
from .pictures import picture_files
from .r_data import R_DATA, from_r
from .raw_table import RawTable
from .records import records
from .statistics import STATISTICS, from_statistics
from .text import open_text, text_blocks

Readable: TypeAlias = "str | os.PathLike[str] | IntoFrame | ArrayLike"

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_PARQUET, _FEATHER = (".parquet", ".pq"), (".feather", ".arrow", ".ipc")
_ARRAYS = (".npy", ".npz", ".mat")


@contextmanager
def spooled(source: str | os.PathLike[str], folder: Path | None = None) -> Iterator[Path]:
    """A file with all of a pipe, or of standard input if `source` is "-"."""
    is_stdin = str(source) == "-"
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        path = Path(temporary, "input")
        with (
            open(sys.stdin.fileno() if is_stdin else source, "rb", closefd=not is_stdin) as stream,
            path.open("wb") as copy,
        ):
            shutil.copyfileobj(stream, copy)
        yield path


def is_pipe(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and (str(source) == "-" or Path(source).is_fifo())


def raw_blocks(source: Readable, options: Options) -> Iterator[RawTable]:
    """The file's rows, some at a time where its format allows."""
    if options.decimal not in (None, ".", ","):
        raise InputError(f'The decimal mark must be "." or ",", not {options.decimal!r}.')
    if options.dates not in (None, "dmy", "mdy"):
        raise InputError(f'The order of dates must be "dmy" or "mdy", not {options.dates!r}.')
    if options.separator is not None and len(options.separator.encode()) != 1:
        raise InputError(f"The separator must be one ASCII character, not {options.separator!r}.")
    if not isinstance(source, str | os.PathLike):
        yield from _oriented([formats.from_memory(source, options)], options)
    elif is_pipe(source):
        with spooled(source) as path:
            yield from raw_blocks(path, options)
    else:
        try:
            yield from _file_blocks(Path(source), options)
        except InputError:
            raise
        except UnicodeError as error:
            raise InputError(
                f"{source} is not in the encoding taken ({error}); pass --encoding."
            ) from None
        except (
            *(OSError, EOFError, LookupError, ValueError, NotImplementedError),
            *(zlib.error, pl.exceptions.PolarsError, *archives.ERRORS),
        ) as error:
            reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            raise InputError(f"Cannot read {source}: {reason}") from error


def _file_blocks(path: Path, options: Options) -> Iterator[RawTable]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    is_text = suffix not in (*_PARQUET, *_FEATHER, *_ARRAYS, *WORKBOOKS, *STATISTICS, *R_DATA, *FCS)
    if path.suffix.lower() in archives.PACKED and not (path.suffix.lower() == ".gz" and is_text):
        with archives.unpacked(path, options.sheet) as inner:
            yield from _file_blocks(inner, options)
    elif picture_files(path) and not (path.is_dir() and formats.parquet_files(path)):
        yield formats.from_pictures(path, options)
    elif path.is_dir() or suffix in _PARQUET:
        yield from _oriented(formats.parquet_blocks(path, options), options)
    elif suffix in FCS:
        yield from _oriented(fcs_blocks(path, options), options)
    elif suffix in _FEATHER:
        yield from _oriented([formats.from_feather(path, options)], options)
    elif suffix in STATISTICS:
        yield from _oriented([from_statistics(path, options)], options)
    elif suffix in R_DATA:
        yield from _oriented([from_r(path, options)], options)
    elif suffix in JSON or is_json(path):
        yield from _oriented(json_blocks(path, options), options)
    elif is_fasta(path):
        yield from_fasta(path, options)
    elif suffix == ".arff":
        yield from _oriented([from_arff(path, options)], options)
    elif suffix in _ARRAYS:
        yield from _oriented([formats.from_arrays(path, options)], options)
    elif suffix in WORKBOOKS:
        text, mark, notes, broken = formats.sheet_text(path, options)
        options = replace(options, separator="\t", decimal=mark)
        for block in _noting(_text_blocks(text, options), notes):
            names = [column.name for column in block.columns]
            typed = [block.headers.get(name, name) for name in names]
            headers = typed_headers(names, [broken.get(header, header) for header in typed])
            yield replace(block, headers=headers)
    else:
        with open_text(path, options.encoding) as file:
            is_usual = options.encoding or file.encoding.lower().startswith("utf-8")
            note = f"Read the text as {file.encoding}; if letters look wrong, pass --encoding."
            yield from _noting(_text_blocks(file, options), [] if is_usual else [note])


def _noting(blocks: Iterable[RawTable], notes: list[str]) -> Iterator[RawTable]:
    for block in blocks:
        yield replace(block, notes=notes + block.notes)
        notes = []


def _text_blocks(file: IO[str], options: Options) -> Iterator[RawTable]:
    if not options.transpose:
        return text_blocks(file, options)
    text = file.read().removeprefix("\ufeff")
    layout = layout_of(text, replace(options, header=False))
    rows = [(n, cells) for n, cells in records(text, layout.separator) if n > layout.skipped]
    rows[0] = rows[0][0], [""] * (layout.width - len(rows[0][1])) + rows[0][1]
    for line, cells in rows:
        if len(cells) != layout.width:
            raise InputError(
                f"Line {line} has {len(cells)} cells where the others have {layout.width}."
            )
    return _turned([cells for _, cells in rows], replace(options, decimal=layout.notation.decimal))


def _oriented(blocks: Iterable[RawTable], options: Options) -> Iterator[RawTable]:
    if not options.transpose:
        return iter(blocks)
    first, *others = blocks
    whole = (c.followed_by([b.columns[j] for b in others]) for j, c in enumerate(first.columns))
    rows = zip(*([column.name] * first.headed + column.text.to_list() for column in whole))
    return _turned(list(rows), options)


def _turned(rows: list[Sequence[object]], options: Options) -> Iterator[RawTable]:
    for block in text_blocks(formats.as_text(zip(*rows)), replace(options, separator="\t")):
        yield replace(block, unit="the file's column")
