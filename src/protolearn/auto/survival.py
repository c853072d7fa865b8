"""The default model of the time to an event."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
import scipy
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ..columns.lowering import ProgramCells
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.thinning import thinned
from ..fitting.census import note_recalibration
from ..fitting.checks import Label, Seed, check_weights, fitting
from ..fitting.inputs import Tabular, checked_rows, new_rows
from ..fitting.labels import class_index
from ..fitting.lowering import Lowered, Request
from ..fitting.order import canonical
from ..fitting.per_row import numeric_target
from ..program.operations import Output
from ..runtime.errors import InputError
from ..targets.censored_scores import Cohort
from ..targets.counts import POISSON
from ..targets.objectives import Deviance
from .explain.points_table import Line
from .inputs.event_targets import follow_ups_in
from .model.baseline_hazard import Baseline, hazards_of, knots_of
from .model.lowering import LoweredPredictor
from .model.survival_answers import SurvivalAnswers, lowered_answers
from .model.terms import Design
from .valued_model import ValuedModel, labelled

_GAINS = 0.05, 2.0  # on the log risk; above 0, so that the order of the risks stays
_FIRMNESS = 3.0  # the weight of (gain − 1)², so that a few held-out events cannot move it far
_MEASURED = 100_000  # rows; enough for the baseline, and more only cost time
_LEAST_EXPOSURE = 1e-9  # a row that leaves before the first event has none, and no log of it


class AutoLVQSurvival(ValuedModel, SurvivalAnswers, BaseEstimator):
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
            follow_ups = follow_ups_in(y)
            self.causes_ = follow_ups.causes
            rows = checked_rows(self, X, reset=True, y=follow_ups.numbers)
            causes = numeric_target(self, follow_ups.numbers, len(rows))
            rows = self._anonymised(X, labelled(rows, causes, sample_weight, groups, time))
            if not rows.weight @ causes:
                raise InputError("No row has the event, so there is nothing to learn.")
            weight = np.asarray(rows.weight)
            cohort = Cohort.of(follow_ups.times, causes, weight, follow_ups.entries)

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
        exposure = np.maximum(cohort.exposure(cohort.hazard(cause)), _LEAST_EXPOSURE)
        events = (cohort.causes == cause).astype(float)
        kept = canonical(replace(rows, y=events, exposure=exposure, lines=np.arange(len(rows))))
        best = self._fit_values(kept, [Deviance.of(kept, POISSON, POISSON)]).best
        assert best.held.lines is not None
        gain = _gain(cohort.take(best.held.lines), cause, best.outputs[:, 0], _FIRMNESS)
        self.link_ = replace(self.link_, centre=0.0, factor=1.0, high=np.inf, spread=gain)
        self._value_prototypes()

    def _fit_baselines(self, rows: Rows, cohort: Cohort) -> None:
        """Learn the course of each cause's hazard, once all have their relative risks."""
        measured = thinned(np.arange(len(rows)), _MEASURED)
        rows = rows.take(measured)
        cohort = cohort.take(measured)
        if self.anonymous:
            cohort = cohort.aggregated(rows.groups)
        models = self._of_causes
        risks, shares = zip(*(model._risks_and_shares(rows) for model in models))
        hazards = hazards_of(cohort, risks)
        knots = knots_of(cohort)
        for k, model in enumerate(models):
            model.baseline_ = Baseline.of(cohort, knots, k + 1, hazards[k], risks[k], shares[k])

    @property
    def positive_index_(self) -> int:
        """Of the cause that `predict` and the prototypes are about, among `causes_`."""
        return 0 if self.positive is None else class_index(self.causes_, self.positive)

    @property
    def _knots(self) -> Array:
        return self.baseline_.times

    @property
    def course_(self) -> Baseline:
        """The cumulative hazard at a relative risk of 1, as the mean of the prototypes'."""
        baseline = self.baseline_
        return Baseline(baseline.times, self._prototype_shares[None] @ baseline.hazards)

    @property
    def _of_causes(self) -> list["AutoLVQSurvival"]:
        """The model of each of `causes_`; this one is among them."""
        models = list(self.competitors_)
        models.insert(self.positive_index_, self)
        return models

    @property
    def used_columns_(self) -> list[str]:
        """The columns that the model reads, for any cause."""
        used = set(super().used_columns_)
        for competitor in self.competitors_:
            used.update(competitor.used_columns_)
        return [name for name in self.columns_.names if name in used]

    def _risks_and_shares(self, rows: Rows) -> tuple[Array, Array]:
        """Each row's relative risk, and each prototype's share of it."""

        def of_chunk(design: Design) -> tuple[Array, Array]:
            return self._predicted(design), self.predictor_.shares(design)

        return self._model.map(rows, of_chunk)

    def _hazards(self, X: Tabular, times: Array) -> Array:
        rows = new_rows(self, X)
        hazards = []
        for model in self._of_causes:
            risks, shares = model._risks_and_shares(rows)
            hazards.append(risks[:, None] * (shares @ model.baseline_.at(times)))
        return np.stack(hazards, axis=1)

    def predict(self, X: Tabular) -> Array:
        """Each row's hazard of the event, relative to that of an average row."""
        rows = new_rows(self, X)
        return self._model.map(rows, self._predicted)

    def points_lines(self, at: Sequence[float] = ()) -> list[Line]:
        """The lines of `points_table`."""
        tabulation = self._tabulation()
        if self.competitors_:
            raise InputError(
                "Competing causes each have a model, so no one points table holds them."
            )
        end = self.follow_up_end_
        times = sorted({*(time for time in at if time < end), end})
        hazards = self.predictor_.shares(self._case_design) @ self.baseline_.at(np.array(times))
        return tabulation.of_event(self.link_, times, self.prototype_values_, hazards)

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered:
        """The model as a program, which `export` writes in other languages."""
        at, grid = self._lowered_times(request)
        hazards = []
        outputs = []
        for model in self._of_causes:
            row = LoweredPredictor(model.predictor_, model.inputs_, cells)
            risk = model.link_.lowered_backward(row.outputs).named("risk")
            hazards.append(risk * (row.shares @ model.baseline_.at(grid)))
            if model is self:
                prototype = Output("prototype", row.nearest, is_whole=True)
                outputs += [Output("prediction", risk), prototype, Output("risk", risk)]
        curves = lowered_answers(at, grid, hazards, self.positive_index_)
        return Lowered([*outputs, *curves.outputs], [*curves.inner, *self._lowered_notes(cells)])

    def _cohort(self, y: ArrayLike, sample_weight: ArrayLike | None) -> Cohort:
        """With the causes numbered as they were in `fit`."""
        entries, times, causes, numbers = follow_ups_in(y)
        as_in_fit = np.array([0, *(1 + class_index(self.causes_, cause) for cause in causes)])
        weight = np.asarray(check_weights(sample_weight, len(times)))
        return Cohort.of(times, as_in_fit[numbers], weight, entries)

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
        rows = new_rows(self, X)
        cohort = self._cohort(y, sample_weight)
        if not cohort.happened().any():
            raise InputError("No row has the event, so there is nothing to learn.")
        recalibrated = copy(self)
        if self.competitors_:
            recalibrated.competitors_ = [copy(model) for model in self.competitors_]
        for cause, model in enumerate(recalibrated._of_causes, 1):
            risks = model._model.map(rows, model._predicted)
            scores = np.log(risks.clip(1e-300))
            spread = model.link_.spread * _gain(cohort, cause, scores, firmness=0.0)
            model.link_ = replace(model.link_, spread=spread)
            model._value_prototypes()
        recalibrated._fit_baselines(rows, cohort)
        note_recalibration(recalibrated, X, cohort.weight)
        return recalibrated


def _gain(cohort: Cohort, cause: int, scores: Array, firmness: float) -> float:
    """The factor on the log risk under which the order of the events is likeliest."""

    def cost(gain: float) -> float:
        return firmness * (gain - 1) ** 2 - cohort.partial_likelihood(gain * scores, cause)

    return float(scipy.optimize.minimize_scalar(cost, bounds=_GAINS).x)
