"""How rows lie about their prototypes: one Gaussian shape, which all prototypes share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from ..engine import Array
from ..runtime.privacy import FEWEST_ROWS

_MOST_AXES = 16  # a row with gaps solves a system of this size
_REFILLS = 3  # rounds of EM for the training rows' gaps; further ones change little
_LEAST_FREEDOM = 0.1  # a column that the prototypes tell exactly is still some evidence
_LEAST_SHRINKAGE = 0.01  # of the correlations, so that an exact tie between columns stays finite


class Matched(NamedTuple):
    """Rows against some prototypes each, over the cells that they have."""

    squares: Array  # (rows, prototypes): the squared Mahalanobis distances
    factors: Array  # (rows, prototypes, axes): how far along each axis the row lies


@dataclass(frozen=True)
class Scatter:
    """A row's departure from its prototype, divided by `units`, has the covariance I + A Aᵀ, where
    A is `axes`: probabilistic PCA (Tipping and Bishop, 1999) of the standardised departures."""

    units: Array
    axes: Array  # (columns, axes)
    freedom: Array  # what each column adds to a usual row's square: 1, or less if it hardly varies

    @classmethod
    def of(cls, departures: Array, weight: Array, least: Array) -> "Scatter":
        """From `departures` with gaps. No column's variance is taken for less than its `least`."""
        is_gap = np.isnan(departures)
        filled = np.where(is_gap, 0, departures)
        variance = weight @ filled**2 / np.maximum(weight @ ~is_gap, 1e-300)
        deviation = np.sqrt(np.maximum(variance, least))
        freedom = np.maximum(variance / deviation**2, _LEAST_FREEDOM) * ~is_gap.all(axis=0)
        roots = np.sqrt(weight / weight.sum())[:, None]

        def fitted(complete: Array) -> Scatter:
            noise, axes = _principal(roots * complete / deviation)
            return cls(deviation * np.sqrt(noise), axes, freedom)

        scatter = fitted(filled)
        if is_gap.any():
            for _ in range(_REFILLS):
                factors = scatter.matched(departures[:, None], is_gap).factors[:, 0]
                scatter = fitted(np.where(is_gap, scatter.along(factors), departures))
        return scatter

    def matched(self, departures: Array, is_gap: Array) -> Matched:
        """For `departures` (rows, prototypes, columns), by Woodbury's identity."""
        apart = departures / self.units
        count = self.axes.shape[1]
        gappy = np.flatnonzero(is_gap.any(axis=1))
        if gappy.size:
            np.copyto(apart, 0, where=is_gap[:, None])
        along = apart.reshape(-1, len(self.units)) @ self.axes
        along = along.reshape(*apart.shape[:2], count)
        factors = along / (1 + (self.axes**2).sum(axis=0))  # the axes are orthogonal
        if gappy.size and count:
            products = (self.axes[:, :, None] * self.axes[:, None]).reshape(len(self.units), -1)
            grams = (~is_gap[gappy] @ products).reshape(-1, count, count) + np.eye(count)
            factors[gappy] = np.linalg.solve(grams, along[gappy].mT).mT
        squares = np.einsum("nkd,nkd->nk", apart, apart) - np.einsum("nka,nka->nk", along, factors)
        return Matched(np.maximum(squares, 0), factors)

    def along(self, factors: Array) -> Array:
        """The departures, (rows, columns), that these `factors` imply."""
        return factors @ self.axes.T * self.units


def _principal(R: Array) -> tuple[float, Array]:
    """The noise variance, and the axes in units of the noise, of the correlations RᵀR. These are
    shrunk by as much as the rows are few, and made up to 1 on the diagonal."""
    n, d = R.shape
    count = min(_MOST_AXES, d - 1, n // FEWEST_ROWS)
    if not count:
        return 1.0, np.zeros((d, 0))
    gram = R.T @ R if d <= n else R @ R.T
    values, vectors = eigh(gram, subset_by_index=(len(gram) - count, len(gram) - 1))
    values = values.clip(1e-12)
    if d > n:
        vectors = R.T @ vectors / np.sqrt(values)
    rest = max(np.trace(gram) - values.sum(), 0) / (d - count)
    kept = 1 - max(count / (count + n), _LEAST_SHRINKAGE)
    noise = 1 - kept * min(np.trace(gram) / d - rest, 1)
    return float(noise), vectors * np.sqrt(kept * (values - rest).clip(0) / noise)
