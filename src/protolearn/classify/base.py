"""What all classifiers share: labels, weights, rejection, and deciding by the nearest prototype."""

import copy
import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight

from ..codebook import Codebook
from ..engine import Array
from ..engine.rows import Rows
from ..engine.threads import single_threaded_blas
from ..errors import InputError
from ..validation import (
    canonical,
    check_number,
    check_weights,
    checked_rows,
    class_indices,
    new_rows,
)
from .calibration import Calibration, inner_folds

UNSURE = "unsure"
_CALIBRATION_ROWS = 3000


class Classifier(ClassifierMixin, BaseEstimator):
    """A classifier with prototypes in `codebook_`. NaN is filled with the training mean."""

    _merges_rows = True
    _in_chunks = False  # whether `fit` needs only sums over the rows
    class_weight: Any = None
    n_jobs: int | None
    codebook_: Codebook
    reach_: float

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from rows `X` with labels `y`. A weight of 2 counts as the row twice."""
        with single_threaded_blas():
            self._fit(self._training_rows(X, y, sample_weight))
        return self

    def _fit(self, rows: Rows) -> None:
        raise NotImplementedError

    def _probabilities(self, rows: Rows) -> Array:
        raise NotImplementedError

    def _decide(self, rows: Rows) -> Array:
        return self._probabilities(rows).argmax(axis=1)

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> Rows:
        rows = checked_rows(self, X, reset=True, lazy=self._in_chunks)
        self.classes_, index = class_indices(self, y, len(rows))
        rows = replace(rows, y=index, weight=check_weights(sample_weight, len(rows)))
        rows = canonical(rows) if self._merges_rows else rows
        if len(present := self.classes_[np.flatnonzero(rows.class_weights)]) < 2:
            raise InputError(f'There is only one class, "{present[0]}"; a classifier needs two.')
        # Weights count rows, against the penalties; weights that are mere shares cannot mean that.
        total, weight = max(rows.total_weight, np.count_nonzero(rows.weight)), rows.weight
        if self.class_weight is not None:
            seen = np.bincount(rows.y, weight, len(self.classes_)).clip(min=1e-300)
            factors = compute_class_weight(
                self.class_weight, classes=self.classes_, y=self.classes_, sample_weight=seen
            )
            if not (factors > 0).all():
                raise InputError("Every class_weight must be above 0.")
            weight = weight * factors[rows.y]
        return (
            rows
            if weight is rows.weight and total == rows.total_weight
            else replace(rows, weight=weight * (total / weight.sum()))
        )

    @property
    def prototypes_(self) -> Array:
        """The prototypes in the user's units, sorted by class."""
        return self.codebook_.prototypes

    @property
    def prototype_labels_(self) -> Array:
        return self.classes_[self.codebook_.labels]

    def predict(self, X: Any, unsure: float | None = None) -> Array:
        """Each row's class. With `unsure`, rows that `is_unsure` get the label "unsure"."""
        decided = self._decide(new_rows(self, X))
        if unsure is None:
            return self.classes_[decided]
        return np.where(self.is_unsure(X, unsure), UNSURE, self.classes_.astype(object)[decided])

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of `classes_`."""
        return self._probabilities(new_rows(self, X))

    def nearest_prototype(self, X: Any) -> Array:
        """Each row's nearest prototype, as an index into `prototypes_`."""
        rows = new_rows(self, X)
        return self.codebook_.nearest(rows)

    def prototype_distances(self, X: Any) -> Array:
        """The model's distance from each row to each prototype."""
        rows = new_rows(self, X)
        return self.codebook_.distances(rows)

    def is_far(self, X: Any) -> Array:
        """Whether each row is far from every prototype, compared with the training rows."""
        rows = new_rows(self, X)
        return self.codebook_.assign(rows)[1] > self.reach_

    def is_unsure(self, X: Any, confidence: float = 0.8) -> Array:
        """Whether each row `is_far`, or its likeliest class has less than `confidence`."""
        check_number("The confidence below which a row is unsure", confidence, 0, 1)
        return (self.predict_proba(X).max(axis=1) < confidence) | self.is_far(X)


