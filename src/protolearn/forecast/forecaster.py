"""The estimator that forecasts series."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self, cast

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..columns.frames.coding import Frame, frame_of
from ..columns.load.whole_table import read_blocks
from ..columns.table import Table
from ..engine import Array
from ..fitting.checks import check_count, fitting
from ..io.column_names import unique_names
from ..io.formats import from_series
from ..io.frames import library_of
from ..io.options import Options
from ..io.reading import Readable
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .arrangement import Arrangement
from .backtest import Backtest
from .intervals import count_ends, summed
from .method import Method, periods_in
from .order_lists import Orders
from .panel import Panel
from .situations import BASELINES

if TYPE_CHECKING:
    import pandas

MOST_STEPS = 2000  # of a horizon
_WITHOUT_A_SEASON = 6  # steps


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
    latest_details_: tuple[Array, ...] = ()  # each series' prototype, and its dispersion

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

    def _horizon(self, panel: Panel) -> int:
        if self.horizon is not None:
            check_count("horizon", self.horizon)
            if self.horizon > MOST_STEPS:
                raise InputError(f"The horizon is past the limit of {MOST_STEPS:,} steps.")
            return int(self.horizon)
        if len(self.arrangement_.ahead):
            return min(int((panel.starts[1:] - 1 - panel.lasts).max()), MOST_STEPS)
        seasons = self.arrangement_.spacing.seasons
        return next(
            iter(periods_in(panel, None) if seasons is None else seasons), _WITHOUT_A_SEASON
        )

    def fit(self, X: "Readable | Table", y: ArrayLike | None = None) -> Self:
        """Learn from the history of the series.

        Parameters
        ----------
        X : data frame or path
            In long form, or with a column for each series.
        y : array-like, optional
            The values, if they are no column of `X`.

        Returns
        -------
        self
        """
        with fitting(self):
            self._fit(
                _table(X, self.series, y, self.target),
                library_of(X) or "pandas" * _is_series(X),
                y is not None,
            )
        return self

    def _fit(self, table: Table, library: str, has_y: bool) -> None:
        self.library_, self.orders_, said = library or "polars", None, list[str]()
        time, target, keys = self.time, table.names[-1] if has_y else self.target, self.series
        if self.every:
            keys = [keys] if isinstance(keys, str) else keys or ()
            self.orders_ = orders = Orders.of(table, self.every, time, target, keys)
            (table, said), time, target, keys = (
                orders.summed(table),
                orders.time,
                orders.target,
                orders.keys,
            )
        found = replace(Arrangement.of(table, time, target, keys), holidays=self.holidays)
        self.arrangement_ = found
        self.horizon_ = self._horizon(found.panel(table))
        panel = found.panel(table, self.horizon_)
        periods = periods_in(panel, found.spacing.seasons)

        def learn(past: Panel) -> Method:
            return Method.of(past, periods, self.horizon_, found.ahead_names, self.random_state)

        self.method_ = learn(panel)
        if test := Backtest.of(panel, self.horizon_, min(periods, default=0), learn):
            share, rival = test.rival_share, np.array(BASELINES) == test.rival
            mixture = (1 - share) * np.asarray(self.method_.mixture) + share * rival
            self.method_ = replace(self.method_, source=test.best, mixture=mixture)
        self.backtest_ = test
        self.remarks_ = [*said, *found.remarks(panel), *self._on_shifts(panel)]
        self.latest_, self.latest_details_ = self._ahead(panel)

    def _on_shifts(self, panel: Panel) -> Iterator[str]:
        parts = ((found.ages, found.past[:, -1].copy()) for _, found in self.method_.shifts(panel))
        ages, restated = map(np.concatenate, zip(*parts))

        def among(series: Array) -> str:
            return f" in {listed([panel.name(k) for k in series])}" if len(panel) > 1 else ""

        if (shifted := np.flatnonzero(ages)).size:
            began = self.arrangement_.written(panel.steps[panel.lasts] + 1 - ages)[0]
            where = among(shifted) or f" at {began}"
            yield f"The level shifted{where}, and the forecasts go on from the new level."
        if (blips := np.flatnonzero(restated != panel.values[panel.lasts])).size:
            yield (
                f"The latest jump{among(blips)} has not lasted yet, so the forecasts keep to the "
                "earlier level; the intervals allow for both."
            )

    def panel(self, X: "Readable | Table") -> Panel:
        """The series of a table, as the model reads them."""
        table = _table(X, self.arrangement_.keys)
        return self.arrangement_.panel(
            self.orders_.summed(table)[0] if self.orders_ else table, self.horizon_
        )

    @property
    def seasons_(self) -> tuple[int, ...]:
        return self.method_.periods

    @property
    def source_(self) -> str:
        return self.method_.source

    def _ahead(self, panel: Panel) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
        """The series' names, the steps, and the forecasts with their ends; and their details."""
        found = self.method_.forecasts(panel, panel.lasts)
        steps = panel.steps[panel.lasts, None] + np.arange(1, self.horizon_ + 1)
        details = (found.prototype, found.dispersion) if self.method_.adapts else ()
        return (*panel.names, steps, found.prediction, found.low, found.high), details

    def _forecasts(
        self, X: "Readable | Table | None"
    ) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
        check_is_fitted(self, "latest_")
        return (self.latest_, self.latest_details_) if X is None else self._ahead(self.panel(X))

    def columns(self, X: "Readable | Table | None" = None) -> dict[str, pl.Series]:
        """As `predict`, but as Polars series by their names, and with each series' prototype."""
        (*names, steps, prediction, low, high), details = self._forecasts(X)
        found = self.arrangement_
        cells = [
            *(pl.Series(name.repeat(self.horizon_)) for name in names),
            found.written(steps.ravel()),
        ]
        results = {"prediction": prediction, "low": low, "high": high}
        heads = unique_names([*results, "prototype", *found.series_columns, found.time])[
            len(results) + 1 :
        ]
        columns = dict(zip(heads, cells)) | {
            name: pl.Series(x.ravel()) for name, x in results.items()
        }
        if details:
            columns["prototype"] = pl.Series(details[0].repeat(self.horizon_)).replace(-1, None)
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
        (*names, _, prediction, low, high), details = self._forecasts(X)
        (within, between), total = self.method_.together, prediction.sum(axis=1)
        ends = np.array(
            [total - summed(prediction - low, within), total + summed(high - prediction, within)]
        )
        if details and (slow := details[1] > 0).any():
            ends[:, slow] = count_ends(
                total[slow], details[1][slow] * (1 + within * (self.horizon_ - 1))
            )
        labels = [", ".join(map(str, parts)) for parts in zip(*names)] or list(
            self.arrangement_.targets
        )
        if len(total) > 1:
            of_all = total.sum() + summed(np.abs(ends - total), between) * [-1, 1]
            labels, total, ends = (
                [*labels, "(all)"],
                np.r_[total, total.sum()],
                np.column_stack([ends, of_all]),
            )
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
        (*names, steps, prediction, _, _), _ = self._forecasts(None)
        panel = self.panel(_table(X, self.arrangement_.keys, y, self.arrangement_.targets[0]))
        known = {parts: k for k, parts in enumerate(zip(*names))} or {(): 0}
        theirs = list(zip(*panel.names)) or [()]
        series = np.array([known.get(parts, -1) for parts in theirs])[panel.series[panel.known]]
        ahead = panel.steps[panel.known] - steps[series, 0]
        if not (is_scored := (series >= 0) & (ahead >= 0) & (ahead < self.horizon_)).any():
            raise InputError("None of these values lies within the horizon of a forecast.")
        errors = (
            prediction[series[is_scored], ahead[is_scored]] - panel.values[panel.known][is_scored]
        )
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


