"""What the user names as the data, and reading it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from ...columns.load.whole_table import read_blocks, whole_table
from ...columns.table import Table
from ...io.archives import PACKED
from ...io.arrow_files import parquet_files
from ...io.fasta import is_fasta
from ...io.fcs import FCS
from ...io.folders import table_files
from ...io.options import Options
from ...io.reading import Readable
from ...io.svmlight import is_svmlight, read_svmlight
from ...runtime.errors import InputError
from ...runtime.memory import free_memory
from .sampling import Reading, sampled

EXAMPLES = ("iris", "wine", "breast_cancer", "digits", "diabetes")

_PACKED_SUFFIXES = (*PACKED, *FCS, ".parquet", ".pq")
_UNPACKING = 4  # roughly how much larger such a file would be as text
_SHARE_OF_MEMORY = 1 / 8  # that a file may take, as a study holds several copies of its rows
_ALWAYS_IN_MEMORY = 2**24  # bytes; streaming so small a file would save nothing

Data: TypeAlias = "Source | Readable"


@dataclass(frozen=True)
class Source:
    """A `table` (a path or a frame) or an `example`, and how to read it.

    ignore, use: columns to leave out, and columns to keep although they look like identifiers.
    sequence: a column of strings, which is then the only feature.
    samples: a table with a row for each sample, which gives its labels. It is matched on the names
    of a folder's files, or on a single table's column of groups.
    stream: whether the rows stay on disk; by default, if the file is large for the free memory.
    scratch: a folder for those rows. With a Dask `scheduler`, its workers must see that folder.
    """

    table: "Readable | None" = None
    example: str | None = None
    options: Options = field(default_factory=Options)
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    sequence: str | None = None
    stream: bool | None = None
    scratch: Path | None = None
    scheduler: str | None = None
    prepare: Sequence[str] = ()  # steps on the table's curves
    anonymous: bool = False  # whether all that is learned or shown must rest on five rows
    title: str | None = None  # what reports call it, if not by its file's name
    samples: "Readable | None" = None
    matched_on: str | None = None  # the column of the samples' names; a study sets its group

    @classmethod
    def of(cls, source: Data) -> "Source":
        if not isinstance(source, Source):
            source = cls(source)
        if source.path is not None and is_fasta(source.path):
            return replace(source, sequence=source.sequence or "sequence")
        return source

    @property
    def path(self) -> Path | None:
        return Path(self.table) if isinstance(self.table, str | os.PathLike) else None

    @property
    def name(self) -> str:
        if self.title:
            return self.title
        if self.path is None:
            return self.example or "a table"
        return "standard input" if str(self.path) == "-" else self.path.resolve().name

    def files(self) -> list[Path]:
        if self.path is None:
            return []
        paths = table_files(self.path) or parquet_files(self.path)
        return [path for path in paths if path.is_file()]

    def inputs(self) -> list[Path]:
        """The `files`, and that of the `samples`."""
        return self.files() + Source(self.samples).files()

    @cached_property
    def streams(self) -> bool:
        if self.stream or self.scheduler:
            if not self.files() or self.is_sparse or self.sequence:
                raise InputError(
                    "Streaming needs a table of numbers and categories in a file, to read it again."
                )
            return True
        return self.stream is None and self._is_large and not (self.is_sparse or self.sequence)

    @property
    def _is_large(self) -> bool:
        size = sum(_unpacked_size(path) for path in self.files())
        return size > max(_SHARE_OF_MEMORY * free_memory(), _ALWAYS_IN_MEMORY)

    @property
    def is_sparse(self) -> bool:
        return self.path is not None and is_svmlight(self.path)

    def keeping_text(self, *names: str | None) -> "Source":
        """With these columns read as they are written, so that "007" is not 7."""
        as_text = [*self.options.as_text, *(name for name in (*names, self.sequence) if name)]
        return replace(self, options=replace(self.options, as_text=as_text))

    def grouped_by(self, group: str | bool | None) -> "Source":
        """For a study with this `group`, which may be a column's name."""
        if not isinstance(group, str):
            return self
        return replace(self.keeping_text(group), matched_on=group)

    def for_another(self, other: Data) -> "Source":
        """Another table, which is read with the same options unless it brings its own."""
        if isinstance(other, Source):
            return replace(other, anonymous=self.anonymous)
        options = replace(self.options, category=(), number=())
        return Source(
            other,
            options=options,
            anonymous=self.anonymous,
            samples=self.samples,
            matched_on=self.matched_on,
        )

    def blocks(self) -> Iterator[Table]:
        return read_blocks(self._readable, self.options, self.samples, self.matched_on)

    @property
    def _readable(self) -> Readable:
        return _example(self.example or "") if self.table is None else self.table

    def read(self, seed: int = 0) -> Reading:
        if (self.table is None) == (self.example is None):
            raise InputError(f"Give either a table or --example, one of: {', '.join(EXAMPLES)}.")
        if self.streams:
            # A table that was simulated from this very seed must not draw its own lots.
            return sampled(self.blocks(), np.random.default_rng(seed).spawn(1)[0])
        if self.path is not None and self.is_sparse:
            labels, matrix = read_svmlight(self.path)
            return Reading(Table.of(labels), len(labels), matrix)
        table = whole_table(self.blocks(), self.options)
        return Reading(table, len(table))


def _unpacked_size(path: Path) -> int:
    size = path.stat().st_size
    return _UNPACKING * size if path.suffix.lower() in _PACKED_SUFFIXES else size


def _example(name: str) -> pl.DataFrame:
    from sklearn import datasets

    name = name.lower().replace("-", "_")
    if name not in EXAMPLES:
        raise InputError(f'There is no example "{name}"; choose from: {", ".join(EXAMPLES)}.')
    if name == "diabetes":
        bunch = datasets.load_diabetes(scaled=False)
        target = pl.Series("progression", bunch.target)
    else:
        bunch = getattr(datasets, f"load_{name}")()
        target = pl.Series("class", bunch.target_names[bunch.target].astype(str))
    frame = pl.from_numpy(bunch.data, list(map(str, bunch.feature_names)), orient="row")
    return frame.with_columns(target)
