"""The rows that a study works on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ...columns.cells.column import value_numbers
from ...columns.channels import Channels, curves_in
from ...columns.coded import Coded
from ...columns.remarks import on_cells, on_left_out, on_rare
from ...columns.schema import Schema
from ...columns.table import Table
from ...engine import Array
from ...fitting.table_model import Features, features_of
from ...io.pictures import Canvas
from ...runtime.errors import InputError
from ...wording import remarks
from .sampling import Reading
from .source import Source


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
    is_matrix: bool = False  # whether `X` holds the dissimilarities between the rows
    group: str | None = None

    @classmethod
    def of(
        cls,
        source: Source,
        reading: Reading,
        roles: Sequence[str | None],
        rows: Array | None = None,
        plain_only: bool = False,
        group: str | None = None,
        offsets: str | None = None,
    ) -> "Dataset":
        """`roles` are the columns with another job than being a feature. Of a sample, only `rows`
        are kept, by default the random ones. With `plain_only`, dates and texts are left out.
        `group` is the column of subjects, and `offsets` one whose subjects a model may know."""
        table, taken = reading.table, [*filter(None, roles)]
        of_rows = remarks.on_skipped_lines(table.notes)
        if source.anonymous and (reading.matrix is not None or source.sequence):
            raise InputError("--anonymous needs a table; a model of these rows would hold some.")
        if reading.matrix is not None:
            schema = Schema((), {}, None, (), reading.matrix.shape[1])
            return cls(source, table, schema, reading.matrix, reading.total, of_rows)
        if source.sequence:
            schema = Schema.of_sequences(table, source.sequence)
        else:
            excluded = [*taken, *source.ignore, *_unused_of_samples(source, table)]
            schema = Schema.of(table, excluded, source.use, plain_only, offsets)
        if source.prepare:
            schema = schema.preparing(table, source.prepare)
        X, unread = features_of(schema, table)
        units = value_numbers(table[group]) if group else None
        if isinstance(X, Coded) and plain_only:
            schema = _with_far_groups(schema, X.array)
            X = Coded(X.array, schema.columns)
        if isinstance(X, Coded) and source.anonymous:
            schema = replace(schema, features=X.anonymous(units).columns.features)
            X, unread = schema.encode(table)
        if isinstance(X, Coded):
            of_rows += on_cells(table, X)
        said = [*_on_columns(source, reading, schema, taken), *on_rare(unread), *of_rows]
        if reading.is_drawn is not None:
            kept = np.flatnonzero(reading.is_drawn if rows is None else rows)
            table, X = table.take(kept), X[kept]
        return cls(source, table, schema, X, reading.total, said, group=group)

    @property
    def is_sample(self) -> bool:
        return len(self.table) < self.total

    @property
    def is_dense(self) -> bool:
        return isinstance(self.X, Coded)

    @property
    def coded(self) -> Coded:
        """`X`, of a table."""
        assert isinstance(self.X, Coded)
        return self.X

    @cached_property
    def public(self) -> Coded:
        """The rows, as far as a page or a model may know them one by one."""
        if not self.source.anonymous:
            return self.coded
        return self.coded.aggregated(value_numbers(self.table[self.group]) if self.group else None)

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
        names = self.table[self.schema.identifier].text if self.schema.identifier else None
        return names if names is not None and names.n_unique() > len(names) / 2 else None

    @cached_property
    def curves(self) -> list[Channels]:
        is_plain = self.is_dense and not self.is_matrix
        return curves_in(self.schema.columns, self.coded.array) if is_plain else []

    @cached_property
    def canvas(self) -> Canvas | None:
        """Of the rows, if they are pictures."""
        return Canvas.named(self.table.names) if self.is_dense else None

    @property
    def positions(self) -> Array | None:
        """Where the columns lie, if all of them together are one curve."""
        is_one = len(self.curves) == 1 and len(self.curves[0].cells) == len(self.schema.names)
        return self.curves[0].positions if is_one else None


def _with_far_groups(schema: Schema, X: Array) -> Schema:
    """Far values are held at the edge of their scale, where a rare group would be lost."""
    features = list(schema.features)
    for j, feature in enumerate(features):
        if (seen := feature.seen) and seen.extremes and not feature.expansion.is_identity:
            features[j] = replace(feature, seen=seen.with_far_groups(X[:, j]))
    return replace(schema, features=tuple(features))


def _unused_of_samples(source: Source, table: Table) -> list[str]:
    """A model of cells should not tell them apart by their donor's age, unless that is asked."""
    used = {table[name].name for name in source.use}
    return [name for name in table.of_samples if name not in used]


def _on_columns(
    source: Source, reading: Reading, schema: Schema, roles: list[str]
) -> Iterator[str]:
    table = reading.table
    if not table.headed:
        yield remarks.NO_HEADER
    left_out = schema.left_out | {table[name].name: remarks.AS_ASKED for name in source.ignore}
    for name in _unused_of_samples(source, table):
        if name not in roles:
            left_out.setdefault(name, remarks.OF_SAMPLES)
    if schema.is_sequence:
        known = (*schema.columns.names, schema.identifier, *roles)
        left_out = {name: remarks.ONLY_SEQUENCES for name in table.names if name not in known}
    yield from on_left_out(left_out)
    if gaps := sum(map(reading.missing, schema.columns.names)):
        yield remarks.on_gaps(gaps)
