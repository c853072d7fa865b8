"""Divergences between histograms or spectra. Each row is taken as shares of its own total."""

from typing import Self

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.formulas import GAMMA, KULLBACK_LEIBLER, SIMPLEX, Formula
from ..runtime.errors import InputError
from .base import MEASURED, Distance
from .domains import Simplex

_MOST_GAMMA = 8  # keeps the powers of the smallest shares well clear of underflow


class Divergence(Distance):
    """Prototypes stay histograms, and are reported at the typical total of a training row."""

    scale_columns = False
    domain = Simplex()

    def fit(self, rows: Rows) -> Self:
        self.total_ = float(np.median(rows.sample(MEASURED).X.sum(axis=1))) or 1.0
        return self

    def embed(self, X: Array) -> Array:
        if X.min() < 0:
            raise InputError(
                f"The {type(self).__name__} divergence needs counts or intensities, but column "
                f"{X.min(axis=0).argmin() + 1} holds {X.min():g}. Try the correlation distance."
            )
        return self.domain.project(X.astype(np.float64))

    def restore(self, W: Array) -> Array:
        return self.total_ * W


class KullbackLeibler(Divergence):
    """Σ x ln(x / w)."""

    mean_is_centre = True

    def pairwise(self, X: Array, W: Array) -> Array:
        return np.maximum((X * np.log(X)).sum(axis=1)[:, None] - X @ np.log(W).T, 0)

    def gradient(self, X: Array, W: Array, pull: Array) -> Array:
        return -(pull.T @ X) / W

    @property
    def formula(self) -> Formula:
        return Formula(KULLBACK_LEIBLER, domain=SIMPLEX)

    def terms(self, X: Array, W: Array, index: Array) -> Array:
        x = self.embed(X)
        w = W[index]
        return x * np.log(x / w) - x + w  # the last two sum to 0, and keep each term positive


class Gamma(Divergence):
    """(ln Σ x^(γ+1) / γ + ln Σ w^(γ+1)) / (γ + 1) − ln Σ x w^γ / γ (Fujisawa and Eguchi, 2008).

    It tends to Kullback-Leibler as γ falls to 0, and minds outliers less as γ grows.
    """

    def __init__(self, gamma: float = 0.5) -> None:
        self.gamma = gamma

    def fit(self, rows: Rows) -> Self:
        if not 0 < self.gamma <= _MOST_GAMMA:
            raise InputError(f"gamma must be above 0 and at most {_MOST_GAMMA}, not {self.gamma}.")
        return super().fit(rows)

    def pairwise(self, X: Array, W: Array) -> Array:
        gamma = self.gamma
        rows, prototypes = (np.log((A ** (gamma + 1)).sum(axis=1)) for A in (X, W))
        D = (rows[:, None] / gamma + prototypes) / (gamma + 1) - np.log(X @ (W**gamma).T) / gamma
        return np.maximum(D, 0)

    def gradient(self, X: Array, W: Array, pull: Array) -> Array:
        powers = W**self.gamma
        mean_pull = pull.sum(axis=0) / (powers * W).sum(axis=1)
        return powers * (mean_pull[:, None] - (pull / (X @ powers.T)).T @ X / W)

    @property
    def formula(self) -> Formula:
        return Formula(GAMMA, float(self.gamma), SIMPLEX)


class CauchySchwarz(Gamma):
    """ln(|x| |w| / x·w), the gamma divergence at γ = 1."""

    def __init__(self) -> None:
        self.gamma = 1.0
