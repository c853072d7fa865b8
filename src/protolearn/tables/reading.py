"""From a path or a frame to a `Table`."""

import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypeAlias

import polars as pl
from numpy.typing import ArrayLike
from scipy.io.matlab import MatReadError

from ..frames.libraries import Frame
from ..runtime.errors import InputError
from ..runtime.memory import check_room
from . import formats
from .arff import from_arff
from .fasta import from_fasta, is_fasta
from .layout import layout_of
from .options import Options
from .records import records
from .table import Table
from .text import open_text, text_blocks

Readable: TypeAlias = "str | os.PathLike[str] | Frame | ArrayLike"

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(source: Readable, **options: Any) -> Table:
    """Read a file ("-" is standard input), a Parquet folder, a data frame or an array.

    The keywords are those of `Options`. `Table.split` then gives features and labels.
    """
    blocks = []
    for block in read_blocks(source, Options(**options)):
        blocks.append(block)
        check_room(
            40 * len(block) * len(block.columns), "More rows", "Use the command, with --stream."
        )
    table = Table.joined(blocks)
    if not len(table):
        raise InputError("The table has a header but no rows.")
    return table


def read_blocks(source: Readable, options: Options) -> Iterator[Table]:
    """The table, some rows at a time where its format allows."""
    blocks = _blocks(source, options)
    if not (options.category or options.number):
        return blocks
    return (block.declaring(options.category, options.number) for block in blocks)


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


def _blocks(source: Readable, options: Options) -> Iterator[Table]:
    if options.decimal not in (None, ".", ","):
        raise InputError(f'The decimal mark must be "." or ",", not {options.decimal!r}.')
    if options.separator is not None and len(options.separator.encode()) != 1:
        raise InputError(f"The separator must be one ASCII character, not {options.separator!r}.")
    if not isinstance(source, str | os.PathLike):
        yield from _oriented([formats.from_memory(source, options)], options)
    elif is_pipe(source):
        with spooled(source) as path:
            yield from _blocks(path, options)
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
            *(OSError, EOFError, LookupError, ValueError, NotImplementedError, MatReadError),
            *(zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError),
        ) as error:
            reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            raise InputError(f"Cannot read {source}: {reason}") from error


def _file_blocks(path: Path, options: Options) -> Iterator[Table]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir() or suffix in (".parquet", ".pq"):
        yield from _oriented(formats.parquet_blocks(path, options), options)
    elif is_fasta(path):
        yield from_fasta(path, options)
    elif suffix == ".arff":
        yield from _oriented([from_arff(path, options)], options)
    elif suffix in (".npy", ".npz", ".mat"):
        yield from _oriented([formats.from_arrays(path, options)], options)
    elif suffix in _WORKBOOKS:
        text, mark, notes = formats.sheet_text(path, options)
        options = replace(options, separator="\t", decimal=mark)
        for block in _text_blocks(text, options):
            yield replace(block, notes=notes + block.notes)
            notes = []
    else:
        with open_text(path, options.encoding) as file:
            yield from _text_blocks(file, options)


def _text_blocks(file: IO[str], options: Options) -> Iterator[Table]:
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


def _oriented(blocks: Iterable[Table], options: Options) -> Iterator[Table]:
    if not options.transpose:
        return iter(blocks)
    table = Table.joined(list(blocks))
    rows = zip(*([c.name] * table.headed + c.text.to_list() for c in table.columns))
    return _turned(list(rows), options)


def _turned(rows: list[Sequence[object]], options: Options) -> Iterator[Table]:
    for block in text_blocks(formats.as_text(zip(*rows)), replace(options, separator="\t")):
        yield replace(block, unit="the file's column")
