"""How the classes differ in each column by itself."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..distances.whitening import class_means
from ..engine import Array
from ..engine.chunks.rows import Rows

_BY_CHANCE = 2.0  # about as many deviations of a χ² as a difference must lie above its mean
_EMPHASIS = 1.5  # for each deviation by which a class lies apart; it costs 1% of the log loss
_MEASURED = 4096  # rows; enough for the classes' spreads, and more only cost time


@dataclass(frozen=True)
class Differences:
    """Of `rows` whose classes have these `counts` before any class weights."""

    rows: Rows
    counts: Array

    @property
    def shares(self) -> Array:
        return self.rows.class_weights / self.rows.total_weight

    @property
    def effective_share(self) -> float:
        """Of the rows. Weighted classes are worth fewer rows (Kish, 1965)."""
        return float(1 / (self.shares**2 / self.counts).sum() / self.counts.sum())

    @cached_property
    def _means(self) -> Array:
        return class_means(self.rows)

    def _beyond_chance(self, means: Array, variance: Array, counts: Array) -> Array:
        """The share of the `variance` that lies between the classes, less what chance gives."""
        shares = self.shares
        between = shares @ (means - shares @ means) ** 2 / np.where(variance > 0, variance, np.inf)
        freedom = max(int(np.count_nonzero(shares)) - 1, 1)
        chance = (shares * (1 - shares) / counts).sum() * (1 + _BY_CHANCE / np.sqrt(freedom))
        return np.clip(between - chance, 0, 1)

    def in_mean(self, variance: Array) -> Array:
        """For columns of this `variance`; from 0 to 1."""
        return self._beyond_chance(self._means, variance, self.counts)

    def in_spread(self) -> Array:
        """The same for the rows' absolute deviations from their class's mean (Levene, 1960)."""
        sample = self.rows.sample(_MEASURED)
        deviations = replace(sample, X=np.abs(sample.X - class_means(sample)[sample.y]))
        counts = self.counts * (len(sample) / len(self.rows))
        return self._beyond_chance(class_means(deviations), deviations.X.var(axis=0), counts)

    def emphasis(self, variance: Array) -> Array:
        """(classes, columns): high where a class lies apart from the other rows. Each column's
        root mean square is 1."""
        means = self._means
        shares = self.shares[:, None]
        from_others = np.abs(means - self.shares @ means) / np.maximum(1 - shares, 1e-12)
        apart = from_others / np.sqrt(np.where(variance > 0, variance, np.inf))
        is_evident = (self.in_mean(variance) > 0) & (shares > 0)
        emphasis = 1 + _EMPHASIS * np.where(is_evident, apart, 0)
        return emphasis / np.sqrt((emphasis**2).mean(axis=0))
