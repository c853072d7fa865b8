"""The default model of the time to an event."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
import scipy
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ..columns.frames.coding import Frame
from ..columns.lowering import ProgramCells
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.census import note_recalibration
from ..fitting.checks import Label, Seed, check_weights, fitting
from ..fitting.follow_ups import follow_up_columns
from ..fitting.inputs import Tabular, checked_rows, new_rows
from ..fitting.labels import class_index
from ..fitting.lowering import Lowered, Request
from ..fitting.order import canonical
from ..fitting.per_row import numeric_target
from ..program.operations import Output, node_of
from ..runtime.errors import InputError
from ..targets.causes import censored_by_words, censored_code, outlasting, unknown_censoring
from ..targets.censored_scores import Cohort
from ..targets.counts import POISSON
from ..targets.objectives import Deviance
from .explain.points_table import Line
from .model.baseline_hazard import (
    Baseline,
    hazards_of,
    incidences,
    knots_of,
    lowered_curves,
    medians,
)
from .model.lowering import LoweredPredictor
from .model.terms import Design
from .valued_model import ValuedModel

_GAINS = 0.05, 2.0  # on the log risk
_FIRMNESS = 3.0  # the weight of (gain − 1)² against the held-out partial likelihood
_MEASURED = 100_000  # rows, for the baseline


class AutoLVQSurvival(ValuedModel, BaseEstimator):
    """Predicts the time to an event from a few typical cases, each with a survival curve.

    The log of a row's relative risk is learned as `AutoLVQRegressor` learns a number, under the
    likelihood of a piecewise constant hazard. Each prototype then has its own course of the hazard
    over time, so hazards need not be proportional between prototypes.

    Parameters
    ----------
    form : {"auto", "nearest", "additive", "local"}, default="auto"
        The answer is that of the nearest prototype; or a sum of one effect for each column; or it
        comes from several local models. "auto" takes the simplest form that is as good.
    max_prototypes : int, default=6
        The most prototypes.
    max_landmarks : int, default=0
        The most landmarks, as in `AutoLVQRegressor`. They need 16 or more `max_prototypes`.
    max_columns : int, optional
        Use at most this many columns.
    monotone : dict, optional
        1 or -1 by column: the risk never falls, or never rises, with that column.
    positive : label, optional
        Of competing causes, the one that `predict` and the prototypes are about; by default the
        first of `causes_`.
    anonymous : bool, default=False
        Whether all that the model stores must rest on at least five rows, or subjects.
    tolerance : float, default=0.5
        By how many standard errors a larger model must beat a smaller.
    time_limit : float, optional
        Seconds. The search tries no larger model that would pass them.
    random_state : int or Generator, default=0
        Seeds the descent.
    n_jobs : int, optional
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    prototypes_, prototype_values_, prototype_shares_ : ndarray
        Each prototype in the user's units, its relative risk, and the share of its rows.
    relevances_ : ndarray
        Each column's share of the variance in the log risk; they sum to 1.
    causes_ : ndarray
        The causes, sorted; a plain event is the cause 1.
    form_ : str
        The form that was taken.
    trials_, chosen_ : Trial
        The models that were tried, and the one taken.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 3))
    >>> time = rng.exponential(np.exp(-X[:, 0]))
    >>> model = AutoLVQSurvival().fit(X, np.column_stack([time < 2, time.clip(max=2)]))
    >>> model.predict_survival(X[:4], [0.5, 1.0]).shape
    (4, 2)
    """

    baseline_: Baseline
    causes_: Array = np.array([1])
    competitors_: Sequence["AutoLVQSurvival"] = ()  # the models of the other causes

    def __init__(
        self,
        *,
        form: str = "auto",
        max_prototypes: int = 6,
        max_landmarks: int = 0,
        max_columns: int | None = None,
        monotone: Mapping[str | int, int] | None = None,
        positive: Label | None = None,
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
        self.positive = positive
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
    ) -> Self:
        """Learn from rows, and from whether and when each had the event.

        Parameters
        ----------
        X : data frame or array
            It may have text, categories and gaps.
        y : structured array or data frame
            Two columns: whether the event happened, and the time of the event or of the end of the
            follow-up. A first of three columns holds the times of entry. In place of True, an event
            may be its cause: a number from 1, or a word. Under a name such as `censored` or `CNSR`,
            1 means that there was no event.
        sample_weight : array-like, optional
        groups : array-like, optional
            Each row's subject. The inner folds keep a subject's rows together.
        time : array-like, optional
            Each row's date. The inner folds then look forward only.
        """
        with fitting(self):
            entries, times, self.causes_, causes = follow_ups_in(y)
            rows = checked_rows(self, X, reset=True, y=causes)
            causes = numeric_target(self, causes, len(rows))
            rows = self._anonymised(X, self._labelled(rows, causes, sample_weight, groups, time))
            if not rows.weight @ causes:
                raise InputError("No row has the event, so there is nothing to learn.")
            cohort = Cohort.of(times, causes, np.asarray(rows.weight), entries)
            self.competitors_ = ()
            models = [
                self if k == self.positive_index_ else copy(self) for k in range(len(self.causes_))
            ]
            for cause, model in enumerate(models, 1):
                model._fit_cause(rows, cohort, cause)
            if len(models) > 1:
                self.competitors_ = [model for model in models if model is not self]
            self._fit_baselines(rows, cohort)
        return self

    def _fit_cause(self, rows: Rows, cohort: Cohort, cause: int) -> None:
        """Learn the relative risk of one cause, for which the others are censorings."""
        exposure = np.maximum(cohort.exposure(cohort.hazard(cause)), 1e-9)
        events, lines = (cohort.causes == cause).astype(float), np.arange(len(rows))
        kept = canonical(replace(rows, y=events, exposure=exposure, lines=lines))
        best = self._fit_values(kept, [Deviance.of(kept, POISSON, POISSON)]).best
        assert best.held.lines is not None
        gain = _gain(cohort.take(best.held.lines), cause, best.outputs[:, 0], _FIRMNESS)
        self.link_ = replace(self.link_, centre=0.0, factor=1.0, high=np.inf, spread=gain)
        self._value_prototypes()

    def _fit_baselines(self, rows: Rows, cohort: Cohort) -> None:
        some = np.arange(0, len(rows), len(rows) // _MEASURED + 1)
        rows, cohort = rows.take(some), cohort.take(some)
        if self.anonymous:
            cohort = cohort.aggregated(rows.groups)
        parts = [model._map(rows, model._risks_and_shares) for model in self._of_causes]
        hazards = hazards_of(cohort, [risk for risk, _ in parts])
        knots = knots_of(cohort)
        for cause, (model, hazard, part) in enumerate(zip(self._of_causes, hazards, parts), 1):
            model.baseline_ = Baseline.of(cohort, knots, cause, hazard, *part)

    @property
    def positive_index_(self) -> int:
        """Of the cause that `predict` and the prototypes are about, among `causes_`."""
        return 0 if self.positive is None else class_index(self.causes_, self.positive)

    @property
    def follow_up_end_(self) -> float:
        """The longest time in training, past which there is no answer."""
        return float(self.baseline_.times[-1])

    @property
    def course_(self) -> Baseline:
        """The cumulative hazard at a relative risk of 1, as the mean of the prototypes'."""
        baseline = self.baseline_
        return Baseline(baseline.times, self._prototype_shares[None] @ baseline.hazards)

    @property
    def _of_causes(self) -> list["AutoLVQSurvival"]:
        models, at = list(self.competitors_), self.positive_index_
        return [*models[:at], self, *models[at:]]

    @property
    def used_columns_(self) -> list[str]:
        """The columns that the model reads, for any cause."""
        used = {*super().used_columns_, *(n for m in self.competitors_ for n in m.used_columns_)}
        return [name for name in self.columns_.names if name in used]

    def _risks_and_shares(self, design: Design) -> tuple[Array, Array]:
        return self._predicted(design), self.predictor_.shares(design)

    def _hazards(self, X: Tabular, times: Array) -> Array:
        """(rows, causes, times), cumulative."""
        rows, found = new_rows(self, X), []
        for model in self._of_causes:
            risks, shares = model._map(rows, model._risks_and_shares)
            found.append(risks[:, None] * (shares @ model.baseline_.at(times)))
        return np.stack(found, axis=1)

    def predict(self, X: Tabular) -> Array:
        """Each row's hazard of the event, relative to that of an average row.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        risk : ndarray of shape (rows,)
        """
        return self._map(new_rows(self, X), self._predicted)

    def predict_survival(self, X: Tabular, times: ArrayLike) -> Array:
        """The probability that each row is still without an event of any cause.

        Parameters
        ----------
        X : data frame or array
        times : array-like

        Returns
        -------
        survival : ndarray of shape (rows, times)
            NaN past `follow_up_end_`.
        """
        return np.exp(-self._hazards(X, np.ravel(times).astype(float)).sum(axis=1))

    def predict_incidence(self, X: Tabular, times: ArrayLike) -> Array:
        """The probability that each row has had each of `causes_`, as its first event.

        Parameters
        ----------
        X : data frame or array
        times : array-like

        Returns
        -------
        incidence : ndarray of shape (rows, causes, times)
            With the survival, they sum to 1. NaN past `follow_up_end_`.
        """
        times = np.ravel(times).astype(float)
        grid = np.union1d(self.baseline_.times, times)
        return incidences(self._hazards(X, grid))[:, :, np.searchsorted(grid, times)]

    def predict_median(self, X: Tabular) -> Array:
        """The time by which half of such rows have had an event.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        time : ndarray of shape (rows,)
            NaN if that is past `follow_up_end_`.
        """
        return medians(self.baseline_.times, self._hazards(X, self.baseline_.times))

    def points_lines(self, at: Sequence[float] = ()) -> list[Line]:
        """The lines of `points_table`."""
        tabulation, end = self._tabulation(np.eye(1)), self.follow_up_end_
        if self.competitors_:
            raise InputError(
                "Competing causes each have a model, so no one points table holds them."
            )
        times, order = (
            sorted({*(t for t in at if t < end), end}),
            np.argsort(self.prototype_values_),
        )
        # Each prototype has its own course of the hazard, and stands for a band of risks.
        shares = self._risks_and_shares(self._design(self.typical_cases_.array))[1]
        hazards = (shares @ self.baseline_.at(np.array(times)))[order].T

        def answers(scores: Array) -> dict[str, Array]:
            risk, bands = self.link_.backward(scores), self.prototype_values_[order]
            curves = (np.exp(-risk * np.interp(risk, bands, hazard)) for hazard in hazards)
            return {"relative risk": risk} | {
                f"survival at {t:g}": s for t, s in zip(times, curves)
            }

        return tabulation.lines((), answers)

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered:
        """The model as a program, which `export` writes in other languages."""
        at = [time for time in request.at if time <= self.follow_up_end_]
        grid, hazards = np.union1d(self.baseline_.times, at), []
        for model in self._of_causes:
            row = LoweredPredictor(model.predictor_, model.inputs_, cells)
            risk = model.link_.lowered_backward(row.outputs).named("risk")
            hazards.append(risk * (row.shares @ model.baseline_.at(grid)))
            if model is self:
                outputs = [
                    Output("prediction", risk),
                    Output("prototype", row.nearest, is_whole=True),
                    Output("risk", risk),
                ]
        survival, incidence, median = lowered_curves(grid, hazards, self.positive_index_)
        outputs.append(Output("median_time", median.number, unless=median.is_gap))
        curves = {"survival": survival} | ({"incidence": incidence} if self.competitors_ else {})
        for name, curve in curves.items():
            outputs += [
                Output(f"{name}_{time:g}", curve[np.searchsorted(grid, time)]) for time in at
            ]
        inner = [
            Output("times", node_of(grid)),
            Output("curve", incidence if self.competitors_ else survival),
        ]
        return Lowered(outputs, [*inner, *self._lowered_notes(cells)])

    def _cohort(self, y: ArrayLike, sample_weight: ArrayLike | None) -> Cohort:
        """With the causes numbered as they were in `fit`."""
        entries, times, causes, index = follow_ups_in(y)
        numbers = np.array([0, *(1 + class_index(self.causes_, cause) for cause in causes)])
        weight = np.asarray(check_weights(sample_weight, len(times)))
        return Cohort.of(times, numbers[index], weight, entries)

    def score(self, X: Tabular, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Harrell's concordance.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.

        Returns
        -------
        concordance : float
            0.5 by chance, and 1 if all events come in the order of their risks.
        """
        cohort = self._cohort(y, sample_weight)
        asked = replace(cohort, causes=cohort.causes == 1 + self.positive_index_)
        return asked.concordance(self.predict(X)).value

    def recalibrate(self, X: Tabular, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A model for a new site or period, with only its baseline and slope learned again.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.

        Returns
        -------
        model : AutoLVQSurvival
            A new model; this one stays as it is.
        """
        rows, cohort, found = new_rows(self, X), self._cohort(y, sample_weight), copy(self)
        if not cohort.happened().any():
            raise InputError("No row has the event, so there is nothing to learn.")
        if self.competitors_:
            found.competitors_ = list(map(copy, self.competitors_))
        for cause, model in enumerate(found._of_causes, 1):
            scores = np.log(model._map(rows, model._predicted).clip(1e-300))
            spread = model.link_.spread * _gain(cohort, cause, scores, 0.0)
            model.link_ = replace(model.link_, spread=spread)
            model._value_prototypes()
        found._fit_baselines(rows, cohort)
        note_recalibration(found, X, cohort.weight)
        return found


def _gain(cohort: Cohort, cause: int, scores: Array, firmness: float) -> float:
    """The factor on the log risk under which the order of the events is likeliest."""

    def cost(gain: float) -> float:
        return firmness * (gain - 1) ** 2 - cohort.partial_likelihood(gain * scores, cause)

    return float(scipy.optimize.minimize_scalar(cost, bounds=_GAINS).x)


def _marks_absence(name: str, flags: Array, times: Array) -> bool:
    """Whether 1 means that there was no event, in a column of this name with these 0/1 `flags`."""
    if (index := censored_code(name)) is not None:
        return bool(index)
    if by_rows := outlasting(flags == 1, times):
        return bool(by_rows.code)
    raise InputError(
        f'In y, does a 1 under "{name}" mark the event or a censoring? Call that column "event" '
        'or "censored".'
    )


def follow_ups_in(y: "ArrayLike | Frame") -> tuple[Array | None, Array, Array, Array]:
    """The entries, if any; the times; the sorted causes; and each row's number among those, from 1,
    or 0 for a censoring."""
    *entries, status, ends = follow_up_columns(y)
    times, entry = ends.to_numpy(), entries[0].to_numpy() if entries else None
    if not (np.isfinite(times) & (times >= 0)).all():
        raise InputError("In y, each time must be a number of at least 0.")
    if entry is not None and not (entry <= times).all():
        raise InputError("In y, each time of entry must be a number, and not after the row's time.")
    values, start = status.to_numpy(), 0 if entry is None else entry
    if status.dtype.is_numeric():
        if np.isin(values, (0, 1)).all() and _marks_absence(status.name, values, times - start):
            values = 1 - values
        is_event, values = values > 0, values.astype(int)
    else:
        words = np.unique(values).tolist()
        censored = censored_by_words(status.name, words)
        if len(words) > 1 and not censored:
            raise InputError(f'{unknown_censoring(status.name, words)} Write it as "censored".')
        is_event = ~np.isin(values, censored)
    causes = np.unique(values[is_event])
    return entry, times, causes, np.where(is_event, np.searchsorted(causes, values) + 1, 0)
