"""A table's columns in their two numeric forms.

*Coded*, each column is one column, and a category is the index of its level. *Expanded*, a
category is a 0/1 column for each level, or a single one if there are two. NaN is a gap in both.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..engine import Array
from ..engine.chunks.lazy import Matrix
from ..io.names import unique_names
from ..runtime.memory import check_room

MOST_CATEGORIES = 1000
_LEVELS_NAMED = 3
_WORTH_NAMING = 0.15  # the share from which a second or third level is named


@dataclass(frozen=True)
class Feature:
    """A column. Its `kind` is "number", "category", "sequence", or "unused" if nothing can be
    learned from it."""

    name: str
    kind: str = "number"
    categories: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        """The names of its expanded columns."""
        shown = self.categories[1:] if len(self.categories) == 2 else self.categories
        return [f"{self.name} = {category}" for category in shown] or [self.name]

    def decoded(self, codes: Array) -> Array:
        if not self.categories:
            return codes
        levels = np.array([*self.categories, None], object)
        return levels[np.nan_to_num(codes, nan=-1).astype(int)]

    def shares(self, expanded: Array) -> Array:
        """The share of every level, from the category's own expanded columns."""
        if len(self.categories) == 2:
            return np.concatenate([1 - expanded, expanded], axis=-1)
        return expanded


@dataclass(frozen=True)
class Columns:
    """The columns that a model was fitted on."""

    features: tuple[Feature, ...]

    @classmethod
    def of_numbers(cls, names: list[str]) -> "Columns":
        return cls(tuple(map(Feature, names)))

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def expanded_names(self) -> list[str]:
        return unique_names([name for feature in self.features for name in feature.names])

    @cached_property
    def levels(self) -> Array:
        """Each column's count of categories; 0 for a number."""
        return np.array([len(feature.categories) for feature in self.features], int)

    @cached_property
    def edges(self) -> Array:
        """Where each column starts once expanded, and where the last ends."""
        return np.r_[0, np.where(self.levels > 2, self.levels, 1).cumsum()]

    def span(self, column: int) -> slice:
        """The expanded columns of one column."""
        return slice(self.edges[column], self.edges[column + 1])

    def expand(self, coded: Array) -> Array:
        if self.edges[-1] == len(self):
            return coded
        size = coded.itemsize * len(coded) * self.edges[-1]
        check_room(size, "The categories' 0/1 columns", "Use --stream, or fewer columns.")
        expanded = np.empty((len(coded), self.edges[-1]), coded.dtype)
        expanded[:, self.edges[:-1]] = coded
        for j in np.flatnonzero(self.levels > 2).tolist():
            own = coded[:, j, None]
            expanded[:, self.span(j)] = np.where(
                np.isnan(own), own, own == np.arange(self.levels[j])
            )
        return expanded

    def contract(self, expanded: Array) -> Array:
        """The inverse of `expand`; of a mixture of levels, it gives the likeliest."""
        if not self.levels.any():
            return expanded
        coded = np.ascontiguousarray(expanded[:, self.edges[:-1]])
        for j in np.flatnonzero(self.levels).tolist():
            shares = self.features[j].shares(expanded[:, self.span(j)])
            coded[:, j] = np.where(np.isnan(shares).any(axis=1), np.nan, shares.argmax(axis=1))
        return coded

    def readable(self, expanded: Array, columns: Array) -> list[float | str]:
        """One expanded row as the number, or the level, in each of `columns`. A mixture of levels
        reads as its commonest ones with their shares."""
        values: list[float | str] = []
        for j in columns:
            feature, own = self.features[j], expanded[self.span(j)]
            if not feature.categories or np.isnan(own).any():
                values.append(float(own[0]))
                continue
            shares = feature.shares(own).clip(0)
            shares = shares / (shares.sum() or 1)
            first, *others = np.argsort(-shares, kind="stable")[:_LEVELS_NAMED]
            named = [first, *(k for k in others if shares[k] >= _WORTH_NAMING and len(shares) > 2)]
            words = ", ".join(f"{feature.categories[k]} {shares[k]:.0%}" for k in named)
            values.append(feature.categories[first] if shares[first] > 0.995 else words)
        return values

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
        return self.matrix.shape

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

    def cells(self) -> dict[str, Array]:
        """Each column by name: numbers, or a category's levels with None for a gap."""
        return {f.name: f.decoded(codes) for f, codes in zip(self.columns.features, self.array.T)}
