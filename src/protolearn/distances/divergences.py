"""Divergences between histograms or spectra. Each row is taken as shares of its own total."""

from typing import Self

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.formulas import GAMMA, KULLBACK_LEIBLER, SIMPLEX, Formula
from ..runtime.errors import InputError
from .base import Distance
from .domains import Simplex


class Divergence(Distance):
    """Prototypes stay histograms, and are reported at the typical total of a training row."""

    scale_columns = False
    domain = Simplex()

    def fit(self, rows: Rows) -> Self:
        self.total_ = float(np.median(rows.sample(4096).X.sum(axis=1))) or 1.0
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
        X, w = self.embed(X), W[index]
        return X * np.log(X / w) - X + w  # the last two sum to 0, and keep each term positive


class Gamma(Divergence):
    """(ln Σ x^(γ+1) / γ + ln Σ w^(γ+1)) / (γ + 1) − ln Σ x w^γ / γ (Fujisawa and Eguchi, 2008).

    It tends to Kullback-Leibler as γ falls to 0, and minds outliers less as γ grows.
    """

    def __init__(self, gamma: float = 0.5) -> None:
        self.gamma = gamma

    def fit(self, rows: Rows) -> Self:
        if not 0 < self.gamma <= 8:
            raise InputError(f"gamma must be above 0 and at most 8, not {self.gamma}.")
        return super().fit(rows)

    def pairwise(self, X: Array, W: Array) -> Array:
        g = self.gamma
        rows, prototypes = (np.log((A ** (g + 1)).sum(axis=1)) for A in (X, W))
        D = (rows[:, None] / g + prototypes) / (g + 1) - np.log(X @ (W**g).T) / g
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