def _is_series(X: object) -> bool:
    return type(X).__name__ == "Series" and type(X).__module__.startswith("pandas")


def _table(
    X: "Readable | Table",
    keys: str | Sequence[str] | None,
    y: ArrayLike | None = None,
    target: str | None = None,
) -> Table:
    """With `y` as its last column."""
    if _is_series(X):  # its index holds the times
        series = cast("pandas.Series", X)
        series = series.to_timestamp() if series.index.dtype.name.startswith("period") else series
        is_plain = series.index.name is None and series.index.dtype.kind in "iu"
        X = (
            series.rename(series.name or "value")
            .rename_axis(series.index.name or ("step" if is_plain else "date"))
            .reset_index()
        )
    as_text = [keys] if isinstance(keys, str) else keys or ()
    table = (
        X if isinstance(X, Table) else Table.joined(list(read_blocks(X, Options(as_text=as_text))))
    )
    if y is None:
        return table
    name = target or unique_names([*table.names, "y"])[-1]
    if np.shape(y) != (len(table),) or table.get(name):
        raise InputError(
            f"y must have one value for each of the {len(table):,} rows, and be no column of X."
        )
    values = Table.of(from_series([pl.Series(name, np.asarray(y, float))], Options())).columns
    return replace(table, columns=[*table.columns, *values])
