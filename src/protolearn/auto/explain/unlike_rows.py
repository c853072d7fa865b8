"""Noticing a row that breaks the pattern of the training rows, though each cell is in range.

Where columns are tied, as the channels of a spectrum or a length and a weight are, the rows lie
near a plane of fewer dimensions. A row's distance from that plane is its squared prediction error
(Jackson and Mudholkar, 1979).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...columns.coded import Columns
from ...columns.lowering import ProgramCells
from ...engine import Array
from ...engine.thinning import thinning
from ...program.formulas import less, total
from ...program.operations import Node, apply, joined

_MEASURED = 2000  # rows; enough to place the plane, and more only cost time
_MOST_COLUMNS = 2500  # every pair of them is compared, which bounds that matrix
_MOST_GAPS = 0.05  # of a column's cells; a row with a gap in any of them cannot be judged
_FEWEST_ROWS = 20  # fewer cannot both place the plane and measure the distances from it
_MOST_AXES = 40  # bounds the size of the model, and the work for each new row
_ROWS_FOR_AN_AXIS = 3  # with fewer, the axes would take up the noise too
_THIN = 0.05  # the variance of standardised columns along an axis that is left out of the plane
_FINEST = 1e-4  # a variance; below it lies rounding, which differs from one file to the next
_FOLDS = 3  # rows lie nearer to a plane that they have placed, so each is held out from it
_USUAL = 0.99  # of the rows that were held out; a few wild ones must not set the limit
_MARGIN = 4.0  # times their squared distance, so that ordinary new rows pass
_LEAST_LIMIT = 25.0  # five deviations along one thin axis


def plain_numbers(columns: Columns, names: Sequence[str]) -> Array:
    """Of the columns with these `names`, those that are read as a number and nothing else."""
    is_plain = [
        not feature.is_typed and feature.is_read and len(feature.expansion.names) == 1
        for feature in columns.features
    ]
    return np.flatnonzero(np.isin(columns.names, names) & is_plain)


def _thin_axes(Z: Array) -> tuple[Array, Array]:
    """The leading axes; and what a squared step counts for along each, and last off all of them.

    Along a wide axis it counts for nothing: a row may be as large or as small as it likes there.
    """
    _, sizes, axes = np.linalg.svd(Z, full_matrices=False)
    count = min(_MOST_AXES, len(Z) // _ROWS_FOR_AN_AXIS)
    variances = sizes**2 / len(Z)
    variances = np.r_[variances[:count], variances[count:].max(initial=0)]
    weights = 1 / (variances + _FINEST)
    weights[:-1][variances[:-1] > _THIN] = 0
    return axes[:count].T, weights


def _off_the_plane(Z: Array, axes: Array, weights: Array) -> Array:
    """The squared distance of each standardised row."""
    along_axes = (Z @ axes) ** 2
    off_all_axes = (Z**2).sum(axis=1) - along_axes.sum(axis=1)
    return along_axes @ weights[:-1] + off_all_axes * weights[-1]


def _limit_for(Z: Array) -> float:
    """The squared distance that is too much, by that of rows which did not place the plane."""
    folds = np.arange(len(Z)) % _FOLDS
    held_out = [_off_the_plane(Z[folds == k], *_thin_axes(Z[folds != k])) for k in range(_FOLDS)]
    return max(_MARGIN * float(np.quantile(np.concatenate(held_out), _USUAL)), _LEAST_LIMIT)


@dataclass(frozen=True)
class Pattern:
    """The plane of the standardised `cells`, and the squared distance from it that is too much."""

    cells: Array
    centre: Array
    deviation: Array
    axes: Array
    weights: Array
    limit: float

    @classmethod
    def of(cls, X: Array, cells: Array) -> "Pattern | None":
        """From those `cells` of the coded rows that are tied to another; None if none are."""
        cells = cells[:_MOST_COLUMNS]
        X = X[thinning(len(X), _MEASURED), cells].astype(float)
        is_full = np.isnan(X).mean(axis=0) < _MOST_GAPS
        cells = cells[is_full]
        X = X[:, is_full]
        X = X[~np.isnan(X).any(axis=1)]
        if len(X) < _FEWEST_ROWS or len(cells) < 2:
            return None
        centre = X.mean(axis=0)
        deviation = X.std(axis=0) + 1e-300
        Z = (X - centre) / deviation
        correlations = np.abs(Z.T @ Z / len(Z) - np.eye(len(cells)))
        is_tied = correlations.max(axis=0) > 1 - _THIN
        if not is_tied.any():
            return None
        Z = Z[:, is_tied]
        axes, weights = _thin_axes(Z)
        limit = _limit_for(Z)
        return cls(cells[is_tied], centre[is_tied], deviation[is_tied], axes, weights, limit)

    def is_broken(self, X: Array) -> Array:
        """For coded rows. One with a gap in these columns is not judged."""
        Z = (X[:, self.cells] - self.centre) / self.deviation
        return _off_the_plane(Z, self.axes, self.weights) > self.limit

    def lowered(self, cells: ProgramCells) -> Node:
        """`is_broken`, as part of a program."""
        values = [cells[j] for j in self.cells.tolist()]
        gaps = joined(value.is_gap for value in values)
        z = (joined(value.number for value in values) - self.centre) / self.deviation
        off = apply("square", z @ self.axes) @ (self.weights[:-1] - self.weights[-1])
        off += total(apply("square", z)) * self.weights[-1]
        is_complete = less(total(gaps), 0.5)
        return less(self.limit, off) * is_complete
