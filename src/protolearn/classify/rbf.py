"""Radial basis function networks (Moody and Darken, 1989), with a ridge output layer."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags

from ..distances import DistanceLike, resolve
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Chunk, Rows
from ..fitting.base_classifier import Classifier
from ..fitting.calibration import reach_of, softmax_gain
from ..fitting.checks import Seed, check_count, check_number, check_weights, fitting, generator
from ..fitting.class_weights import ClassWeight
from ..fitting.codebook import Codebook
from ..fitting.inputs import Tabular, checked_rows, new_rows
from ..fitting.order import canonical
from ..fitting.per_row import numeric_target
from ..fitting.ridge import RidgePath, ridge_slopes
from ..lvq.start import PerClass, class_centres, prototype_counts, starting_prototypes

_WIDTHS = (1.0, 4.0, 16.0, 64.0)  # each doubles the units' radius, and costs a decomposition
_RIDGES = np.logspace(-6, 1, 8)  # a wide range, as all of them share that decomposition
_TUNING_ROWS = 4000  # enough to compare those settings; more only cost time
_CLUSTERED_ROWS = 20_000  # enough to place the centres; the outputs are fitted on all rows


def _hidden(D: Array, variance: float) -> Array:
    return np.column_stack([np.exp(D / (-2 * variance), dtype=np.float64), np.ones(len(D))])


@dataclass(frozen=True)
class OutputLayer:
    """Outputs are (exp(−d / 2 `variance`), 1) @ `weights`, for the distances d to the centres."""

    variance: float
    weights: Array

    def __call__(self, rows: Rows, book: Codebook) -> Array:
        def outputs(X: Array) -> Array:
            return _hidden(book.pairwise(X), self.variance) @ self.weights

        return rows.map(outputs, width=book.space.distance.search.row_cells(book.W))


class _Tuned(NamedTuple):
    """Some settings, and a sample's leave-one-out outputs under them."""

    variance: float
    ridge: float
    unseen: Array


def _tuned(D: Array, T: Array, weight: Array, widths: Array, ridges: Array) -> _Tuned:
    """The width and ridge of the least leave-one-out error, for distances `D` and targets `T`."""
    typical = float(max(D.min(axis=1).mean(), D.mean() / 100)) or 1.0
    best = _Tuned(typical, 1.0, T)
    least_error = np.inf
    for variance in typical * widths:
        path = RidgePath(_hidden(D, variance), T, weight)
        for ridge in ridges:
            missed = path.left_out_errors(ridge)
            error = (weight @ missed**2).sum()
            if error < least_error:
                best = _Tuned(variance, ridge, T - missed)
                least_error = error
    return best


def output_layer(
    rows: Rows, book: Codebook, targets: Array, width: float | str, alpha: float | str
) -> tuple[OutputLayer, Rows, Array]:
    """Fit the outputs `targets[rows.y]`. Settings that are "auto" minimise the leave-one-out
    error of a sample; also returns that sample, and its leave-one-out outputs."""
    for name, value in (("width", width), ("alpha", alpha)):
        if value != "auto":
            check_number(name, value, strict=True)
    sample = rows.take(np.sort(np.random.default_rng(0).permutation(len(rows))[:_TUNING_ROWS]))
    variance, ridge, unseen = _tuned(
        book.distances(sample),
        targets[sample.y],
        sample.weight,
        widths=np.atleast_1d(_WIDTHS if width == "auto" else width),
        ridges=np.atleast_1d(_RIDGES if alpha == "auto" else alpha),
    )

    def normal_equations(chunk: Chunk) -> tuple[Array, Array]:
        H = _hidden(book.pairwise(chunk.X), variance)
        return H.T @ (chunk.weight[:, None] * H), H.T @ (chunk.weight[:, None] * targets[chunk.y])

    gram, moments = rows.sum(normal_equations, width=book.space.distance.search.row_cells(book.W))
    weights = ridge_slopes(gram, moments, ridge)
    return OutputLayer(float(variance), weights), sample, unseen


