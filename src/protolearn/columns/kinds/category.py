"""A column of categories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import ClassVar

import numpy as np
import polars as pl

from ...engine import Array
from ...program.formulas import Value, equal, less
from ...program.operations import Cell
from ...runtime.privacy import FEWEST_ROWS
from ..cells.column import Column
from ..cells.words import words_of
from ..table import Table
from .anonymity import support
from .aspects import Aspect, of_choices, put_cell
from .derivations import NO_TOKEN, BagSum, Cut, Derived, bag_matrix
from .distribution import Distribution
from .feature import Evidence, Feature, Read, Unused
from .tokens import slots_of, token_scores

_LEVELS_NAMED = 3
_WORTH_NAMING = 0.15  # the share from which a second or third level is named
_FEWEST_JUDGED = 5  # rows of a new table
_FEW = 24  # levels, such as the treatments of an experiment, which are all kept
_MANY = 200  # levels; from here on they act through scores, as the levels of `names` do


@dataclass(frozen=True)
class Category(Feature):
    """Its cell is the index of its level. Expanded, it is a 0/1 column for each level, or a single
    one if there are two."""

    kind: ClassVar = "category"
    words_for_gaps: ClassVar[str] = "empty"  # before their share of some rows

    categories: tuple[str, ...]

    @classmethod
    def of(cls, table: Table, column: Column) -> "Category":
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

    @property
    def share_names(self) -> list[str]:
        return list(self.categories)

    @property
    def names(self) -> list[str]:
        shown = self.categories[1:] if len(self.categories) == 2 else self.categories
        return [f"{self.name} = {category}" for category in shown]

    @property
    def is_usable(self) -> bool:
        return len(self.categories) > 1 or (self.seen is not None and not self.seen.gaps)

    @property
    def is_its_own_expansion(self) -> bool:
        return len(self.categories) <= 2

    def read(self, table: Table, column: Column) -> Read:
        return Read(*column.codes(self.categories))

    def as_it_is(self, value: object) -> float | None:
        return (
            self.categories.index(value)
            if isinstance(value, str) and value in self.categories
            else None
        )

    def expand(self, cells: Array) -> Array:
        if self.is_its_own_expansion:
            return cells[:, None]
        flags = (cells[:, None] == np.arange(len(self.categories), dtype=float)).astype(float)
        flags[np.isnan(cells)] = np.nan
        return flags

    def contract(self, expanded: Array) -> Array:
        shares = self.shares(expanded)
        return np.where(np.isnan(shares).any(axis=1), np.nan, shares.argmax(axis=1))

    def shares(self, expanded: Array) -> Array:
        if len(self.categories) == 2:
            return np.concatenate([1 - expanded, expanded], axis=-1)
        return expanded

    def decoded(self, cells: Array) -> Array:
        return np.array([*self.categories, None], object)[np.nan_to_num(cells, nan=-1).astype(int)]

    def shown(self, cell: Array | float) -> str:
        return self.categories[int(cell)]

    def readable(self, expanded: Array) -> float | str:
        if np.isnan(expanded).any():
            return np.nan
        shares = self.shares(expanded).clip(0)
        return self._commonest(shares / (shares.sum() or 1))

    def _commonest(self, shares: Array) -> str:
        first, *others = np.argsort(-shares, kind="stable")[:_LEVELS_NAMED]
        if shares[first] > 0.995:
            return self.categories[first]
        named = [first, *(k for k in others if shares[k] >= _WORTH_NAMING and len(shares) > 2)]
        return ", ".join(f"{self.categories[k]} {shares[k]:.0%}" for k in named)

    def _counts(self, cells: Array, weight: Array | None = None) -> Array:
        """Of each level, and last of the gaps."""
        count = len(self.categories)
        return np.bincount(np.nan_to_num(cells, nan=count).astype(int), weight, count + 1)

    def typical(self, cells: Array, weight: Array, everyone: Array) -> tuple[Array, Array]:
        counts = self._counts(cells, weight)[:-1]
        counts = counts if counts.any() else self._counts(everyone)[:-1] + 1e-300
        shares = counts / counts.sum()
        return np.array([shares.argmax()], float), shares[int(len(shares) == 2) :]

    def usual(self, cells: Array, everyone: Array) -> str | None:
        shares = self._counts(cells) / len(cells)
        if shares.argmax() == len(self.categories):
            return f"{self.words_for_gaps} {shares[-1]:.0%}"
        overall = self._counts(everyone) / len(everyone)
        if shares[k := (shares - overall)[:-1].argmax()] > overall[k] + _WORTH_NAMING:
            return f"{self.categories[k]} {shares[k]:.0%} (overall {overall[k]:.0%})"
        return self._commonest(shares[:-1])

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        if len(self.categories) < _MANY:
            return
        words = words_of(pl.Series(self.categories, dtype=pl.String), with_pairs=False)
        shared = words.explode().drop_nulls().value_counts().filter(pl.col("count") > 1)
        vocabulary = sorted(shared.to_series())
        width = int(words.list.len().fill_null(0).to_numpy().max(initial=1))
        level_index = np.arange(len(self.categories))[:, None]
        slots = slots_of(words, vocabulary, width)
        tokens = np.hstack([level_index, np.where(slots < 0, NO_TOKEN, slots + len(level_index))])
        of_levels = bag_matrix(tokens, len(level_index) + len(vocabulary), True)
        rows = bag_matrix(np.nan_to_num(evidence.X[:, [at]], nan=NO_TOKEN), len(level_index), False)
        if (scores := token_scores(rows @ of_levels, evidence)) is not None:
            step = BagSum(np.array([at]), of_levels @ scores.table, False)
            names = ("like levels",) * scores.table.shape[1]
            # Beside the levels' own effects, such scores would give each row's target away.
            yield Derived(Cut(at, np.empty(0)), ("empty or not",), 1, replaces=True)
            yield Derived(step, names, out_of_fold=scores.out_of_fold)

    def aspects(self, at: int, X: Array, features: Sequence[Feature]) -> Iterator[Aspect]:
        if (shares := self._counts(X[:, at])[:-1] / len(X)).any():
            yield of_choices("", shares, partial(put_cell, at), self.shown)

    def lowered(self) -> Value:
        index = Cell(self.name, "level", self.categories)
        return Value(index, less(len(self.categories) - 0.5, index))

    def lowered_expansion(self, cell: Value) -> list[Value]:
        if self.is_its_own_expansion:
            return [cell]
        return [Value(equal(cell.number, k), cell.is_gap) for k in range(len(self.categories))]

    def form_field(self) -> dict[str, object]:
        return {"levels": self.categories}

    def anonymous(self, cells: Array, units: Array | None) -> tuple[Feature, Array]:
        count = len(self.categories)
        is_kept = support(np.nan_to_num(cells, nan=count), units, count + 1)[:-1] >= FEWEST_ROWS
        if is_kept.sum() < 2:
            return Unused(self.name), np.full(len(cells), np.nan)
        index = np.r_[np.where(is_kept, is_kept.cumsum() - 1, np.nan), np.nan]
        cells = index[np.nan_to_num(cells, nan=count).astype(int)]
        levels = tuple(compress(self.categories, is_kept))
        return Category(self.name, levels, seen=Distribution.of_levels(cells, len(levels))), cells

    def trouble(self, column: Column, cells: Array, is_leading: bool) -> str | None:
        """Only in a leading column, as another clinic brings its own sites and doctors."""
        if not is_leading or len(cells) < _FEWEST_JUDGED:
            return None
        is_new = sum(column.codes(self.categories)[1].values()) > (~np.isnan(cells)).sum()
        return "mostly has categories that training has not" if is_new else None
