"""Classifiers that model each class on its own."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter

from ..cluster.fuzzy import FuzzyCMeans
from ..cluster.gas import NeuralGas
from ..cluster.gaussian import Gaussian
from ..cluster.kmeans import KMeans
from ..cluster.mixture import Mixture
from ..distances import Distance, DistanceLike, Euclidean, resolve
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.soft import softmax
from ..fitting.base_classifier import Classifier
from ..fitting.batch_steps import membership
from ..fitting.calibration import reach_of
from ..fitting.checks import Seed, check_choice, check_number
from ..fitting.class_weights import ClassWeight
from ..fitting.codebook import Codebook
from ..fitting.nearest_prototype import NearestPrototype
from ..fitting.usual_rows import unmeasured
from ..lvq.start import PerClass, prototype_counts

CLUSTERERS = {"kmeans": KMeans, "fuzzycmeans": FuzzyCMeans, "neuralgas": NeuralGas}

_MOST_FULL = 200  # columns; a full covariance grows with their square
_TRIED_COMPONENTS = (1, 2, 3, 4, 6, 8, 12, 16)  # in ever longer steps, as each is a fit of its own
_ROWS_FOR_A_COMPONENT = 10  # fewer say too little of its shape
_PATIENCE = 2  # counts in a row without a lower BIC; one alone may be a poor run of EM
_REACH_ROWS = 4096  # enough for a quantile of the distances; more only cost time


def _by_class(rows: Rows) -> dict[int, Rows]:
    return {
        c: rows.take(np.flatnonzero(rows.y == c))
        for c in np.flatnonzero(rows.class_weights).tolist()
    }


class ClusterClassifier(NearestPrototype):
    """Clusters each class, on standardised columns, and decides by the nearest centre.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=3
        A number, one number for each class, or a dict by label.
    clusterer : str or BaseEstimator, default='kmeans'
        "kmeans", "fuzzycmeans", "neuralgas", or any clusterer in scikit-learn's style. Its
        `n_clusters` or `n_components`, if it has one, is set to `prototypes_per_class`.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    history_, n_iter_
        The cost at each iteration, and their count.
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
    >>> model = ClusterClassifier().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    prototypes_per_class: PerClass
    clusterer: str | BaseEstimator
    distance: DistanceLike
    random_state: Seed

    def __init__(
        self,
        prototypes_per_class: PerClass = 3,
        *,
        clusterer: str | BaseEstimator = "kmeans",
        distance: DistanceLike = "euclidean",
        scale: bool | str = True,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.clusterer = clusterer
        self.distance = distance
        self.scale = scale
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, rows: Rows) -> tuple[Codebook, list[float]]:
        space, rows = self._space_of(rows, resolve(self.distance, type(self).__name__))
        counts = prototype_counts(self.prototypes_per_class, self.numbered_classes_)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            centres = {
                c: self._centres(members, space.distance, min(counts[c], len(members)))
                for c, members in _by_class(rows).items()
            }
        labels = np.repeat(list(centres), [len(W) for W in centres.values()])
        W = space.distance.domain.project(np.vstack(list(centres.values())))
        return Codebook(space, W, labels), []

    def _centres(self, rows: Rows, distance: Distance, count: int) -> Array:
        X, _, weight = rows.chunk()
        if count == 1:
            return distance.centre(X, weight)[None]
        if isinstance(self.clusterer, str):
            check_choice("clusterer", self.clusterer, CLUSTERERS)
            inner = Euclidean() if distance.search.on_tiles else distance
            settings = {"distance": inner, "random_state": self.random_state, "n_jobs": self.n_jobs}
            model = CLUSTERERS[self.clusterer](count, **settings)
        else:
            model = clone(self.clusterer)
            sizes = {"n_clusters", "n_components"} & set(model.get_params())
            model.set_params(**dict.fromkeys(sizes, count))
        weights = {"sample_weight": weight} if has_fit_parameter(model, "sample_weight") else {}
        with unmeasured(model):
            labels = model.fit_predict(X, **weights)
        for name in ("cluster_centers_", "means_"):
            if hasattr(model, name):
                return getattr(model, name)
        # A clusterer such as DBSCAN gives only labels, and −1 for noise.
        if labels.max() >= 0:
            weight = np.where(labels >= 0, weight, 0.0)
        members = membership(labels.clip(min=0), weight, max(labels.max(), 0) + 1)
        return distance.search.centres(X, members, np.zeros((members.shape[1], X.shape[1])))


