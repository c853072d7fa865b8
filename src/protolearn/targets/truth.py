"""What is known of a table's rows, and reading it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ..columns.coded import Coded
from ..columns.kinds.shared.anonymity import aggregated
from ..columns.kinds.shared.feature import Feature
from ..columns.span import Span
from ..columns.table import Table
from ..engine import Array
from ..runtime.errors import InputError
from .far import FarTargets


class Truth(NamedTuple):
    """What is known of some rows."""

    y: Array  # class indices, numbers, or 1.0 for an event
    spans: Array | None = None  # exposures, or follow-up times
    entries: Array | None = None  # when each row came to be at risk
    weights: Array | None = None  # with a mean of 1, if rows were sampled unequally

    @classmethod
    def joined(cls, blocks: Sequence["Truth"]) -> "Truth":
        y, *others = zip(*blocks)
        optional = (None if parts[0] is None else np.concatenate(parts) for parts in others)
        return cls(np.concatenate(y), *optional)

    def take(self, rows: Array | slice) -> "Truth":
        others = (None if part is None else part[rows] for part in self[1:])
        return Truth(self.y[rows], *others)

    @property
    def weight(self) -> Array:
        """The `weights`, or 1 for each row."""
        return np.ones(len(self.y)) if self.weights is None else self.weights

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))


@dataclass(frozen=True)
class TruthReader:
    """Reads a target's values from a table, and says what they hold.

    The values are floats, and NaN where a row has none.
    """

    feature: Feature
    span: Span | None
    weight: str | None  # the column of sampling weights

    def unweighted(self, table: Table) -> Truth:
        """Each row's value and span. A row without its span has no value."""
        y = self.feature.read(table, table[self.feature.name]).cells
        if self.span is None:
            return Truth(y)
        spans = self.span.read(table)
        return Truth(np.where(np.isnan(spans), np.nan, y), spans)

    def read(self, table: Table) -> Truth:
        """The truth of all rows. A row without a weight, or with one of 0, has no value."""
        truth = self.unweighted(table)
        weights = table.weights_from(self.weight)
        if weights is None:
            return truth
        y = np.where(weights > 0, truth.y, np.nan)
        if np.isnan(y).all():
            raise InputError("No row has both a target and a weight above 0.")
        return truth._replace(y=y, weights=weights / weights[~np.isnan(y)].mean())

    def known(self, table: Table) -> tuple[Array, Truth]:
        """The rows that have a value, and their truth."""
        truth = self.read(table)
        rows = np.flatnonzero(~np.isnan(truth.y))
        return rows, truth.take(rows)

    def weights_in(self, table: Table) -> Array:
        """Those of its column of weights, or else those that the file gives its rows."""
        weights = table.weights_from(self.weight)
        return np.ones(len(table)) if weights is None else weights

    def cells(self, table: Table) -> pl.Series:
        """The column as it is shown beside results."""
        return table[self.feature.name].text

    def public(self, truth: Truth, units: Array | None) -> Truth:
        """The truth, with each number as the mean of those of five rows or `units`."""
        return truth._replace(y=aggregated(truth.y, units))

    def outcome_groups(self, truth: Truth) -> dict[str, Array]:
        """The rows by their outcome, as masks; none, if that is a number."""
        return {}

    def events(self, truth: Truth) -> int | None:
        """How many rows had the rarest outcome that is predicted; None for a number."""
        return None

    def far_values(self, y: Array, X: Coded) -> FarTargets | None:
        """The values that will weigh little in training; None if this kind weighs all alike."""
        return None
