"""From a path or a frame to a `RawTable`."""

import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import polars as pl
from narwhals.typing import IntoFrame
from numpy.typing import ArrayLike

from ..runtime.errors import InputError
from . import archives
from .arff import from_arff
from .array_files import ARRAYS, from_arrays
from .arrow_files import FEATHER, PARQUET, from_feather, parquet_blocks, parquet_files
from .encoding import open_text
from .fasta import from_fasta, is_fasta
from .fcs import FCS, fcs_blocks
from .in_memory import from_memory
from .json_records import JSON, is_json, json_blocks
from .options import Options
from .pictures import from_pictures, picture_files
from .r_data import R_DATA, from_r
from .raw_table import RawTable, starting_with
from .spreadsheets import WORKBOOKS, sheet_blocks
from .statistics import STATISTICS, from_statistics
from .transposing import oriented, oriented_text_blocks

Readable: TypeAlias = "str | os.PathLike[str] | IntoFrame | ArrayLike"

_BINARY = (*PARQUET, *FEATHER, *ARRAYS, *WORKBOOKS, *STATISTICS, *R_DATA, *FCS)
# What the libraries raise for a file that is absent or damaged.
_READING_ERRORS = (
    OSError,
    EOFError,
    LookupError,
    ValueError,
    NotImplementedError,
    zlib.error,
    pl.exceptions.PolarsError,
    *archives.ERRORS,
)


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


def _check(options: Options) -> None:
    if options.decimal not in (None, ".", ","):
        raise InputError(f'The decimal mark must be "." or ",", not {options.decimal!r}.')
    if options.dates not in (None, "dmy", "mdy"):
        raise InputError(f'The order of dates must be "dmy" or "mdy", not {options.dates!r}.')
    if options.separator is not None and len(options.separator.encode()) != 1:
        raise InputError(f"The separator must be one ASCII character, not {options.separator!r}.")


def raw_blocks(source: Readable, options: Options) -> Iterator[RawTable]:
    """The file's rows, some at a time where its format allows."""
    _check(options)
    if not isinstance(source, str | os.PathLike):
        yield from oriented([from_memory(source, options)], options)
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
        except _READING_ERRORS as error:
            reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            raise InputError(f"Cannot read {source}: {reason}") from error


def _is_packed(path: Path, inner_suffix: str) -> bool:
    """Whether it must be unpacked first. Text under gzip is read as it is."""
    if path.suffix.lower() == ".gz":
        return inner_suffix in _BINARY
    return path.suffix.lower() in archives.PACKED


def _file_blocks(path: Path, options: Options) -> Iterator[RawTable]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if _is_packed(path, suffix):
        with archives.unpacked(path, options.sheet) as inner:
            yield from _file_blocks(inner, options)
    elif picture_files(path) and not (path.is_dir() and parquet_files(path)):
        yield from_pictures(path, options)
    elif path.is_dir() or suffix in PARQUET:
        yield from oriented(parquet_blocks(path, options), options)
    elif suffix in FCS:
        yield from oriented(fcs_blocks(path, options), options)
    elif suffix in FEATHER:
        yield from oriented([from_feather(path, options)], options)
    elif suffix in STATISTICS:
        yield from oriented([from_statistics(path, options)], options)
    elif suffix in R_DATA:
        yield from oriented([from_r(path, options)], options)
    elif suffix in JSON or is_json(path):
        yield from oriented(json_blocks(path, options), options)
    elif is_fasta(path):
        yield from_fasta(path, options)
    elif suffix == ".arff":
        yield from oriented([from_arff(path, options)], options)
    elif suffix in ARRAYS:
        yield from oriented([from_arrays(path, options)], options)
    elif suffix in WORKBOOKS:
        yield from sheet_blocks(path, options)
    else:
        yield from _text_file_blocks(path, options)


def _text_file_blocks(path: Path, options: Options) -> Iterator[RawTable]:
    with open_text(path, options.encoding) as file:
        notes = []
        if not options.encoding and not file.encoding.lower().startswith("utf-8"):
            notes = [f"Read the text as {file.encoding}; if letters look wrong, pass --encoding."]
        yield from starting_with(oriented_text_blocks(file, options), notes)
