"""The rows that a study works on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ...columns.coded import Coded
from ...columns.schema import Schema
from ...columns.table import Table
from ...columns.usual import Usual
from ...distances.scaler import Scaler
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...fitting.table_model import Features, features_of
from . import remarks
from .sampling import Reading
from .source import Source

_SLIP = 3.0  # ranges outside the others' range; whatever lies there was left out of that range


def slips_in(schema: Schema, X: Array) -> Array:
    """Which cells lie far from all others of their column."""
    low, high = np.array([(usual.low, usual.high) for usual in schema.usual]).T
    return (low - _SLIP * (high - low) > X) | (high + _SLIP * (high - low) < X)


@dataclass(frozen=True)
class Dataset:
    """The rows in memory, which are a sample of `total` if the source streams.

    `remarks` say how they were read.
    """

    source: Source
    table: Table
    schema: Schema
    X: Features
    total: int
    remarks: list[str]

    @classmethod
    def of(
        cls,
        source: Source,
        reading: Reading,
        roles: Sequence[str | None],
        rows: Array | None = None,
    ) -> "Dataset":
        """`roles` are the columns with another job than being a feature. Of a sample, only `rows`
        are kept, by default the random ones."""
        table, taken = reading.table, [*filter(None, roles)]
        of_rows = remarks.on_skipped_lines(table.notes)
        if reading.matrix is not None:
            schema = Schema((), {}, None, (), reading.matrix.shape[1])
            return cls(source, table, schema, reading.matrix, reading.total, of_rows)
        if source.sequence:
            schema = Schema.of_sequences(table, source.sequence)
        else:
            schema = Schema.of(table, [*taken, *source.ignore], source.use)
        X, unread = features_of(schema, table)
        if isinstance(X, Coded):
            of_rows += remarks.on_slips(_slips(schema, table, X.array))
        said = [*_on_columns(source, reading, schema, taken), *remarks.on_unread(unread), *of_rows]
        if reading.is_drawn is not None:
            kept = np.flatnonzero(reading.is_drawn if rows is None else rows)
            table, X = table.take(kept), X[kept]
        return cls(source, table, schema, X, reading.total, said)

    @property
    def is_sample(self) -> bool:
        return len(self.table) < self.total

    @property
    def is_dense(self) -> bool:
        return isinstance(self.X, Coded)

    @cached_property
    def tamed(self) -> Coded:
        """The coded rows of a table, with a gap for each slip."""
        assert isinstance(self.X, Coded)
        slips = slips_in(self.schema, self.X.array)
        return (
            Coded(np.where(slips, np.nan, self.X.array), self.X.columns) if slips.any() else self.X
        )

    @property
    def features(self) -> list[str]:
        if self.schema.sparse_width:
            return [f"feature {j}" for j in np.unique(self.X.indices)]  # type: ignore[union-attr]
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
        if not self.is_dense or self.X.shape[1] < 20 or self.schema.columns.levels.any():
            return None
        X = self.tamed.array[:: len(self.table) // 500 + 1]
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


def _slips(schema: Schema, table: Table, X: Array) -> Iterator[tuple[float, str, str, Usual]]:
    for row, j in np.argwhere(slips_in(schema, X)):
        yield X[row, j], schema.features[j].name, table.place(row), schema.usual[j]


def _on_columns(
    source: Source, reading: Reading, schema: Schema, roles: list[str]
) -> Iterator[str]:
    table = reading.table
    if not table.headed:
        yield remarks.NO_HEADER
    left_out = schema.left_out | {table[name].name: remarks.AS_ASKED for name in source.ignore}
    if schema.is_sequence:
        known = (*schema.columns.names, schema.identifier, *roles)
        left_out = {name: remarks.ONLY_SEQUENCES for name in table.names if name not in known}
    gaps = sum(map(reading.missing, schema.columns.names))
    numbers = [table[feature.name] for feature in schema.features if feature.kind == "number"]
    limited = [column.name for column in numbers if column.parsed.limits]
    yield from remarks.on_columns(left_out, gaps, limited)
