"""The default model of a number."""

import warnings
from collections.abc import Callable, Mapping, Sequence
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
from ..fitting.explanation import Explanation
from ..fitting.inputs import Tabular, checked_rows, new_rows
from ..fitting.lowering import Lowered, Request
from ..fitting.order import canonical
from ..fitting.per_row import numeric_target
from ..program.formulas import less, select
from ..program.operations import Node, Output
from ..runtime.errors import InputError, TableWarning
from ..targets.counts import look_like_counts, objectives_for_numbers, objectives_for_rates
from ..targets.far import FarTargets
from ..targets.links import Link, exposure_of
from ..targets.objective import NumberObjective
from ..targets.objectives import Deviance, FlooredError, SquaredError
from ..targets.quantile import Pinball
from ..wording.target_remarks import on_far_targets
from .error_models import ErrorModel, RateErrors, Spread
from .explain.points_table import Line
from .learning import as_repeats
from .model.lowering import LoweredPredictor, prediction_of
from .search.briefs import Detail, wanted_detail
from .search.job import Found
from .search.race import Result
from .valued_model import ValuedModel, labelled

_FEWEST_REMEASURED = 20  # rows, which can vouch for a coverage of 95%
_LEAST_EXPOSURE = 1e-12  # in place of 0, which has no log
_RIDGE = 1e-6  # on a recalibration's level and slope; just enough to keep them finite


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

    spread_: Spread
    new_spread_: Spread | None = None  # for subjects that have no offset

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
            targets = numeric_target(self, y, len(rows))
            rows = self._anonymised(X, labelled(rows, targets, sample_weight, groups, time))
            if self.quantile is not None:
                check_number("quantile", self.quantile, 0, 1, strict=True)
                if self.counts or exposure is not None:
                    raise InputError("A quantile does not go with counts, or with an exposure.")
            if self.counts or exposure is not None:
                self._fit_rates(rows, exposure)
            else:
                self._fit_numbers(rows, is_quiet=isinstance(X, Coded))
        return self

    def _fit_rates(self, rows: Rows, exposure: ArrayLike | None) -> None:
        if exposure is not None:
            spans = _checked_exposure(exposure, len(rows))
            if (rows.y[spans == 0] > 0).any():
                raise InputError("A row with an exposure of 0 has a target above 0.")
            weight = np.where(spans > 0, rows.weight, 0)
            rows = replace(rows, exposure=np.maximum(spans, _LEAST_EXPOSURE), weight=weight)
        rows = as_repeats(canonical(rows))
        found = self._fit_values(rows, objectives_for_rates(rows))
        if wanted_detail() > Detail.ANSWERS:
            self._note_spreads(found, self._rate_errors)

    def _fit_numbers(self, rows: Rows, *, is_quiet: bool) -> None:
        """A command words its own remarks on far targets, so with its rows the fit `is_quiet`."""
        positions: Sequence[int] | Array = range(len(rows))
        if not (rows.is_lazy or rows.weight.all()):
            positions = np.flatnonzero(rows.weight)
            rows = rows.take(positions)
        far = FarTargets.among(rows.y, rows.X, self.columns_.levels)
        if not is_quiet:
            for remark in _remarks_on(far, positions):
                warnings.warn(remark, TableWarning, stacklevel=3)
        links = self._links_for(rows, far)
        if far.rows.size:
            rows = replace(rows, weight=rows.weight * far.weights(rows.y))
        rows = as_repeats(canonical(rows))

        objectives = objectives_for_numbers(rows, links)
        if self.quantile is not None:
            objectives = [Pinball(link, self.quantile) for link in links]
        found = self._fit_values(rows, objectives)
        if wanted_detail() > Detail.ANSWERS:
            self._measure_errors(found, rows, far)

    def _links_for(self, rows: Rows, far: FarTargets) -> list[Link]:
        """Those that are worth trying. The `far` targets shape none, but each must take them."""
        targets = self._disclosure.public_targets(rows.y, rows.groups)
        links = Link.candidates(np.delete(targets, far.rows), np.delete(rows.weight, far.rows))
        return [link for link in links if not link.is_log or rows.y.min() + link.shift > 0]

    def _measure_errors(self, found: Found, rows: Rows, far: FarTargets) -> None:
        """For the intervals of a number, which may turn out to be a count or an amount."""
        is_count = self.counts is None and self.quantile is None and look_like_counts(rows.y)
        # New rows need only the columns that the model reads, so the widths rest on those.
        problem = found.ground.problem
        problem = replace(problem, grid=problem.grid.keeping(self.predictor_.scales.grid.sources))

        def spread_of(result: Result) -> Spread:
            # A far target bends no model, but it is a row that the intervals must hold.
            held = replace(result.held, weight=result.held.weight / far.weights(result.held.y))
            if is_count or self.link_.power:
                return RateErrors.of(held, result.answers, self.link_, self.anonymous)
            return ErrorModel.of(problem, held, result.answers, self.link_, self.anonymous)

        self._note_spreads(found, spread_of)

    def _rate_errors(self, result: Result) -> RateErrors:
        return RateErrors.of(result.held, result.answers, self.link_, self.anonymous)

    def _note_spreads(self, found: Found, spread_of: Callable[[Result], Spread]) -> None:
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
        """The share of the variance of `y` that the answers explain, R². The arguments are as in
        `fit`."""
        predicted = self.predict(X, exposure)
        return float(sklearn.metrics.r2_score(y, predicted, sample_weight=sample_weight))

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
        rows = new_rows(self, X)
        rows = labelled(rows, numeric_target(self, y, len(rows)), sample_weight)
        if not np.ptp(rows.y):
            raise InputError("A recalibration needs several rows whose targets differ.")
        if exposure is not None:
            spans = _checked_exposure(exposure, len(rows))
            rows = replace(rows, exposure=spans.clip(_LEAST_EXPOSURE))
        outputs = self._model.outputs(rows)
        rates = self._disclosure.public_targets(rows.y / exposure_of(rows))

        model = copy(self)
        objective = _objective_of(self.link_, self.quantile, rows)
        model.link_ = _relearned(objective, outputs, rows, rates)
        model._value_prototypes()
        model._remeasure(self._inputs_of(rows), model.link_.backward(outputs[:, 0]))
        note_recalibration(model, X, rows.weight)
        return model

    def _remeasure(self, inputs: Rows, predicted: Array) -> None:
        """The widths of the intervals, by the errors on these rows. Known and new subjects each
        keep their former widths, unless enough rows are of them."""
        if self.new_spread_ is None:
            self.spread_ = self.spread_.remeasured(inputs, predicted, self.link_, self.anonymous)
            return

        def remeasured(spread: Spread, is_among: Array) -> Spread:
            rows = np.flatnonzero(is_among)
            if len(rows) < _FEWEST_REMEASURED:
                return spread
            return spread.remeasured(inputs.take(rows), predicted[rows], self.link_, self.anonymous)

        is_new = inputs.map(self._is_new)
        self.spread_ = remeasured(self.spread_, ~is_new)
        self.new_spread_ = remeasured(self.new_spread_, is_new)

    def _inputs_of(self, rows: Rows) -> Rows:
        return self.inputs_.of_rows(rows, len(self.columns_))

    def _is_new(self, X: Array) -> Array:
        """Whether each row is of a subject that has no offset."""
        return np.isnan(X[:, self.columns_.subject])

    def explain(
        self, X: Tabular, against: str = "average", exposure: ArrayLike | None = None
    ) -> Explanation:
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
        explanation : Explanation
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
        return self._tabulation().of_number(self.link_)

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered:
        """The model as a program, which `export` writes in other languages."""
        link = self.link_
        row = LoweredPredictor(self.predictor_, self.inputs_, cells)
        prediction = prediction_of(link.lowered_backward(row.outputs), request.exposure)
        outputs = [prediction, Output("prototype", row.nearest, is_whole=True)]
        if request.coverage:
            ends = self._lowered_ends(prediction.node, cells, request.coverage)
            outputs.append(Output("low", ends[0], unless=prediction.unless))
            outputs.append(Output("high", ends[1], unless=prediction.unless))
        number = link.lowered_backward(row.outputs)
        is_above_low = less(link.low, number) if link.low else 1  # 0 is an answer like any other
        is_held = 1 - less(number, link.high) * is_above_low
        return Lowered(outputs, [Output("is_held", is_held), *self._lowered_notes(cells)])

    def _lowered_ends(self, predicted: Node, cells: ProgramCells, coverage: float) -> Node:
        """`predict_interval`, as part of a program."""
        ends = self.spread_.lowered(predicted, self.inputs_, cells, self.link_, coverage)
        subject = self.columns_.subject
        if self.new_spread_ is None or subject is None:
            return ends
        of_new = self.new_spread_.lowered(predicted, self.inputs_, cells, self.link_, coverage)
        return select(cells[subject].is_gap, of_new, ends)

    def notes(self, X: Tabular) -> dict[int, str]:
        """Words for each row whose answer should be read with care, by its position."""
        predicted = self.predict(X)
        link = self.link_
        is_held = (predicted >= link.high) | ((predicted <= link.low) & (link.low != 0))
        note = "the prediction was held at the edge of the target's range"
        return dict.fromkeys(np.flatnonzero(is_held).tolist(), note) | super().notes(X)

    def _means(self, rows: Rows, exposure: ArrayLike | None) -> Array:
        predicted = self._model.map(rows, self._predicted)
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
        predicted = self._means(rows, exposure)
        inputs = self._inputs_of(rows)
        ends = self.spread_.around(predicted, inputs, self.link_, coverage)
        if self.new_spread_ is None:
            return ends
        of_new = self.new_spread_.around(predicted, inputs, self.link_, coverage)
        return np.where(rows.map(self._is_new)[:, None], of_new, ends)


