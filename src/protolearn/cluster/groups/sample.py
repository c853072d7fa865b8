"""The rows on which groups are chosen."""

from dataclasses import dataclass, replace

import numpy as np

from ...columns.detect.far_values import tame_part
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...fitting.order import Order
from ...runtime.privacy import FEWEST_ROWS

MOST_ROWS = 4096  # bounds the search's time; a group of one row in a hundred still has 40
_LEAST_GAP = 0.3  # of a column's range; far values leave such a gap, so only then are they sought
_GRAIN_OF_A_LEVEL = 2**0.5  # as far as two levels lie apart, since they differ in two columns
_FEWEST_VALUES = 16  # a column with fewer is counted or graded, so its rows are equal by chance


@dataclass(frozen=True)
class Sample:
    """Rows `X` that are the same, and in the same order, for every shuffled copy of a table."""

    X: Array
    lines: Array  # where each stands among all rows
    grains: Array  # how coarsely each cell was measured
    draws: Array  # a number between 0 and 1 for each cell, which is the same for every seed
    columns: Array  # the order of the columns, which follows from their cells
    levels: Array  # for each column, the count of its category's levels, or 0
    is_censored: bool = False  # whether a heap at a column's end is taken for a tail that was cut

    @classmethod
    def of(cls, rows: Rows, levels: Array) -> "Sample":
        order = Order.of(rows)
        lines = order.evenly(rows.weight, MOST_ROWS)
        X = np.asarray(rows.take(lines).X, np.float64)
        kept = _without_copies(X)
        X = _drawn_in(X[kept])
        lines = lines[kept]
        draws = np.random.default_rng(0).random(X.shape)[:, np.argsort(order.columns)]
        grains = _grains(X) * np.where(levels > 2, _GRAIN_OF_A_LEVEL, 1)
        return cls(
            X=X, lines=lines, grains=grains, draws=draws, columns=order.columns, levels=levels
        )

    def __len__(self) -> int:
        return len(self.X)

    def take(self, rows: Array) -> "Sample":
        return replace(
            self,
            X=self.X[rows],
            lines=self.lines[rows],
            grains=self.grains[rows],
            draws=self.draws[rows],
        )


def _drawn_in(X: Array) -> Array:
    """Far values would squeeze the rest of their column. Enough of them for a group come to lie
    between one and two ranges beyond its edge, and fewer on that edge."""
    ordered = np.sort(X, axis=0)
    X = X.copy()
    steps = np.nan_to_num(np.diff(ordered, axis=0))
    has_gap = steps.max(axis=0, initial=0) > _LEAST_GAP * steps.sum(axis=0)
    for j in np.flatnonzero(has_gap):
        low, high = tame_part(ordered[~np.isnan(ordered[:, j]), j])[[0, -1]]
        for edge, side in ((low, -1), (high, 1)):
            beyond = side * (X[:, j] - edge)
            is_far = beyond > 0
            if is_far.sum() < FEWEST_ROWS:
                X[is_far, j] = edge
            else:
                departures = (beyond[is_far] - np.median(beyond[is_far])) / (high - low)
                X[is_far, j] = edge + side * (high - low) * (1.5 + departures.clip(-0.5, 0.5))
    return X


def _grains(X: Array) -> Array:
    """The step to the nearest other value of a cell's column if several rows share its value, and
    else 0."""
    steps = np.diff(np.sort(X, axis=0), axis=0)
    grains = np.zeros(X.shape)
    for j in np.flatnonzero((steps == 0).any(axis=0) & (steps > 0).any(axis=0)):
        values, index, counts = np.unique(X[:, j], return_inverse=True, return_counts=True)
        between = np.diff(values, prepend=np.nan, append=np.nan)
        nearest = np.fmin(between[:-1], between[1:])
        grains[:, j] = np.nan_to_num(np.where(counts > 1, nearest, 0))[index]
    return grains


def _without_copies(X: Array) -> Array:
    """Where a column tells most rows apart, equal rows are one measurement that was entered or
    weighted several times, and would pass for a tight group. A usual row then stays once."""
    differs = ((X[1:] != X[:-1]) & ~(np.isnan(X[1:]) & np.isnan(X[:-1]))).any(axis=1)
    firsts = np.flatnonzero(np.r_[True, differs])
    counts = np.diff(firsts, append=len(X))
    usual = int(np.median(counts))
    if usual == 1:
        return np.arange(len(X))
    rises = np.diff(np.sort(X[firsts], axis=0), axis=0) > 0
    most_values = 1 + rises.sum(axis=0).max()  # that any one column has
    if most_values < max(len(firsts) / 2, _FEWEST_VALUES):
        return np.arange(len(X))
    return firsts.repeat(np.maximum(counts // usual, 1))
