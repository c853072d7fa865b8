"""Scaling for mixed tables, under which each of the user's columns has about the same say.

Two rows differ in a standardised number by 2 on average, in the square; two levels of a category
differ by just that, however rare they are and however many there are. A skewed amount is
standardised on a log scale, or its few largest values would make a group of their own. And beside
categories, a column that is unrelated to every other gets less say: cutting it in two would gain
more than parting two real groups does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import DTypeLike
from scipy.special import chdtri

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..program.formulas import Value, arcsinh
from ..program.operations import Node
from .scaler import Scaler

_MEASURED = 4096  # rows
_SKEWED = 1.0
_MENDED = 0.5  # the logarithm must leave at most this share of the skewness
_OFFSET = 0.1  # of the median; without it, values near 0 would lie far below all others
_UNRELATED = 0.4  # the factor on such a column's differences
_BY_CHANCE = 0.01  # that an unrelated column is taken for related
_MOST_COMPARED = 2000  # expanded columns


def _is_related(Z: Array, levels: Array) -> Array:
    """For each centred, expanded column, whether its own column is related to any other, by a χ²
    test on the correlations. If none is, all count as related."""
    if Z.shape[1] > _MOST_COMPARED:
        return np.ones(Z.shape[1], bool)
    starts = [0]
    while (after := starts[-1] + (levels[starts[-1]] if levels[starts[-1]] > 2 else 1)) < len(
        levels
    ):
        starts.append(after)
    widths, variances = np.diff([*starts, len(levels)]), Z.var(axis=0)
    # Pearson's statistic divides a level by its share; rare ones are damped, as they mislead it.
    shares = (Z > 0).mean(axis=0)
    Z = (Z / np.sqrt(np.where(levels > 2, shares + 5 / len(Z), variances) + 1e-300)).astype(
        np.float32
    )
    squares = (Z.T @ Z) ** 2 / len(Z)
    statistics = np.add.reduceat(np.add.reduceat(squares, starts), starts, axis=1)
    freedom = np.maximum(widths - 1, 1)
    is_pair = statistics > chdtri(np.outer(freedom, freedom), _BY_CHANCE / len(starts))
    np.fill_diagonal(is_pair, False)
    return (is_pair.any(axis=1) | ~is_pair.any()).repeat(widths)


def _skewness(X: Array) -> Array:
    X = np.nan_to_num(X - np.nansum(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1))
    squares = X * X
    return (squares * X).mean(axis=0) / (squares.mean(axis=0) ** 1.5 + 1e-300)


def _on_logs(X: Array, columns: Array, offsets: Array) -> Array:
    if not len(columns):
        return X
    X = X.copy()
    X[:, columns] = np.arcsinh(X[:, columns] / offsets)
    return X


@dataclass(frozen=True, kw_only=True)
class EvenScaler(Scaler):
    """Takes asinh(x / `offsets`) of the `logged` columns first, which is a log but near 0."""

    logged: Array
    offsets: Array
    is_flag: Array  # the 0/1 columns: levels, and numbers with two values

    @classmethod
    def on_logs(cls, rows: Rows, levels: Array) -> "EvenScaler":
        """Every column standardised, and skewed amounts on a log scale. `levels` has, for each
        expanded column, the count of its category's levels, or 0."""
        X = np.asarray(rows.sample(_MEASURED).X, float)
        low, high = np.fmin.reduce(X), np.fmax.reduce(X)
        is_flag = (levels > 0) | ((low < high) & ~((low < X) & (high > X)).any(axis=0))
        before = _skewness(X)
        skewed = np.flatnonzero(~is_flag & (low >= 0) & (before > _SKEWED))
        positive = np.where(X[:, skewed] > 0, X[:, skewed], np.nan)
        offsets = 2 * _OFFSET * np.nanmedian(positive, axis=0) if len(skewed) else np.empty(0)
        helps = np.abs(_skewness(np.arcsinh(X[:, skewed] / offsets))) < _MENDED * before[skewed]
        logged, offsets = skewed[helps], offsets[helps]

        plain = Scaler.of(
            rows.transformed(partial(_on_logs, columns=logged, offsets=offsets))
            if len(logged)
            else rows
        )
        return cls(**vars(plain), logged=logged, offsets=offsets, is_flag=is_flag)

    @classmethod
    def among(cls, rows: Rows, levels: Array, damps_unrelated: bool = True) -> "EvenScaler":
        """As `on_logs`, but any two levels of a category lie equally far apart."""
        plain = cls.on_logs(rows, levels)
        X = np.asarray(rows.sample(_MEASURED).X, float)
        span = np.fmax.reduce(X) - np.fmin.reduce(X)
        step = np.where(plain.is_flag & (levels == 0), span, 1)
        gain = np.where(plain.is_flag, np.where(levels > 2, 1, np.sqrt(2)) / step, plain.gain)
        if damps_unrelated and levels.any():
            Z = np.nan_to_num(_on_logs(X, plain.logged, plain.offsets) - plain.mean)
            gain = gain * np.where(_is_related(Z, levels), 1, _UNRELATED)
        spread = plain.variance / np.where(plain.gain > 0, plain.gain, 1) ** 2
        return replace(plain, gain=gain, variance=spread * gain**2)

    def with_logs(self, X: Array) -> Array:
        return _on_logs(X, self.logged, self.offsets)

    def forward(self, X: Array, dtype: DTypeLike | None = None, keep_gaps: bool = False) -> Array:
        return super().forward(self.with_logs(X), dtype, keep_gaps)

    def backward(self, W: Array) -> Array:
        W = super().backward(W)
        W[..., self.logged] = np.sinh(W[..., self.logged]) * self.offsets
        return W

    def lowered(self, values: Sequence[Value]) -> Node:
        values = list(values)
        for j, offset in zip(self.logged, self.offsets):
            values[j] = values[j]._replace(number=arcsinh(values[j].number / offset))
        return super().lowered(values)
