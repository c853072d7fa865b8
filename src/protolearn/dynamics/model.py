"""The clusters that rows are drawn from, and the state of the prototypes among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import ndtr, ndtri

from ..engine import Array
from ..fitting.checks import check_number
from ..runtime.errors import InputError

MOST = 16  # clusters, and prototypes; each is a dimension that `normal_points` must fill
_POINTS_BITS = 13  # so 8,192 points and their mirror images; each slope takes a pass over them
_THRESHOLDS = 2001  # that are tried first, since the error can have more than one minimum
_NUDGE = 1e-3  # enough to break a symmetry, and too little to show in a curve
_FIRST_SQUARE = 1e-4  # of a prototype's length: near the origin, but not on another prototype


@cache
def normal_points(dimension: int) -> Array:
    """A fixed, evenly spread sample of the standard normal, for averages with no closed form."""
    from scipy.stats.qmc import Sobol

    uniform = Sobol(dimension, rng=0).random_base2(_POINTS_BITS)
    points = ndtri(uniform.clip(1e-12, 1 - 1e-12))
    # Mirrored and whitened, their mean and covariance are exact.
    points = np.vstack([points, -points])
    return points @ np.linalg.inv(np.linalg.cholesky(points.T @ points / len(points))).T


def root_of(covariance: Array) -> tuple[Array, Array]:
    """The symmetric square root, and its inverse."""
    values, vectors = np.linalg.eigh(covariance)
    roots = np.sqrt(values.clip(1e-14 * values.max() + 1e-300))
    return (vectors * roots) @ vectors.T, (vectors / roots) @ vectors.T


class Gaussians:
    """A row of cluster c is ℓ_c B_c + √v_c z, for orthonormal B and standard normal z.

    `separation` is ℓ and `variances` v, for all clusters or for each. `labels` gives each
    cluster's class, counted from 0; by default each is its own.
    """

    def __init__(
        self,
        priors: Sequence[float],
        separation: ArrayLike = 1.0,
        variances: ArrayLike = 1.0,
        labels: ArrayLike | None = None,
    ) -> None:
        count = len(priors)
        self.labels = np.arange(count) if labels is None else np.array(labels)
        settings = separation, variances, self.labels
        shapes_fit = all(np.shape(setting) in ((), (count,)) for setting in settings)
        if not (2 <= count <= MOST and shapes_fit):
            raise InputError(
                f"There must be 2 to {MOST} clusters, and one setting for all or for each."
            )
        self.clusters = np.array(np.broadcast_arrays(priors, separation, variances), float)
        for prior, length, variance in self.clusters.T.tolist():
            check_number("prior", prior, 0, 1, strict=True)
            check_number("separation", length, 0, 1e3)
            check_number("variance", variance, 1e-6, 1e6)
        if abs(self.clusters[0].sum() - 1) > 1e-9:
            raise InputError(f"The priors must sum to 1, not {self.clusters[0].sum():g}.")
        classes = set(self.labels.tolist())
        if classes != set(range(len(classes))):
            raise InputError("labels must count the classes from 0, without gaps.")

    def __repr__(self) -> str:
        return f"Gaussians({', '.join(str(row) for row in self.clusters.tolist())})"

    def error(self, R: Array, Q: Array, labels: Array) -> Array:
        """The generalization error of prototypes of the classes `labels`, for any leading axes."""
        if len(labels) == 2:
            return self._error_of_two(R, Q, labels)
        if R.ndim > 2:
            return np.array([self.error(r, q, labels) for r, q in zip(R, Q)])
        priors, lengths, variances = self.clusters
        noise = normal_points(len(labels)) @ root_of(Q)[0]
        winners = [
            (2 * (length * r + variance**0.5 * noise) - Q.diagonal()).argmax(axis=1)
            for length, variance, r in zip(lengths, variances, R.T)
        ]
        return np.mean(labels[np.array(winners)] != self.labels[:, None], axis=1) @ priors

    def _error_of_two(self, R: Array, Q: Array, labels: Array) -> Array:
        """In cluster c, u = d_2 − d_1 is normal, with the mean 2 ℓ_c (R_1c − R_2c) + Q_22 − Q_11
        and the variance 4 v_c |w_1 − w_2|². The first prototype wins where u > 0."""
        priors, lengths, variances = self.clusters
        squares = np.einsum("...kk->...k", Q)
        lead = (squares[..., 1] - squares[..., 0])[..., None]
        mean = 2 * lengths * (R[..., 0, :] - R[..., 1, :]) + lead
        apart = np.abs(squares.sum(axis=-1) - 2 * Q[..., 0, 1])[..., None]
        first_wins = ndtr(mean / (2 * np.sqrt(variances * apart) + 1e-300))
        by_first = np.where(labels[0] != self.labels, first_wins, 0)
        by_second = np.where(labels[1] != self.labels, 1 - first_wins, 0)
        return (by_first + by_second) @ priors

    @property
    def bayes_error(self) -> float:
        """The least error of any classifier as N → ∞, where a row's length reveals its variance."""
        priors, lengths, variances = self.clusters
        if len(priors) == 2:
            return self.best_linear_error if variances[0] == variances[1] else 0.0
        classes = np.eye(self.labels.max() + 1)[self.labels]
        error = 0.0
        for c, variance in enumerate(variances):
            # The rows of cluster c along the B; only clusters of its variance are rivals.
            b = variance**0.5 * normal_points(len(priors)) + lengths[c] * np.eye(len(priors))[c]
            logits = np.log(priors) + (b - lengths / 2) * lengths / variance
            logits = np.where(variances == variance, logits, -np.inf)
            shares = np.exp(logits - logits.max(axis=1, keepdims=True)) @ classes
            error += priors[c] * (1 - shares.max(axis=1) / shares.sum(axis=1)).mean()
        return float(error)

    @property
    def best_linear_error(self) -> float:
        """The least error of any plane between two clusters."""
        priors, lengths, variances = self.clusters
        if len(priors) != 2:
            raise AttributeError("The best linear error is defined for two clusters.")
        half = np.hypot(*lengths) / 2  # of the way between the centres
        deviations = np.sqrt(variances)

        def error(threshold: Array) -> Array:
            of_first = ndtr((threshold - half) / deviations[0])
            of_second = ndtr((-threshold - half) / deviations[1])
            return priors[0] * of_first + priors[1] * of_second

        grid = np.linspace(-1, 1, _THRESHOLDS) * (half + 10 * deviations.max())
        best = error(grid).argmin()
        around = grid[[max(best - 1, 0), min(best + 1, len(grid) - 1)]]
        return float(min(minimize_scalar(error, bounds=around).fun, *priors))