@dataclass(frozen=True)
class Explanation:
    """Why each row got its label."""

    label: Array
    nearest: Array  # index of the nearest prototype
    runner_up: Array  # index of the nearest prototype of any other class
    margin: Array  # (d_runner_up − d_nearest) / (d_runner_up + d_nearest), from 0 to 1
    shares: Array  # (rows, features), summing to `margin`; positive speaks for `label`


class NearestPrototype(Classifier):
    """Gives a row the class of its nearest prototype. Subclasses say how to `_learn` those."""

    history_: Array

    def _learn(self, rows: Rows) -> tuple[Codebook, list[float]]:
        """Prototypes for `rows`, and the cost before and after each iteration."""
        raise NotImplementedError

    def _fit(self, rows: Rows) -> None:
        self._adopt(*self._learn(rows))
        self._calibrate(*self._unseen_distances(rows))
        if short := self._short_class(rows):
            warnings.warn(short, stacklevel=3)

    def _short_class(self, rows: Rows) -> str | None:
        placed, have = np.bincount(self.codebook_.labels), np.bincount(rows.y)
        for label, prototypes, distinct in zip(self.classes_, placed, have):
            if prototypes > distinct:
                return (
                    f'Class "{label}" has {prototypes} prototypes for only {distinct} distinct '
                    "rows."
                )
        return None

    def _adopt(self, codebook: Codebook, history: list[float]) -> None:
        self.codebook_, self.history_ = codebook, np.array(history)
        self.n_iter_ = max(len(history) - 1, 1)

    def _calibrate(self, D: Array, y: Array, weight: Array) -> None:
        self.calibration_ = Calibration.of(D, y, weight)
        self.reach_ = self.calibration_.reach

    def _unseen_distances(self, rows: Rows) -> tuple[Array, Array, Array]:
        """Class distances, classes and weights of rows, as new rows would have them.

        Where there are few rows for the parameters, the training rows flatter the model, and
        three more fits supply held-out ones.
        """
        book, n_classes = self.codebook_, len(self.classes_)
        parameters = book.W.shape[1] * np.bincount(book.labels).max()
        parameters *= 3 if book.space.distance.weights_.ndim == 3 else 1
        folds = (
            inner_folds(rows.sample(len(rows)), 3)
            if len(rows) < min(20 * parameters, 20_000)
            else []
        )
        pairs = [(copy.copy(self)._learn(rows.take(a))[0], rows.take(b)) for a, b in folds]
        parts = [(b, some.sample(_CALIBRATION_ROWS)) for b, some in pairs or [(book, rows)]]
        columns = [(b.class_distances(some, n_classes), some.y, some.weight) for b, some in parts]
        D, y, weight = map(np.concatenate, zip(*columns))
        return D, y, weight * min(1, len(y) / min(len(rows), weight.sum()))

    def _decide(self, rows: Rows) -> Array:
        return self.codebook_.labels[self.codebook_.nearest(rows)]

    def _probabilities(self, rows: Rows) -> Array:
        return self.calibration_.probabilities(
            self.codebook_.class_distances(rows, len(self.classes_))
        )

    def explain(self, X: Any) -> Explanation:
        """Each row's nearest prototype, its runner-up, and each feature's share of the margin."""
        rows = new_rows(self, X)
        book = self.codebook_

        def explain_chunk(X: Array) -> tuple[Array, ...]:
            D = book.pairwise(X.astype(np.float64))
            nearest = D.argmin(axis=1)
            own = book.labels == book.labels[nearest, None]
            runner_up = np.where(own, np.inf, D).argmin(axis=1)
            near, other = (book.space.terms(X, book.W, index) for index in (nearest, runner_up))
            total = (near + other).sum(axis=1, keepdims=True)
            return nearest, runner_up, (other - near) / np.where(total > 0, total, 1)

        width = book.space.distance.row_cells(book.W) + rows.n_features
        nearest, runner_up, shares = rows.map(explain_chunk, width=width)
        labels = self.prototype_labels_[nearest]
        return Explanation(labels, nearest, runner_up, shares.sum(axis=1), shares)
