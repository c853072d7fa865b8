"""Expectation maximisation (Dempster, Laird and Rubin, 1977), once for every family."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from ..distances.log_scaler import EvenScaler
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.journal import journaled_sum
from ..engine.chunks.rows import Chunk, Rows, Sums
from ..engine.loops.nearest import nearest
from ..engine.loops.soft import softmax
from ..engine.vectors.tiles import pack
from ..fitting.batch_steps import membership
from ..fitting.checks import (
    Seed,
    check_choice,
    check_count,
    check_number,
    fitting,
    generator,
)
from ..fitting.inputs import Tabular, new_rows
from ..fitting.order import by_size
from ..fitting.surroundings import Sites
from ..fitting.unsupervised import Density, Unsupervised
from ..fitting.usual_rows import MOST_MEASURED, unmeasured
from ..runtime.errors import InputError
from ..runtime.progress import track
from .base import check_cluster_count
from .families import Bernoulli, Expectation, Family, Multinomial, Parameters, Poisson
from .gaussian import Gaussian
from .kmeans import KMeans
from .student import StudentT

FAMILIES: dict[str, type[Family]] = {
    "gaussian": Gaussian,
    "student": StudentT,
    "bernoulli": Bernoulli,
    "multinomial": Multinomial,
    "poisson": Poisson,
}
_FEWEST_SAMPLED = 8192  # rows; enough for the first partition, which EM mends on all rows
_SAMPLED_FOR_A_COMPONENT = 200  # rows, since each needs a covariance and not only a mean


class _Run(NamedTuple):
    """Where EM ended from one start."""

    family: Family
    weights: Array
    parameters: Parameters
    history: list[float]  # a row's mean log-likelihood before each step


class Mixture(Density, Unsupervised):
    """A mixture of `n_clusters` components, by EM (Dempster, Laird and Rubin, 1977).

    Missing values are handled inside EM.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of groups.
    family : str or Family, default='gaussian'
        A name from `FAMILIES`, or a `Family`.
    covariance : str, default='full'
        For the named "gaussian" and "student": "full", "tied", "diagonal" or "spherical".
    init : str or array-like, default='k-means'
        "k-means", or centres in the user's units; either gives the first partition.
    n_init : int, default=1
        Restarts; the likeliest is kept.
    max_iter : int, default=200
        The most iterations, or passes over the rows.
    tol : float, default=0.0001
        Training stops when the mean log-likelihood of a row gains less than this.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    weights_, means_, covariances_
        Of each component; `parameters_` has all that its family needs.
    labels_, converged_, history_, n_iter_
        Each row's likeliest component, and how the log-likelihood rose.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> groups = Mixture().fit(X).predict(X)
    >>> bool(groups[0] != groups[100])
    True
    """

    n_clusters: int
    family: str | Family
    covariance: str
    init: str | ArrayLike
    n_init: int
    max_iter: int
    tol: float
    random_state: Seed
    _total_weight = float(MOST_MEASURED)  # of the training rows; earlier files do not say

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        family: str | Family = "gaussian",
        covariance: str = "full",
        init: str | ArrayLike = "k-means",
        n_init: int = 1,
        max_iter: int = 200,
        tol: float = 1e-4,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.family = family
        self.covariance = covariance
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _family(self) -> Family:
        if isinstance(self.family, Family):
            return clone(self.family)
        check_choice("family", self.family, FAMILIES)
        kind = FAMILIES[self.family]
        if not issubclass(kind, Gaussian):
            return kind()
        shape = "diagonal" if self.covariance == "diag" else self.covariance
        return kind(shape).with_levels(self._levels > 0)

    def fit(self, X: Tabular, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from the rows `X`; `y` is ignored."""
        check_count("n_init", self.n_init)
        check_count("max_iter", self.max_iter, 0)
        check_number("tol", self.tol)
        with fitting(self):
            rows = self._rows(X, sample_weight)
            rng = generator(self.random_state)
            check_cluster_count(self.n_clusters, len(rows))
            runs = [self._run(self._canonical(rows), rng, turn) for turn in range(self.n_init)]
            best = max(runs, key=lambda run: run.history[-1:])  # it is empty if max_iter is 0
            self.family_ = best.family
            self.weights_ = best.weights
            self.parameters_ = best.parameters
            self.history_ = np.array(best.history)
            self.n_iter_ = len(best.history)
            self.converged_ = self.n_iter_ < self.max_iter
            self.labels_ = self._map(rows, lambda joint: joint.argmax(axis=1))
            if isinstance(self.init, str):
                self._number_by_size(rows.weight)
            self._total_weight = rows.total_weight
            self._note_usual(rows)
        return self

    def _number_by_size(self, weight: Array) -> None:
        numbers = by_size(np.bincount(self.labels_, weight, self.n_clusters))
        order = np.argsort(numbers)
        self.labels_ = numbers[self.labels_]
        self.weights_ = self.weights_[order]
        self.parameters_ = {name: values[order] for name, values in self.parameters_.items()}

    def _prototype_counts(self) -> Array:
        return self.weights_ * self._total_weight

    def _prototypes_of(self, rows: Rows) -> Array:
        return self.labels_[rows.y]

    def _stand_ins(self, sites: Sites) -> tuple[Array, Array]:
        return self._draw(MOST_MEASURED, np.random.default_rng(0))

    def _draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        which = rng.choice(len(self.weights_), count, p=self.weights_)
        return self.family_.sample(self.parameters_, which, rng), which

    def _first_partition(
        self, rows: Rows, family: Family, rng: np.random.Generator, turn: int
    ) -> Rows:
        """A sample with its gaps filled, whose `y` is the component that each row starts in."""
        k = self.n_clusters
        sample = rows.sample(max(_FEWEST_SAMPLED, _SAMPLED_FOR_A_COMPONENT * k), rng)
        X = Scaler.of(sample, scale=False).forward(sample.chunk().X, np.float64)
        if not isinstance(self.init, str):
            if np.shape(self.init) != (k, X.shape[1]):
                raise InputError(f"init must be 'k-means', or centres of shape {(k, X.shape[1])}.")
            return replace(sample, X=X, y=nearest(X, pack(np.asarray(self.init), X.dtype))[0])
        check_choice("init", self.init, ("k-means",))
        if self._levels.any():  # without the last digits, which follow the order of the columns
            Z = EvenScaler.among(Rows.of(X), self._levels).forward(X).round(8)
        else:
            Z = family.spread_evenly(X)
        # Restarts go without swaps, which would lead them all to the same partition.
        kmeans = KMeans(min(k, len(X)), swaps=turn == 0, random_state=rng, n_jobs=self.n_jobs)
        with (
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
            unmeasured(kmeans),
        ):
            return replace(sample, X=X, y=kmeans.fit(Z, sample_weight=sample.weight).labels_)

    def _run(self, rows: Rows, rng: np.random.Generator, turn: int) -> _Run:
        family = self._family()
        k = self.n_clusters
        start = self._first_partition(rows, family, rng, turn)
        shares = membership(start.y, start.weight, k).toarray()
        parameters = family.fit(start).start(start.X, shares)
        mass = shares.sum(axis=0)
        history: list[float] = []
        for _ in track(range(self.max_iter), "EM"):
            e_step = family.expectation(np.log(mass / mass.sum() + 1e-300), parameters)
            total, mass, *sums = journaled_sum(
                rows, _expected, e_step, width=1, work=8 * k * rows.n_features
            )
            parameters = family.update(sums, mass, parameters)
            history.append(float(total) / rows.total_weight)
            if not np.isfinite(total):
                raise InputError(
                    f"The {type(family).__name__} family gave a density that is not finite."
                )
            if len(history) > 1 and abs(history[-1] - history[-2]) < self.tol:
                break
        return _Run(family, mass / mass.sum(), parameters, history)

    def _map(self, rows: Rows, function: Callable[[Array], Array]) -> Array:
        """`function` of ln p(row, component), chunk by chunk."""
        prior = np.log(self.weights_ + 1e-300)

        def of_chunk(X: Array) -> Array:
            log_densities = self.family_.log_density(np.asarray(X, float), self.parameters_)
            return function(log_densities + prior)

        return rows.map(of_chunk, width=self.family_.row_cells(rows.n_features, len(prior)))

    def predict(self, X: Tabular) -> Array:
        """Each row's likeliest component."""
        return self._map(new_rows(self, X), lambda joint: joint.argmax(axis=1))

    def fit_predict(
        self, X: Tabular, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Array:
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict_proba(self, X: Tabular) -> Array:
        """Each component's responsibility for each row."""
        return self._map(new_rows(self, X), lambda joint: softmax(joint)[0])

    def score_samples(self, X: Tabular) -> Array:
        """The log density of each row's entries."""
        return self._map(new_rows(self, X), lambda joint: softmax(joint)[1])

    def _criterion(self, X: Tabular, price: float) -> float:
        count = self.family_.n_parameters(self.parameters_) + len(self.weights_) - 1
        return float(price * count - 2 * self.score_samples(X).sum())

    def bic(self, X: Tabular) -> float:
        """The Bayesian information criterion; lower is better."""
        return self._criterion(X, np.log(len(new_rows(self, X))))

    def aic(self, X: Tabular) -> float:
        """Akaike's information criterion; lower is better."""
        return self._criterion(X, 2)

    def sample(self, n_samples: int = 1) -> tuple[Array, Array]:
        """New rows, and the component of each."""
        check_is_fitted(self)
        check_count("n_samples", n_samples)
        return self._draw(n_samples, generator(self.random_state))

    @property
    def means_(self) -> Array:
        return self.parameters_["means"]

    prototypes_ = cluster_centers_ = means_

    @property
    def covariances_(self) -> Array:
        """In scikit-learn's shapes: (k, d, d) if full, (d, d) tied, (k, d) diagonal, (k,)
        spherical."""
        if not isinstance(self.family_, Gaussian):
            raise AttributeError("Only Gaussian and Student t components have covariances.")
        values = self.parameters_["covariances"]
        shape = self.family_.covariance
        if shape == "full":
            return values
        if shape == "tied":
            return values[0]
        if values.ndim == 3:  # Student's t holds whole matrices, whatever their shape
            values = np.einsum("kdd->kd", values)
        return values if shape == "diagonal" else values[:, 0]


def _expected(chunk: Chunk, e_step: Expectation) -> Sums:
    return e_step(np.asarray(chunk.X, float), chunk.weight)
