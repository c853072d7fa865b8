"""Sums of powers of the differences."""

from typing import Self

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.formulas import MINKOWSKI, Formula, power_sum_gradient, power_sums
from ..runtime.errors import InputError
from .base import Distance

_MOST_POWER = 16  # by then the largest difference all but decides; more only risks overflow


class Minkowski(Distance):
    """Σ |x − w|^p, for p ≥ 1."""

    def __init__(self, p: float = 1.5) -> None:
        self.p = p

    @property
    def power(self) -> float:  # type: ignore[override]
        return float(self.p)

    def fit(self, rows: Rows) -> Self:
        if not 1 <= self.p <= _MOST_POWER:
            raise InputError(
                f"The Minkowski distance needs p from 1 to {_MOST_POWER}, not {self.p}."
            )
        return self

    def pairwise(self, X: Array, W: Array) -> Array:
        return power_sums(X, W, self.p)

    def gradient(self, X: Array, W: Array, pull: Array) -> Array:
        return power_sum_gradient(X, W, self.p, pull)

    @property
    def formula(self) -> Formula:
        return Formula(MINKOWSKI, self.power)

    def terms(self, X: Array, W: Array, index: Array) -> Array:
        return np.abs(X - W[index]) ** self.p

    def reported(self, D: Array) -> Array:
        return D ** (1 / self.p)

    def centre(self, X: Array, weight: Array) -> Array:
        if self.p != 1:
            return super().centre(X, weight)
        if np.ptp(weight) == 0:
            return np.median(X, axis=0)
        return np.quantile(X, 0.5, axis=0, weights=weight, method="inverted_cdf")


class Manhattan(Minkowski):
    """Σ |x − w|. Its centre is the median."""

    def __init__(self) -> None:
        self.p = 1.0
