"""A table's columns together, coded and expanded; `feature.py` describes the two forms.

In coded rows, the first cell of column j is at index j. Further cells, which only bags of tokens
have, follow after those of all columns.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..engine import Array
from ..engine.chunks.lazy import Matrix
from ..io.column_names import unique_names
from ..runtime.memory import check_room
from .kinds.number import WORD, Number, diluted
from .kinds.shared.anonymity import aggregated
from .kinds.shared.feature import Feature


@dataclass(frozen=True)
class Columns:
    """The columns that a model was fitted on."""

    features: tuple[Feature, ...]

    @classmethod
    def of_numbers(cls, names: list[str]) -> "Columns":
        return cls(tuple(map(Number, names)))

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def expanded_names(self) -> list[str]:
        return unique_names([name for feature in self.features for name in feature.expansion.names])

    @cached_property
    def levels(self) -> Array:
        """Each column's count of categories; 0 for the other kinds."""
        return np.array([len(feature.levels) for feature in self.features], int)

    @property
    def subject(self) -> int | None:
        """The column whose levels are known subjects, and whose gaps are new ones."""
        return next((j for j, feature in enumerate(self.features) if feature.may_be_new), None)

    @property
    def expanded_levels(self) -> Array:
        """`levels`, for each expanded column."""
        return self.levels.repeat(np.diff(self.edges))

    @property
    def is_amount(self) -> Array:
        """For each expanded column, whether it holds a plain number's value."""
        is_amount = np.zeros(self.edges[-1], bool)
        is_amount[self.edges[:-1]] = [not feature.is_typed for feature in self.features]
        return is_amount

    @cached_property
    def are_numbers(self) -> bool:
        """Whether a matrix of plain numbers says all that a row can."""
        return not any(feature.is_typed and feature.is_read for feature in self.features)

    @cached_property
    def edges(self) -> Array:
        """Where each column starts once expanded, and where the last ends."""
        return np.cumsum([0, *(len(feature.expansion.names) for feature in self.features)])

    @cached_property
    def _further(self) -> Array:
        """Where each column's further cells start in a coded row, and where the last end."""
        return np.cumsum([len(self), *(feature.width - 1 for feature in self.features)])

    @property
    def width(self) -> int:
        """The cells of a coded row."""
        return int(self._further[-1])

    @cached_property
    def diluted(self) -> "Columns":
        """For a model that takes a row at any dilution."""
        return Columns(tuple(map(diluted, self.features)))

    def cells_of(self, column: int) -> Array:
        """Where all cells of one column are in a coded row."""
        return np.r_[column, self._further[column] : self._further[column + 1]]

    def values_of(self, coded: Array, column: int) -> Array:
        """One column of coded rows, or of one such row, as its `Feature` takes it."""
        if self.features[column].width > 1:
            return coded[..., self.cells_of(column)]
        return coded[..., column]

    def span(self, column: int) -> slice:
        """The expanded columns of one column."""
        return slice(self.edges[column], self.edges[column + 1])

    @cached_property
    def _expanding(self) -> list[int]:
        return [j for j, feature in enumerate(self.features) if not feature.expansion.is_identity]

    @cached_property
    def _owners(self) -> Array:
        """The column that each expanded one belongs to."""
        return np.arange(len(self)).repeat(np.diff(self.edges))

    @cached_property
    def _limits(self) -> Array:
        """(2, columns): where far values are held."""
        return np.array([feature.expansion.limits for feature in self.features]).reshape(-1, 2).T

    def expand(self, coded: Array) -> Array:
        firsts = coded[:, : len(self)]
        low, high = self._limits
        if (firsts < low).any() or (firsts > high).any():
            firsts = firsts.clip(low, high).astype(coded.dtype)
        if not self._expanding:
            return firsts
        size = coded.itemsize * len(coded) * self.edges[-1]
        check_room(size, "The categories' 0/1 columns", "Use --stream, or fewer columns.")
        expanded = firsts.take(self._owners, axis=1)
        for j in self._expanding:
            expanded[:, self.span(j)] = self.features[j].expansion.expand(self.values_of(coded, j))
        return expanded

    def contract(self, expanded: Array) -> Array:
        """The inverse of `expand`; of a mixture of levels, it gives the likeliest."""
        if not (self._expanding or self.levels.any()):
            return expanded
        coded = np.empty((len(expanded), self.width), expanded.dtype)
        for j, feature in enumerate(self.features):
            contracted = feature.expansion.contract(expanded[:, self.span(j)])
            coded[:, self.cells_of(j)] = contracted.reshape(len(coded), feature.width)
        return coded

    def readable(self, expanded: Array, columns: Array) -> list[float | str]:
        """One expanded row as the number, or the words, in each of `columns`. A mixture of levels
        reads as its commonest ones with their shares."""
        return [self.features[j].summary.readable(expanded[self.span(j)]) for j in columns]

    def shown(self, row: Array, column: int) -> str:
        """One cell of a coded row, as "name = value"."""
        feature = self.features[column]
        if np.isnan(row[column]):
            return f"{feature.name} is {'new' if feature.may_be_new else 'empty'}"
        return f"{feature.name} = {feature.shown(self.values_of(row, column))}"

    def summed(self, expanded: Array) -> Array:
        """Values for the expanded columns, along the last axis, added up for each column."""
        return np.add.reduceat(expanded, self.edges[:-1], axis=-1)


@dataclass(frozen=True)
class Coded:
    """Coded rows with their columns: the form in which a table reaches any estimator."""

    matrix: Matrix
    columns: Columns
    ndim = 2

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape[0], len(self.columns)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | Array) -> "Coded":
        return Coded(self.matrix[rows], self.columns)

    @property
    def array(self) -> Array:
        """The coded rows, in memory."""
        return np.asarray(self.matrix[:])

    def expanded(self) -> Array:
        return self.columns.expand(self.array)

    def anonymous(self, units: Array | None) -> "Coded":
        """With columns that know nothing of fewer than five rows, or `units`. Rarer levels and
        words are gaps; numbers stay as they are."""
        X = self.array
        parts = [
            feature.anonymous(self.columns.values_of(X, j), units)
            for j, feature in enumerate(self.columns.features)
        ]
        columns = Columns(tuple(feature for feature, _ in parts))
        matrix = np.empty((len(X), columns.width))
        for j, (_, cells) in enumerate(parts):
            matrix[:, columns.cells_of(j)] = cells.reshape(len(X), -1)
        return Coded(matrix, columns)

    def aggregated(self, units: Array | None) -> "Coded":
        """With each number and date as the mean of those of at least five rows, or `units`."""
        X = self.array.astype(float)
        for j, feature in enumerate(self.columns.features):
            if feature.is_ordered:
                is_word = X[:, j] >= WORD
                X[~is_word, j] = aggregated(np.where(is_word, np.nan, X[:, j]), units)[~is_word]
        return Coded(X, self.columns)

    def cells(self) -> dict[str, Array]:
        """Each column by name, as a user's frame would hold it."""
        X = self.array
        return {
            feature.name: feature.decoded(self.columns.values_of(X, j))
            for j, feature in enumerate(self.columns.features)
        }
