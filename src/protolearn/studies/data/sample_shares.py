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

_FEWEST = 3  # samples; with two, no rank test can show anything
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
    """Corrected for their number, by Holm's step-down method."""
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
    """The test's name, and each group's p-value. `shares` is (samples, groups)."""
    if not are_classes:
        p_values = [_spearman(of_group, values) for of_group in shares.T]
        return "Spearman's rank correlation", np.array(p_values)
    parts = [shares[values == value] for value in np.unique(values)]
    if len(parts) == 2:
        # One group at a time, or a tie in one would take the exact test from all.
        pairs = zip(parts[0].T, parts[1].T)
        p_values = [scipy.stats.mannwhitneyu(first, second).pvalue for first, second in pairs]
        return "the Mann–Whitney test", np.array(p_values)
    return "the Kruskal–Wallis test", scipy.stats.kruskal(*parts).pvalue


def _paired(shares: Array) -> tuple[str, Array]:
    """The same, where `shares` is (samples, labels, groups)."""
    if shares.shape[1] == 2:
        differences = shares[:, 0] - shares[:, 1]
        return "Wilcoxon's signed-rank test", scipy.stats.wilcoxon(differences).pvalue
    return "Friedman's test", scipy.stats.friedmanchisquare(*shares.swapaxes(0, 1)).pvalue


def _shares(counts: Array) -> Array:
    return counts / counts.sum(axis=1, keepdims=True)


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
        values = np.full(len(self.names) + 1, np.nan)  # the last is for rows without a sample
        values[index] = label.y
        return values[:-1] if (values[index] == label.y)[index >= 0].all() else None

    def compared(self, label: KnownLabel) -> Comparison | None:
        """None where too few samples can be compared."""
        with (
            np.errstate(invalid="ignore", divide="ignore"),
            warnings.catch_warnings(action="ignore"),
        ):
            values = self._of_each(label)
            if values is not None:
                return self._between_samples(values, label.has_classes)
            return self._within_samples(label) if label.has_classes else None

    def _between_samples(self, values: Array, are_classes: bool) -> Comparison | None:
        """Where each sample has one of the `values`, or NaN."""
        is_known = ~np.isnan(values)
        values = values[is_known]
        if len(values) < _FEWEST or np.ptp(values) == 0:
            return None
        shares = _shares(self.counts[is_known])
        test, p_values = _between(shares, values, are_classes)
        return Comparison(test, shares, values, holm(np.nan_to_num(p_values, nan=1)))

    def _within_samples(self, label: KnownLabel) -> Comparison | None:
        """Among the samples that have rows of every class."""
        classes = len(label.target.classes)
        has_sample = self.index[label.rows] >= 0
        rows = label.rows[has_sample]
        units = self.index[rows] * classes + label.y[has_sample]
        counts = self._counts(rows, units, len(self.names) * classes)
        shares = _shares(counts).reshape(-1, classes, self.count)
        shares = shares[np.isfinite(shares).all(axis=(1, 2))]
        if len(shares) < _FEWEST:
            return None
        test, p_values = _paired(shares)
        return Comparison(
            test,
            shares=shares.reshape(-1, self.count),
            values=np.tile(np.arange(classes), len(shares)),
            p_values=holm(np.nan_to_num(p_values, nan=1)),
        )

    def frame(self, labels: list[KnownLabel], noun: str) -> pl.DataFrame:
        """A row for each sample: its labels, and its share of each group."""
        cells = [(self.column, pl.Series(self.names)), ("rows", pl.Series(self.counts.sum(axis=1)))]
        for label in labels:
            if (values := self._of_each(label)) is not None:
                decoded = label.target.feature.decoded(values)
                cells.append((label.target.name, pl.Series(decoded.tolist(), nan_to_null=True)))
        shares = _shares(self.counts).round(6)
        cells += [(f"{noun}_{j}", pl.Series(of_group)) for j, of_group in enumerate(shares.T)]
        names, columns = zip(*cells)
        return pl.DataFrame(dict(zip(unique_names(list(names)), columns)))
