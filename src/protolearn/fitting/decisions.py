"""From probabilities to decisions: thresholds, and sets of classes that hold a promise."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from ..columns.coded import Coded
from ..columns.frames.coding import coded
from ..engine import Array
from ..engine.chunks.lazy import Matrix
from ..io.frames import library_of
from ..runtime.errors import InputError
from .census import Census
from .checks import Label, as_counts, check_number, check_weights
from .class_weights import ClassWeight, class_factors
from .conformal import conformal_rank, ranked_scores
from .inputs import Tabular, columns_in
from .labels import KnowsClasses, class_index, class_numbers, positive_index
from .per_row import group_numbers
from .scant_rows import lacks_evidence
from .splits import inner_folds

TIED = 1e-12  # probabilities that differ by less are equal, and the first class is named

_FOLDS = 5  # each model then has most of the rows, and is much like the one that has all
# A floor may be the very probability of some rows, and rounding must not keep them from it.
_JUST_BELOW = 1 - 1e-9


@dataclass(frozen=True)
class HeldOut:
    """For each class, the probabilities that models gave it on unseen rows of that class."""

    probabilities: tuple[Array, ...]  # each ascending

    @classmethod
    def of(
        cls, probabilities: Array, y: Array, weight: Array, is_anonymous: bool = False
    ) -> "HeldOut":
        """The lower a true class's probability, the higher its conformal score."""
        scores = (
            ranked_scores(-of_class[y == c], weight[y == c], is_anonymous)
            for c, of_class in enumerate(probabilities.T)
        )
        return cls(tuple(-ascending[::-1] for ascending in scores))

    def held_below(self, other: "HeldOut") -> "HeldOut":
        """With no probability above the `other`'s of the same rank, as a share of its class."""
        lowered = []
        for ours, theirs in zip(self.probabilities, other.probabilities):
            same_rank = np.arange(1, len(ours) + 1) * len(theirs) // (len(ours) + 1)
            lowered.append(np.minimum(ours, theirs[same_rank]) if len(theirs) else ours)
        return HeldOut(tuple(lowered))

    def floor(self, label: int, coverage: float) -> float:
        """The probability that the share `coverage` of a class's new rows reach."""
        falling = np.r_[self.probabilities[label][::-1], 0.0]
        return float(falling[conformal_rank(len(falling) - 1, coverage) - 1]) * _JUST_BELOW