def _remarks_on(far: FarTargets, positions: Sequence[int] | Array) -> list[str]:
    """The `positions` are those in the user's table, of the rows among which these were found."""
    on_codes = [
        f"y is often {code:.10g}, far from its other values, and no column tells in which "
        "rows. If that means a gap, leave those rows out."
        for code in far.codes
    ]
    return [*on_far_targets(far, "y", lambda row: f"row {positions[row] + 1}"), *on_codes]


def _objective_of(link: Link, quantile: float | None, rows: Rows) -> NumberObjective:
    """The one under which a fitted model is recalibrated on these `rows`."""
    if quantile is not None:
        return Pinball(link, quantile)
    if not link.is_log and link.low == 0 and (rows.y == 0).any():
        return FlooredError(link)
    return Deviance(link) if link.power else SquaredError(link)


def _relearned(objective: NumberObjective, outputs: Array, rows: Rows, rates: Array) -> Link:
    """The objective's link, with the level and the slope under which the `outputs` fit the `rows`.
    Its range takes in their `rates`, which are the targets for an exposure of 1."""
    link = objective.link
    basis = np.column_stack([np.ones(len(rows)), outputs])
    level, slope = objective.regressed(basis, rows, [_RIDGE])[0]
    seen = Link.candidates(rates, rows.weight)[0]
    link = replace(
        link,
        centre=link.centre + link.spread * level,
        spread=link.spread * slope,
        low=min(link.low, seen.low),
        high=max(link.high, seen.high),
    )
    return replace(objective, link=link).calibrated(outputs, rows, rows).link


def _checked_exposure(exposure: ArrayLike, rows: int) -> Array:
    spans = np.asarray(exposure, float)
    if spans.shape not in ((), (rows,)) or (spans < 0).any() or np.isinf(spans).any():
        raise InputError(f"exposure must be one number of at least 0 for each of the {rows} rows.")
    return np.broadcast_to(spans, rows)
