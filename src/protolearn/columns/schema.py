"""From a table's columns to coded rows, in a way that a model file can repeat."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.memory import check_room
from ..runtime.wording import listed
from .cells.column import Column
from .channels import curves_in, filter_of
from .coded import Coded, Columns
from .kinds.number import Number
from .kinds.registry import features_in
from .kinds.shared.derivations import Filter
from .kinds.shared.feature import Feature, Sequences
from .kinds.subject import Subject
from .table import Table

Unread = Counter[tuple[str, str]]  # rows, by column and value that training had not

_REASONS_GIVEN = 4  # for columns that are left out; more would bury the message
_COMPARED_IDENTIFIERS = 20  # counting the values of more only costs time
_CELLS_IN_CACHE = 2**16  # 512 KB, which are turned from columns into rows at a time
_FEWEST_TURNED = 2048  # rows at a time, as each piece costs a Python step for each column


@dataclass(frozen=True)
class Schema:
    """The features of a model, and what else its table had."""

    features: tuple[Feature, ...]
    left_out: dict[str, str]  # why, by name
    identifier: str | None
    source: tuple[str, ...]  # all columns in their order, for files without a header
    sparse_width: int = 0  # for svmlight files, which have no named columns
    spare: tuple[str, ...] = ()  # features that the model does not read, and a table may lack
    is_dna: bool = False  # whether the sequences are bases, whose letter case means nothing
    filters: tuple[Filter, ...] = ()  # that prepare curves before any model sees them
    headers: tuple[tuple[str, str], ...] = ()  # each name that was tidied, and how it was typed

    @classmethod
    def of(
        cls,
        table: Table,
        exclude: Sequence[str] = (),
        use: Sequence[str] = (),
        plain_only: bool = False,
        subject: Subject | None = None,
    ) -> "Schema":
        """All columns that can be learned from, less `exclude`, plus those to `use` regardless.
        With `plain_only`, dates and texts are left out. The `subject` stands for its column."""
        excluded = {table[name].name for name in exclude}
        used = {table[name].name for name in use}
        free = [name for name in table.names if name not in excluded]
        features, left_out = features_in(table, free, used, plain_only, subject)
        if not features:
            first = list(left_out.items())[:_REASONS_GIVEN]
            reasons = "; ".join(f'"{name}": {why}' for name, why in first)
            raise InputError(f"No column is left to learn from. {reasons}".strip())
        source = tuple(table.names)
        headers = tuple(table.headers.items())
        return cls(tuple(features), left_out, identifier_of(table), source, headers=headers)

    @classmethod
    def of_sequences(cls, table: Table, name: str) -> "Schema":
        column = table[name]
        is_dna = column.text.str.contains(r"(?i)^[acgtun\s-]*$").all()
        feature = Sequences(column.name)
        identifier = identifier_of(table, but=column.name)
        return cls((feature,), {}, identifier, tuple(table.names), is_dna=bool(is_dna))

    def preparing(self, table: Table, steps: Sequence[str]) -> "Schema":
        """With these steps on each curve of the table."""
        rows, _ = self.encode(table)
        curves = curves_in(self.columns, rows.array)
        if not curves:
            raise InputError("--prepare is for curves, such as spectra, and this table has none.")
        prepared = {j for curve in curves for j in curve.cells.tolist()}
        features = (
            Number(feature.name) if j in prepared else feature
            for j, feature in enumerate(self.features)
        )
        filters = tuple(filter_of(curve.cells, steps) for curve in curves)
        return replace(self, features=tuple(features), filters=filters)

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.features)

    @property
    def names(self) -> list[str]:
        """The names of the expanded columns."""
        return self.columns.expanded_names

    @property
    def subject(self) -> Feature | None:
        """The column of subjects for which the model keeps offsets."""
        read = (feature for feature in self.features if feature.name not in self.spare)
        return next((feature for feature in read if feature.may_be_new), None)

    @property
    def is_sequence(self) -> bool:
        return bool(self.features) and isinstance(self.features[0], Sequences)

    @property
    def text_columns(self) -> list[str]:
        """The columns whose cells a new file must keep as typed."""
        typed = [feature.name for feature in self.features if feature.is_typed]
        return [*typed, self.identifier] if self.identifier else typed

    def with_header(self, table: Table) -> Table:
        """A table without a header gets the training table's, if it has as many columns."""
        if table.headed or len(table.columns) != len(self.source):
            return table
        named = [replace(column, name=name) for column, name in zip(table.columns, self.source)]
        return replace(table, columns=named, headed=True)

    def lookup(self, table: Table) -> Callable[[str], Column | None]:
        """Finds a column by name or, if the table has no header, by position."""
        if table.headed:
            return table.get
        names = self.columns.names
        kept = {*names, *self.left_out}
        needed = [name for name in names if name not in self.spare]
        of_anyone = [feature.name for feature in self.features if not feature.may_be_new]
        unlabelled = [name for name in self.source if name in kept]
        for order in (self.source, unlabelled, names, needed, of_anyone):
            if len(order) == len(table.columns):
                return dict(zip(order, table.columns)).get
        raise InputError(
            f"The table has no header and {len(table.columns):,} columns, but the model needs "
            f"{len(needed):,}: {listed(needed)}."
        )

    def needed(self, table: Table) -> dict[int, Column]:
        """The column of each feature that the model reads, by the feature's index."""
        find = self.lookup(table)
        spare = {*self.spare, *(feature.name for feature in self.features if not feature.is_read)}
        found = {j: find(name) for j, name in enumerate(self.columns.names) if name not in spare}
        lacking = [self.features[j] for j, column in found.items() if column is None]
        if absent := [feature.name for feature in lacking if not feature.may_be_new]:
            raise InputError(f"The table lacks a column that the model needs: {listed(absent)}.")
        return {j: column for j, column in found.items() if column is not None}

    def sequences(self, table: Table) -> Array:
        text = self.needed(table)[0].text.fill_null("").str.replace_all(r"\s", "")
        return np.array((text.str.to_uppercase() if self.is_dna else text).to_list(), object)

    def encode(self, table: Table) -> tuple[Coded, Unread]:
        """The coded rows, with NaN for gaps; and the cells that were taken as gaps."""
        columns = self.columns
        unread = Unread()
        size = 8 * len(table) * columns.width
        check_room(size, "The features", "Use --stream, or --ignore columns.")
        parts = [np.broadcast_to(np.nan, len(table))] * columns.width
        for j, column in self.needed(table).items():
            feature = self.features[j]
            cells, unseen = feature.read(table, column)
            if feature.width == 1:
                parts[j] = cells
            else:
                for at, written in zip(columns.cells_of(j), cells.T):
                    parts[at] = written
            if not feature.may_be_new:
                unread.update({(feature.name, value): count for value, count in unseen.items()})
        X = _side_by_side(parts, len(table))
        for transform in self.filters:
            X[:, transform.cells] = transform(X)
        return Coded(X, columns), unread


def _side_by_side(parts: Sequence[Array], rows: int) -> Array:
    """(rows, parts), turned in pieces that stay in cache."""
    X = np.empty((rows, len(parts)))
    step = max(_CELLS_IN_CACHE // len(parts), _FEWEST_TURNED)
    for start in range(0, rows, step):
        X[start : start + step] = np.array([part[start : start + step] for part in parts]).T
    return X


def identifier_of(table: Table, but: str | None = None) -> str | None:
    """The column that best tells rows apart, among those that are identifiers."""
    names = [
        name for name, kind in table.kinds.items() if kind.name == "identifier" and name != but
    ]
    compared = names[:_COMPARED_IDENTIFIERS]
    return max(compared, key=lambda name: table[name].text.n_unique(), default=None)
