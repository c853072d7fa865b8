"""The default model of a number."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from ..columns.coded import Coded
from ..engine import Array
from ..fitting.checks import Seed, as_counts, canonical, check_weights, fitting
from ..fitting.counterfactuals import counterfactuals
from ..fitting.inputs import (
    Tabular,
    checked_rows,
    coded_rows,
    group_numbers,
    new_rows,
    numeric_target,
)
from ..runtime.errors import InputError
from ..targets.links import Link
from .base import DefaultModel, as_repeats
from .intervals import ErrorModel
from .terms import Design


@dataclass(frozen=True)
class NumberExplanation:
    """Why each row got its number, in the target's unit."""

    prediction: Array
    nearest: Array  # index of the prototype that serves the row
    base: Array  # the prediction for an average row
    shares: Array  # (rows, columns), summing to `prediction` − `base`


class AutoLVQRegressor(DefaultModel, RegressorMixin, BaseEstimator):
    """Predicts a number from a few typical cases, on a learned scale for each column.

    Each prototype has a value, which it adjusts for the row's differences from it. The prediction
    is the mean of those values under the shares softmax(b − d) (Jacobs and others, 1991). A skewed
    target that is never negative is also tried on a log scale.

    Parameters
    ----------
    max_prototypes : int, default=243
        The most prototypes. Below 16, there are no landmarks either.
    max_landmarks : int, default=1000
        The most landmarks: finer cases, each the mean of five similar rows, that correct the
        answer near them. They are used only where that lowers the loss by much, and prototypes and
        landmarks together never pass 300.
    max_columns : int, optional
        Use at most this many columns.
    monotone : dict, optional
        1 or -1 by column: the prediction never falls, or never rises, with that column.
    tolerance : float, default=0.5
        By how many standard errors a larger model must beat a smaller.
    time_limit : float, optional
        Seconds. The search tries no larger model that would pass them; the simplest is always
        fitted. The result then depends on the machine.
    random_state : int or Generator, default=0
        Seeds the descent.
    n_jobs : int, optional
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    prototypes_, prototype_values_, prototype_shares_ : ndarray
        Each prototype in the user's units, the model's answer for it, and the share of the rows
        that it serves.
    relevances_ : ndarray
        Each column's share of the variance in the predictions; they sum to 1.
    trials_, chosen_ : Trial
        The models that were tried, and the one taken.
    history_ : ndarray
        The training cost, as it fell.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = AutoLVQRegressor().fit(X, y)
    >>> model.predict_interval(X[:3], coverage=0.9).shape
    (3, 2)
    """

    def __init__(
        self,
        *,
        max_prototypes: int = 243,
        max_landmarks: int = 1000,
        max_columns: int | None = None,
        monotone: Mapping[str | int, int] | None = None,
        tolerance: float = 0.5,
        time_limit: float | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_prototypes = max_prototypes
        self.max_landmarks = max_landmarks
        self.max_columns = max_columns
        self.monotone = monotone
        self.tolerance = tolerance
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Tabular,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from rows and their numbers.

        Parameters
        ----------
        X : data frame or array
            It may have text, categories and gaps.
        y : array-like
            A few values that lie far from all others are taken for slips, and not learned from.
        sample_weight : array-like, optional
            A weight of 2 counts as the row twice.
        groups : array-like, optional
            Each row's subject. The inner folds keep a subject's rows together.
        """
        with fitting(self):
            rows = checked_rows(self, X, reset=True, y=y)
            target, weight = (
                numeric_target(self, y, len(rows)),
                check_weights(sample_weight, len(rows)),
            )
            subjects = group_numbers(groups, len(rows))
            rows = replace(rows, y=target, weight=as_counts(weight), groups=subjects)
            rows = as_repeats(canonical(rows))
            best, problem = self._search(
                rows, self._directions(), 0, Link.candidates(rows.y, rows.weight)
            )
            self.prototype_values_ = best.link.backward(
                self.predictor_.outputs(self._design(self.typical_cases_.array))[:, 0]
            )
            assert best.link is not None
            self.link_ = best.link
            self.spread_ = ErrorModel.of(problem, best.held, best.outputs, best.link)
        return self

    def _outcomes(self) -> dict[str, Array]:
        return {"value": self.prototype_values_}

    def _predicted(self, design: Design) -> Array:
        return self.link_.backward(self.predictor_.outputs(design)[:, 0])

    def predict(self, X: Tabular) -> Array:
        """The number for each row."""
        return self._map(new_rows(self, X), self._predicted)

    def predict_interval(self, X: Tabular, coverage: float = 0.9) -> Array:
        """Conformal intervals, which are wider where the model errs more.

        Parameters
        ----------
        X : data frame or array
        coverage : float, default=0.9
            The share of new rows whose true value lies within their interval.

        Returns
        -------
        ends : ndarray of shape (rows, 2)
        """
        rows = new_rows(self, X)
        return self.spread_.around(
            self._map(rows, self._predicted), self._inputs_of(rows), self.link_, coverage
        )

    def counterfactual(
        self, X: Tabular, to: ArrayLike | None = None, fixed: Sequence[str | int] = ()
    ) -> Tabular:
        """A small change of each row that brings its prediction up, or down, to a given number.

        Parameters
        ----------
        X : data frame or array
        to : float or array-like
            The number to reach, or one for each row.
        fixed : sequence of str or int
            Columns that must not change.

        Returns
        -------
        changed : like `X`
            A row for which no change is found stays as it is, with a warning.
        """
        table = coded_rows(self, X)
        if to is None:
            raise InputError("Say which number the prediction should reach, with `to`.")
        wanted = np.broadcast_to(np.asarray(to, float), len(table))
        directions = np.sign(wanted - self.predict(table))

        def goal(number: float, direction: float, rows: Array) -> tuple[Array, Array]:
            beyond = direction * (self.predict(Coded(rows, table.columns)) - number)
            return beyond, beyond >= 0

        goals = [partial(goal, *pair) for pair in zip(wanted, directions)]
        return counterfactuals(X, table, self._moves(table, fixed), goals)

    def explain(self, X: Tabular) -> NumberExplanation:
        """Split each prediction exactly over the row's columns.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        explanation : NumberExplanation
            `base` plus the sum of a row's `shares` is its prediction.
        """
        rows, link = new_rows(self, X), self.link_
        shapley = self.shapley_

        def explained(design: Design) -> tuple[Array, ...]:
            base, shares = shapley(design, lambda outputs, _: link.backward(outputs[0]))
            return self._predicted(design), self._nearest(design), base, shares

        return NumberExplanation(*self._map(rows, explained))
