"""Rows with their truth: what a study carries from its table to each fit, and to each score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...columns.coded import Coded, Columns
from ...columns.table import Table
from ...engine import Array
from ...fitting.copies import copies
from ...fitting.input_kinds import Features, Inputs, TableInputs
from ...targets.target import Target
from ...targets.truth import Truth


@dataclass(frozen=True)
class Labelled:
    """Rows to learn from. `subjects` numbers each row's, and `times` rise with their time.

    `read` builds them from a table, and `Recipe` alone hands them to an estimator's `fit`.
    """

    inputs: Inputs
    truth: Truth
    subjects: Array | None = None
    weights: Array | None = None  # as sampled; those of the `truth` also allow for a prevalence
    times: Array | None = None

    @classmethod
    def read(cls, table: Table, inputs: Inputs, target: Target) -> tuple[Array, Self]:
        """Which rows of a table have a value of the target, and those rows."""
        labelled, truth = target.reader.known(table)
        if len(labelled) < len(table):
            inputs = inputs.take(labelled)
        return labelled, cls(inputs, truth, weights=truth.weights)

    def __len__(self) -> int:
        return len(self.truth.y)

    @property
    def X(self) -> Features:
        return self.inputs.X

    @property
    def columns(self) -> Columns:
        """Empty for sequences and sparse rows."""
        return self.inputs.coded.columns

    def take(self, rows: Array) -> "Labelled":
        def of_rows(values: Array | None) -> Array | None:
            return None if values is None else values[rows]

        return Labelled(
            self.inputs.take(rows),
            self.truth.take(rows),
            subjects=of_rows(self.subjects),
            weights=of_rows(self.weights),
            times=of_rows(self.times),
        )

    def with_columns(self, kept: Sequence[int]) -> Self:
        """With these columns of a table alone."""
        columns = self.columns
        cells = np.r_[kept, *(columns.cells_of(j)[1:] for j in kept)].astype(int)
        few = Columns(tuple(columns.features[j] for j in kept))
        return replace(self, inputs=TableInputs(Coded(self.inputs.coded.array[:, cells], few)))

    def as_new_to(self, training: "Labelled") -> Self:
        """With a gap for each subject that the `training` rows lack, as in a new table."""
        columns = self.columns
        subject = columns.subject
        if subject is None:
            return self
        cells = self.inputs.coded.array.copy()
        is_known = np.isin(cells[:, subject], training.inputs.coded.array[:, subject])
        cells[~is_known, subject] = np.nan
        return replace(self, inputs=TableInputs(Coded(cells, columns)))

    def records(self) -> Array:
        """A number for each row, alike for those with the same cells and the same truth."""
        key = self.truth.y
        if self.truth.spans is not None:
            # With an irrational factor, no other pair of a value and a span gives the same sum.
            key = key + np.pi * self.truth.spans
        return copies(self.inputs.plain, key)
