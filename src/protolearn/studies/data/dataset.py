"""The rows that a study works on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ...columns.cells.column import value_numbers
from ...columns.channels import Channels, curves_in
from ...columns.coded import Coded
from ...columns.kinds.subject import Subject
from ...columns.remarks import on_cells, on_left_out, on_rare
from ...columns.schema import Schema, Unread
from ...columns.table import Table
from ...engine import Array
from ...fitting.input_kinds import (
    Features,
    Inputs,
    MatrixInputs,
    SparseInputs,
    TableInputs,
    inputs_of,
)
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
    inputs: Inputs
    total: int
    remarks: list[str]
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
        offsets: Subject | None = None,
    ) -> "Dataset":
        """`roles` are the columns with another job than being a feature. Of a sample, only `rows`
        are kept, by default the random ones. With `plain_only`, dates and texts are left out.
        `group` is the column of subjects, and `offsets` has those that a model may know."""
        table = reading.table
        taken = [name for name in roles if name]
        of_rows = remarks.on_skipped_lines(table.notes)
        if source.anonymous and (reading.matrix is not None or source.sequence):
            raise InputError("--anonymous needs a table; a model of these rows would hold some.")
        if reading.matrix is not None:
            schema = Schema((), {}, None, (), reading.matrix.shape[1])
            return cls(source, table, schema, SparseInputs(reading.matrix), reading.total, of_rows)
        inputs: Inputs
        if source.sequence:
            schema = _prepared(Schema.of_sequences(table, source.sequence), source, table)
            inputs, unread = inputs_of(schema, table)
            left_out = _beside_sequences(source, table, schema, taken)
        else:
            excluded = [*taken, *source.ignore, *_unused_of_samples(source, table)]
            schema = Schema.of(table, excluded, source.use, plain_only, offsets)
            schema = _prepared(schema, source, table)
            schema, coded, unread = _coded(schema, source, table, plain_only, group)
            inputs = TableInputs(coded)
            left_out = _left_out(source, table, schema, taken)
            of_rows += on_cells(table, coded)
        said = [*_on_columns(reading, schema, left_out), *on_rare(unread), *of_rows]
        if reading.is_drawn is not None:
            kept = np.flatnonzero(reading.is_drawn if rows is None else rows)
            table = table.take(kept)
            inputs = inputs.take(kept)
        return cls(source, table, schema, inputs, reading.total, said, group=group)

    @property
    def is_sample(self) -> bool:
        return len(self.table) < self.total

    @property
    def X(self) -> Features:
        """The rows, as an estimator takes them."""
        return self.inputs.X

    @property
    def is_matrix(self) -> bool:
        """For the few steps that have a method of their own for dissimilarities."""
        return isinstance(self.inputs, MatrixInputs)

    @property
    def has_variables(self) -> bool:
        """Whether single columns are worth naming, as neither items nor pixels are."""
        return bool(len(self.inputs.variables.columns)) and not self.canvas

    @property
    def coded(self) -> Coded:
        """The rows in their named columns, of which sequences and sparse rows have none."""
        return self.inputs.coded

    @cached_property
    def public(self) -> Coded:
        """The rows, as far as a page or a model may know them one by one."""
        if not self.source.anonymous:
            return self.coded
        return self.coded.aggregated(value_numbers(self.table[self.group]) if self.group else None)

    @property
    def features(self) -> list[str]:
        return self.inputs.feature_names(self.schema)

    def row_name(self, row: int) -> str:
        """The row's identifier, or its place in the file."""
        name = self._identifiers[int(row)] if self._identifiers is not None else None
        return name or self.table.place(row)

    @cached_property
    def _identifiers(self) -> pl.Series | None:
        if not self.schema.identifier:
            return None
        names = self.table[self.schema.identifier].text
        return names if names.n_unique() > len(names) / 2 else None

    @cached_property
    def curves(self) -> list[Channels]:
        variables = self.inputs.variables
        return curves_in(variables.columns, variables.array)

    @cached_property
    def canvas(self) -> Canvas | None:
        """Of the rows, if they are pictures."""
        return Canvas.named(self.table.names) if self.inputs.has_columns else None

    @property
    def positions(self) -> Array | None:
        """Where the columns lie, if all of them together are one curve."""
        is_one = len(self.curves) == 1 and len(self.curves[0].cells) == len(self.schema.names)
        return self.curves[0].positions if is_one else None


def _prepared(schema: Schema, source: Source, table: Table) -> Schema:
    return schema.preparing(table, source.prepare) if source.prepare else schema


def _coded(
    schema: Schema, source: Source, table: Table, plain_only: bool, group: str | None
) -> tuple[Schema, Coded, Unread]:
    """The table's rows, with the schema as those have changed it."""
    coded, unread = schema.encode(table)
    if plain_only:
        schema = _with_far_groups(schema, coded.array)
        coded = Coded(coded.array, schema.columns)
    if source.anonymous:
        units = value_numbers(table[group]) if group else None
        schema = replace(schema, features=coded.anonymous(units).columns.features)
        coded, unread = schema.encode(table)
    return schema, coded, unread


def _with_far_groups(schema: Schema, X: Array) -> Schema:
    """Far values are held at the edge of their scale, where a rare group would be lost."""
    features = list(schema.features)
    for j, feature in enumerate(features):
        seen = feature.seen
        if seen and seen.extremes and not feature.expansion.is_identity:
            features[j] = replace(feature, seen=seen.with_far_groups(X[:, j]))
    return replace(schema, features=tuple(features))


def _unused_of_samples(source: Source, table: Table) -> list[str]:
    """A model of cells should not tell them apart by their donor's age, unless that is asked."""
    used = {table[name].name for name in source.use}
    return [name for name in table.of_samples if name not in used]


def _left_out(source: Source, table: Table, schema: Schema, roles: list[str]) -> dict[str, str]:
    """Why each column that has no job is no feature."""
    left_out = schema.left_out | {table[name].name: remarks.AS_ASKED for name in source.ignore}
    for name in _unused_of_samples(source, table):
        if name not in roles:
            left_out.setdefault(name, remarks.OF_SAMPLES)
    return left_out


def _beside_sequences(
    source: Source, table: Table, schema: Schema, roles: list[str]
) -> dict[str, str]:
    """Sequences are the only feature, so all columns that have no job are left out."""
    for name in (*source.use, *source.ignore):
        _ = table[name]  # a name that the table lacks is refused all the same
    known = (*schema.columns.names, schema.identifier, *roles)
    return {name: remarks.ONLY_SEQUENCES for name in table.names if name not in known}


def _on_columns(reading: Reading, schema: Schema, left_out: dict[str, str]) -> Iterator[str]:
    if not reading.table.headed:
        yield remarks.NO_HEADER
    yield from on_left_out(left_out)
    if gaps := sum(map(reading.missing, schema.columns.names)):
        yield remarks.on_gaps(gaps)
