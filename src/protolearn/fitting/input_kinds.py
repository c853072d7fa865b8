"""The four kinds of input: a table, sequences, sparse rows, and a matrix of dissimilarities.

The kind is settled where the data is read. Each offers what the later steps need, so that they do
not ask which it is: a step that goes through columns finds none where the kind has none.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from ..columns.coded import Coded, Columns
from ..columns.drift import Shift, far_cells, shifts_of, unlike_training
from ..columns.frames.editing import unread_cells
from ..columns.schema import Schema, Unread
from ..columns.table import Table
from ..engine import Array
from ..engine.chunks.rows import Rows
from .order import Order
from .scant_rows import notes_on_lack

Features: TypeAlias = "Coded | Array | sparse.csr_array"  # coded rows, sequences, or sparse rows

PRECOMPUTED = "precomputed"  # scikit-learn's name for a distance or kernel that is given


@dataclass(frozen=True)
class Inputs:
    """Some rows, with `X` as an estimator takes them. These are the answers of a kind that has no
    named columns."""

    has_columns: ClassVar[bool] = False
    needs_kernel: ClassVar[bool] = True  # so that only a kernel classifier learns from these rows
    title: ClassVar[str]  # in a message that refuses a model for them

    X: Features

    def __len__(self) -> int:
        return self.X.shape[0]

    def take(self, rows: Array | slice) -> Self:
        return replace(self, X=self.X[rows])

    def followed_by(self, blocks: Sequence["Inputs"]) -> Self:
        if not blocks:
            return self
        return replace(self, X=np.concatenate([self.plain, *(block.plain for block in blocks)]))

    @property
    def plain(self) -> Array | sparse.csr_array:
        """The rows as a bare array, by which copies are found."""
        return self.X

    @property
    def coded(self) -> Coded:
        """The rows in their named columns."""
        return Coded(np.empty((len(self), 0)), Columns(()))

    @property
    def variables(self) -> Coded:
        """The named columns, if each of them is something that was measured."""
        return self.coded

    def feature_names(self, schema: Schema) -> list[str]:
        return [feature.name for feature in schema.features]

    def text_of(self, row: int) -> str:
        """The row itself, if it is a text."""
        return ""

    # Fitting.

    @property
    def distance_settings(self) -> dict[str, object]:
        """What a method of clusters or maps must be told of these rows."""
        return {}

    @property
    def kernel_settings(self) -> dict[str, object]:
        """What a kernel classifier must be told of these rows."""
        return {}

    def order(self) -> Array:
        """An order of the rows that is the same for every shuffled copy of a table."""
        return Order.of(Rows.of(self.plain)).rows

    def to_learn_from(self) -> Features:
        """What an estimator's `fit` is given."""
        return self.X

    def finish(self, model: BaseEstimator) -> None:
        """Make a model that was fitted on `to_learn_from()` take rows like those of `X`."""

    # New rows, beside the `schema` of a model's training. `relevances` are those of its columns.

    def troubles(self, schema: Schema, table: Table, relevances: Array) -> list[str]:
        """A sentence for each relevant column that cannot be what the model was trained on."""
        return []

    def shifts(self, schema: Schema) -> list[Shift]:
        """The columns that are distributed otherwise than in training."""
        return []

    def notes(self, schema: Schema, model: BaseEstimator, relevances: Array) -> dict[int, str]:
        """Words for each row that has a far value, or too many gaps."""
        return {}

    def unread(self, schema: Schema, table: Table) -> Array | None:
        """Which cells of the `table` hold values that training had not, and so are gaps here."""
        return None

    def with_spare_columns(self, schema: Schema, table: Table) -> Array | sparse.csr_array:
        """The `plain` rows, with the table's own cells in the columns that the model does not
        read, as those too tell a row from a copy."""
        return self.plain


@dataclass(frozen=True)
class SequenceInputs(Inputs):
    """A string for each row."""

    title: ClassVar = "sequences"

    X: Array

    def text_of(self, row: int) -> str:
        return self.X[row]


@dataclass(frozen=True)
class SparseInputs(Inputs):
    """The rows of an svmlight file, whose columns have only numbers."""

    title: ClassVar = "svmlight files"

    X: sparse.csr_array

    def feature_names(self, schema: Schema) -> list[str]:
        return [f"feature {j}" for j in np.unique(self.X.indices)]


@dataclass(frozen=True)
class TableInputs(Inputs):
    """The coded columns of a table."""

    has_columns: ClassVar = True
    needs_kernel: ClassVar[bool] = False

    X: Coded

    def followed_by(self, blocks: Sequence[Inputs]) -> Self:
        if not blocks:
            return self
        cells = np.concatenate([self.plain, *(block.plain for block in blocks)])
        return replace(self, X=Coded(cells, self.X.columns))

    @property
    def plain(self) -> Array:
        return self.X.array

    @property
    def coded(self) -> Coded:
        return self.X

    def troubles(self, schema: Schema, table: Table, relevances: Array) -> list[str]:
        return unlike_training(schema, table, self.plain, relevances)

    def shifts(self, schema: Schema) -> list[Shift]:
        return shifts_of(schema, self.plain)

    def notes(self, schema: Schema, model: BaseEstimator, relevances: Array) -> dict[int, str]:
        return far_cells(schema, self.plain, relevances) | notes_on_lack(model, self.X)

    def unread(self, schema: Schema, table: Table) -> Array:
        return unread_cells(schema, table, self.plain)

    def with_spare_columns(self, schema: Schema, table: Table) -> Array:
        spare = set(schema.spare)
        if not spare:
            return self.plain
        cells = self.plain.copy()
        columns = self.X.columns
        for j, name in enumerate(columns.names):
            if name in spare:
                cells[:, columns.cells_of(j)] = np.nan
                if column := table.get(name):
                    cells[:, j] = column.text.rank("dense").to_numpy()
        return cells


@dataclass(frozen=True)
class MatrixInputs(TableInputs):
    """Dissimilarities, with a column for each item. `items` has each row's own column."""

    needs_kernel: ClassVar = True
    title: ClassVar = "--matrix"

    items: Array

    def take(self, rows: Array | slice) -> Self:
        return replace(self, X=self.X[rows], items=self.items[rows])

    @property
    def variables(self) -> Coded:
        return Coded(np.empty((len(self), 0)), Columns(()))

    @property
    def distance_settings(self) -> dict[str, object]:
        return {"distance": PRECOMPUTED}

    @property
    def kernel_settings(self) -> dict[str, object]:
        return {"kernel": PRECOMPUTED}

    def order(self) -> Array:
        """Rows and columns must stay in step."""
        return np.arange(len(self))

    def to_learn_from(self) -> Array:
        """The square of these rows' own columns."""
        return self.plain[:, self.items]

    def finish(self, model: BaseEstimator) -> None:
        model.anchors_ = replace(model.anchors_, index=self.items[model.anchors_.index])
        model.n_features_in_ = len(self.X.columns)
        model.columns_ = self.X.columns


def inputs_of(schema: Schema, table: Table) -> tuple[Inputs, Unread]:
    """The table's rows as this schema reads them, and the cells that were taken as gaps."""
    if schema.is_sequence:
        return SequenceInputs(schema.sequences(table)), Unread()
    coded, unread = schema.encode(table)
    return TableInputs(coded), unread
