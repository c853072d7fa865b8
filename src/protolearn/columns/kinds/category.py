"""A column of categories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import ClassVar

import numpy as np
import polars as pl
from scipy import sparse

from ...engine import Array
from ...program.formulas import Value, equal, less
from ...program.operations import Cell
from ...runtime.privacy import FEWEST_ROWS
from ..cells.column import Column
from ..cells.words import words_of
from .shared.anonymity import support
from .shared.aspects import Aspect, of_choices, put_cell
from .shared.derivations import NO_TOKEN, BagSum, Derived, bag_matrix, presence
from .shared.distribution import FEWEST_JUDGED, Distribution
from .shared.feature import (
    Checks,
    Evidence,
    Expansion,
    Feature,
    Lowering,
    Read,
    Summary,
    TableView,
    Unused,
)
from .shared.tokens import slots_of, token_scores

_LEVELS_NAMED = 3  # more would not fit into a table's cell
_WORTH_NAMING = 0.15  # the share from which a second or third level is named
AS_GOOD_AS_ALL = 0.995  # a larger share would be printed as 100%
_FEW = 24  # levels, such as the treatments of an experiment, which are all kept
_MANY = 200  # levels; from here on they act through scores, as those of `Names` do


@dataclass(frozen=True)
class Category(Feature):
    """Its cell is the index of its level."""

    kind: ClassVar = "category"
    words_for_gaps: ClassVar[str] = "empty"  # before their share of some rows

    categories: tuple[str, ...]

    @classmethod
    def of(cls, table: TableView, column: Column) -> "Category":
        counts = column.categories.drop_nulls().rename("level").value_counts().sort("level")
        if len(counts) > _FEW and not column.is_settled:  # a rare one may be a name or an address
            counts = counts.filter(pl.col("count") >= FEWEST_ROWS)
        present = counts["level"].to_list()
        listed = {level: rank for rank, level in enumerate(column.levels)}
        levels = tuple(sorted(present, key=lambda level: listed.get(level, len(listed))))
        seen = Distribution.of_levels(column.codes(levels)[0], len(levels))
        return cls(column.name, levels, seen=seen)

    @property
    def levels(self) -> tuple[str, ...]:
        return self.categories

    def read(self, table: TableView, column: Column) -> Read:
        return Read(*column.codes(self.categories))

    def decoded(self, cells: Array) -> Array:
        return np.array([*self.categories, None], object)[np.nan_to_num(cells, nan=-1).astype(int)]

    def shown(self, cell: Array | float) -> str:
        return self.categories[int(cell)]

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        if len(self.categories) < _MANY:
            return
        of_levels = _bags_of(self.categories)
        slots = np.nan_to_num(evidence.X[:, [at]], nan=NO_TOKEN)
        rows = bag_matrix(slots, len(self.categories), is_scaled=False)
        scores = token_scores(rows @ of_levels, evidence)
        if scores is None:
            return
        step = BagSum(np.array([at]), of_levels @ scores.table, is_scaled=False)
        names = ("like levels",) * scores.table.shape[1]
        # Beside the levels' own effects, such scores would give each row's target away.
        yield presence(at)
        yield Derived(step, names, out_of_fold=scores.out_of_fold)

    def anonymous(self, cells: Array, units: Array | None) -> tuple[Feature, Array]:
        count = len(self.categories)
        level_or_gap = np.nan_to_num(cells, nan=count)
        is_kept = support(level_or_gap, units, count + 1)[:-1] >= FEWEST_ROWS
        if is_kept.sum() < 2:
            return Unused(self.name), np.full(len(cells), np.nan)
        new_index = np.r_[np.where(is_kept, is_kept.cumsum() - 1, np.nan), np.nan]
        cells = new_index[level_or_gap.astype(int)]
        levels = tuple(compress(self.categories, is_kept))
        return Category(self.name, levels, seen=Distribution.of_levels(cells, len(levels))), cells

    @property
    def expansion(self) -> Expansion:
        return _CategoryExpansion(self)

    @property
    def summary(self) -> Summary:
        return _CategorySummary(self)

    @property
    def lowering(self) -> Lowering:
        return _CategoryLowering(self)

    @property
    def checks(self) -> Checks:
        return _CategoryChecks(self)


def _bags_of(levels: Sequence[str]) -> sparse.csr_array:
    """(levels, tokens): each level is a token, and so is each word that several levels have."""
    words = words_of(pl.Series(levels, dtype=pl.String), with_pairs=False)
    shared = words.explode().drop_nulls().value_counts().filter(pl.col("count") > 1)
    vocabulary = sorted(shared.to_series())
    width = int(words.list.len().fill_null(0).to_numpy().max(initial=1))
    slots = slots_of(words, vocabulary, width)
    word_tokens = np.where(slots < 0, NO_TOKEN, slots + len(levels))
    tokens = np.hstack([np.arange(len(levels))[:, None], word_tokens])
    return bag_matrix(tokens, len(levels) + len(vocabulary), is_scaled=True)


class _CategoryExpansion(Expansion):
    """A 0/1 column for each level, or a single one if there are two."""

    @property
    def names(self) -> list[str]:
        levels = self.feature.levels
        flagged = levels[1:] if len(levels) == 2 else levels
        return [f"{self.feature.name} = {level}" for level in flagged]

    @property
    def share_names(self) -> list[str]:
        return list(self.feature.levels)

    @property
    def is_identity(self) -> bool:
        return len(self.feature.levels) <= 2

    def expand(self, cells: Array) -> Array:
        if self.is_identity:
            return cells[:, None]
        flags = (cells[:, None] == np.arange(len(self.feature.levels), dtype=float)).astype(float)
        flags[np.isnan(cells)] = np.nan
        return flags

    def contract(self, expanded: Array) -> Array:
        shares = self.shares(expanded)
        return np.where(np.isnan(shares).any(axis=1), np.nan, shares.argmax(axis=1))

    def shares(self, expanded: Array) -> Array:
        if len(self.feature.levels) == 2:
            return np.concatenate([1 - expanded, expanded], axis=-1)
        return expanded

    def lowered(self, cell: Value) -> list[Value]:
        if self.is_identity:
            return [cell]
        return [Value(equal(cell.number, k), cell.is_gap) for k in range(len(self.feature.levels))]


class _CategorySummary(Summary):
    feature: Category

    def readable(self, expanded: Array) -> float | str:
        if np.isnan(expanded).any():
            return np.nan
        shares = self.feature.expansion.shares(expanded).clip(0)
        return self._commonest(shares / (shares.sum() or 1))

    def typical(self, cells: Array, weight: Array, everyone: Array) -> tuple[Array, Array]:
        counts = self._counts(cells, weight)[:-1]
        if not counts.any():
            counts = self._counts(everyone)[:-1] + 1e-300
        shares = counts / counts.sum()
        expanded = shares[1:] if len(shares) == 2 else shares
        return np.array([shares.argmax()], float), expanded

    def usual(self, cells: Array, everyone: Array) -> str | None:
        levels = self.feature.levels
        shares = self._counts(cells) / len(cells)
        if shares.argmax() == len(levels):
            return f"{self.feature.words_for_gaps} {shares[-1]:.0%}"
        overall = self._counts(everyone) / len(everyone)
        favoured = (shares - overall)[:-1].argmax()
        if shares[favoured] > overall[favoured] + _WORTH_NAMING:
            return f"{levels[favoured]} {shares[favoured]:.0%} (overall {overall[favoured]:.0%})"
        return self._commonest(shares[:-1])

    def aspects(self, at: int, X: Array, features: Sequence[Feature]) -> Iterator[Aspect]:
        shares = self._counts(X[:, at])[:-1] / len(X)
        if shares.any():
            yield of_choices("", shares, partial(put_cell, at), self.feature.shown)

    def _commonest(self, shares: Array) -> str:
        levels = self.feature.levels
        first, *others = np.argsort(-shares, kind="stable")[:_LEVELS_NAMED]
        if shares[first] > AS_GOOD_AS_ALL:
            return levels[first]
        named = [first]
        if len(shares) > 2:
            named += [level for level in others if shares[level] >= _WORTH_NAMING]
        return ", ".join(f"{levels[level]} {shares[level]:.0%}" for level in named)

    def _counts(self, cells: Array, weight: Array | None = None) -> Array:
        """Of each level, and last of the gaps."""
        count = len(self.feature.levels)
        return np.bincount(np.nan_to_num(cells, nan=count).astype(int), weight, count + 1)


class _CategoryLowering(Lowering):
    def cell(self) -> Value:
        levels = self.feature.levels
        index = Cell(self.feature.name, "level", levels)
        return Value(index, less(len(levels) - 0.5, index))

    def form_field(self) -> dict[str, object]:
        return {"levels": self.feature.levels}


class _CategoryChecks(Checks):
    def trouble(self, column: Column, cells: Array, is_leading: bool) -> str | None:
        """Only in a leading column, as another clinic brings its own sites and doctors."""
        if not is_leading or len(cells) < FEWEST_JUDGED:
            return None
        _, unseen = column.codes(self.feature.levels)
        if sum(unseen.values()) > (~np.isnan(cells)).sum():
            return "mostly has categories that training has not"
        return None