class Deciding(KnowsClasses):
    """Thresholds and conformal sets, for any classifier that gives probabilities.

    A threshold's `sensitivity_` or `costs_` are kept, so that it follows when the probabilities
    change. `prevalence_` is the share of `positive_` where the model is used, if one was set.
    """

    class_weight: ClassWeight = None
    anonymous = False
    class_shares_: Array  # of the training rows
    held_out_: HeldOut
    positive_: Label
    sensitivity_: float | None = None
    costs_: tuple[float, float] | None = None
    prevalence_: float | None = None
    census_: Census | None = None

    def predict_proba(self, X: Tabular) -> Array:
        raise NotImplementedError

    def _forget_decisions(self) -> None:
        of_threshold = "threshold_", "sensitivity_", "costs_"
        for name in (*of_threshold, "positive_", "prevalence_", "held_out_", "census_"):
            vars(self).pop(name, None)

    def hold_out(
        self,
        X: Tabular,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Try the model's settings on inner folds of its training rows.

        `predict_set`, and a threshold for a sensitivity, need this once after `fit`. The LVQ
        family has done it in `fit`.

        Parameters
        ----------
        X, y, groups, sample_weight
            As in `fit`.

        Returns
        -------
        self : estimator
            The same model, which now `has_held_out`.
        """
        check_is_fitted(self)
        classes = self.numbered_classes_
        index = class_numbers(classes, y)
        weight = as_counts(check_weights(sample_weight, len(index)))
        rows = self._indexable(X)
        cells = rows.array if isinstance(rows, Coded) else rows
        probabilities = np.full((len(index), len(classes)), np.nan)
        is_weighted = sample_weight is not None and has_fit_parameter(self, "sample_weight")
        for rest, held in inner_folds(cells, index, group_numbers(groups, len(index)), _FOLDS):
            weights = {"sample_weight": weight[rest]} if is_weighted else {}
            training = rows[rest]
            tested = rows[held]
            if get_tags(self).input_tags.pairwise:  # the held items leave the columns too
                training = np.asarray(cells[rest])[:, rest]
                tested = np.asarray(cells[held])[:, rest]
            model = clone(self).fit(training, classes[index[rest]], **weights)
            is_same_class = model.classes_[:, None] == classes
            probabilities[held] = model.predict_proba(tested) @ is_same_class
        tried = ~np.isnan(probabilities[:, 0])
        self._hold(probabilities[tried], index[tried], weight[tried])
        return self

    def _indexable(self, X: Tabular) -> Matrix:
        """`X` in a form from which rows can be taken by their indices."""
        if library_of(X):
            X = coded(X, columns_in(self))
        return cast(Matrix, X if isinstance(X, Coded) or issparse(X) else np.asarray(X))

    def _hold(self, probabilities: Array, y: Array, weight: Array) -> None:
        """Note the probabilities that unseen rows got."""
        self.held_out_ = HeldOut.of(probabilities, y, np.asarray(weight), self.anonymous)
        self._place_threshold()

    def _place_threshold(self) -> None:
        """By the sensitivity or the costs that were asked for, if any were."""
        vars(self).pop("census_", None)
        if self.sensitivity_ is not None:
            positive = class_index(self.classes_, self.positive_)
            self.threshold_ = self._unseen().floor(positive, self.sensitivity_)
        elif self.costs_ is not None:
            # Class weights have raised the odds by their ratio already.
            positive = class_index(self.classes_, self.positive_)
            factors = class_factors(self.class_weight, self.classes_, self.class_shares_)
            miss = self.costs_[0] / factors[positive]
            alarm = self.costs_[1] / factors[1 - positive]
            self.threshold_ = float(alarm / (miss + alarm))

    def _decisions(self, probabilities: Array) -> Array:
        """The likeliest class, unless a threshold has been set."""
        if not hasattr(self, "threshold_"):
            return (probabilities >= probabilities.max(axis=1, keepdims=True) - TIED).argmax(axis=1)
        positive = class_index(self.classes_, self.positive_)
        return np.where(probabilities[:, positive] >= self.threshold_, positive, 1 - positive)

    def _is_doubtful(self, X: Tabular) -> Array | bool:
        """Whether each row is unsure, however high its probability."""
        return lacks_evidence(self, X)

    def is_unsure(self, X: Tabular, confidence: float = 0.8) -> Array:
        """Whether each row's likeliest class has less than `confidence`, or it lacks most of the
        values that the model rests on, or it `is_far`."""
        check_number("The confidence below which a row is unsure", confidence, 0, 1)
        return (self.predict_proba(X).max(axis=1) < confidence) | self._is_doubtful(X)

    @property
    def has_held_out(self) -> bool:
        """Whether `fit` or `hold_out` has noted how the model does on unseen rows."""
        return hasattr(self, "held_out_")

    def _unseen(self) -> HeldOut:
        if not self.has_held_out:
            raise InputError(
                f"This {type(self).__name__} has not met unseen rows yet; call hold_out first."
            )
        return self.held_out_

    def predict_set(self, X: Tabular, coverage: float = 0.9) -> Array:
        """Conformal sets: the classes that cannot be ruled out for each row.

        Parameters
        ----------
        X : data frame or array
        coverage : float, default=0.9
            For each class, the share of its new rows whose set holds it.

        Returns
        -------
        sets : ndarray of booleans, of shape (rows, classes)
            A set can be empty: that row is unlike most rows of every class.
        """
        probabilities = self.predict_proba(X)
        unseen = self._unseen()
        floors = np.array([unseen.floor(c, coverage) for c in range(len(self.classes_))])
        return probabilities >= self._as_sorted(floors)

    def set_threshold(
        self,
        *,
        sensitivity: float | None = None,
        costs: tuple[float, float] | None = None,
        positive: Label | None = None,
    ) -> Self:
        """Of two classes, predict the positive one from the probability `threshold_` on.

        Parameters
        ----------
        sensitivity : float, optional
            The share of positive rows to find, as measured on rows held out in `fit`.
        costs : pair of floats, optional
            The cost of a missed positive, and of a false alarm; the expected cost is then least.
        positive : label, optional
            By default the one that the model has already, or else the rarer class.
        """
        check_is_fitted(self)
        if (sensitivity is None) == (costs is None):
            raise InputError("Give either a sensitivity or costs, to choose the threshold by.")
        if positive is None:
            positive = getattr(self, "positive_", None)
        index = positive_index(self.classes_, self.class_shares_, positive)
        if costs is not None:
            for cost in costs:
                check_number("A cost", cost, strict=True)
        if sensitivity is not None:
            check_number("sensitivity", sensitivity, 0, 1, strict=True)
            # Refuse now, before anything is changed, if no rows were held out.
            self._unseen()
        if self.prevalence_ is not None and self.classes_[index] != self.positive_:
            self.prevalence_ = 1 - self.prevalence_
        self.positive_ = self.classes_[index]
        self.sensitivity_ = sensitivity
        self.costs_ = None if costs is None else (costs[0], costs[1])
        self._place_threshold()
        return self
