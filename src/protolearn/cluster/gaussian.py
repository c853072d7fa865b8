"""Gaussian components. They work in float64, on standardised columns."""

from functools import partial
from typing import NamedTuple, Self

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
MOST_MATRIX_CELLS = 50_000_000  # 400 MB, of which a step of EM holds several copies
_MOST_COLUMNS_OF_FORMS = 64  # the engine holds a row's products, which grow as the square of these
_MOST_COLUMNS_OF_VARIANCES = 2000  # about as many products, where there are only squares
_MOST_ROW_CELLS = 512  # that are declared, so that blocks stay long enough for matrix products
_START_CELLS = 2**20  # bounds the offsets of rows from means that `start` holds at once
_NEARLY_GAUSSIAN = 1e6  # degrees of freedom, so that Student's t starts as a Gaussian does
_LEAST_WITHIN = 1e-3  # of a column's variance; the prior's if the first partition leaves it none
_NEGLIGIBLE = 1e-12  # a weight or a standardised variance that may be mere rounding
_LOG_2PI = np.log(2 * np.pi)


class _Unknown(NamedTuple):
    """What stays unknown of the gaps of some `rows`, which have equally many."""

    rows: Array
    pattern: Array  # which set of columns each row lacks
    where: tuple[Array, Array]  # the block of each such set in a covariance matrix
    variance: Array  # (components, sets, gaps, gaps), given the entries that are present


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
        if self.covariance == "spherical":
            return X
        deviation = X.std(axis=0)
        return X / np.where(deviation > 0, deviation, 1)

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
        total = np.average((X - self.origin_) ** 2, axis=0, weights=weight)
        within = np.average((X - means[y]) ** 2, axis=0, weights=weight)
        total[np.ptp(X, axis=0) == 0] = 0
        if self.covariance == "spherical":
            total = np.full_like(total, total.mean())
            within = np.full_like(within, within.mean())
        self.unit_ = np.sqrt(np.where(total > 0, total, 1))
        within = within / self.unit_**2
        self.floor_ = np.where(within > _NEGLIGIBLE, within, _LEAST_WITHIN)
        return self

    def with_levels(self, is_level: Array) -> Self:
        """A component that has one level of a category only would be infinitely narrow there, and
        so the rarest levels would decide the fit."""
        if is_level.any() and self.covariance != "spherical":
            self.grains_ = _LEVEL_GRAIN * is_level
        return self

    @property
    def _covariance_unit(self) -> Array:
        return self.unit_**2 if self._by_column else np.outer(self.unit_, self.unit_)

    def _standard(self, parameters: Parameters) -> tuple[Array, Array]:
        """The means and covariances on standardised columns."""
        means = (parameters["means"] - self.origin_) / self.unit_
        return means, parameters["covariances"] / self._covariance_unit

    def row_cells(self, columns: int, components: int) -> int:
        if self._by_column:
            return 3 * columns + 2 * components
        return min(columns * components, _MOST_ROW_CELLS)

    def start(self, X: Array, shares: Array) -> Parameters:
        k = shares.shape[1]
        mass = shares.sum(axis=0)
        means = shares.T @ X / np.maximum(mass, 1e-300)[:, None]
        means[mass == 0] = self.origin_
        spread = self.unit_**2 if self._by_column else np.diag(self.unit_**2)
        rough = {
            "means": means,
            "covariances": np.repeat(spread[None], k, axis=0),
            "dof": np.full(k, _NEARLY_GAUSSIAN),
        }
        step = max(_START_CELLS // means.size, 1)
        of_blocks = []
        for first in range(0, len(X), step):
            _, statistics = self.evaluate(X[first : first + step], rough)
            of_blocks.append(statistics(shares[first : first + step]))
        sums = [np.sum(statistic, axis=0) for statistic in zip(*of_blocks)]
        return Gaussian.update(self, sums, mass, rough)

    def log_density(self, X: Array, parameters: Parameters) -> Array:
        forms = self._forms(parameters, log_prior=0.0)
        is_whole = self._is_whole(X)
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
        """The densities for the engine; None for other tails, or too many products.

        With the precision P, ln p(z) = −½ zᵀPz + (Pμ)ᵀz − ½ (ln det Σ + d ln 2π + μᵀPμ).
        """
        d = len(self.unit_)
        most = _MOST_COLUMNS_OF_VARIANCES if self._by_column else _MOST_COLUMNS_OF_FORMS
        if type(self) is not Gaussian or d > most:
            return None
        means, covariances = self._standard(parameters)
        columns = np.arange(d)
        if self._by_column:
            a = b = columns
            quadratic = -0.5 / covariances
            linear = means / covariances
            log_det = np.log(covariances).sum(axis=1)
        else:
            a, b = np.triu_indices(d)
            precisions = np.linalg.inv(covariances)
            quadratic = precisions[:, a, b] * np.where(a == b, -0.5, -1)
            linear = np.einsum("kde,ke->kd", precisions, means)
            log_det = np.linalg.slogdet(covariances)[1]
        constant = (
            log_prior
            - np.log(self.unit_).sum()
            - (log_det + d * _LOG_2PI + (linear * means).sum(axis=1)) / 2
        )
        return Forms(
            origin=self.origin_,
            gain=1 / self.unit_,
            a=np.r_[a, columns, d],  # place d holds a 1
            b=np.r_[b, np.full(d + 1, d)],
            coefficients=np.ascontiguousarray(np.column_stack([quadratic, linear, constant])),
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
        d = X.shape[1]
        total, sums = expected_products(X, weight, forms)
        second = sums[:, : -d - 1]
        first = sums[:, -d - 1 : -1]
        mass = sums[:, -1]
        if self._by_column:
            return total, mass, np.repeat(mass[:, None], d, axis=1), first, second
        a, b = np.triu_indices(d)
        square = np.empty((len(mass), d, d))
        square[:, a, b] = square[:, b, a] = second
        tail = np.zeros_like(mass)  # see `_tails`
        return total, mass, mass[:, None], first, square, tail

    def evaluate(self, X: Array, parameters: Parameters) -> tuple[Array, Statistics]:
        """The statistics are Σ weight, Σ z and Σ z zᵀ, or just its diagonal."""
        Z = ((X - self.origin_) / self.unit_).T
        means, covariances = self._standard(parameters)
        gaps = has_gaps(X)
        jacobian = np.log(self.unit_) @ ~np.isnan(Z) if gaps else np.log(self.unit_).sum()
        if self._by_column:
            density, statistics = _evaluate_by_column(Z, means, covariances, gaps)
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
        precisions = np.linalg.inv(covariances)
        missing = np.isnan(Z.T)
        offsets = np.where(missing, 0, Z.T - means[:, None])
        log_det = np.repeat(np.linalg.slogdet(covariances)[1][:, None], len(missing), axis=1)
        unknown = _condition_on_present(offsets, log_det, missing, precisions)
        squared = np.einsum("knd,knd->kn", offsets @ precisions, offsets)
        density, factor, tail = self._tails(squared, len(Z) - missing.sum(axis=1), parameters)

        def statistics(shares: Array) -> tuple[Array, ...]:
            weight = shares.T * factor
            points = offsets + means[:, None]
            weighted = points * weight[:, :, None]
            second = weighted.transpose(0, 2, 1) @ points
            components = np.arange(len(means))[:, None, None, None]
            for rows, pattern, where, variance in unknown:
                mass = np.array([np.bincount(pattern, share) for share in shares[rows].T])
                np.add.at(second, (components, *where), variance * mass[:, :, None, None])
            return (
                weight.sum(axis=1)[:, None],
                weighted.sum(axis=1),
                second,
                (shares.T * tail).sum(axis=1),
            )

        return density - 0.5 * log_det, statistics

    def update(self, statistics: list[Array], mass: Array, parameters: Parameters) -> Parameters:
        """μ = Σ z / n, and Σ = (scatter about μ + prior · floor) / (n + prior)."""
        weight, first, second = statistics[:3]
        old_means, _ = self._standard(parameters)
        means = np.where(weight > _NEGLIGIBLE, first / np.maximum(weight, _NEGLIGIBLE), old_means)
        if self._by_column:
            scatter, count = self._shaped_variances(second - first * means, weight)
            floor = self.floor_
        else:
            scatter, count = self._shaped_matrices(
                second - first[:, :, None] * means[:, None], mass
            )
            floor = np.diag(self.floor_)
        scatter = scatter + (self.prior + _NEGLIGIBLE) * floor
        # This outweighs rounding in the sums, so that every variance is positive.
        safe = 1e-9 * floor + np.where(floor > 0, 1e-14 * (1 + (means**2).max()), 0)
        covariances = (scatter / (count + self.prior + _NEGLIGIBLE) + safe) * self._covariance_unit
        if self.grains_ is not None:
            covariances += self.grains_ if self._by_column else np.diag(self.grains_)
        return {"means": means * self.unit_ + self.origin_, "covariances": covariances}

    def _shaped_variances(self, scatter: Array, count: Array) -> tuple[Array, Array]:
        """Each component's scatter by column as `covariance` allows it, and the rows behind it."""
        scatter = np.maximum(scatter, 0)
        if self.covariance == "spherical":
            return scatter.mean(axis=1, keepdims=True), count.mean(axis=1, keepdims=True)
        return scatter, count

    def _shaped_matrices(self, scatter: Array, mass: Array) -> tuple[Array, Array]:
        """The same for scatter matrices."""
        d = scatter.shape[1]
        scatter = (scatter + scatter.transpose(0, 2, 1)) / 2
        count = mass[:, None, None]
        if self.covariance == "diagonal":
            scatter *= np.eye(d)
        elif self.covariance == "spherical":
            scatter = np.einsum("kdd->k", scatter)[:, None, None] * np.eye(d) / d
        elif self.covariance == "tied":
            scatter = scatter.sum(axis=0) + np.zeros_like(scatter)
            count = count.sum()
        return scatter, count

    def n_parameters(self, parameters: Parameters) -> int:
        k, d = parameters["means"].shape
        matrix = d * (d + 1) // 2
        of_covariances = {"full": k * matrix, "tied": matrix, "diagonal": k * d, "spherical": k}
        return k * d + of_covariances[self.covariance]

    def sample(self, parameters: Parameters, which: Array, rng: np.random.Generator) -> Array:
        means, covariances = self._standard(parameters)
        noise = rng.standard_normal((len(which), means.shape[1]))
        for j, covariance in enumerate(covariances):
            draws = noise[which == j]
            if self._by_column:
                noise[which == j] = draws * np.sqrt(covariance)
            else:
                noise[which == j] = draws @ np.linalg.cholesky(covariance).T
        return parameters["means"][which] + noise * self.unit_


def _condition_on_present(
    offsets: Array, log_det: Array, missing: Array, precisions: Array
) -> list[_Unknown]:
    """In place, give the gaps in `offsets` (components, rows, columns) their expected value, and
    make `log_det` (components, rows) that of the entries present.

    For the gaps g and the present p, the variance is P_gg⁻¹ and the mean −P_gg⁻¹ P_gp (z − μ)_p.
    """
    counts = missing.sum(axis=1)
    if not counts.any():
        return []
    pulled = offsets @ precisions
    components = np.arange(len(precisions))[:, None, None]
    unknown = []
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        patterns, pattern = _patterns_of(missing[rows])
        where = patterns[:, :, None], patterns[:, None, :]
        block = precisions[:, *where]
        variance = np.linalg.inv(block)
        gaps = components, rows[:, None], patterns[pattern]
        offsets[gaps] = -(variance[:, pattern] @ pulled[gaps][..., None])[..., 0]
        log_det[:, rows] += np.linalg.slogdet(block)[1][:, pattern]
        unknown.append(_Unknown(rows, pattern, where, variance))
    return unknown


def _patterns_of(missing: Array) -> tuple[Array, Array]:
    """Of rows with equally many gaps: each distinct set of their columns, and each row's set."""
    bits = np.packbits(np.ascontiguousarray(missing), axis=1)
    keys = bits.view(f"V{bits.shape[1]}").ravel()
    _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
    return np.nonzero(missing[first])[1].reshape(len(first), -1), pattern


def _evaluate_by_column(
    Z: Array, means: Array, variances: Array, gaps: bool
) -> tuple[Array, Statistics]:
    """The log density is linear in z, z² and whether z is present. `Z` is (columns, rows)."""
    d = len(Z)
    level = -0.5 * (means**2 / variances + np.log(variances) + _LOG_2PI)
    if gaps:
        features = np.empty((3 * d, Z.shape[1]))
        features[:d] = np.nan_to_num(Z)
        features[2 * d :] = ~np.isnan(Z)
    else:  # one row of ones serves all columns
        features = np.empty((2 * d + 1, Z.shape[1]))
        features[:d] = Z
        features[2 * d] = 1
        level = level.sum(axis=1, keepdims=True)
    np.square(features[:d], out=features[d : 2 * d])

    def statistics(shares: Array) -> tuple[Array, ...]:
        sums = shares.T @ features.T
        return np.broadcast_to(sums[:, 2 * d :], means.shape), sums[:, :d], sums[:, d : 2 * d]

    return np.hstack([means / variances, -0.5 / variances, level]) @ features, statistics
