"""From what the user names to the rows that a study works on."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.rows import Rows
from ..errors import InputError
from ..memory import free_memory
from ..progress import counted
from ..tables import Options, Schema, Table, read_blocks, read_table
from ..tables.schema import Feature, identifier_of
from ..tables.svmlight import is_svmlight, read_svmlight
from ..tables.table import listed
from ..validation import check_choice

EXAMPLES = ("iris", "wine", "breast_cancer", "digits")
SAMPLE_CELLS = 2**21
SAMPLE_ROWS = 50_000


@dataclass(frozen=True)
class Source:
    """A `table` (a path or a frame) or an `example`, and how to read it.

    ignore, use: columns to leave out, and columns to keep although they look like identifiers.
    sequence: a column of strings, which is then the only feature.
    stream: whether the rows stay on disk; by default, if the file is large for the free memory.
    scratch: a folder for those rows. With a Dask `scheduler`, its workers must see that folder.
    """

    table: Any = None
    example: str | None = None
    options: Options = field(default_factory=Options)
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    sequence: str | None = None
    stream: bool | None = None
    scratch: Path | None = None
    scheduler: str | None = None

    @classmethod
    def of(cls, source: Any) -> "Source":
        return source if isinstance(source, Source) else cls(source)

    @property
    def path(self) -> Path | None:
        return Path(self.table) if isinstance(self.table, str | os.PathLike) else None

    @property
    def name(self) -> str:
        if self.path is None:
            return self.example or "a table"
        return "standard input" if str(self.path) == "-" else self.path.resolve().name

    def files(self) -> list[Path]:
        found = [] if self.path is None else [self.path, *self.path.rglob("*")]
        return sorted(path for path in found if path.is_file())

    @cached_property
    def streams(self) -> bool:
        if self.stream is None and not self.scheduler:
            packed = (".gz", ".parquet", ".pq")
            size = sum(f.stat().st_size * (4 if f.suffix in packed else 1) for f in self.files())
            return size > max(free_memory() / 8, 2**24) and not self.is_sparse
        if (self.stream or self.scheduler) and (
            not self.files() or self.is_sparse or self.sequence
        ):
            raise InputError(
                "Streaming needs a table of numbers and categories in a file, to read it again."
            )
        return bool(self.stream or self.scheduler)

    @property
    def is_sparse(self) -> bool:
        return self.path is not None and is_svmlight(self.path)

    def keeping_text(self, *names: str | None) -> "Source":
        typed = [*self.options.as_text, *filter(None, [*names, self.sequence])]
        return replace(self, options=replace(self.options, as_text=typed))

    def blocks(self) -> Iterator[Table]:
        return read_blocks(self.table, self.options)

    def read(self, seed: int = 0) -> tuple[Table, Any, int]:
        """The table or, if it streams, a sample; any sparse matrix; and the count of all rows."""
        if (self.table is None) == (self.example is None):
            raise InputError(f"Give either a table or --example, one of: {', '.join(EXAMPLES)}.")
        if self.streams:
            return _sample(self.blocks(), np.random.default_rng(seed))
        matrix = None
        if self.path is not None and self.is_sparse:
            table, matrix = read_svmlight(self.path)
        else:
            table = read_table(
                _example(self.example) if self.example else self.table, **vars(self.options)
            )
        return table, matrix, len(table)


def _example(name: str) -> pl.DataFrame:
    from sklearn import datasets

    check_choice("--example", name := name.lower().replace("-", "_"), EXAMPLES)
    bunch = getattr(datasets, f"load_{name}")()
    frame = pl.from_numpy(bunch.data, list(map(str, bunch.feature_names)), orient="row")
    return frame.with_columns(pl.Series("class", bunch.target_names[bunch.target].astype(str)))


def _sample(blocks: Iterator[Table], rng: np.random.Generator) -> tuple[Table, None, int]:
    """Each row draws a lot, and those with the lowest stay, in their order."""
    kept: list[Table] = []
    lots, limit, total = np.empty(0), 1.0, 0
    for block in counted(blocks, "Sampling"):
        most = int(np.clip(SAMPLE_CELLS // len(block.columns), 1000, SAMPLE_ROWS))
        drawn, total = rng.random(len(block)), total + len(block)
        kept.append(block.take(np.flatnonzero(drawn <= limit)))
        lots = np.r_[lots, drawn[drawn <= limit]]
        if len(lots) > 1.2 * most:
            limit = np.sort(lots)[most - 1]
            kept, lots = (
                [Table.joined(kept).take(np.flatnonzero(lots <= limit))],
                lots[lots <= limit],
            )
    if not total:
        raise InputError("The table has no rows.")
    return Table.joined(kept).take(np.sort(np.argsort(lots)[:most])), None, total


@dataclass(frozen=True)
class Dataset:
    """The rows in memory, which are a sample of `total` if the source streams."""

    source: Source
    table: Table
    schema: Schema
    X: Any
    total: int
    remarks: list[str]

    @classmethod
    def of(
        cls, source: Source, table: Table, matrix: Any, total: int, roles: Sequence[str | None]
    ) -> "Dataset":
        """`roles` are the columns with another job than being a feature."""
        remarks, ignored = list(table.notes[:10]), [table[name].name for name in source.ignore]
        if not table.headed and matrix is None:
            remarks.append(
                'There is no header, so the columns are "column 1" and so on; --header says '
                "otherwise."
            )
        if matrix is not None:
            return cls(
                source, table, Schema((), {}, None, (), matrix.shape[1]), matrix, total, remarks
            )
        if source.sequence:
            name = table[source.sequence].name
            identifier = identifier_of(table, name)
            schema = Schema((Feature(name, "sequence"),), {}, identifier, tuple(table.names))
            if others := [
                other for other in table.names if other not in (name, identifier, *roles)
            ]:
                remarks.append(f"Left out {listed(others)}: only the sequences are used.")
        else:
            schema = Schema.of(table, [*filter(None, roles), *ignored], source.use)
        by_reason: dict[str, list[str]] = {}
        for name, reason in (schema.left_out | dict.fromkeys(ignored, "as asked")).items():
            by_reason.setdefault(reason, []).append(name)
        remarks += [f"Left out {listed(names)}: {reason}." for reason, names in by_reason.items()]
        if gaps := sum(table.kinds[feature.name].missing for feature in schema.features):
            remarks.append(
                f"{gaps:,} cells are empty{' in the sample' if len(table) < total else ''}."
            )
        return cls(source, table, schema, schema.encode(table)[0], total, remarks)

    @property
    def is_sample(self) -> bool:
        return len(self.table) < self.total

    @property
    def is_dense(self) -> bool:
        return isinstance(self.X, np.ndarray) and self.X.ndim == 2

    @property
    def features(self) -> list[str]:
        if self.schema.sparse_width:
            return [f"feature {j}" for j in np.unique(self.X.indices)]
        return [feature.name for feature in self.schema.features]

    def row_name(self, row: int) -> str:
        """The row's identifier, or its place in the file."""
        name = self._identifiers[int(row)] if self._identifiers is not None else None
        return name or self.table.place(row)

    @cached_property
    def _identifiers(self) -> pl.Series | None:
        return self.table[self.schema.identifier].text if self.schema.identifier else None

    @cached_property
    def positions(self) -> Array | None:
        """Where the columns lie if they are a spectrum or series: many, and each like the next."""
        if (
            not self.is_dense
            or self.X.shape[1] < 20
            or any(f.categories for f in self.schema.features)
        ):
            return None
        X = self.X[:: len(self.X) // 500 + 1]
        Z = Scaler.of(Rows.of(X)).forward(X.copy())
        near, far = (
            np.median((Z[:, lag:] * Z[:, :-lag]).mean(axis=0)) for lag in (1, X.shape[1] // 3)
        )
        if near < 0.7 or near - far < 0.3 * (1 - far):
            return None
        named = pl.Series(self.features).str.extract(r"(\d+\.?\d*)").cast(pl.Float64).to_numpy()
        return (
            named
            if (np.diff(named) > 0).all() or (np.diff(named) < 0).all()
            else np.arange(1, len(named) + 1)
        )
