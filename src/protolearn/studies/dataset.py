"""The rows that a study works on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..frames import Coded
from ..frames.spelling import counted_as, listed
from ..tables import Schema, Table
from ..tables.model import Features, features_of
from ..tables.schema import Unread
from .sampling import Reading
from .source import Source

_NOTES = 10  # of each sort; the others are counted
_SLIP = 3.0  # ranges outside the others' range; whatever lies there was left out of that range


def at_most(notes: Sequence[str], others: str) -> list[str]:
    """The first few `notes`, and then `others` with the count of the rest in place of {}."""
    rest = len(notes) - _NOTES
    return [*notes[:_NOTES], others.format(f"{rest:,}")] if rest > 0 else list(notes)


def unread_notes(unread: Unread) -> list[str]:
    notes = []
    for (name, value), count in unread.most_common():
        rows = counted_as(count, "row")
        notes.append(
            f'"{value}" in column "{name}" was not seen in training; it counts as empty in {rows}.'
            if isinstance(value, str)
            else f'{value:.10g} in column "{name}" lies far from its values, like a code for a '
            f"gap; "
            f"it counts as empty in {rows}."
        )
    return at_most(notes, "So do {} more values.")


def slips_in(schema: Schema, X: Array) -> Array:
    """Which cells lie far from all others of their column."""
    low, high = np.array([(usual.low, usual.high) for usual in schema.usual]).T
    return (low - _SLIP * (high - low) > X) | (high + _SLIP * (high - low) < X)


@dataclass(frozen=True)
class Dataset:
    """The rows in memory, which are a sample of `total` if the source streams.

    `remarks` say how they were read. Those in `private` too quote a single row.
    """

    source: Source
    table: Table
    schema: Schema
    X: Features
    total: int
    remarks: list[str]
    private: list[str]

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
        private = at_most(table.notes, "{} more lines were skipped.")
        if reading.matrix is not None:
            schema = Schema((), {}, None, (), reading.matrix.shape[1])
            return cls(source, table, schema, reading.matrix, reading.total, private, [])
        if source.sequence:
            schema = Schema.of_sequences(table, source.sequence)
        else:
            schema = Schema.of(table, [*taken, *source.ignore], source.use)
        X, unread = features_of(schema, table)
        if isinstance(X, Coded):
            private += at_most(list(_slip_notes(schema, table, X.array)), "So do {} more cells.")
        remarks = [*_column_notes(source, reading, schema, taken), *unread_notes(unread), *private]
        if reading.is_drawn is not None:
            kept = np.flatnonzero(reading.is_drawn if rows is None else rows)
            table, X = table.take(kept), X[kept]
        return cls(source, table, schema, X, reading.total, remarks, private)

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


def _slip_notes(schema: Schema, table: Table, X: Array) -> Iterator[str]:
    for row, j in np.argwhere(slips_in(schema, X)):
        usual = schema.usual[j]
        yield (
            f'{X[row, j]:.10g} in column "{schema.features[j].name}" on {table.place(row)} lies '
            f"far from the others, {usual.low:.6g} to {usual.high:.6g}; it counts as empty."
        )


def _column_notes(
    source: Source, reading: Reading, schema: Schema, roles: list[str]
) -> Iterator[str]:
    table = reading.table
    if not table.headed:
        yield (
            'There is no header, so the columns are "column 1" and so on; --header says otherwise.'
        )
    left_out = schema.left_out | {table[name].name: "as asked" for name in source.ignore}
    if schema.is_sequence:
        known = (*schema.columns.names, schema.identifier, *roles)
        left_out = {
            name: "only the sequences are used" for name in table.names if name not in known
        }
    for reason in dict.fromkeys(left_out.values()):
        yield f"Left out {listed([n for n, why in left_out.items() if why == reason])}: {reason}."
    if gaps := sum(map(reading.missing, schema.columns.names)):
        yield f"{counted_as(gaps, 'cell is', 'cells are')} empty."
    numbers = [table[feature.name] for feature in schema.features if feature.kind == "number"]
    if limited := [column.name for column in numbers if column.parsed.limits]:
        yield (
            f'Limits such as "<5" or "5+" were read as numbers at the limit, in {listed(limited)}.'
        )
