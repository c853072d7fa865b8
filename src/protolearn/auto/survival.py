"""The default model of the time to an event."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from sklearn.base import BaseEstimator

from ..columns.frames import Frame
from ..engine import Array
from ..fitting.checks import Seed, canonical, fitting
from ..fitting.inputs import Tabular, checked_rows, new_rows, numeric_target
from ..io.frames import library_of, series_in
from ..runtime.errors import InputError
from ..runtime.privacy import FEWEST_ROWS
from ..targets.counts import POISSON
from ..targets.links import exposure_of
from ..targets.objectives import Deviance
from ..targets.survival import concordance, cumulative_hazard, partial_likelihood
from .predictor import softmax
from .search import Result
from .terms import Design
from .valued import ValuedModel

_MOST_KNOTS = 100  # of the baseline; each rests on at least five events
_PERIODS = 3  # with equally many events, in each of which a prototype's hazard has its own factor
_PRIOR_EVENTS = 30.0  # with which those factors are held at 1
_GAINS = 0.0, 2.0  # on the log risk
_FIRMNESS = 3.0  # the weight of (gain − 1)² against the held-out partial likelihood
_MEASURED = 100_000  # rows, for the baseline


@dataclass(frozen=True)
class Baseline:
    """Each prototype's cumulative hazard at a relative risk of 1. It runs straight between the
    `times`, and stays level after the last."""

    times: Array
    hazards: Array  # (prototypes, times)

    @classmethod
    def of(
        cls, times: Array, events: Array, weight: Array, risk: Array, shares: Array
    ) -> "Baseline":
        """From each row's relative `risk`, and each prototype's `shares` of it."""
        happened = np.sort(times[events > 0])
        count = int(np.clip(len(happened) // FEWEST_ROWS, 1, _MOST_KNOTS))
        knots = np.unique(
            np.r_[0, happened[np.arange(1, count + 1) * len(happened) // count - 1], times.max()]
        )
        common = cumulative_hazard(times, events, weight, risk)
        rises = np.diff(common.at(knots), prepend=0)
        period = np.searchsorted(happened, knots) * _PERIODS // (len(happened) + 1)
        ends = np.r_[-1.0, [knots[period <= p].max() for p in range(_PERIODS)]]
        reached = common.at(np.minimum(times[:, None], ends))
        expected = (shares.T * weight * risk) @ np.diff(reached)
        observed = (shares.T * weight * events) @ np.diff(times[:, None] <= ends).astype(float)
        factors = (observed + _PRIOR_EVENTS) / (expected + _PRIOR_EVENTS)
        return cls(knots, (factors[:, period] * rises).cumsum(axis=1))

    def at(self, times: Array) -> Array:
        """(prototypes, times)."""
        return np.array([np.interp(times, self.times, own, left=0) for own in self.hazards])


def events_and_times(y: "ArrayLike | Frame") -> tuple[Array, Array]:
    """From scikit-survival's array, or from a frame or matrix with a column for each."""
    if library_of(y):
        columns = (own.cast(pl.String).str.to_lowercase() for own in series_in(cast("Frame", y)))
        parts = [
            own.replace({"true": "1", "false": "0"}).cast(float, strict=False).to_numpy()
            for own in columns
        ]
    elif (array := np.asarray(y)).dtype.names:
        parts = [array[name].astype(float) for name in array.dtype.names]
    else:
        parts = list(np.atleast_2d(array.astype(float).T))
    if len(parts) != 2:
        raise InputError("y needs two columns: whether the event happened, and the time.")
    events, times = parts if np.isin(parts[0], (0, 1)).all() else parts[::-1]
    if not np.isin(events, (0, 1)).all():
        raise InputError("In y, the event must be True or 1, and a row without it False or 0.")
    if not (np.isfinite(times) & (times >= 0)).all():
        raise InputError("In y, each time must be a number of at least 0.")
    return events, times


