"""The default model of a number."""

import warnings
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
import sklearn
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from ..columns.coded import Coded
from ..columns.lowering import ProgramCells
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.census import note_recalibration
from ..fitting.checks import Seed, check_number, fitting
from ..fitting.inputs import Tabular, checked_rows, new_rows
from ..fitting.lowering import Lowered, Request
from ..fitting.order import canonical
from ..fitting.per_row import numeric_target
from ..program.formulas import less, select
from ..program.operations import Output
from ..runtime.errors import InputError, TableWarning
from ..targets.counts import look_like_counts, objectives_for_numbers, objectives_for_rates
from ..targets.far import FarTargets
from ..targets.links import Link, exposure_of
from ..targets.objective import NumberObjective
from ..targets.objectives import Deviance, FlooredError, SquaredError
from ..targets.quantile import Pinball
from ..wording.target_remarks import on_far_targets
from .default_model import as_repeats
from .error_models import ErrorModel, RateErrors
from .explain.points_table import Line
from .model.lowering import LoweredPredictor
from .search.briefs import Detail, wanted_detail
from .search.race import Result
from .valued_model import NumberExplanation, ValuedModel

_FEWEST_REMEASURED = 20  # rows, which can vouch for a coverage of 95%


class AutoLVQRegressor(ValuedModel, RegressorMixin, BaseEstimator):
    """Predicts a number from a few typical cases, on a learned scale for each column.

    Each prototype has a value, which it adjusts for the row's differences from it. The prediction
    is the mean of those values under the shares softmax(b − d) (Jacobs and others, 1991). A skewed
    target that is never negative is also tried on a log scale.

    Parameters
    ----------
    form : {"auto", "nearest", "additive", "local"}, default="auto"
        The answer is that of the nearest prototype; or a sum of one effect for each column; or it
        comes from several local models. "auto" takes the simplest form that is as good.
    max_prototypes : int, default=48
        The most prototypes. Below 16, there are no landmarks either.
    max_landmarks : int, default=290
        The most landmarks: finer cases, each the mean of five similar rows, that correct the
        answer near them. They are used only where that lowers the loss by much, and prototypes and
        landmarks together never pass 300.
    max_columns : int, optional
        Use at most this many columns.
    monotone : dict, optional
        1 or -1 by column: the prediction never falls, or never rises, with that column.
    counts : bool, optional
        Whether the target is a count, to be learned under Poisson's likelihood. By default, whole
        numbers that start with many zeros are. Other amounts with many zeros get Tweedie's.
    quantile : float, optional
        Predict this quantile in place of the mean, such as 0.9 for a value that nine in ten such
        rows stay within.
    anonymous : bool, default=False
        Whether all that the model stores must rest on at least five rows, or subjects.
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
    form_ : str
        The form that was taken.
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

    spread_: ErrorModel | RateErrors
    new_spread_: ErrorModel | RateErrors | None = None  # for subjects that have no offset

    def __init__(
        self,
        *,
        form: str = "auto",
        max_prototypes: int = 48,
        max_landmarks: int = 290,
        max_columns: int | None = None,
        monotone: Mapping[str | int, int] | None = None,
        counts: bool | None = None,
        quantile: float | None = None,
        anonymous: bool = False,
        tolerance: float = 0.5,
        time_limit: float | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.form = form
        self.max_prototypes = max_prototypes
        self.max_landmarks = max_landmarks
        self.max_columns = max_columns
        self.monotone = monotone
        self.counts = counts
        self.quantile = quantile
        self.anonymous = anonymous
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
        time: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> Self:
        """Learn from rows and their numbers.

        Parameters
        ----------
        X : data frame or array
            It may have text, categories and gaps.
        y : array-like
            A few values that lie far from all others weigh little, unless a column explains them.
        sample_weight : array-like, optional
            A weight of 2 counts as the row twice.
        groups : array-like, optional
            Each row's subject. The inner folds keep a subject's rows together.
        time : array-like, optional
            Each row's date, or a number that rises with it. The inner folds then look forward only.
        exposure : array-like, optional
            The span over which each row's count or amount was taken, such as the years insured.
        """
        with fitting(self):
            rows = checked_rows(self, X, reset=True, y=y)
            rows = self._labelled(
                rows, numeric_target(self, y, len(rows)), sample_weight, groups, time
            )
            rows = self._anonymised(X, rows)
            if self.quantile is not None:
                check_number("quantile", self.quantile, 0, 1, strict=True)
                if self.counts or exposure is not None:
                    raise InputError("A quantile does not go with counts, or with an exposure.")
            if self.counts or exposure is not None:
                self._fit_rates(rows, exposure)
            else:
                self._fit_numbers(rows, isinstance(X, Coded))
        return self

    def _fit_rates(self, rows: Rows, exposure: ArrayLike | None) -> None:
        if exposure is not None:
            spans = _checked_exposure(exposure, len(rows))
            if (rows.y[spans == 0] > 0).any():
                raise InputError("A row with an exposure of 0 has a target above 0.")
            rows = replace(
                rows, exposure=np.maximum(spans, 1e-12), weight=rows.weight * (spans > 0)
            )
        rows = as_repeats(canonical(rows))
        found = self._fit_values(rows, objectives_for_rates(rows))
        if wanted_detail() == Detail.ANSWERS:
            return

        def spread_of(result: Result) -> RateErrors:
            return RateErrors.of(result.held, result.answers, self.link_, self.anonymous)

        self.spread_ = spread_of(found.best)
        self.new_spread_ = spread_of(found.new) if found.new else None

    def _fit_numbers(self, rows: Rows, is_quiet: bool) -> None:
        is_whole = rows.is_lazy or rows.weight.all()
        used = range(len(rows)) if is_whole else np.flatnonzero(rows.weight)
        some = rows if is_whole else rows.take(np.asarray(used))
        far = FarTargets.among(some.y, some.X, self.columns_.levels)
        remarks = on_far_targets(far, "y", lambda row: f"row {used[row] + 1}")
        remarks += [
            f"y is often {code:.10g}, far from its other values, and no column tells in which "
            "rows. If that means a gap, leave those rows out."
            for code in far.codes
        ]
        for remark in () if is_quiet else remarks:
            warnings.warn(remark, TableWarning, stacklevel=3)
        public = self._public_values(some.y, some.groups)
        links = Link.candidates(*(np.delete(part, far.rows) for part in (public, some.weight)))
        if far.rows.size:
            some = replace(some, weight=some.weight * far.weights(some.y))
        links = [link for link in links if not link.is_log or some.y.min() + link.shift > 0]
        some = as_repeats(canonical(some))
        objectives = objectives_for_numbers(some, links)
        if self.quantile is not None:
            objectives = [Pinball(link, self.quantile) for link in links]
        found = self._fit_values(some, objectives)
        if wanted_detail() == Detail.ANSWERS:
            return
        is_count = self.counts is None and self.quantile is None and look_like_counts(some.y)
        # New rows need only the columns that the model reads, so the widths rest on those.
        problem = found.ground.problem
        problem = replace(problem, grid=problem.grid.keeping(self.predictor_.scales.grid.sources))

        def spread_of(result: Result) -> ErrorModel | RateErrors:
            # A far target bends no model, but it is a row that the intervals must hold.
            held = replace(result.held, weight=result.held.weight / far.weights(result.held.y))
            if is_count or self.link_.power:
                return RateErrors.of(held, result.answers, self.link_, self.anonymous)
            return ErrorModel.of(problem, held, result.answers, self.link_, self.anonymous)

        self.spread_ = spread_of(found.best)
        self.new_spread_ = spread_of(found.new) if found.new else None

    def predict(self, X: Tabular, exposure: ArrayLike | None = None) -> Array:
        """The number for each row. Without an `exposure`, a count is that for an exposure of 1."""
        return self._means(new_rows(self, X), exposure)

    def score(
        self,
        X: Tabular,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> float:
        """The share of the variance of `y` that the answers explain, R².

        Parameters
        ----------
        X, y, sample_weight, exposure
            As in `fit`.

        Returns
        -------
        r2 : float
        """
        return float(
            sklearn.metrics.r2_score(y, self.predict(X, exposure), sample_weight=sample_weight)
        )

    def recalibrate(
        self,
        X: Tabular,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> Self:
        """A model for a new site or period, with only its level and slope learned again.

        Parameters
        ----------
        X : data frame or array
        y : array-like
        sample_weight, exposure : array-like, optional
            As in `fit`.

        Returns
        -------
        model : AutoLVQRegressor
            A new model; this one stays as it is.
        """
        rows, link, model = new_rows(self, X), self.link_, copy(self)
        rows = self._labelled(rows, numeric_target(self, y, len(rows)), sample_weight, None, None)
        if not np.ptp(rows.y):
            raise InputError("A recalibration needs several rows whose targets differ.")
        if exposure is not None:
            rows = replace(rows, exposure=_checked_exposure(exposure, len(rows)).clip(1e-12))
        objective: NumberObjective = Deviance(link) if link.power else SquaredError(link)
        if self.quantile is not None:
            objective = Pinball(link, self.quantile)
        elif not link.is_log and link.low == 0 and (rows.y == 0).any():
            objective = FlooredError(link)
        outputs = self._map(rows, self.predictor_.outputs)
        basis = np.column_stack([np.ones(len(rows)), outputs])
        level, slope = objective.regressed(basis, rows, [1e-6])[0]
        seen = Link.candidates(self._public_values(rows.y / exposure_of(rows)), rows.weight)[0]
        low, high = min(link.low, seen.low), max(link.high, seen.high)
        centre, spread = link.centre + link.spread * level, link.spread * slope
        link = replace(link, centre=centre, spread=spread, low=low, high=high)
        model.link_ = replace(objective, link=link).calibrated(outputs, rows, rows).link
        model._value_prototypes()
        predicted = model.link_.backward(outputs[:, 0])
        inputs = self._inputs_of(rows)
        if self.new_spread_:
            self._remeasure_apart(model, inputs, predicted)
        else:
            model.spread_ = self.spread_.remeasured(inputs, predicted, model.link_, self.anonymous)
        note_recalibration(model, X, rows.weight)
        return model

    def _remeasure_apart(self, model: Self, inputs: Rows, predicted: Array) -> None:
        """Known and new subjects each keep their former widths, unless enough rows are of them."""
        is_new = inputs.map(self._is_new)
        for name, rows in (("spread_", ~is_new), ("new_spread_", is_new)):
            spread, some = getattr(self, name), np.flatnonzero(rows)
            if len(some) >= _FEWEST_REMEASURED:
                given = inputs.take(some), predicted[some], model.link_, self.anonymous
                setattr(model, name, spread.remeasured(*given))

    def _is_new(self, X: Array) -> Array:
        return np.isnan(X[:, self.columns_.subject])

    def explain(
        self, X: Tabular, against: str = "average", exposure: ArrayLike | None = None
    ) -> NumberExplanation:
        """Split each prediction exactly over the row's columns.

        Parameters
        ----------
        X : data frame or array
        against : {"average", "prototype"}, default="average"
            What the answer starts from: typical rows, or the case of the row's prototype.
        exposure : array-like, optional
            As in `predict`.

        Returns
        -------
        explanation : NumberExplanation
            `base` plus the sum of a row's `shares` is its prediction.
        """
        why = super().explain(X, against)
        spans = self._exposures(exposure, len(why.base))
        return replace(
            why,
            prediction=why.prediction * spans,
            base=why.base * spans,
            shares=why.shares * spans[:, None],
        )

    def points_lines(self, at: Sequence[float] = ()) -> list[Line]:
        """The lines of `points_table`."""
        tabulation = self._tabulation(np.eye(1))
        return tabulation.lines((), lambda scores: {"prediction": self.link_.backward(scores)})

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered:
        """The model as a program, which `export` writes in other languages."""
        row, link, unless = LoweredPredictor(self.predictor_, self.inputs_, cells), self.link_, None
        predicted = link.lowered_backward(row.outputs)
        if request.exposure:
            predicted, unless = predicted * request.exposure.number, request.exposure.is_gap
        outputs = [
            Output("prediction", predicted, unless=unless),
            Output("prototype", row.nearest, is_whole=True),
        ]
        if request.coverage:
            ends = self.spread_.lowered(predicted, self.inputs_, cells, link, request.coverage)
            if self.new_spread_ and (subject := self.columns_.subject) is not None:
                of_new = self.new_spread_.lowered(
                    predicted, self.inputs_, cells, link, request.coverage
                )
                ends = select(cells[subject].is_gap, of_new, ends)
            outputs += [
                Output(name, ends[j], unless=unless) for j, name in enumerate(("low", "high"))
            ]
        number = link.lowered_backward(row.outputs)
        is_held = 1 - less(number, link.high) * (less(link.low, number) if link.low else 1)
        return Lowered(outputs, [Output("is_held", is_held), *self._lowered_notes(cells)])

    def notes(self, X: Tabular) -> dict[int, str]:
        """Words for each row whose answer should be read with care, by its position."""
        predicted, link = self.predict(X), self.link_
        is_held = (predicted >= link.high) | ((predicted <= link.low) & (link.low != 0))
        note = "the prediction was held at the edge of the target's range"
        return dict.fromkeys(np.flatnonzero(is_held).tolist(), note) | super().notes(X)

    def _means(self, rows: Rows, exposure: ArrayLike | None) -> Array:
        predicted = self._map(rows, self._predicted)
        return predicted if exposure is None else predicted * self._exposures(exposure, len(rows))

    def _exposures(self, exposure: ArrayLike | None, rows: int) -> Array:
        if exposure is not None and not self.link_.power:
            raise InputError("An exposure needs a model of counts or amounts; fit it with one.")
        return _checked_exposure(1.0 if exposure is None else exposure, rows)

    def predict_interval(
        self, X: Tabular, coverage: float = 0.9, exposure: ArrayLike | None = None
    ) -> Array:
        """Conformal intervals, which are wider where the model errs more.

        Parameters
        ----------
        X : data frame or array
        coverage : float, default=0.9
            The share of new rows whose true value lies within their interval.
        exposure : array-like, optional
            As in `predict`. The ends for a count are whole numbers.

        Returns
        -------
        ends : ndarray of shape (rows, 2)
        """
        rows = new_rows(self, X)
        given = self._means(rows, exposure), self._inputs_of(rows), self.link_, coverage
        ends = self.spread_.around(*given)
        if self.new_spread_ is None:
            return ends
        return np.where(rows.map(self._is_new)[:, None], self.new_spread_.around(*given), ends)


def _checked_exposure(exposure: ArrayLike, rows: int) -> Array:
    spans = np.asarray(exposure, float)
    if spans.shape not in ((), (rows,)) or (spans < 0).any() or np.isinf(spans).any():
        raise InputError(f"exposure must be one number of at least 0 for each of the {rows} rows.")
    return np.broadcast_to(spans, rows)
