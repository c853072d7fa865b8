"""Filling a gap from the rest of its row, where the columns all but determine one another.

A model of a spectrum rests on small differences between neighbours, so a column's average in one
cell would throw its answer far off. The scales z are taken for Gaussian, with a few principal axes
and an even noise of variance ε (Tipping and Bishop, 1999). Their precision is then (I − U Uᵀ) / ε,
where U has each axis of variance λ at the length √(1 − ε / λ).
"""

from dataclasses import dataclass

import numpy as np

from ...engine import Array
from ...engine.thinning import thinned
from ...program.curve_gaps import fill_gaps

_MOST_AXES = 64  # bounds the size of the model, and the work for each gap
_ROWS_FOR_AN_AXIS = 3  # complete ones; with fewer, the axes would take up the noise too
_LARGEST_SIDE = 200  # of the matrix that is factored, which then takes a few milliseconds
_LEAST_NOISE = 1e-12  # of the largest variance; any less is lost in rounding
_DETERMINED = 0.05  # a column is, if the others leave no more than this share of its variance


def _principal_axes(z: Array, count: int) -> tuple[Array, Array, float]:
    """The `count` leading axes, their variances, and the mean variance along all others."""
    is_wide = z.shape[1] > len(z)
    variances, vectors = np.linalg.eigh((z @ z.T if is_wide else z.T @ z) / len(z))
    noise = max(variances[:-count].sum() / (z.shape[1] - count), _LEAST_NOISE * variances[-1])
    variances = variances[-count:].clip(noise)
    axes = vectors[:, -count:]
    if is_wide:
        axes = z.T @ axes / np.sqrt(len(z) * variances)
    return axes, variances, noise


@dataclass(frozen=True)
class Imputer:
    """How the scales go together."""

    centre: Array  # the mean of the complete rows
    axes: Array  # U: (scales, axes)

    @classmethod
    def among(cls, z: Array) -> "Imputer | None":
        """From complete rows; None if no column is determined by the rest."""
        if z.shape[1] > _LARGEST_SIDE:
            z = thinned(z, _LARGEST_SIDE)
        count = min(z.shape[1] - 1, len(z) // _ROWS_FOR_AN_AXIS, _MOST_AXES)
        if count < 1 or (z == z[0]).all():
            return None
        centre = z.mean(axis=0)
        axes, variances, noise = _principal_axes(z - centre, count)
        axes *= np.sqrt(1 - noise / variances)
        left = noise / (1 - (axes**2).sum(axis=1))  # the inverse of the precision's diagonal
        return cls(centre, axes) if (left < _DETERMINED * z.var(axis=0)).any() else None

    def fill(self, z: Array, is_gap: Array) -> None:
        """Overwrite the gaps of `z` with their means given the rest of their rows."""
        fill_gaps(z, is_gap, self.centre, self.axes)
