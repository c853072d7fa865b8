"""GLVQ where rows are known only by kernel values or dissimilarities D.

A prototype is a mixture α of anchor rows, at the distance D α − ½ αᵀ D α (Hammer and others, 2014).
"""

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
from .base import KernelClassifier, held_out
from .embedding import embedded
from .functions import Items, Kernel

_CACHED_CELLS = 2**14  # of a temporary array; several then stay in the second-level cache


class KernelGLVQ(KernelClassifier):
    """GLVQ in the feature space of a kernel.

    `coefficients_` holds the mixtures of the rows `anchors_.index`, and `prototype_rows_` the
    training row nearest each prototype.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    kernel : str or Kernel, default='auto'
        "auto", a name from `NAMED`, or a `Kernel`. "auto" is the spectrum kernel for strings,
        linear for sparse rows or more columns than rows, and else RBF.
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

    prototypes_per_class: PerClass
    normalize: bool | str
    steepness: float
    n_landmarks: int
    max_iter: int
    balanced: bool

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

    def _dissimilarities(self, X: Items, is_training: bool = False) -> Array:
        anchors = self.anchors_
        K = anchors.gram(X, is_training)
        if anchors.kernel.is_dissimilarity or (self._precomputed and self._takes_dissimilarities):
            return K
        lengths = X.diagonal() if is_training and self._precomputed else anchors.lengths(X)
        if self.normalize_:
            return 2 - 2 * K / np.sqrt(np.outer(lengths, anchors.diagonal).clip(1e-300))
        return lengths[:, None] + anchors.diagonal - 2 * K

    def _fit(
        self,
        X: Items,
        kernel: Kernel,
        y: Array,
        weight: Array,
        groups: Array,
        rng: np.random.Generator,
    ) -> None:
        check_count("max_iter", self.max_iter)
        check_count("n_landmarks", self.n_landmarks, len(self.classes_))
        check_number("steepness", self.steepness, strict=True)
        if self._precomputed and self._takes_dissimilarities:
            check_dissimilarities(X)
        self.normalize_ = X.ndim == 1 or issparse(X) if self.normalize == "auto" else self.normalize
        priority = rng.random(len(y))
        priority[np.unique(y, return_index=True)[1]] = -1  # every class has an anchor
        index = np.sort(np.argsort(priority)[: self.n_landmarks])
        self.anchors_ = Anchors.of(kernel, X, index)
        D, counts = (
            self._dissimilarities(X, is_training=True),
            prototype_counts(self.prototypes_per_class, self.numbered_classes_),
        )

        unseen, folds = [], held_out(y, groups, 3, 1, rng)
        for a, b in folds:
            among = np.isin(index, a) if np.isin(index, a).any() else np.ones(len(index), bool)
            place = np.searchsorted(a, index[among]).clip(max=len(a) - 1)
            alpha, labels, _ = self._learn(D[np.ix_(a, among)], place, y[a], weight[a], counts, rng)
            offsets = _offsets(alpha, D[np.ix_(index[among], among)])
            unseen.append(
                by_class(_distances(D[np.ix_(b, among)], alpha, offsets), labels, len(counts))
            )
        held = np.concatenate([b for _, b in folds])
        self.calibration_ = Calibration.of(np.vstack(unseen), y[held], weight[held])

        alpha, self._labels, history = self._learn(D, index, y, weight, counts, rng)
        self.offsets_, self.history_, self.n_iter_ = (
            _offsets(alpha, D[index]),
            np.array(history),
            len(history),
        )
        alike = self._labels == y[:, None]
        self.prototype_rows_ = np.where(alike, D @ alpha.T, np.inf).argmin(axis=0)
        used = np.flatnonzero(alpha.any(axis=0))
        self.anchors_, self.coefficients_ = self.anchors_.keeping(used), alpha[:, used]

    def _learn(
        self,
        D: Array,
        anchors: Array,
        y: Array,
        weight: Array,
        counts: Array,
        rng: np.random.Generator,
    ) -> tuple[Array, Array, list[float]]:
        """Mixtures, their classes and the costs. `D` runs from all rows to the rows `anchors`."""
        inner = D - D.mean(axis=1, keepdims=True)
        inner -= inner[anchors].mean(axis=0)
        inner *= -0.5
        coordinates, mixtures = embedded(inner, anchors)
        size = np.linalg.norm(coordinates[anchors]) / np.sqrt(len(anchors)) or 1.0
        rows = Rows(coordinates / size, y, weight)
        space = Space(Scaler.identity(rows.n_features), Euclidean())
        W, labels = starting_prototypes("means", space, rows, counts, rng)
        objective = Objective(
            rows, space.distance, labels, Margin(Activation(SOFTPLUS, float(self.steepness)))
        )
        x, history = descend(lbfgs(objective, objective.join(W)), self.max_iter, 1e-4)
        return mixtures(size * objective.part(x)[0]) + 1 / len(anchors), labels, history

    @property
    def prototype_labels_(self) -> Array:
        return self.numbered_classes_[self._labels]

    def prototype_distances(self, X: Tabular) -> Array:
        """The distance from each row to each prototype."""
        return self._in_blocks(
            X,
            lambda some: _distances(self._dissimilarities(some), self.coefficients_, self.offsets_),
        )

    def nearest_prototype(self, X: Tabular) -> Array:
        return self.prototype_distances(X).argmin(axis=1)

    def _probabilities(self, X: Tabular) -> Array:
        D = by_class(self.prototype_distances(X), self._labels, len(self.classes_))
        return self.calibration_.probabilities(D)


def _offsets(alpha: Array, among: Array) -> Array:
    return -0.5 * ((alpha @ among) * alpha).sum(axis=1)


def _distances(D: Array, alpha: Array, offsets: Array) -> Array:
    """Dissimilarities that are not Euclidean can give less than 0; the row's are then raised."""
    found = D @ alpha.T + offsets
    return found - found.min(axis=1, keepdims=True).clip(max=0)


