"""Rows that come from a few samples, such as cells from donors. The samples are the units."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
import scipy

from ...columns.cells.column import Column
from ...engine import Array
from ...io.column_names import unique_names
from .known_labels import KnownLabel

_FEWEST = 3  # samples, for a test
_MOST_PERMUTED = 8  # samples; with so few, the usual p-value of a correlation is too small


class Comparison(NamedTuple):
    """Whether each group's share of a sample depends on a label.

    `shares` has a row for each unit, and `values` its label. A unit is a sample, or its rows with
    one label where the samples have several. `p_values` are corrected by Holm's method.
    """

    test: str
    shares: Array
    values: Array
    p_values: Array


def holm(p_values: Array) -> Array:
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)[np.argsort(order)]


def _spearman(shares: Array, values: Array) -> float:
    if len(values) > _MOST_PERMUTED:
        return float(scipy.stats.spearmanr(shares, values).pvalue)
    every_order = scipy.stats.PermutationMethod(np.inf)
    ranks = scipy.stats.rankdata(shares), scipy.stats.rankdata(values)
    return float(scipy.stats.pearsonr(*ranks, method=every_order).pvalue)


def _between(shares: Array, values: Array, are_classes: bool) -> tuple[str, Array]:
    if not are_classes:
        return "Spearman's rank correlation", np.array([_spearman(of, values) for of in shares.T])
    parts = [shares[values == value] for value in np.unique(values)]
    if len(parts) == 2:
        # One group at a time, or a tie in one would take the exact test from all.
        each = zip(parts[0].T, parts[1].T)
        return "the Mann–Whitney test", np.array(
            [scipy.stats.mannwhitneyu(*two).pvalue for two in each]
        )
    return "the Kruskal–Wallis test", scipy.stats.kruskal(*parts).pvalue


def _paired(shares: Array) -> tuple[str, Array]:
    """`shares` is (samples, labels, groups)."""
    if shares.shape[1] == 2:
        return "Wilcoxon's signed-rank test", scipy.stats.wilcoxon(
            shares[:, 0] - shares[:, 1]
        ).pvalue
    return "Friedman's test", scipy.stats.friedmanchisquare(*shares.swapaxes(0, 1)).pvalue


@dataclass(frozen=True)
class Samples:
    """The sample of each row, as its `index` among the `names` in a `column`; −1 for none."""

    column: str
    names: list[str]
    index: Array
    groups: Array
    count: int  # of groups
    all_counts: Array | None = None  # as `counts`, where the rows here are only some of all

    @classmethod
    def of(cls, column: Column, groups: Array, count: int) -> "Samples":
        names = column.categories.drop_nulls().unique(maintain_order=True).to_list()
        index = np.nan_to_num(column.codes(names)[0], nan=-1).astype(int)
        return cls(column.name, names, index, groups, count)

    def of_all(self, names: pl.Series, groups: Array, rows: Array) -> "Samples":
        """With the counts of a whole table, in which each sample has so many `rows` in a group."""
        known = list(dict.fromkeys([*self.names, *names.unique(maintain_order=True)]))
        index = names.cast(pl.String).cast(pl.Enum(known)).to_physical().to_numpy()
        counts = np.zeros((len(known), self.count), int)
        np.add.at(counts, (index, groups), rows)
        return replace(self, names=known, all_counts=counts)

    def _counts(self, rows: Array, units: Array, size: int) -> Array:
        cells = units * self.count + self.groups[rows]
        return np.bincount(cells, minlength=size * self.count).reshape(size, self.count)

    @cached_property
    def counts(self) -> Array:
        """(samples, groups)."""
        if self.all_counts is not None:
            return self.all_counts
        rows = np.flatnonzero(self.index >= 0)
        return self._counts(rows, self.index[rows], len(self.names))

    @property
    def units(self) -> Array:
        """For intervals: a row without a sample is one by itself."""
        return np.where(self.index < 0, len(self.names) + np.arange(len(self.index)), self.index)

    def _of_each(self, label: KnownLabel) -> Array | None:
        """Each sample's value of the label, or NaN; None if a sample has several."""
        index = self.index[label.rows]
        values = np.full(len(self.names) + 1, np.nan)
        values[index] = label.y
        return values[:-1] if (values[index] == label.y)[index >= 0].all() else None

    def compared(self, label: KnownLabel) -> Comparison | None:
        """None where too few samples can be compared."""
        with (
            np.errstate(invalid="ignore", divide="ignore"),
            warnings.catch_warnings(action="ignore"),
        ):
            if (values := self._of_each(label)) is not None:
                counts, values = self.counts[~np.isnan(values)], values[~np.isnan(values)]
                if len(values) < _FEWEST or np.ptp(values) == 0:
                    return None
                shares = counts / counts.sum(axis=1, keepdims=True)
                test, p = _between(shares, values, label.has_classes)
            elif classes := len(label.target.classes):
                has_sample = self.index[label.rows] >= 0
                rows, y = label.rows[has_sample], label.y[has_sample]
                counts = self._counts(
                    rows, self.index[rows] * classes + y, len(self.names) * classes
                )
                shares = (counts / counts.sum(axis=1, keepdims=True)).reshape(
                    -1, classes, self.count
                )
                if len(shares := shares[np.isfinite(shares).all(axis=(1, 2))]) < _FEWEST:
                    return None
                (test, p), values = _paired(shares), np.tile(np.arange(classes), len(shares))
            else:
                return None
        return Comparison(
            test, shares.reshape(-1, self.count), values, holm(np.nan_to_num(p, nan=1))
        )

    def frame(self, labels: list[KnownLabel], noun: str) -> pl.DataFrame:
        """A row for each sample: its labels, and its share of each group."""
        cells = [(self.column, pl.Series(self.names)), ("rows", pl.Series(self.counts.sum(axis=1)))]
        for label in labels:
            if (values := self._of_each(label)) is not None:
                decoded = label.target.feature.decoded(values)
                cells.append((label.target.name, pl.Series(decoded.tolist(), nan_to_null=True)))
        shares = (self.counts / self.counts.sum(axis=1, keepdims=True)).round(6)
        cells += [(f"{noun}_{j}", pl.Series(of_group)) for j, of_group in enumerate(shares.T)]
        return pl.DataFrame(
            dict(zip(unique_names([name for name, _ in cells]), (column for _, column in cells)))
        )