class TwoGaussians(Gaussians):
    """Two clusters: class + (index 0) has the `prior`, and `variances` is (v_+, v_−)."""

    def __init__(
        self, prior: float = 0.5, separation: float = 1.0, variances: ArrayLike = (1.0, 1.0)
    ) -> None:
        check_number("prior", prior, 0, 1, strict=True)
        super().__init__((prior, 1 - prior), separation, variances)
        self.prior = prior
        self.separation = separation
        self.variances = variances


@dataclass(frozen=True)
class State:
    """R[s, c] = w_s · B_c and Q[s, t] = w_s · w_t, of prototypes of the classes `labels`."""

    R: Array
    Q: Array
    labels: Array

    @classmethod
    def near_origin(
        cls, model: Gaussians, labels: ArrayLike | None = None, nudge: bool = False
    ) -> "State":
        """Short random prototypes; by default one for each class. Prototypes that nothing else
        tells apart need the `nudge`, as the equations have no noise to break their symmetry."""
        labels = np.unique(model.labels) if labels is None else np.array(labels)
        R = np.zeros((len(labels), len(model.labels)))
        if nudge or len(set(labels.tolist())) < len(labels):
            for s in range(len(labels) - 1):
                turn, cluster = divmod(s, R.shape[1])
                R[s, cluster] = _NUDGE / (1 + turn)
        return cls(R, _FIRST_SQUARE * np.eye(len(labels)), labels)

    def checked(self, model: Gaussians) -> "State":
        """As arrays, if prototypes among the clusters of `model` can have this state."""
        R = np.array(self.R, float)
        Q = np.array(self.Q, float)
        labels = np.array(self.labels, np.intp)
        k = len(labels)
        if not 2 <= k <= MOST or R.shape != (k, len(model.labels)) or Q.shape != (k, k):
            raise InputError(
                f"A start needs 2 to {MOST} prototypes, R (prototypes, clusters) and a square Q."
            )
        if not set(model.labels.tolist()) <= set(labels.tolist()):
            raise InputError("Every class needs a prototype.")
        if not (
            np.allclose(Q, Q.T) and np.linalg.eigvalsh(Q - R @ R.T)[0] >= -1e-6 * (1 + Q.max())
        ):
            raise InputError(
                "No prototypes have this R and Q: Q − R Rᵀ must be positive semi-definite."
            )
        return State(R, Q, labels)

    @property
    def flat(self) -> Array:
        return np.r_[self.R.ravel(), self.Q.ravel()]

    def parts(self, flat: Array) -> tuple[Array, Array]:
        """R and Q of flat states like this one."""
        lead = flat.shape[:-1]
        R = flat[..., : self.R.size].reshape(*lead, *self.R.shape)
        Q = flat[..., self.R.size :].reshape(*lead, *self.Q.shape)
        return R, Q
