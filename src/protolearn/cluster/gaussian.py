"""Gaussian components. They work in float64, on standardised columns."""

from functools import partial
from typing import Self

import numpy as np

from ..distances.irregular import has_gaps
from ..engine import Array
from ..engine.chunks.rows import Rows, Sums, added
from ..engine.loops.gaps import gappy_rows
from ..engine.loops.quadratic import Forms, expected_products, log_densities
from ..engine.loops.winners import class_sums
from ..fitting.checks import check_choice, check_number
from ..runtime.errors import InputError
from .families import Expectation, Family, Parameters, Statistics

_LEVEL_GRAIN = 0.1  # a level of 0/1 then weighs as one that a component has 99 times in 100
MOST_MATRIX_CELLS = 50_000_000
_LOG_2PI = np.log(2 * np.pi)


class Gaussian(Family):
    """`covariance` is "full", "tied", "diagonal" or "spherical".

    Against collapse, each component gets `prior` rows' worth of the variance within the first
    partition. That is in each column's own unit, so units change nothing.
    """

    grains_: Array | None = None  # a variance that each column has in every component, at least

    def __init__(self, covariance: str = "full", prior: float = 0.01) -> None:
        self.covariance = covariance
        self.prior = prior

    @property
    def _by_column(self) -> bool:
        """Whether only variances are held, and no matrices."""
        return self.covariance in ("diagonal", "spherical")

    def spread_evenly(self, X: Array) -> Array:
        deviation = X.std(axis=0)
        return X if self.covariance == "spherical" else X / np.where(deviation > 0, deviation, 1)

    def fit(self, start: Rows) -> Self:
        check_choice("covariance", self.covariance, ("full", "tied", "diagonal", "spherical"))
        check_number("prior", self.prior)
        X, y, weight = start.chunk()
        if not self._by_column and (y.max() + 1) * X.shape[1] ** 2 > MOST_MATRIX_CELLS:
            raise InputError(
                f"{y.max() + 1} covariance matrices of {X.shape[1]:,} columns are too large; "
                "use Gaussian components with covariance='diagonal'."
            )
        self.origin_ = np.average(X, axis=0, weights=weight)
        sums, mass, _ = class_sums(start.chunk(), y.max() + 1)
        means = sums / np.maximum(mass, 1e-300)[:, None]
        total, within = (np.average((X - m) ** 2, 0, weight) for m in (self.origin_, means[y]))
        total[np.ptp(X, axis=0) == 0] = 0
        if self.covariance == "spherical":
            total, within = (np.full_like(v, v.mean()) for v in (total, within))
        self.unit_ = np.sqrt(np.where(total > 0, total, 1))
        within = within / self.unit_**2
        self.floor_ = np.where(within > 1e-12, within, 1e-3)
        return self

    def with_levels(self, is_level: Array) -> Self:
        """A component that has one level of a category only would be infinitely narrow there, and
        so the rarest levels would decide the fit."""
        if is_level.any() and self.covariance != "spherical":
            self.grains_ = _LEVEL_GRAIN * is_level
        return self

    def _standard(self, parameters: Parameters) -> tuple[Array, Array]:
        scale = self.unit_**2 if self._by_column else np.outer(self.unit_, self.unit_)
        return (parameters["means"] - self.origin_) / self.unit_, parameters["covariances"] / scale

    def row_cells(self, columns: int, components: int) -> int:
        if self._by_column:
            return 3 * columns + 2 * components
        return min(columns * components, 512)

    def start(self, X: Array, shares: Array) -> Parameters:
        k, d = shares.shape[1], X.shape[1]
        mass = shares.sum(axis=0)
        spread = self.unit_**2 if self._by_column else np.diag(self.unit_**2)
        rough = {
            "means": shares.T @ X / np.maximum(mass, 1e-300)[:, None]
            + np.outer(mass == 0, self.origin_),
            "covariances": np.tile(spread, (k, *[1] * spread.ndim)),
            "dof": np.full(k, 1e6),
        }
        step = max(2**20 // (k * d), 1)
        parts = [
            self.evaluate(X[i : i + step], rough)[1](shares[i : i + step])
            for i in range(0, len(X), step)
        ]
        return Gaussian.update(self, [np.sum(s, axis=0) for s in zip(*parts)], mass, rough)

    def log_density(self, X: Array, parameters: Parameters) -> Array:
        forms, is_whole = self._forms(parameters, 0.0), self._is_whole(X)
        if forms is None or not is_whole.any():
            return self.evaluate(X, parameters)[0]
        if is_whole.all():
            return log_densities(X, forms)
        densities = np.empty((len(X), len(forms.coefficients)))
        densities[is_whole] = log_densities(X[is_whole], forms)
        densities[~is_whole] = self.evaluate(X[~is_whole], parameters)[0]
        return densities

    def _is_whole(self, X: Array) -> Array:
        """The rows for the engine. With variances alone, gaps cost too little to set them apart."""
        if not has_gaps(X):
            return np.ones(len(X), bool)
        return np.zeros(len(X), bool) if self._by_column else ~gappy_rows(X)

    def _forms(self, parameters: Parameters, log_prior: Array | float) -> Forms | None:
        """The densities for the engine; None for other tails, or too many products."""
        d = len(self.unit_)
        if type(self) is not Gaussian or d > (2000 if self._by_column else 64):
            return None
        (means, covariances), each = self._standard(parameters), np.arange(d)
        if self._by_column:
            a, b, pulled = each, each, means / covariances
            squares, log_det = -0.5 / covariances, np.log(covariances).sum(axis=1)
        else:
            (a, b), precisions = np.triu_indices(d), np.linalg.inv(covariances)
            pulled, log_det = (
                np.einsum("kde,ke->kd", precisions, means),
                np.linalg.slogdet(covariances)[1],
            )
            squares = precisions[:, a, b] * np.where(a == b, -0.5, -1)
        level = (
            log_prior
            - np.log(self.unit_).sum()
            - (log_det + d * _LOG_2PI + (pulled * means).sum(axis=1)) / 2
        )
        coefficients = np.ascontiguousarray(np.column_stack([squares, pulled, level]))
        return Forms(
            self.origin_, 1 / self.unit_, np.r_[a, each, d], np.r_[b, [d] * (d + 1)], coefficients
        )

    def expectation(self, log_prior: Array, parameters: Parameters) -> Expectation:
        general = super().expectation(log_prior, parameters)
        forms = self._forms(parameters, log_prior)
        return partial(self._expected_by_forms, forms, general) if forms else general

    def _expected_by_forms(
        self, forms: Forms, general: Expectation, X: Array, weight: Array
    ) -> Sums:
        is_whole = self._is_whole(X)
        if not is_whole.any():
            return general(X, weight)
        if is_whole.all():
            return self._expected_of_whole(forms, X, weight)
        of_whole = self._expected_of_whole(forms, X[is_whole], weight[is_whole])
        return added([of_whole, general(X[~is_whole], weight[~is_whole])])

    def _expected_of_whole(self, forms: Forms, X: Array, weight: Array) -> Sums:
        (total, sums), d = expected_products(X, weight, forms), X.shape[1]
        second, first, mass = sums[:, : -d - 1], sums[:, -d - 1 : -1], sums[:, -1]
        if self._by_column:
            return total, mass, np.repeat(mass[:, None], d, axis=1), first, second
        square, (a, b) = np.empty((len(mass), d, d)), np.triu_indices(d)
        square[:, a, b] = square[:, b, a] = second
        return total, mass, mass[:, None], first, square, 0 * mass

    def evaluate(self, X: Array, parameters: Parameters) -> tuple[Array, Statistics]:
        """The statistics are Σ weight, Σ z and Σ z zᵀ, or just its diagonal."""
        Z, (means, covariances) = ((X - self.origin_) / self.unit_).T, self._standard(parameters)
        gaps = has_gaps(X)
        jacobian = np.log(self.unit_) @ ~np.isnan(Z) if gaps else np.log(self.unit_).sum()
        if self._by_column:
            density, statistics = _by_column(Z, means, covariances, gaps)
        else:
            density, statistics = self._by_component(Z, means, covariances, parameters)
        density -= jacobian
        return density.T, statistics

    def _tails(
        self, squared: Array, present: Array, parameters: Parameters
    ) -> tuple[Array, Array, Array]:
        """From Mahalanobis distances: the log density less its determinant, and E[u] and
        E[ln u − u] for the precision factor u."""
        return -0.5 * (squared + present * _LOG_2PI), np.ones_like(squared), np.zeros_like(squared)

    def _by_component(
        self, Z: Array, means: Array, covariances: Array, parameters: Parameters
    ) -> tuple[Array, Statistics]:
        """Gaps take their expected value, and add their variance (Ghahramani and Jordan, 1994)."""
        precisions, missing = np.linalg.inv(covariances), np.isnan(Z.T)
        offsets = np.where(missing, 0, Z.T - means[:, None])
        log_det = np.repeat(np.linalg.slogdet(covariances)[1][:, None], len(missing), axis=1)
        counts, unknown, each = missing.sum(axis=1), [], np.arange(len(means))[:, None, None]
        pulled = offsets @ precisions if counts.any() else offsets
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)
            patterns, pattern = _patterns_of(missing[rows])
            where = patterns[:, :, None], patterns[:, None, :]
            block = precisions[:, *where]
            variance = np.linalg.inv(block)
            at = each, rows[:, None], patterns[pattern]
            offsets[at] = -(variance[:, pattern] @ pulled[at][..., None])[..., 0]
            log_det[:, rows] += np.linalg.slogdet(block)[1][:, pattern]
            unknown.append((rows, pattern, where, variance))
        squared = np.einsum("knd,knd->kn", offsets @ precisions, offsets)
        density, factor, tail = self._tails(squared, len(Z) - counts, parameters)

        def statistics(shares: Array) -> tuple[Array, ...]:
            weight, points = shares.T * factor, offsets + means[:, None]
            weighted = points * weight[:, :, None]
            second = weighted.transpose(0, 2, 1) @ points
            for rows, pattern, where, variance in unknown:
                mass = np.array([np.bincount(pattern, share) for share in shares[rows].T])
                np.add.at(second, (each[..., None], *where), variance * mass[:, :, None, None])
            return (
                weight.sum(axis=1)[:, None],
                weighted.sum(axis=1),
                second,
                (shares.T * tail).sum(1),
            )

        return density - 0.5 * log_det, statistics

    def update(self, statistics: list[Array], mass: Array, parameters: Parameters) -> Parameters:
        weight, first, second = statistics[:3]
        means = np.where(
            weight > 1e-12, first / np.maximum(weight, 1e-12), self._standard(parameters)[0]
        )
        if self._by_column:
            scatter, count, floor = np.maximum(second - first * means, 0), weight, self.floor_
            if self.covariance == "spherical":
                scatter, count = (a.mean(axis=1, keepdims=True) for a in (scatter, count))
            scale = self.unit_**2
        else:
            scatter, count = second - first[:, :, None] * means[:, None], mass[:, None, None]
            scatter, floor = (scatter + scatter.transpose(0, 2, 1)) / 2, np.diag(self.floor_)
            scatter *= _shape_mask(self.covariance, len(floor))
            if self.covariance == "spherical":
                scatter = (
                    np.einsum("kdd->k", scatter)[:, None, None] * np.eye(len(floor)) / len(floor)
                )
            if self.covariance == "tied":
                scatter, count = scatter.sum(axis=0) + 0 * scatter, count.sum()
            scale = np.outer(self.unit_, self.unit_)
        # The last term outweighs rounding in the sums, so that every variance is positive.
        safe = 1e-9 * floor + 1e-14 * (floor > 0) * (1 + (means**2).max())
        covariances = (scatter + (self.prior + 1e-12) * floor) / (count + self.prior + 1e-12) + safe
        covariances = covariances * scale
        if self.grains_ is not None:
            covariances += self.grains_ if self._by_column else np.diag(self.grains_)
        return {"means": means * self.unit_ + self.origin_, "covariances": covariances}

    def n_parameters(self, parameters: Parameters) -> int:
        k, d = parameters["means"].shape
        matrix = d * (d + 1) // 2
        return k * d + {"full": k * matrix, "tied": matrix, "diagonal": k * d}.get(
            self.covariance, k
        )

    def sample(self, parameters: Parameters, which: Array, rng: np.random.Generator) -> Array:
        means, covariances = self._standard(parameters)
        noise = rng.standard_normal((len(which), means.shape[1]))
        for j, covariance in enumerate(covariances):
            draws = noise[which == j]
            root = np.sqrt(covariance) if self._by_column else np.linalg.cholesky(covariance).T
            noise[which == j] = draws * root if self._by_column else draws @ root
        return parameters["means"][which] + noise * self.unit_


