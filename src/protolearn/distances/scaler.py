"""Standardise columns and fill their gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import issparse

from ..engine import Array
from ..engine.chunks.rows import Chunk, Rows
from ..engine.loops.scaling import rescale
from ..program.formulas import Value
from ..program.operations import Node, joined
from .base import MEASURED
from .donors import Donors

_SKETCHES = 8  # random sums of a column; two different columns hardly ever agree in all
_SAME = 1e-4  # their difference between copies, which allows for the rounding of float32


@dataclass(frozen=True)
class Scaler:
    """Maps x to (x − shift) · gain, and fills a gap from the `donors`, or else with the mean.

    A constant column has no gain. Each of c copies of a column has 1 / √c of the gain, so that
    together they weigh what one would.
    """

    mean: Array
    shift: Array
    gain: Array
    variance: Array  # of each column once scaled
    gaps: bool = False  # whether the training rows had any
    donors: Donors | None = None

    @classmethod
    def of(cls, rows: Rows, scale: bool = True) -> "Scaler":
        """Measure `rows`. Without `scale`, only gaps are filled."""
        # Moments about a value from the column, in units of its range, neither cancel nor overflow.
        X = rows.sample(MEASURED).X
        low, high = np.fmin.reduce(X).astype(np.float64), np.fmax.reduce(X)
        origin = np.nan_to_num(low)
        unit = np.where(high > low, high - low, 1.0)
        mass, first, second = rows.sum(_moments, origin, unit, work=40 * rows.n_features)
        gaps = bool(mass.min() < (1 - 1e-12) * rows.total_weight)
        first = first / np.maximum(mass, 1e-300)
        second = second / np.maximum(mass, 1e-300)
        mean = origin + unit * first
        deviation = unit * np.sqrt(np.maximum(second - first**2, 0))
        varies = deviation > 1e-14 * np.abs(mean)
        if not scale:
            shift = np.zeros_like(mean)
            return cls(mean, shift, gain=np.ones_like(mean), variance=deviation**2, gaps=gaps)
        gain = np.divide(1, deviation, out=np.zeros_like(deviation), where=varies)
        Z = rescale(np.array(X, order="C"), mean, gain, mean, np.dtype(np.float64))
        copies = copies_among(Z)
        variance = np.where(varies, 1 / copies, 0)
        return cls(mean, shift=mean, gain=gain / np.sqrt(copies), variance=variance, gaps=gaps)

    @classmethod
    def identity(cls, columns: int) -> "Scaler":
        return cls(np.zeros(columns), np.zeros(columns), np.ones(columns), np.ones(columns))

    @property
    def is_identity(self) -> bool:
        return not self.shift.any() and bool((self.gain == 1).all())

    @property
    def deviations(self) -> Array:
        """Of the scaled columns, where these keep their units; and else 1."""
        return np.sqrt(self.variance) if self.is_identity else np.ones(len(self.gain))

    def standardising(self, is_diagonal: bool) -> Array:
        """The factors from scaled columns to those that relevances refer to. Diagonal ones refer
        to each copy of a column at its full spread."""
        units = np.sqrt(self.variance) if is_diagonal else self.deviations
        return 1 / np.where(units > 0, units, np.inf)

    def forward(self, X: Array, dtype: DTypeLike | None = None, keep_gaps: bool = False) -> Array:
        if issparse(X) or (keep_gaps and self.is_identity and dtype is None):
            return X
        fill = np.full_like(self.mean, np.nan) if keep_gaps or self.donors else self.mean
        Z = rescale(X, self.shift, self.gain, fill, np.dtype(dtype or X.dtype))
        if self.donors and not keep_gaps:
            self.donors.fill(Z)
        return Z

    def lowered(self, values: Sequence[Value]) -> Node:
        """`forward` of one row's expanded columns, as part of a program."""
        filled = joined(value.otherwise(mean) for value, mean in zip(values, self.mean))
        z = (filled - self.shift) * self.gain
        if self.donors is None:
            return z
        return self.donors.lowered(z, joined(value.is_gap for value in values))

    def backward(self, W: Array) -> Array:
        used = self.gain > 0
        return np.where(used, W / np.where(used, self.gain, 1) + self.shift, self.mean)

    def keeping(self, kept: Array) -> "Scaler":
        """The same, but blind to the columns outside the mask `kept`."""
        gain = np.where(kept, self.gain, 0)
        return replace(self, gain=gain, variance=np.where(kept, self.variance, 0))


def _moments(chunk: Chunk, origin: Array, unit: Array) -> tuple[Array, Array, Array]:
    """Each column's Σ 1, Σ z and Σ z² over its entries, for z = (x − origin) / unit."""
    Z = rescale(chunk.X, origin, 1 / unit, origin, np.dtype(np.float64))
    missing = np.isnan(chunk.X)
    mass = chunk.weight @ ~missing if missing.any() else np.full(len(unit), chunk.weight.sum())
    return mass, chunk.weight @ Z, chunk.weight @ np.square(Z, out=Z)


def copies_among(Z: Array) -> Array:
    """For each column, how many are equal to it or to its negative, once standardised."""
    group = groups_of_copies(Z)
    return np.bincount(group)[group]


def groups_of_copies(Z: Array) -> Array:
    """For each column, a number that it shares with its copies alone."""
    if not Z.size:
        return np.arange(Z.shape[1])
    Z = (Z - Z.mean(axis=0)) / np.maximum(Z.std(axis=0), 1e-300)
    sketch = np.random.default_rng(0).standard_normal((_SKETCHES, len(Z))) @ Z / np.sqrt(len(Z))
    sketch *= np.sign(sketch[0])
    order = np.argsort(sketch[0])
    differs = np.abs(np.diff(sketch[:, order])).max(axis=0) > _SAME
    differs |= np.ptp(Z, axis=0)[order][1:] == 0  # constant columns are no copies of each other
    group = np.empty(len(order), int)
    group[order] = np.r_[0, np.cumsum(differs)]
    return group