class RelationalGLVQ(KernelGLVQ):
    """`KernelGLVQ` on dissimilarities, which play the part of squared distances.

    With `kernel="precomputed"`, X is the matrix of them. "auto" is the edit distance for strings,
    and else the squared Euclidean one.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    kernel : str or Kernel, default='auto'
        "auto", a name from `NAMED`, or a `Kernel`. "auto" is the spectrum kernel for strings,
        linear for sparse rows or more columns than rows, and else RBF.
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
        "auto", a name from `NAMED`, or a `Kernel`. "auto" is the spectrum kernel for strings,
        linear for sparse rows or more columns than rows, and else RBF.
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
        self,
        D: Array,
        anchors: Array,
        y: Array,
        weight: Array,
        counts: Array,
        rng: np.random.Generator,
    ) -> tuple[Array, Array, list[float]]:
        D, pools = D.clip(0), [np.flatnonzero(y[anchors] == c) for c in range(len(counts))]
        chosen: list[int] = []
        for c, pool in enumerate(pools):  # a greedy start: the medoids of each class
            of_class, closest = D[np.ix_(y == c, pool)], np.full((y == c).sum(), np.inf)
            for _ in range(min(counts[c], len(pool))):
                errors = np.where(
                    np.isin(pool, chosen),
                    np.inf,
                    np.minimum(of_class, closest[:, None]).sum(axis=0),
                )
                chosen.append(pool[errors.argmin()])
                closest = np.minimum(closest, of_class[:, errors.argmin()])
        labels, history = y[anchors][chosen], []
        correct, to_anchors = labels == y[:, None], np.ascontiguousarray(D.T)
        for _ in range(self.max_iter):
            before = list(chosen)
            for j, label in enumerate(labels):
                pool = np.r_[chosen[j], np.setdiff1d(pools[label], chosen)]
                others = np.where(np.arange(len(labels)) == j, 1e300, D[:, chosen])
                nearest_correct = np.where(correct, others, 1e300).min(axis=1)
                nearest_wrong = np.where(correct, 1e300, others).min(axis=1)
                # A candidate competes on one side of each row's margin, and leaves the other.
                is_own = correct[:, j]
                contested = np.where(is_own, nearest_correct, nearest_wrong)
                fixed = np.where(is_own, nearest_wrong, nearest_correct)
                slopes = np.where(is_own, self.steepness, -self.steepness)
                costs = np.concatenate(
                    [
                        _swap_costs(to_anchors[some], contested, fixed, slopes) @ weight
                        for some in np.array_split(pool, len(pool) * len(y) // _CACHED_CELLS + 1)
                    ]
                )
                chosen[j] = pool[costs.argmin()]
            history.append(float(costs.min() / weight.sum() / self.steepness))
            if chosen == before:
                break
        return np.eye(len(anchors))[chosen], labels, history


def _swap_costs(candidates: Array, contested: Array, fixed: Array, slopes: Array) -> Array:
    """(candidates, rows): the softplus of each row's margin, if the candidate were a prototype."""
    nearer = np.minimum(candidates, contested)
    margins = slopes * (nearer - fixed) / (nearer + fixed + 1e-300)
    return np.maximum(margins, 0) + np.log1p(np.exp(-np.abs(margins)))  # quicker than logaddexp
