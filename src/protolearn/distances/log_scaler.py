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

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..program.formulas import Value, arcsinh
from ..program.operations import Node
from .base import MEASURED
from .relatedness import related_columns
from .scaler import Scaler

_SKEWED = 1.0  # the usual mark of a strong skewness; a milder one does no harm
_RARE = 0.03  # so small a share of high values may be a group, which a logarithm would hide
_SKEWED_THROUGHOUT = 0.25  # the skewness without them, which shows that they are only a tail
_MENDED = 0.5  # the logarithm must leave at most this share of the skewness
_OFFSET = 0.1  # of the median; without it, values near 0 would lie far below all others
_UNRELATED = 0.4  # the factor on such a column's differences, so that cutting it gains little
_NOISE = 0.95  # the quantile of the negative values that shows how far noise reaches around 0


def _skewness(X: Array) -> Array:
    X = np.nan_to_num(X - np.nansum(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1))
    X = X / np.abs(X).max(axis=0).clip(1e-300)
    squares = X * X
    return (squares * X).mean(axis=0) / (squares.mean(axis=0) ** 1.5 + 1e-300)


def _offset(values: Array) -> float:
    """Where the scale turns from linear to logarithmic. Negative amounts, such as compensated
    intensities, show the noise about 0, which must stay linear or it would fall into two."""
    if (values < 0).any():
        return float(np.quantile(-values[values < 0], _NOISE))
    return 2 * _OFFSET * float(np.median(values[values > 0]))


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
    def on_logs(cls, rows: Rows, levels: Array, keeps_rare: bool = False) -> "EvenScaler":
        """Every column standardised, and skewed amounts on a log scale. `levels` has, for each
        expanded column, the count of its category's levels, or 0. If it `keeps_rare` groups apart,
        a column whose skew is all in its few highest values stays straight."""
        X = np.asarray(rows.sample(MEASURED).X, float)
        low, high = np.fmin.reduce(X), np.fmax.reduce(X)
        has_two_values = (low < high) & ~((low < X) & (high > X)).any(axis=0)
        is_flag = (levels > 0) | has_two_values
        before = _skewness(X)
        skewed = np.flatnonzero(~is_flag & (before > _SKEWED))
        if keeps_rare and len(skewed):
            body = X[:, skewed]
            body[body > np.nanquantile(body, 1 - _RARE, axis=0)] = np.nan
            skewed = skewed[_skewness(body) > _SKEWED_THROUGHOUT]
        offsets = np.array([_offset(X[:, j]) for j in skewed])
        helps = np.abs(_skewness(np.arcsinh(X[:, skewed] / offsets))) < _MENDED * before[skewed]
        logged = skewed[helps]
        offsets = offsets[helps]

        if len(logged):
            rows = rows.transformed(partial(_on_logs, columns=logged, offsets=offsets))
        plain = Scaler.of(rows)
        return cls(**vars(plain), logged=logged, offsets=offsets, is_flag=is_flag)

    @classmethod
    def among(cls, rows: Rows, levels: Array, damps_unrelated: bool = True) -> "EvenScaler":
        """As `on_logs`, but any two levels of a category lie equally far apart."""
        plain = cls.on_logs(rows, levels, keeps_rare=True)
        X = np.asarray(rows.sample(MEASURED).X, float)
        span = np.fmax.reduce(X) - np.fmin.reduce(X)
        step = np.where(plain.is_flag & (levels == 0), span, 1)
        # Two of many levels differ in two columns, and the values of a flag in one.
        of_flags = np.where(levels > 2, 1, np.sqrt(2)) / step
        gain = np.where(plain.is_flag, of_flags, plain.gain)
        if damps_unrelated and levels.any():
            is_related = related_columns(X, levels)
            if is_related.any():
                gain = gain * np.where(is_related, 1, _UNRELATED)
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


@dataclass(frozen=True, kw_only=True)
class ShareScaler(EvenScaler):
    """Brings the counts of every row to one total first, as for the depth of sequencing."""

    usual: Array  # each column's mean count; 0 for a column that is no count

    def with_logs(self, X: Array) -> Array:
        return super().with_logs(X * depth_factors(X, self.usual).astype(X.dtype))


def depth_factors(X: Array, usual: Array) -> Array:
    """For each cell, the factor that gives its row the `usual` total over the counts that it has.
    It is 1 outside the counts, and in a row without any."""
    is_present = ~np.isnan(X)
    totals = X.sum(axis=1, dtype=float, where=is_present & (usual > 0))
    factors = np.divide(is_present @ usual, totals, out=np.ones(len(X)), where=totals > 0)
    return np.where(usual > 0, factors[:, None], 1.0)