class RBFNetwork(Classifier):
    """Gaussian units on k-means centres of each class, and a linear output for each class.

    This is the network of Moody and Darken (1989).

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=10
        A number, one number for each class, or a dict by label.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    width : float or str, default='auto'
        The units' variance, as a multiple of a row's mean distance to its nearest centre.
    alpha : float or str, default='auto'
        The ridge penalty. This and `width` may be "auto", for the least leave-one-out error.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    classes_, class_shares_
        The labels, and each one's share of the training rows.
    prototypes_, prototype_labels_
        Each prototype in the user's units, and its class.
    reach_
        The distance from a prototype beyond which a row `is_far`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = RBFNetwork().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    prototypes_per_class: PerClass
    distance: DistanceLike
    width: float | str
    alpha: float | str
    random_state: Seed

    def __init__(
        self,
        prototypes_per_class: PerClass = 10,
        *,
        distance: DistanceLike = "euclidean",
        width: float | str = "auto",
        alpha: float | str = "auto",
        scale: bool | str = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.distance = distance
        self.width = width
        self.alpha = alpha
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, rows: Rows) -> None:
        space, inside = self._space_of(rows, resolve(self.distance, type(self).__name__))
        counts = prototype_counts(self.prototypes_per_class, self.numbered_classes_)
        counts = counts.clip(max=np.bincount(rows.y, minlength=len(counts)).clip(min=1))
        rng = generator(self.random_state)
        self.codebook_ = Codebook(space, *starting_prototypes("means", space, inside, counts, rng))
        self.output_, sample, unseen = output_layer(
            rows, self.codebook_, np.eye(len(counts)), self.width, self.alpha
        )
        self.gain_ = softmax_gain(unseen, sample.y, sample.weight)
        self.reach_ = reach_of(self.codebook_.assign(sample)[1])

    def _probabilities(self, rows: Rows) -> Array:
        return softmax(self.gain_ * self.output_(rows, self.codebook_), axis=1)


class RBFNetworkRegressor(RegressorMixin, BaseEstimator):
    """Gaussian units and a linear output, for a number (Moody and Darken, 1989).

    Parameters
    ----------
    n_prototypes : int, default=50
        The units, which sit on k-means centres of all rows.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    width : float or str, default='auto'
        Their variance, as a multiple of a row's mean distance to its nearest centre.
    alpha : float or str, default='auto'
        The ridge penalty. This and `width` may be "auto", for the least leave-one-out error.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    prototypes_
        The units' centres, in the user's units.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> RBFNetworkRegressor().fit(X[:, :3], X[:, 3]).score(X[:, :3], X[:, 3]) > 0.9
    True
    """

    n_prototypes: int
    distance: DistanceLike
    width: float | str
    alpha: float | str
    random_state: Seed
    n_jobs: int | None

    def __init__(
        self,
        n_prototypes: int = 50,
        *,
        distance: DistanceLike = "euclidean",
        width: float | str = "auto",
        alpha: float | str = "auto",
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.distance = distance
        self.width = width
        self.alpha = alpha
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Tabular, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_count("n_prototypes", self.n_prototypes)
        with fitting(self):
            X = checked_rows(self, X, reset=True, lazy=False).X
            values, index = np.unique(numeric_target(self, y, len(X)), return_inverse=True)
            rows = canonical(Rows(X, index, check_weights(sample_weight, len(X)), self.n_jobs))
            plain = Rows.of(rows.X, None, rows.weight, self.n_jobs)
            space, inside = Space.of(plain, resolve(self.distance, type(self).__name__))
            count = min(self.n_prototypes, len(rows))
            rng = generator(self.random_state)
            centres = class_centres(inside.sample(_CLUSTERED_ROWS), count, rng)
            W = space.distance.domain.project(centres)
            self.codebook_ = Codebook(space, W, np.arange(count))
            self.level_ = float(np.average(values[rows.y], weights=rows.weight))
            targets = values[:, None] - self.level_
            self.output_ = output_layer(rows, self.codebook_, targets, self.width, self.alpha)[0]
        return self

    @property
    def prototypes_(self) -> Array:
        return self.codebook_.prototypes

    def predict(self, X: Tabular) -> Array:
        rows = new_rows(self, X)
        return self.output_(rows, self.codebook_)[:, 0] + self.level_
