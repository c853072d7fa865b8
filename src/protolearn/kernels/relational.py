"""GLVQ where rows are known only by kernel values or dissimilarities D.

A prototype is a mixture α of anchor rows, at the distance D α − ½ αᵀ D α (Hammer and others, 2014).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import issparse

from ..distances import Euclidean
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.lbfgs import lbfgs
from ..engine.loops.margins import SOFTPLUS, Activation
from ..fitting.calibration import Calibration
from ..fitting.checks import Seed, check_count, check_dissimilarities, check_number
from ..fitting.codebook import by_class
from ..fitting.inputs import Tabular
from ..lvq.mean_cost import Objective
from ..lvq.rules import Margin
from ..lvq.solvers import descend
from ..lvq.start import PerClass, prototype_counts, starting_prototypes
from .anchors import Anchors
from .base import KernelClassifier, Labels
from .embedding import embedded
from .functions import Items, Kernel
from .median_swaps import class_medoids, swapped

_FOLDS = 3  # they only calibrate, and each costs a training
_TOLERANCE = 1e-4  # of the descent; looser than that of `GLVQ`, as each fold is trained too


class _Prototypes(NamedTuple):
    alpha: Array  # (prototypes, anchors): the mixtures
    classes: Array
    history: list[float]  # the cost at each iteration


class KernelGLVQ(KernelClassifier):
    """GLVQ in the feature space of a kernel.

    `coefficients_` holds the mixtures of the rows `anchors_.index`, and `prototype_rows_` the
    training row nearest each prototype.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    kernel : str or Kernel, default='auto'
        "linear", "polynomial", "rbf", "spectrum", "subsequence", "precomputed", or a `Kernel`.
        "auto" is "spectrum" for strings, "linear" for sparse rows or more columns than rows, and
        else "rbf".
    normalize : bool or str, default='auto'
        Whether rows get length 1 in that space; "auto" for strings and sparse rows.
    steepness : float, default=8.0
        Of the cost, as in `GLVQ`.
    n_landmarks : int, default=1500
        The most training rows that prototypes are mixed from.
    max_iter : int, default=30
        The most iterations, or passes over the rows.
    scale : bool or "even", default=False
        Whether to standardise dense columns. Gaps get the column's mean.
    balanced : bool, default=False
        Whether each class weighs the same, however few its rows.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.

    Attributes
    ----------
    classes_, anchors_
        The labels, and the training rows that new ones are compared with.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = KernelGLVQ().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        prototypes_per_class: PerClass = 1,
        *,
        kernel: str | Kernel = "auto",
        normalize: bool | str = "auto",
        steepness: float = 8.0,
        n_landmarks: int = 1500,
        max_iter: int = 30,
        scale: bool | str = False,
        balanced: bool = False,
        random_state: Seed = 0,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.kernel = kernel
        self.normalize = normalize
        self.steepness = steepness
        self.n_landmarks = n_landmarks
        self.max_iter = max_iter
        self.scale = scale
        self.balanced = balanced
        self.random_state = random_state

    @property
    def class_weight(self) -> str | None:  # type: ignore[override]
        return "balanced" if self.balanced else None

    def _dissimilarities(self, X: Items, *, is_training: bool = False) -> Array:
        """From each row to each anchor."""
        anchors = self.anchors_
        K = anchors.gram(X, is_training=is_training)
        if anchors.kernel.is_dissimilarity or (self._precomputed and self._takes_dissimilarities):
            return K
        lengths = X.diagonal() if is_training and self._precomputed else anchors.lengths(X)
        if self.normalize_:
            return 2 - 2 * K / np.sqrt(np.outer(lengths, anchors.diagonal).clip(1e-300))
        return lengths[:, None] + anchors.diagonal - 2 * K

    def _fit(self, X: Items, kernel: Kernel, labels: Labels, rng: np.random.Generator) -> None:
        check_count("max_iter", self.max_iter)
        check_count("n_landmarks", self.n_landmarks, len(self.classes_))
        check_number("steepness", self.steepness, strict=True)
        if self._precomputed and self._takes_dissimilarities:
            check_dissimilarities(X)
        if self.normalize == "auto":
            self.normalize_: bool | str = X.ndim == 1 or issparse(X)
        else:
            self.normalize_ = self.normalize

        index = _anchor_rows(labels.y, self.n_landmarks, rng)
        self.anchors_ = Anchors.of(kernel, X, index)
        D = self._dissimilarities(X, is_training=True)
        counts = prototype_counts(self.prototypes_per_class, self.numbered_classes_)
        self.calibration_ = self._calibration(D, labels, counts, rng)

        alpha, self._labels, history = self._learn(D, index, labels, counts, rng)
        self.offsets_ = _offsets(alpha, D[index])
        self.history_ = np.array(history)
        self.n_iter_ = len(history)
        is_correct = self._labels == labels.y[:, None]
        self.prototype_rows_ = np.where(is_correct, D @ alpha.T, np.inf).argmin(axis=0)
        used = np.flatnonzero(alpha.any(axis=0))
        self.anchors_ = self.anchors_.keeping(used)
        self.coefficients_ = alpha[:, used]

    def _calibration(
        self, D: Array, labels: Labels, counts: Array, rng: np.random.Generator
    ) -> Calibration:
        """From the distances of held-out rows, to prototypes mixed from their folds' anchors."""
        index = self.anchors_.index
        folds = labels.folds(_FOLDS, repeats=1, rng=rng)
        unseen = []
        for train, test in folds:
            is_used = np.isin(index, train)
            if not is_used.any():
                is_used[:] = True
            anchors = np.searchsorted(train, index[is_used]).clip(max=len(train) - 1)
            learned = self._learn(D[np.ix_(train, is_used)], anchors, labels[train], counts, rng)
            offsets = _offsets(learned.alpha, D[np.ix_(index[is_used], is_used)])
            distances = _distances(D[np.ix_(test, is_used)], learned.alpha, offsets)
            unseen.append(by_class(distances, learned.classes, len(counts)))
        held = labels[np.concatenate([test for _, test in folds])]
        return Calibration.of(np.vstack(unseen), held.y, held.weight)

    def _learn(
        self, D: Array, anchors: Array, labels: Labels, counts: Array, rng: np.random.Generator
    ) -> _Prototypes:
        """GLVQ on the coordinates that `D` implies. It runs from all rows to the rows `anchors`."""
        inner = D - D.mean(axis=1, keepdims=True)
        inner -= inner[anchors].mean(axis=0)
        inner *= -0.5
        coordinates, mixtures = embedded(inner, anchors)
        size = np.linalg.norm(coordinates[anchors]) / np.sqrt(len(anchors)) or 1.0

        rows = Rows(coordinates / size, labels.y, labels.weight)
        space = Space(Scaler.identity(rows.n_features), Euclidean())
        W, classes = starting_prototypes("means", space, rows, counts, rng)
        rule = Margin(Activation(SOFTPLUS, float(self.steepness)))
        objective = Objective(rows, space.distance, classes, rule)
        x, history = descend(lbfgs(objective, objective.join(W)), self.max_iter, _TOLERANCE)
        W = objective.part(x)[0]
        # The coordinates are centred on the anchors' mean, of which each has an equal share.
        return _Prototypes(mixtures(size * W) + 1 / len(anchors), classes, history)

    @property
    def prototype_labels_(self) -> Array:
        return self.numbered_classes_[self._labels]

    def prototype_distances(self, X: Tabular) -> Array:
        """The distance from each row to each prototype."""

        def of_block(block: Items) -> Array:
            return _distances(self._dissimilarities(block), self.coefficients_, self.offsets_)

        return self._in_blocks(X, of_block)

    def nearest_prototype(self, X: Tabular) -> Array:
        """The number of each row's nearest prototype."""
        return self.prototype_distances(X).argmin(axis=1)

    def _probabilities(self, X: Tabular) -> Array:
        D = by_class(self.prototype_distances(X), self._labels, len(self.classes_))
        return self.calibration_.probabilities(D)