class MixtureClassifier(Classifier):
    """A Gaussian mixture for each class, and Bayes' rule. Gaps are integrated out.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default='auto'
        The components, or "auto" to add them for as long as BIC falls.
    covariance : str, default='auto'
        As in `Mixture`; "auto" is "full" if there are more rows than columns and at most 200 of
        those, else "diagonal".
    regularization : float, default=0.02
        The share of each column's variance that is added to every component's.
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
    mixtures_, priors_
        Each class's `Mixture`, and its weighted share of the rows.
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
    >>> model = MixtureClassifier().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    prototypes_per_class: PerClass
    covariance: str
    regularization: float
    random_state: Seed

    def __init__(
        self,
        prototypes_per_class: PerClass = "auto",
        *,
        covariance: str = "auto",
        regularization: float = 0.02,
        scale: bool | str = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.covariance = covariance
        self.regularization = regularization
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, rows: Rows) -> None:
        check_number("regularization", self.regularization)
        scaler = self._scaler(rows, Euclidean())
        covariance = self.covariance
        if covariance == "auto":
            covariance = "full" if rows.n_features <= min(len(rows), _MOST_FULL) else "diagonal"
        auto = isinstance(self.prototypes_per_class, str) and self.prototypes_per_class == "auto"
        most = _TRIED_COMPONENTS[-1] if auto else self.prototypes_per_class
        counts = prototype_counts(most, self.numbered_classes_)
        classes = _by_class(rows.transformed(lambda X: scaler.forward(X, float, keep_gaps=True)))
        self._mixtures = [
            self._mixture(members, covariance, counts[c], auto) for c, members in classes.items()
        ]
        self._priors = np.bincount(rows.y, rows.weight, len(self.classes_)) / rows.total_weight
        means = [mixture.means_ for mixture in self._mixtures]
        labels = np.repeat(list(classes), [len(of_class) for of_class in means])
        self.codebook_ = Codebook(Space(scaler, Euclidean()), np.vstack(means), labels)
        _, to_nearest = self.codebook_.assign(rows.sample(_REACH_ROWS))
        self.reach_ = reach_of(to_nearest)

    @property
    def priors_(self) -> Array:
        return self._as_sorted(self._priors)

    @property
    def mixtures_(self) -> list[Mixture]:
        present = self.numbered_classes_[self._priors > 0]
        return [self._mixtures[c] for c in np.argsort(present)]

    def _mixture(self, rows: Rows, covariance: str, most: int, auto: bool) -> Mixture:
        """Of one class's rows. With `auto`, the count of components is that of the least BIC."""
        X, _, weight = rows.chunk()
        if auto:
            most = min(most, max(len(X) // _ROWS_FOR_A_COMPONENT, 1))
            counts = [k for k in _TRIED_COMPONENTS if k <= most]
        else:
            counts = [min(most, len(X))]
        family = Gaussian(covariance, prior=1.0)
        models = []
        scores = []
        for k in counts:
            model = Mixture(
                k, family=family, tol=1e-3, random_state=self.random_state, n_jobs=self.n_jobs
            )
            with unmeasured(model):
                parameters = model.fit(X, sample_weight=weight).parameters_
            spread = parameters["covariances"]
            spread += self.regularization * (np.eye(X.shape[1]) if spread.ndim == 3 else 1)
            price = (family.n_parameters(parameters) + k) * np.log(rows.total_weight)
            models.append(model)
            scores.append(price - 2 * weight @ model.score_samples(X))
            since_best = len(scores) - 1 - np.argmin(scores)
            if since_best >= _PATIENCE:
                break
        best = models[np.argmin(scores)]
        best._note_usual(Rows.of(X, weight=weight, n_jobs=self.n_jobs))
        return best

    def _probabilities(self, rows: Rows) -> Array:
        scaler = self.codebook_.space.scaler
        Z = rows.map(lambda X: scaler.forward(X, float, keep_gaps=True))
        joint = np.full((len(self._priors), len(Z)), -1e300)
        for c, mixture in zip(np.flatnonzero(self._priors), self._mixtures):
            joint[c] = mixture.score_samples(Z) + np.log(self._priors[c])
        return np.ascontiguousarray(softmax(joint.T)[0])