class AutoLVQSurvival(ValuedModel, BaseEstimator):
    """Predicts the time to an event from a few typical cases, each with a survival curve.

    The log of a row's relative risk is learned as `AutoLVQRegressor` learns a number, under the
    likelihood of a piecewise constant hazard. Each prototype then has its own course of the hazard
    over time, so hazards need not be proportional between prototypes.

    Parameters
    ----------
    max_prototypes : int, default=6
        The most prototypes.
    max_landmarks : int, default=0
        The most landmarks, as in `AutoLVQRegressor`. They need 16 or more `max_prototypes`.
    max_columns : int, optional
        Use at most this many columns.
    monotone : dict, optional
        1 or -1 by column: the risk never falls, or never rises, with that column.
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

    def __init__(
        self,
        *,
        max_prototypes: int = 6,
        max_landmarks: int = 0,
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
        time: ArrayLike | None = None,
    ) -> Self:
        """Learn from rows, and from whether and when each had the event.

        Parameters
        ----------
        X : data frame or array
            It may have text, categories and gaps.
        y : structured array or data frame
            Two columns: whether the event happened, and the time of the event or of the end of the
            follow-up.
        sample_weight : array-like, optional
        groups : array-like, optional
            Each row's subject. The inner folds keep a subject's rows together.
        time : array-like, optional
            Each row's date of entry. The inner folds then look forward only.
        """
        with fitting(self):
            events, times = events_and_times(y)
            rows = checked_rows(self, X, reset=True, y=events)
            rows = self._labelled(
                rows, numeric_target(self, events, len(rows)), sample_weight, groups, time
            )
            if not rows.weight @ events:
                raise InputError("No row has the event, so there is nothing to learn.")
            exposure = cumulative_hazard(times, events, rows.weight).at(times)
            rows = replace(rows, exposure=np.maximum(exposure, 1e-9))
            kept = canonical(rows)
            best, _ = self._fit_values(kept, [Deviance.of(kept, POISSON)])
            self.link_ = replace(self.link_, centre=0.0, factor=1.0, spread=_gain(best))
            self.prototype_values_ = self.predict(self.typical_cases_)
            some = np.arange(0, len(rows), len(rows) // _MEASURED + 1)
            parts = self._map(rows.take(some), self._risks_and_shares)
            self.baseline_ = Baseline.of(times[some], events[some], rows.weight[some], *parts)
        return self

    def _risks_and_shares(self, design: Design) -> tuple[Array, Array]:
        return self._predicted(design), softmax(self.predictor_.near(design))

    def predict(self, X: Tabular) -> Array:
        """Each row's risk, relative to that of an average row."""
        return self._map(new_rows(self, X), self._predicted)

    def predict_survival(self, X: Tabular, times: ArrayLike) -> Array:
        """The probability that each row is still without the event.

        Parameters
        ----------
        X : data frame or array
        times : array-like
            Past the longest follow-up in training, the probability stays as it was there.

        Returns
        -------
        survival : ndarray of shape (rows, times)
        """
        risks, shares = self._map(new_rows(self, X), self._risks_and_shares)
        return np.exp(-risks[:, None] * (shares @ self.baseline_.at(np.ravel(times).astype(float))))

    def predict_median(self, X: Tabular) -> Array:
        """The time by which half of such rows have had the event; NaN if that is past the longest
        follow-up in training."""
        times = self.baseline_.times
        hazards = -np.log(self.predict_survival(X, times).clip(1e-300))
        return np.array([np.interp(np.log(2), own, times, right=np.nan) for own in hazards])

    def score(self, X: Tabular, y: ArrayLike) -> float:
        """Harrell's concordance: 0.5 by chance, and 1 if all events come in the order of risk."""
        events, times = events_and_times(y)
        return concordance(times, events, self.predict(X)).value


def _gain(best: Result) -> float:
    """The factor on the log risk under which the held-out rows' order of events is likeliest. Their
    exposure rises with their time, and so stands for it."""
    held, scores = best.held, np.log(best.outputs.clip(1e-300))

    def cost(gain: float) -> float:
        fit = partial_likelihood(exposure_of(held), held.y, held.weight, gain * scores)
        return _FIRMNESS * (gain - 1) ** 2 - fit

    return max(float(minimize_scalar(cost, bounds=_GAINS).x), 0.05)
