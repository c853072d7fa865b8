"""The default classifier."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.checks import Label, Seed, fitting
from ..fitting.classifier import Classifier, Explanation
from ..fitting.decisions import ClassWeight, HeldOut, positive_index
from ..fitting.inputs import Tabular, new_rows
from ..runtime.errors import InputError
from ..targets.objectives import LogLoss
from .base import DefaultModel, as_repeats
from .predictor import softmax
from .terms import Design


class AutoLVQ(DefaultModel, Classifier):
    """A soft nearest-prototype classifier that learns a scale for each column, and its own size.

    Prototype k takes the share softmax(b − d)_k of a row, and a class's probability is the sum of
    its prototypes' shares (Seo and Obermayer, 2003). Models with one, a few and many prototypes a
    class are compared on inner folds; a larger one must be clearly better to be taken.

    Parameters
    ----------
    max_prototypes : int, default=243
        The most prototypes for a class. Below 16, there are no landmarks either.
    max_landmarks : int, default=1000
        The most landmarks: finer cases, each the mean of five similar rows, that correct the
        answer near them. They are used only where that lowers the loss by much, and prototypes and
        landmarks together never pass 300.
    max_columns : int, optional
        Use at most this many columns.
    monotone : dict, optional
        For two classes, 1 or -1 by column: the positive class's probability never falls, or never
        rises, with that column.
    positive : label, optional
        The positive one of two classes; by default the rarer.
    tolerance : float, default=0.5
        By how many standard errors a larger model must beat a smaller.
    time_limit : float, optional
        Seconds. The search tries no larger model that would pass them; the simplest is always
        fitted. The result then depends on the machine.
    class_weight : "balanced" or dict, optional
        A weight for the rows of each class.
    random_state : int or Generator, default=0
        Seeds the descent.
    n_jobs : int, optional
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    classes_ : ndarray
        Sorted; or, for three or more ordered classes, in their order.
    prototypes_, prototype_labels_, prototype_shares_ : ndarray
        Each prototype in the user's units, its class, and the share of the rows that it serves.
    relevances_ : ndarray
        Each column's share of the log loss that shuffling it would add; they sum to 1.
    trials_, chosen_ : Trial
        The models that were tried, and the one taken.
    history_ : ndarray
        The training cost, as it fell.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = AutoLVQ().fit(X, y)
    >>> model.prototype_table()["class"].tolist()
    [0, 1, 2]
    """

    def __init__(
        self,
        *,
        max_prototypes: int = 243,
        max_landmarks: int = 1000,
        max_columns: int | None = None,
        monotone: Mapping[str | int, int] | None = None,
        positive: Label | None = None,
        tolerance: float = 0.5,
        time_limit: float | None = None,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_prototypes = max_prototypes
        self.max_landmarks = max_landmarks
        self.max_columns = max_columns
        self.monotone = monotone
        self.positive = positive
        self.tolerance = tolerance
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Tabular,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
    ) -> Self:
        """Learn from rows and their classes.

        Parameters
        ----------
        X : data frame or array
            It may have categories, dates, text and gaps.
        y : array-like
        sample_weight : array-like, optional
            A weight of 2 counts as the row twice.
        groups : array-like, optional
            Each row's subject. The inner folds keep a subject's rows together.
        time : array-like, optional
            Each row's date, or a number that rises with it. The inner folds then look forward only.
        """
        with fitting(self):
            self._forget_decisions()
            self._fit(self._training_rows(X, y, sample_weight, groups, time))
        return self

    def _arranged(self, rows: Rows) -> Rows:
        return as_repeats(super()._arranged(rows))

    def _fit(self, rows: Rows) -> None:
        directions, n_classes = self._directions(), len(self.classes_)
        if directions.any() and n_classes != 2:
            raise InputError(f"A direction needs two classes or a number; there are {n_classes}.")
        if n_classes == 2 or self.positive is not None:
            positive = positive_index(self.classes_, self.class_shares_, self.positive)
            self.positive_ = self.classes_[positive]
            directions = directions if positive else -directions
        best, _ = self._search(rows, directions, [LogLoss(n_classes)])
        self.held_out_ = HeldOut.of(softmax(best.outputs), best.held.y)

    def _count(self, rows: Rows) -> None:
        """Class weights change what is learned, but not how many rows there are."""
        factors = self.class_shares_[rows.y] / rows.class_weights[rows.y]
        super()._count(replace(rows, weight=rows.weight * factors))

    @property
    def prototype_labels_(self) -> Array:
        return self.classes_[self.predictor_.labels]

    def _outcomes(self) -> dict[str, Array]:
        return {"class": self.prototype_labels_}

    def _probabilities(self, rows: Rows) -> Array:
        return self._map(rows, lambda design: softmax(self.predictor_.outputs(design)))

    def _decide(self, rows: Rows) -> Array:
        return self._decisions(self._probabilities(rows))

    def _nearest_of(self, design: Design, classes: Array) -> Array:
        return self.predictor_.serving(design, classes)

    def _nearest(self, design: Design) -> Array:
        return self._nearest_of(design, self._decisions(softmax(self.predictor_.outputs(design))))

    def explain(self, X: Tabular) -> Explanation:
        """Split each row's log odds exactly over its columns.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        explanation : Explanation
            `base` + `margin` is the log odds of the predicted class against the runner-up. `base`
            is its mean over typical rows. `shares`, (rows, columns of `X`), are Shapley values,
            and sum to `margin`.
        """
        rows, predictor, shapley = new_rows(self, X), self.predictor_, self.shapley_

        def explained(design: Design) -> tuple[Array, ...]:
            outputs = predictor.outputs(design)
            first = self._decisions(softmax(outputs))
            is_first = first[:, None] == np.arange(len(self.classes_))
            second = np.where(is_first, -np.inf, outputs).argmax(axis=1)
            contrast = (is_first - (second[:, None] == np.arange(len(self.classes_))) * 1.0).T
            base, shares = shapley(
                design, lambda scores, part: np.einsum("c...n,cn->...n", scores, contrast[:, part])
            )
            nearest = (self._nearest_of(design, classes) for classes in (first, second))
            return *nearest, shares, base

        nearest, runner_up, shares, base = self._map(rows, explained)
        labels = self.prototype_labels_[nearest]
        return Explanation(labels, nearest, runner_up, shares.sum(axis=1), shares, base)
