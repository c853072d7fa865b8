"""A folder with a file for each sample, as one table."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from ..runtime.errors import InputError
from ..runtime.wording import counted_as, listed
from .archives import ASIDES
from .arrow_files import natural_order, parquet_files
from .cells import Notation
from .column_names import key_of, unique_names
from .fcs import FCS
from .options import Options
from .pictures import picture_files
from .raw_column import FILE_NAMES, RawColumn
from .raw_table import RawTable, ending_with
from .reading import raw_blocks
from .sample_names import FORMATS, format_of, sample_key, sample_keys, sample_name

_HIDDEN = (".", "~$")  # the second is the lock of an open workbook
_MOST_BYTES_OF_LABELS = 2**18  # a larger file is taken for a sample, and not read twice to see
_COLUMN_NAMES = ("sample", "file", "sample file")  # the first that the files do not use


def _is_fcs(file: Path) -> bool:
    return format_of(file) == FORMATS.index(FCS)


def table_files(source: object) -> list[Path]:
    """The tables that lie directly in a folder; none if it is one of Parquet parts or pictures."""
    if not (isinstance(source, str | os.PathLike) and (path := Path(source)).is_dir()):
        return []
    files = [
        file
        for file in sorted(path.iterdir(), key=natural_order)
        if format_of(file) is not None
        and not file.name.lower().startswith((*_HIDDEN, *ASIDES))
        and not file.is_dir()
    ]
    if any(map(_is_fcs, files)):
        return files
    if parquet_files(path) or len(picture_files(path)) >= len(files):
        return []
    return files


def _first_block(file: Path, options: Options) -> RawTable | None:
    with suppress(InputError):  # if it is a sample, reading it as one will say what is wrong
        return next(raw_blocks(file, options.for_samples()))
    return None


def _header(table: RawTable | None) -> set[str]:
    return {key_of(column.name) for column in table.columns} if table else set()


def _tables_of_samples(files: Sequence[Path], options: Options) -> list[Path]:
    """Those with a column that names most other files, and with other columns than these have."""
    plain = [file for file in files if not _is_fcs(file)]
    large = [file for file in plain if file.stat().st_size > _MOST_BYTES_OF_LABELS]
    small = {file: _first_block(file, options) for file in plain if file not in large}
    headers = {file: _header(table) for file, table in small.items()}
    if small and large:  # of which one stands for all
        headers |= dict.fromkeys(large, _header(_first_block(large[0], options)))
    candidates = list(filter(_is_fcs, files)) or files  # beside FCS files, no other is a sample
    keys = {file: sample_key(file.name) for file in candidates}
    fewest = max((len(keys) - 1) / 2, 1)
    tables = []
    for file, table in small.items():
        others = {key for other, key in keys.items() if headers.get(other) != headers[file]}
        if table and len(others) >= fewest:
            named = (others.intersection(sample_keys(column)) for column in table.columns)
            if max(map(len, named)) >= fewest:
                tables.append(file)
    return tables


@dataclass(frozen=True)
class Folder:
    """The `files` of the samples, the tables that give their `labels`, and `unread` tables."""

    files: list[Path]
    labels: list[Path]
    unread: list[Path]

    @classmethod
    def of(cls, tables: Sequence[Path], options: Options, labels: object = None) -> "Folder":
        """From a folder's `table_files`. The user's own table of `labels` may be among them."""
        if isinstance(labels, str | os.PathLike):
            tables = [file for file in tables if file.resolve() != Path(labels).resolve()]
        of_samples = _tables_of_samples(tables, options)
        rest = [file for file in tables if file not in of_samples]
        if not rest:
            raise InputError("The folder has a table of samples, but no file of any sample.")
        first = min(format_of(file) or 0 for file in rest)
        files = [file for file in rest if format_of(file) == first]
        _check_distinct(files)
        unread = [file for file in rest if format_of(file) != first]
        return cls(files, labels=of_samples, unread=unread)

    def blocks(self, options: Options) -> Iterator[RawTable]:
        """The files' rows, with a last column that names the file."""
        said: dict[str, list[str]] = defaultdict(list)
        return ending_with(self._blocks(options, said), lambda: self._notes(said))

    def _blocks(self, options: Options, said: dict[str, list[str]]) -> Iterator[RawTable]:
        """`said` gets each note, with the files that it is about."""
        samples = tuple(sample_name(file.name).strip() for file in self.files)
        names: list[str] = []
        for file, sample in zip(self.files, samples):
            notes = []
            rows = 0
            for block in _blocks_of(file, options):
                names = names or [column.name for column in block.columns]
                columns = _in_order(block.columns, names, file, self.files[0])
                notes += block.notes
                if not block.headed:
                    notes.append("There is no header.")
                rows += len(block)
                cells = pl.repeat(sample, len(block), dtype=pl.String, eager=True)
                last = RawColumn(
                    _free_name(names), Notation(), cells=cells, declared=FILE_NAMES, levels=samples
                )
                columns.append(last)
                if len(block):
                    # Without names, a model would match the added column by its place.
                    yield replace(block, columns=columns, notes=[], headed=True, sample=last.name)
            if not rows:
                notes = ["There are no rows."]
            for note in dict.fromkeys(notes):
                said[note].append(file.name)

    def _notes(self, said: dict[str, list[str]]) -> list[str]:
        notes = [f"Read {counted_as(len(self.files), 'file')} as one table."]
        if self.unread:
            notes.append(f"Did not read {listed([file.name for file in self.unread])}.")
        for note, files in said.items():
            notes.append(note if len(files) == len(self.files) else f"{listed(files, 3)}: {note}")
        return notes


def _check_distinct(files: Sequence[Path]) -> None:
    seen: dict[str, Path] = {}
    for file in files:
        first = seen.setdefault(sample_key(file.name), file)
        if first != file:
            raise InputError(
                f'"{first.name}" and "{file.name}" would be one sample; rename or move one.'
            )


def _blocks_of(file: Path, options: Options) -> Iterator[RawTable]:
    try:
        yield from raw_blocks(file, options)
    except InputError as error:
        if file.name in str(error):
            raise
        raise InputError(f"{file.name}: {error}") from error


def _free_name(names: list[str]) -> str:
    taken = set(map(key_of, names))
    numbered = unique_names([*names, _COLUMN_NAMES[0]])[-1]
    return next((name for name in _COLUMN_NAMES if name not in taken), numbered)


def _in_order(
    columns: list[RawColumn], names: list[str], file: Path, first: Path
) -> list[RawColumn]:
    """The `columns` of a `file`, in the order and the spelling of the `first` file's `names`."""
    spellings = {key_of(name): name for name in names} | {name: name for name in names}
    own = [
        spellings.get(column.name) or spellings.get(key_of(column.name), column.name)
        for column in columns
    ]
    by_name = dict(zip(unique_names(own), columns))
    if by_name.keys() == set(names):
        return [replace(by_name[name], name=name) for name in names]
    differences = []
    if absent := [name for name in names if name not in by_name]:
        differences.append(f"lacks {listed(absent)}")
    if further := [name for name in by_name if name not in names]:
        differences.append(f"has {listed(further)} besides")
    raise InputError(
        f'The files of a folder need the same columns, but against "{first.name}", "{file.name}" '
        f"{' and '.join(differences)}. Move one of them, or pass it as --samples if it has labels."
    )
