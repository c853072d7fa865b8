"""What all classifiers share: labels, weights, prototypes as cases, rejection and recalibration."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..columns.coded import Coded
from ..columns.frames.coding import Frame
from ..distances import Distance
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops import soft
from ..io.frames import library_of
from ..runtime.errors import InputError
from .calibration import Adjustment, level_and_slope
from .census import note_recalibration
from .checks import Label, as_counts, check_weights, fitting
from .class_weights import at_prevalence, class_factors
from .codebook import Codebook
from .counterfactuals import Moves, counterfactuals
from .decisions import Deciding
from .inputs import Tabular, checked_rows, coded_rows, columns_in, new_rows
from .labels import class_index, class_numbers, labels_in
from .order import canonical
from .per_row import group_numbers, time_ranks
from .scaling import scaler_for
from .showing import Shown, table_of_cases

UNSURE = "unsure"
_COUNTED_ROWS = 20_000  # they give a prototype's share to a third of a point
_LEAST_PROBABILITY = 1e-6  # a class that no neighbour votes for is not impossible
_TRIED_VALUES = 17  # of a number in a counterfactual; the move is shortened afterwards
_MOST_EXAMPLES = 1000  # prototypes that a counterfactual falls back on; each costs a prediction


class Classifier(Deciding, Shown, ClassifierMixin, BaseEstimator):
    """A classifier with prototypes in `codebook_`."""

    _merges_rows = True
    fits_in_chunks = False  # whether `fit` needs only sums over the rows
    scale: bool | str = True
    n_jobs: int | None
    codebook_: Codebook
    reach_: float
    library_: str | None = None  # of the training frame
    adjustment_: Adjustment | None = None
    recalibrated_on_: int | None = None  # rows
    _served: Array | None = None  # the weight of its own class's rows that is nearest to each

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(
        self,
        X: Tabular,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from rows and their labels.

        Parameters
        ----------
        X : data frame or array
            It may have text, categories and gaps.
        y : array-like
        sample_weight : array-like, optional
            A weight of 2 counts as the row twice.
        groups : array-like, optional
            Each row's subject. The inner folds keep a subject's rows together.
        """
        with fitting(self):
            self._forget_decisions()
            rows = self._training_rows(X, y, sample_weight, groups)
            self._fit(rows)
            self._served = self._count_served(rows)
        return self

    def _forget_decisions(self) -> None:
        super()._forget_decisions()
        for name in ("adjustment_", "recalibrated_on_"):
            self.__dict__.pop(name, None)

    def _fit(self, rows: Rows) -> None:
        raise NotImplementedError

    def _count_served(self, rows: Rows) -> Array:
        book = self.codebook_
        if np.bincount(book.labels).max() == 1:
            return rows.class_weights[book.labels]
        sample = rows.sample(_COUNTED_ROWS)
        own = book.nearest_own(sample.transformed(book.space.forward))
        return np.bincount(own, sample.weight, len(book.W))

    def _scaler(self, rows: Rows, distance: Distance) -> Scaler:
        return scaler_for(rows, columns_in(self), distance, self.scale)

    def _space_of(self, rows: Rows, distance: Distance) -> tuple[Space, Rows]:
        """The fitted `distance` on the scaled columns, and the rows as it takes them."""
        return Space.of(rows, distance, self._scaler(rows, distance))

    def _probabilities(self, rows: Rows) -> Array:
        raise NotImplementedError

    def _scores(self, rows: Rows) -> Array:
        """Their softmax is the `_probabilities`."""
        return np.log(np.maximum(self._probabilities(rows), _LEAST_PROBABILITY, dtype=np.float64))

    def _adjusted_scores(self, rows: Rows) -> Array:
        return self.adjustment_(self._scores(rows)) if self.adjustment_ else self._scores(rows)

    def _adjusted_probabilities(self, rows: Rows) -> Array:
        if self.adjustment_ is None:
            return self._probabilities(rows)
        return np.ascontiguousarray(soft.softmax(self._adjusted_scores(rows))[0])

    def _adjust(self, gain: float, shifts: Array) -> None:
        before = self.adjustment_
        self.adjustment_ = before.then(gain, shifts) if before else Adjustment(gain, shifts)

    def _decide(self, rows: Rows) -> Array:
        return self._probabilities(rows).argmax(axis=1)

    def _named(self, rows: Rows) -> Array:
        """The number of each row's class, under any threshold."""
        if hasattr(self, "threshold_") or self.adjustment_:
            return self._decisions(self._adjusted_probabilities(rows))
        return self._decide(rows)

    def _arranged(self, rows: Rows) -> Rows:
        return canonical(rows) if self._merges_rows else rows

    def _training_rows(
        self,
        X: Tabular,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
    ) -> Rows:
        rows = checked_rows(self, X, reset=True, lazy=self.fits_in_chunks, y=y)
        self.library_ = library_of(X)
        self.classes_, self.order_, index = labels_in(self, y, len(rows))
        weight = as_counts(check_weights(sample_weight, len(rows)))
        rows = self._arranged(
            replace(
                rows,
                y=index,
                weight=weight,
                groups=group_numbers(groups, len(rows)),
                times=time_ranks(time, len(rows)),
            )
        )
        present = self.numbered_classes_[np.flatnonzero(rows.class_weights)]
        if len(present) < 2:
            raise InputError(f'There is only one class, "{present[0]}"; a classifier needs two.')
        totals = np.pad(rows.class_weights, (0, len(self.classes_) - len(rows.class_weights)))
        shares = totals / totals.sum()
        self.class_shares_ = self._as_sorted(shares)
        if self.class_weight is None:
            return rows
        factors = class_factors(self.class_weight, self.numbered_classes_, totals)
        return replace(rows, weight=rows.weight * (factors / (factors @ shares))[rows.y])

    @property
    def prototypes_(self) -> Array:
        """The prototypes in the user's units, class by class."""
        return self.codebook_.prototypes

    @property
    def prototype_labels_(self) -> Array:
        return self.numbered_classes_[self.codebook_.labels]

    def prototype_table(self) -> Frame:
        """The prototypes as cases.

        Returns
        -------
        table : data frame
            A row for each prototype, in the library that `fit` was given, or else in Polars. It has
            the prototype's `class`, the `share` of all rows that are of that class and nearest to
            it, any `offset` that is added to its distances, and every column of `X`. A category has
            its commonest level, and the share of each level in a column such as "home = rent".
            After `recalibrate`, `shift` is what is added to the log odds of its class.
        """
        check_is_fitted(self)
        book = self.codebook_
        columns = columns_in(self)
        W = self.prototypes_
        leading = {"class": self.prototype_labels_, "share": self._shares()}
        if book.offsets is not None:
            leading["offset"] = book.offsets
        if self.adjustment_:
            leading["shift"] = self.adjustment_.shifts[book.labels]
        return table_of_cases(leading, Coded(columns.contract(W), columns), W, self.library_)

    def _shares(self) -> Array:
        """Of each prototype; NaN where the model's file does not say."""
        labels = self.codebook_.labels
        if not hasattr(self, "class_shares_"):
            return np.full(len(labels), np.nan)
        served = self._served
        if served is None:
            served = np.where(np.bincount(labels)[labels] == 1, 1.0, np.nan)
        of_class = np.bincount(labels, served)[labels]
        return self._as_numbered(self.class_shares_)[labels] * served / np.maximum(of_class, 1e-300)

    def recalibrate(self, X: Tabular, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A model for a new site or period, with only its level and slope learned again.

        It keeps its prevalence and its class weights, and its threshold keeps its aim.

        Parameters
        ----------
        X : data frame or array
        y : array-like
            Each row's class, which must be one of `classes_`.
        sample_weight : array-like, optional

        Returns
        -------
        model : estimator
            A new model; this one stays as it is.
        """
        rows = new_rows(self, X)
        classes = self.numbered_classes_
        numbers = class_numbers(classes, y)
        if len(numbers) != len(rows):
            raise InputError(f"There are {len(rows)} rows, but {len(numbers)} labels.")
        weight = as_counts(check_weights(sample_weight, len(rows)))
        if np.count_nonzero(np.bincount(numbers, weight)) < 2:
            raise InputError("A recalibration needs several rows of each of at least two classes.")
        if self.prevalence_ is not None:
            weight = at_prevalence(weight, classes[numbers] == self.positive_, self.prevalence_)
        model = copy.copy(self)
        totals = np.bincount(numbers, weight, len(classes))
        if totals.all():
            model.class_shares_ = self._as_sorted(totals / totals.sum())
        factors = class_factors(self.class_weight, classes, self._as_numbered(model.class_shares_))
        outputs = self._adjusted_scores(rows)
        gain, offset = level_and_slope(outputs, numbers, weight * factors[numbers])
        model._adjust(gain, offset)
        model._hold(soft.softmax(gain * outputs + offset)[0], numbers, weight)
        note_recalibration(model, X, weight)
        return model

    def predict(self, X: Tabular, unsure: float | None = None) -> Array:
        """Each row's class. With `unsure`, rows that `is_unsure` get the label "unsure"."""
        decided = self._named(new_rows(self, X))
        labels = self.numbered_classes_[decided]
        if unsure is None:
            return labels
        return np.where(self.is_unsure(X, unsure), UNSURE, labels.astype(object))

    def predict_proba(self, X: Tabular) -> Array:
        """The probability of each of `classes_`."""
        return self._as_sorted(self._adjusted_probabilities(new_rows(self, X)))

    def nearest_prototype(self, X: Tabular) -> Array:
        """Each row's nearest prototype, as an index into `prototypes_`."""
        rows = new_rows(self, X)
        return self.codebook_.nearest(rows)

    def prototype_distances(self, X: Tabular) -> Array:
        """The model's distance from each row to each prototype."""
        rows = new_rows(self, X)
        return self.codebook_.distances(rows)

    def is_far(self, X: Tabular) -> Array:
        """Whether each row is far from every prototype, compared with the training rows."""
        rows = new_rows(self, X)
        return self.codebook_.assign(rows)[1] > self.reach_

    def moves(self, fixed: Sequence[str | int], table: Coded) -> Moves:
        """A number may take the values that the prototypes have."""
        examples = table.columns.contract(self.prototypes_)
        quantiles = np.quantile(examples, np.linspace(0, 1, _TRIED_VALUES), axis=0)
        is_whole = (np.nan_to_num(table.array) % 1 == 0).all(axis=0)
        relevances = getattr(self, "relevances_", np.ones(len(table.columns)))
        numbers = dict(enumerate(quantiles.T))
        examples = examples[:_MOST_EXAMPLES]
        return Moves.of(table.columns, numbers, is_whole, examples, relevances, fixed)

    def counterfactual(
        self, X: Tabular, to: Label | None = None, fixed: Sequence[str | int] = ()
    ) -> Tabular:
        """A small change of each row that makes the model name another class.

        Few columns change, to real categories, and to whole numbers where the column has them.
        This says what the model would answer, and not what would happen in the world.

        Parameters
        ----------
        X : data frame or array
        to : label, optional
            The class to reach; by default each row's runner-up.
        fixed : sequence of str or int
            Columns that must not change.

        Returns
        -------
        changed : like `X`
            A row for which no change is found stays as it is, with a warning.
        """
        table = coded_rows(self, X)
        if to is None:
            is_named = self.predict(table)[:, None] == self.classes_
            labels = np.where(is_named, -1, self.predict_proba(table)).argmax(axis=1)
        else:
            labels = np.full(len(table), class_index(self.classes_, to))

        def goal(label: int, rows: Array) -> tuple[Array, Array]:
            tried = Coded(rows, table.columns)
            logs = np.log(self.predict_proba(tried).astype(float) + 1e-300)
            lead = logs[:, label] - np.delete(logs, label, axis=1).max(axis=1)
            return lead, self.predict(tried) == self.classes_[label]

        goals = [partial(goal, label) for label in labels]
        return counterfactuals(X, table, self.moves(fixed, table), goals)

    def _is_doubtful(self, X: Tabular) -> Array:
        return super()._is_doubtful(X) | self.is_far(X)