def _anchor_rows(y: Array, most: int, rng: np.random.Generator) -> Array:
    """The first row of each class, and others at random."""
    priority = rng.random(len(y))
    priority[np.unique(y, return_index=True)[1]] = -1
    return np.sort(np.argsort(priority)[:most])


def _offsets(alpha: Array, among: Array) -> Array:
    """−½ αᵀ D α of each prototype, from the dissimilarities `among` the anchors."""
    return -0.5 * ((alpha @ among) * alpha).sum(axis=1)


def _distances(D: Array, alpha: Array, offsets: Array) -> Array:
    """Dissimilarities that are not Euclidean can give less than 0; the row's are then raised."""
    distances = D @ alpha.T + offsets
    return distances - distances.min(axis=1, keepdims=True).clip(max=0)


class RelationalGLVQ(KernelGLVQ):
    """`KernelGLVQ` on dissimilarities, which play the part of squared distances.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    kernel : str or Kernel, default='auto'
        As in `KernelGLVQ`, or "edit". "auto" is the edit distance for strings, and else the
        squared Euclidean one. With "precomputed", X is the matrix of dissimilarities.
    normalize : bool or str, default='auto'
        Whether rows get length 1 in that space; "auto" for strings and sparse rows.
    steepness : float, default=8.0
        Of the cost, as in `GLVQ`.
    n_landmarks : int, default=1500
        The most training rows that prototypes are mixed from.
    max_iter : int, default=30
        The most iterations, or passes over the rows.
    scale : bool or "even", default=False
        Whether to standardise dense columns. Gaps get the column's mean.
    balanced : bool, default=False
        Whether each class weighs the same, however few its rows.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.

    Attributes
    ----------
    classes_, anchors_
        The labels, and the training rows that new ones are compared with.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = RelationalGLVQ().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    _takes_dissimilarities = True

    def _automatic(self, X: Items) -> str:
        return "edit" if X.ndim == 1 else "linear"


class MedianGLVQ(RelationalGLVQ):
    """`RelationalGLVQ` whose prototypes are training rows, `prototype_rows_` (Nebel and others,
    2015). Each in turn is swapped for the row of its class that lowers the cost most.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    kernel : str or Kernel, default='auto'
        As in `KernelGLVQ`, or "edit". "auto" is the edit distance for strings, and else the
        squared Euclidean one. With "precomputed", X is the matrix of dissimilarities.
    normalize : bool or str, default='auto'
        Whether rows get length 1 in that space; "auto" for strings and sparse rows.
    steepness : float, default=8.0
        Of the cost, as in `GLVQ`.
    n_landmarks : int, default=1500
        The most training rows that prototypes are mixed from.
    max_iter : int, default=30
        The most iterations, or passes over the rows.
    scale : bool or "even", default=False
        Whether to standardise dense columns. Gaps get the column's mean.
    balanced : bool, default=False
        Whether each class weighs the same, however few its rows.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.

    Attributes
    ----------
    classes_, anchors_
        The labels, and the training rows that new ones are compared with.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = MedianGLVQ().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    def _learn(
        self, D: Array, anchors: Array, labels: Labels, counts: Array, rng: np.random.Generator
    ) -> _Prototypes:
        D = D.clip(0)
        anchor_classes = labels.y[anchors]
        start = class_medoids(D, labels.y, anchor_classes, counts)
        chosen, history = swapped(
            start, D, labels, anchor_classes, steepness=self.steepness, max_iter=self.max_iter
        )
        return _Prototypes(np.eye(len(anchors))[chosen], anchor_classes[chosen], history)
