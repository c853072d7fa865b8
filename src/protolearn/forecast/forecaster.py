"""The estimator that forecasts series."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..columns.frames.coding import Frame, frame_of
from ..columns.table import Table
from ..engine import Array
from ..fitting.checks import check_count, fitting
from ..io.column_names import unique_names
from ..io.frames import library_of
from ..io.reading import Readable
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .arrangement import Arrangement
from .backtest import Backtest
from .given_tables import key_names, library_for, table_of
from .intervals import count_ends, summed
from .learning import learned_method
from .method import Method
from .order_lists import Orders
from .panel import Panel
from .seasons import periods_in
from .situations import BASELINES

MOST_STEPS = 2000  # of a horizon; every origin holds the traits of each of its steps
_WITHOUT_A_SEASON = 6  # steps; with no season to repeat, a longer forecast only goes on straight


class _Ahead(NamedTuple):
    """The forecasts of each series from its last value on, as (series, horizon) arrays."""

    names: Sequence[Array]  # as in `Panel`
    steps: Array
    prediction: Array
    low: Array
    high: Array
    # (series,), as in `Forecasts`; None for a method that does not adapt, from an older file.
    prototype: Array | None = None
    dispersion: Array | None = None


class Forecaster(BaseEstimator):
    """Forecast one series or many, from prototypes of their past.

    Exponential smoothing makes a first guess from each series' level, trend and season. One model
    of a few prototypes then corrects it, by what followed in like situations of all series. As
    far as rolling origins show that a naive forecast does better, that one takes over. After a
    lasting shift of its level, a series goes on from the new level.

    Parameters
    ----------
    horizon : int, optional
        How many steps to forecast. By default, as far as the future rows go that hold columns
        which are known ahead; or else one season.
    time : str, optional
        The column of dates or step numbers. Without any, the rows are in order.
    target : str, optional
        The column of values. Without any, each column of numbers may be a series.
    series : str or sequence of str, optional
        The columns that tell the series apart. Like `time` and `target`, they are worked out.
    every : {"day", "week", "month"}, optional
        The rows are a list of orders or events, to be summed or counted over these periods. If
        several columns could be summed, `target` must name one, or be "count".
    holidays : str, optional
        A country, such as "US" or "DE-BY", whose public holidays may move the series.
    random_state : int, default=0
        Draws the origins that the model learns from.

    Attributes
    ----------
    horizon_ : int
    seasons_ : tuple of int
        Their lengths in steps.
    source_ : str
        "prototypes"; or "naive", "seasonal naive" or "mean", if that clearly did better.
    backtest_ : Backtest or None
        With `mase`, `coverage` and `has_skill`. It is None for very short series, and is not saved.
    remarks_ : list of str
        How the table was read, and where a level shifted.

    Examples
    --------
    >>> import polars as pl
    >>> past = pl.DataFrame({"value": [1.0, 5.0, 3.0] * 12})
    >>> Forecaster().fit(past).predict()["prediction"].round(1).to_list()
    [1.0, 5.0, 3.0]
    """

    backtest_: Backtest | None = None
    orders_: Orders | None = None
    # The `_Ahead` of the history that `fit` was given, as model files have it.
    latest_: tuple[Array, ...]  # the names, steps, prediction, low and high
    latest_details_: tuple[Array, ...] = ()  # the prototype and the dispersion

    def __init__(
        self,
        horizon: int | None = None,
        *,
        time: str | None = None,
        target: str | None = None,
        series: str | Sequence[str] | None = None,
        every: str | None = None,
        holidays: str | None = None,
        random_state: int = 0,
    ) -> None:
        self.horizon = horizon
        self.time = time
        self.target = target
        self.series = series
        self.every = every
        self.holidays = holidays
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _horizon(self, panel: Panel) -> int:
        if self.horizon is not None:
            check_count("horizon", self.horizon)
            if self.horizon > MOST_STEPS:
                raise InputError(f"The horizon is past the limit of {MOST_STEPS:,} steps.")
            return int(self.horizon)
        if len(self.arrangement_.ahead):
            future_steps = panel.starts[1:] - 1 - panel.lasts
            return min(int(future_steps.max()), MOST_STEPS)
        seasons = self.arrangement_.spacing.seasons
        if seasons is None:
            seasons = periods_in(panel, None)
        return seasons[0] if seasons else _WITHOUT_A_SEASON

    def fit(self, X: "Readable | Table", y: ArrayLike | None = None) -> Self:
        """Learn from the history of the series.

        Parameters
        ----------
        X : data frame or path
            In long form, or with a column for each series.
        y : array-like, optional
            The values, if they are no column of `X`.
        """
        with fitting(self):
            table = table_of(X, key_names(self.series), y, self.target)
            self.library_ = library_for(X)
            self._fit(table, target=self.target if y is None else table.names[-1])
        return self

    def _fit(self, table: Table, target: str | None) -> None:
        time = self.time
        keys = key_names(self.series)
        self.orders_ = None
        on_orders: list[str] = []
        if self.every:
            self.orders_ = Orders.of(table, self.every, time, target, keys)
            table, on_orders = self.orders_.summed(table)
            time = self.orders_.time
            target = self.orders_.target
            keys = self.orders_.keys

        arrangement = replace(Arrangement.of(table, time, target, keys), holidays=self.holidays)
        self.arrangement_ = arrangement
        self.horizon_ = self._horizon(arrangement.panel(table))
        panel = arrangement.panel(table, self.horizon_)
        self.method_, self.backtest_ = self._tested_method(panel)
        self.remarks_ = [*on_orders, *arrangement.remarks(panel), *self._on_shifts(panel)]

        latest = self._ahead_of(panel)
        self.latest_ = *latest.names, latest.steps, latest.prediction, latest.low, latest.high
        assert latest.prototype is not None and latest.dispersion is not None
        self.latest_details_ = latest.prototype, latest.dispersion

    def _tested_method(self, panel: Panel) -> tuple[Method, Backtest | None]:
        """The best baseline gets the share in the method that the backtest gives it."""
        periods = periods_in(panel, self.arrangement_.spacing.seasons)
        names = self.arrangement_.ahead_names

        def learn(past: Panel) -> Method:
            return learned_method(past, periods, self.horizon_, names, self.random_state)

        method = learn(panel)
        test = Backtest.of(panel, self.horizon_, min(periods, default=0), learn)
        if test is None:
            return method, None
        mixture = (1 - test.rival_share) * np.asarray(method.mixture)
        mixture[BASELINES.index(test.rival)] += test.rival_share
        return replace(method, source=test.best, mixture=mixture), test

    def _on_shifts(self, panel: Panel) -> Iterator[str]:
        ages_by_chunk, restated_by_chunk = [], []
        for _, shifts in self.method_.shifts(panel):
            ages_by_chunk.append(shifts.ages)
            restated_by_chunk.append(shifts.past[:, -1].copy())  # so that the pasts are freed
        ages = np.concatenate(ages_by_chunk)
        shifted = np.flatnonzero(ages)
        blips = np.flatnonzero(np.concatenate(restated_by_chunk) != panel.values[panel.lasts])

        def among(series: Array) -> str:
            return f" in {listed([panel.name(k) for k in series])}" if len(panel) > 1 else ""

        if shifted.size:
            began = self.arrangement_.written(panel.steps[panel.lasts] + 1 - ages)[0]
            where = among(shifted) if len(panel) > 1 else f" at {began}"
            yield f"The level shifted{where}, and the forecasts go on from the new level."
        if blips.size:
            yield (
                f"The latest jump{among(blips)} has not lasted yet, so the forecasts keep to the "
                "earlier level; the intervals allow for both."
            )

    def panel(self, X: "Readable | Table") -> Panel:
        """The series of a table, as the model reads them."""
        table = table_of(X, self.arrangement_.keys)
        if self.orders_:
            table, _ = self.orders_.summed(table)
        return self.arrangement_.panel(table, self.horizon_)

    @property
    def seasons_(self) -> tuple[int, ...]:
        return self.method_.periods

    @property
    def source_(self) -> str:
        return self.method_.source

    def _ahead_of(self, panel: Panel) -> _Ahead:
        forecasts = self.method_.forecasts(panel, panel.lasts)
        steps = panel.steps[panel.lasts, None] + np.arange(1, self.horizon_ + 1)
        ahead = _Ahead(panel.names, steps, forecasts.prediction, forecasts.low, forecasts.high)
        if not self.method_.adapts:
            return ahead
        return ahead._replace(prototype=forecasts.prototype, dispersion=forecasts.dispersion)

    def _ahead(self, X: "Readable | Table | None") -> _Ahead:
        """Of the history `X`, or of that which `fit` was given."""
        check_is_fitted(self, "latest_")
        if X is not None:
            return self._ahead_of(self.panel(X))
        *names, steps, prediction, low, high = self.latest_
        return _Ahead(names, steps, prediction, low, high, *self.latest_details_)

    def columns(self, X: "Readable | Table | None" = None) -> dict[str, pl.Series]:
        """As `predict`, but as Polars series by their names, and with each series' prototype."""
        ahead = self._ahead(X)
        arrangement = self.arrangement_
        ours = ["prediction", "low", "high", "prototype"]
        names = unique_names([*ours, *arrangement.series_columns, arrangement.time])[len(ours) :]
        series = [pl.Series(name.repeat(self.horizon_)) for name in ahead.names]
        times = arrangement.written(ahead.steps.ravel())

        columns = dict(zip(names, [*series, times]))
        columns["prediction"] = pl.Series(ahead.prediction.ravel())
        columns["low"] = pl.Series(ahead.low.ravel())
        columns["high"] = pl.Series(ahead.high.ravel())
        if ahead.prototype is not None:
            prototypes = pl.Series(ahead.prototype.repeat(self.horizon_))
            columns["prototype"] = prototypes.replace(-1, None)
        return columns

    def totals(self, X: "Readable | Table | None" = None) -> Frame:
        """The sum over the horizon, with an interval that allows for errors that go together.

        Parameters
        ----------
        X : data frame or path, optional
            As in `predict`.

        Returns
        -------
        totals : data frame
            Each `series` with its `total`, and `low` and `high` for a 90% interval. Of several
            series, the last row is "(all)".
        """
        return frame_of(self.total_columns(X), library_of(X) or self.library_)

    def total_columns(self, X: "Readable | Table | None" = None) -> dict[str, Array]:
        """As `totals`, but as arrays by their names."""
        ahead = self._ahead(X)
        within, between = self.method_.together
        total = ahead.prediction.sum(axis=1)
        below = summed(ahead.prediction - ahead.low, within)
        above = summed(ahead.high - ahead.prediction, within)
        ends = np.array([total - below, total + above])
        if ahead.dispersion is not None and ahead.dispersion.any():
            is_slow = ahead.dispersion > 0
            dispersion = ahead.dispersion[is_slow] * (1 + within * (self.horizon_ - 1))
            ends[:, is_slow] = count_ends(total[is_slow], dispersion)

        if ahead.names:
            labels = [", ".join(map(str, name)) for name in zip(*ahead.names)]
        else:
            labels = list(self.arrangement_.targets)
        if len(total) > 1:
            below, above = summed(np.abs(ends - total), between)
            labels.append("(all)")
            ends = np.column_stack([ends, [total.sum() - below, total.sum() + above]])
            total = np.r_[total, total.sum()]
        return {"series": np.array(labels), "total": total, "low": ends[0], "high": ends[1]}

    def score(self, X: "Readable | Table", y: ArrayLike | None = None) -> float:
        """How near the forecasts came to what followed.

        Parameters
        ----------
        X, y
            As in `fit`, with values within the horizon.

        Returns
        -------
        score : float
            Minus the mean absolute error, so that higher is better.
        """
        ahead = self._ahead(None)
        panel = self.panel(table_of(X, self.arrangement_.keys, y, self.arrangement_.targets[0]))
        series = _places_among(ahead.names, panel.names)[panel.series[panel.known]]
        step = panel.steps[panel.known] - ahead.steps[series, 0]
        is_scored = (series >= 0) & (step >= 0) & (step < self.horizon_)
        if not is_scored.any():
            raise InputError("None of these values lies within the horizon of a forecast.")
        truth = panel.values[panel.known[is_scored]]
        errors = ahead.prediction[series[is_scored], step[is_scored]] - truth
        return -float(np.abs(errors).mean())

    def predict(self, X: "Readable | Table | None" = None) -> Frame:
        """Forecast each series from its last value on, without training again.

        Parameters
        ----------
        X : data frame or path, optional
            Newer history, with the same columns. By default, that which `fit` was given.

        Returns
        -------
        forecast : data frame
            The series and the time, the `prediction`, and `low` and `high` for a 90% interval.
        """
        columns = {
            name: cells.to_numpy() for name, cells in self.columns(X).items() if name != "prototype"
        }
        return frame_of(columns, library_of(X) or self.library_)


def _places_among(known: Sequence[Array], names: Sequence[Array]) -> Array:
    """The place of each series of `names` among the `known` ones, or −1. Both are as in `Panel`."""
    if not names:  # a lone series has no name
        return np.zeros(1, int)
    places = {name: place for place, name in enumerate(zip(*known))}
    return np.array([places.get(name, -1) for name in zip(*names)])
