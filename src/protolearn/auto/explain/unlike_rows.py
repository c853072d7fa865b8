"""Noticing a row that breaks the pattern of the training rows, though each cell is in range.

Where columns are tied, as the channels of a spectrum or a length and a weight are, the rows lie
near a plane of fewer dimensions. A row's distance from that plane is its squared prediction error
(Jackson and Mudholkar, 1979).
"""

from dataclasses import dataclass

import numpy as np

from ...columns.lowering import ProgramCells
from ...engine import Array
from ...engine.thinning import thinning
from ...program.formulas import less, total
from ...program.operations import Node, apply, joined

_MEASURED = 2000  # rows
_MOST_COLUMNS = 2500
_FEWEST_ROWS = 20
_MOST_AXES = 40
_THIN = 0.05  # the variance of standardised columns along an axis that is left out of the plane

_FINEST = 1e-4  # a variance; below it lies rounding, which differs from one file to the next
_USUAL = 0.99  # of the rows that were held out from the plane
_MARGIN = 4.0  # a row must have this many times their squared distance

_LEAST_LIMIT = 25.0  # five deviations along one thin axis


def _thin_axes(Z: Array) -> tuple[Array, Array]:
    """The leading axes; and what a squared step counts for along each, and last off all of them.

    Along a wide axis it counts for nothing: a row may be as large or as small as it likes there.
    """
    _, sizes, axes = np.linalg.svd(Z, full_matrices=False)
    count, variances = min(_MOST_AXES, len(Z) // 3), sizes**2 / len(Z)
    variances = np.r_[variances[:count], variances[count:].max(initial=0)]
    weights = 1 / (variances + _FINEST)
    weights[:-1] *= variances[:-1] <= _THIN
    return axes[:count].T, weights


def _off(Z: Array, axes: Array, weights: Array) -> Array:
    squares = (Z @ axes) ** 2
    return squares @ weights[:-1] + ((Z**2).sum(axis=1) - squares.sum(axis=1)) * weights[-1]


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
        X = X[thinning(len(X), _MEASURED), cells[:_MOST_COLUMNS]].astype(float)
        is_full = np.isnan(X).mean(axis=0) < 0.05
        cells, X = cells[:_MOST_COLUMNS][is_full], X[:, is_full]
        X = X[~np.isnan(X).any(axis=1)]
        if len(X) < _FEWEST_ROWS or len(cells) < 2:
            return None
        centre, deviation = X.mean(axis=0), X.std(axis=0) + 1e-300
        Z = (X - centre) / deviation
        likeness = np.abs(Z.T @ Z / len(Z) - np.eye(len(cells)))
        is_tied = likeness.max(axis=0) > 1 - _THIN
        if not is_tied.any():
            return None
        Z, part = Z[:, is_tied], np.arange(len(Z)) % 3
        held = np.concatenate([_off(Z[part == k], *_thin_axes(Z[part != k])) for k in range(3)])
        limit = max(_MARGIN * float(np.quantile(held, _USUAL)), _LEAST_LIMIT)
        return cls(cells[is_tied], centre[is_tied], deviation[is_tied], *_thin_axes(Z), limit)

    def is_broken(self, X: Array) -> Array:
        """For coded rows. One with a gap in these columns is not judged."""
        return (
            _off((X[:, self.cells] - self.centre) / self.deviation, self.axes, self.weights)
            > self.limit
        )

    def lowered(self, cells: ProgramCells) -> Node:
        """`is_broken`, as part of a program."""
        x, gaps = map(joined, zip(*(cells[j] for j in self.cells.tolist())))
        z = (x - self.centre) / self.deviation
        off = apply("square", z @ self.axes) @ (self.weights[:-1] - self.weights[-1])
        off += total(apply("square", z)) * self.weights[-1]
        return less(self.limit, off) * less(total(gaps), 0.5)