def _patterns_of(missing: Array) -> tuple[Array, Array]:
    """Of rows with equally many gaps: each distinct set of their columns, and each row's set."""
    bits = np.packbits(np.ascontiguousarray(missing), axis=1)
    keys = bits.view(f"V{bits.shape[1]}").ravel()
    _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
    return np.nonzero(missing[first])[1].reshape(len(first), -1), pattern


def _shape_mask(covariance: str, columns: int) -> Array | float:
    return np.eye(columns) if covariance == "diagonal" else 1.0


def _by_column(Z: Array, means: Array, variances: Array, gaps: bool) -> tuple[Array, Statistics]:
    """The log density is linear in z, z² and whether z is present. `Z` is (columns, rows)."""
    d = len(Z)
    features = np.empty((3 * d if gaps else 2 * d + 1, Z.shape[1]))
    features[:d], features[2 * d :] = (np.nan_to_num(Z), ~np.isnan(Z)) if gaps else (Z, 1)
    np.square(features[:d], out=features[d : 2 * d])
    level = -0.5 * (means**2 / variances + np.log(variances) + _LOG_2PI)
    level = level if gaps else level.sum(axis=1, keepdims=True)

    def statistics(shares: Array) -> tuple[Array, ...]:
        sums = shares.T @ features.T
        return np.broadcast_to(sums[:, 2 * d :], means.shape), sums[:, :d], sums[:, d : 2 * d]

    return np.hstack([means / variances, -0.5 / variances, level]) @ features, statistics
