"""Student t components."""

import numpy as np
import scipy
from scipy.special import digamma, gammaln

from ..engine import Array
from ..fitting.checks import check_number
from .families import Parameters
from .gaussian import Gaussian

_FIRST_DOF = 4.0  # heavy tails from the start, so that outliers do not shape the first steps
_LEAST_DOF = 1.0  # Cauchy's distribution
_MOST_DOF = 200.0  # as good as Gaussian, whose rows would drive it on without end


class StudentT(Gaussian):
    """Heavy tails, so that outliers hardly move a component (Peel and McLachlan, 2000).

    `dof` is the degrees of freedom; None learns them for each component. "covariances" holds the
    scale matrices.
    """

    _by_column = False

    def __init__(
        self, covariance: str = "full", prior: float = 0.01, dof: float | None = None
    ) -> None:
        super().__init__(covariance, prior)
        self.dof = dof

    def start(self, X: Array, shares: Array) -> Parameters:
        if self.dof is not None:
            check_number("dof", self.dof, strict=True)
        dof = _FIRST_DOF if self.dof is None else self.dof
        return super().start(X, shares) | {"dof": np.full(shares.shape[1], dof)}

    def _tails(
        self, squared: Array, present: Array, parameters: Parameters
    ) -> tuple[Array, Array, Array]:
        dof = parameters["dof"][:, None]
        half = (dof + present) / 2
        level = gammaln(half) - gammaln(dof / 2) - present / 2 * np.log(dof * np.pi)
        factor = 2 * half / (dof + squared)
        tail = np.log(factor) - factor + digamma(half) - np.log(half)
        return level - half * np.log1p(squared / dof), factor, tail

    def update(self, statistics: list[Array], mass: Array, parameters: Parameters) -> Parameters:
        dof = parameters["dof"]
        if self.dof is None:
            mean_tails = statistics[3] / np.maximum(mass, 1e-300)
            dof = np.array([_best_dof(tail) for tail in mean_tails])
        return super().update(statistics, mass, parameters) | {"dof": dof}

    def n_parameters(self, parameters: Parameters) -> int:
        learned = len(parameters["dof"]) if self.dof is None else 0
        return super().n_parameters(parameters) + learned

    def sample(self, parameters: Parameters, which: Array, rng: np.random.Generator) -> Array:
        means = parameters["means"][which]
        dof = parameters["dof"][which]
        spread = np.sqrt(dof / rng.chisquare(dof))[:, None]
        return means + (super().sample(parameters, which, rng) - means) * spread


def _best_dof(tail: float) -> float:
    """The ν at which ln(ν / 2) − ψ(ν / 2) + 1 + `tail` = 0, for the mean `tail` E[ln u − u]."""

    def slope(dof: float) -> float:
        return np.log(dof / 2) - digamma(dof / 2) + 1 + tail

    if slope(_MOST_DOF) > 0:
        return _MOST_DOF
    if slope(_LEAST_DOF) < 0:
        return _LEAST_DOF
    return scipy.optimize.brentq(slope, _LEAST_DOF, _MOST_DOF)
