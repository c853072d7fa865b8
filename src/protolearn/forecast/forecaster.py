"""The estimator that forecasts series."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..columns.frames import Frame, frame_of
from ..columns.reading import read_blocks
from ..columns.table import Table
from ..engine import Array
from ..fitting.checks import check_count
from ..io.frames import library_of
from ..io.names import unique_names
from ..io.options import Options
from ..io.reading import Readable
from ..runtime.errors import InputError
from .arrangement import Arrangement
from .backtest import Backtest
from .method import MODEL, Method, periods_in
from .panel import Panel

MOST_STEPS = 2000  # of a horizon
_WITHOUT_A_SEASON = 6  # steps


class Forecaster(BaseEstimator):
    """Forecast one series or many, from prototypes of their past.

    Exponential smoothing makes a first guess from each series' level, trend and season. One model
    of a few prototypes then corrects it, by what followed in like situations of all series. Where
    rolling origins show that a naive forecast does better, that one is given.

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
    random_state : int, default=0
        Draws the origins that the model learns from.

    Attributes
    ----------
    horizon_ : int
    seasons_ : tuple of int
        Their lengths in steps.
    source_ : str
        "prototypes"; or "naive", "seasonal naive" or "mean", if that did better.
    backtest_ : Backtest or None
        With `mase`, `coverage` and `has_skill`. It is None for very short series, and is not saved.
    remarks_ : list of str
        How the table was read.

    Examples
    --------
    >>> import polars as pl
    >>> past = pl.DataFrame({"value": [1.0, 5.0, 3.0] * 12})
    >>> Forecaster().fit(past).predict()["prediction"].round(1).to_list()
    [1.0, 5.0, 3.0]
    """

    backtest_: Backtest | None = None

    def __init__(
        self,
        horizon: int | None = None,
        *,
        time: str | None = None,
        target: str | None = None,
        series: str | Sequence[str] | None = None,
        random_state: int = 0,
    ) -> None:
        self.horizon = horizon
        self.time = time
        self.target = target
        self.series = series
        self.random_state = random_state

    def _horizon(self, panel: Panel) -> int:
        if self.horizon is not None:
            check_count("horizon", self.horizon)
            if self.horizon > MOST_STEPS:
                raise InputError(f"The horizon is past the limit of {MOST_STEPS:,} steps.")
            return int(self.horizon)
        if panel.ahead.shape[1]:
            return min(int((panel.starts[1:] - 1 - panel.lasts).max()), MOST_STEPS)
        seasons = self.arrangement_.spacing.seasons
        return next(
            iter(periods_in(panel, None) if seasons is None else seasons), _WITHOUT_A_SEASON
        )

    def fit(self, X: "Readable | Table", y: None = None) -> Self:
        """Learn from the history of the series.

        Parameters
        ----------
        X : data frame or path
            In long form, or with a column for each series.
        y : None

        Returns
        -------
        self
        """
        table = _table(X, self.series)
        self.library_ = library_of(X) or "polars"
        found = self.arrangement_ = Arrangement.of(table, self.time, self.target, self.series)
        panel = found.panel(table)
        self.horizon_ = self._horizon(panel)
        names = found.ahead.expanded_names

        def learn(past: Panel) -> Method:
            return Method.of(past, found.spacing.seasons, self.horizon_, names, self.random_state)

        self.backtest_ = Backtest.of(panel, self.horizon_, learn)
        self.method_ = replace(
            learn(panel), source=self.backtest_.best if self.backtest_ else MODEL
        )
        self.remarks_ = list(found.remarks(panel))
        self.latest_ = self._ahead(panel)
        return self

    @property
    def seasons_(self) -> tuple[int, ...]:
        return self.method_.periods

    @property
    def source_(self) -> str:
        return self.method_.source

    def _ahead(self, panel: Panel) -> tuple[Array, ...]:
        """The series' names, the steps, and the forecasts with their ends."""
        found = self.method_.forecasts(panel, panel.lasts)
        steps = panel.steps[panel.lasts, None] + np.arange(1, self.horizon_ + 1)
        return *panel.names, steps, found.prediction, found.low, found.high

    def columns(self, X: "Readable | Table | None" = None) -> dict[str, pl.Series]:
        """As `predict`, but as Polars series by their names."""
        check_is_fitted(self, "latest_")
        found = self.arrangement_
        *names, steps, prediction, low, high = (
            self.latest_ if X is None else self._ahead(found.panel(_table(X, found.keys)))
        )
        cells = [pl.Series(own.repeat(self.horizon_)) for own in names]
        cells.append(found.spacing.written(found.spacing.times(steps.ravel())))
        results = {"prediction": prediction, "low": low, "high": high}
        heads = unique_names([*results, *found.series_columns, found.time])[len(results) :]
        return dict(zip(heads, cells)) | {
            name: pl.Series(own.ravel()) for name, own in results.items()
        }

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
        columns = {name: own.to_numpy() for name, own in self.columns(X).items()}
        return frame_of(columns, library_of(X) or self.library_)


def _table(X: "Readable | Table", keys: str | Sequence[str] | None) -> Table:
    if isinstance(X, Table):
        return X
    return Table.joined(
        list(read_blocks(X, Options(as_text=[keys] if isinstance(keys, str) else keys or ())))
    )
