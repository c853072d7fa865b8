"""Validated forecasts of the series in a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import polars as pl

from ..columns.table import Table
from ..engine import Array
from ..forecast.decomposition import mean_of
from ..forecast.forecaster import Forecaster
from ..forecast.method import Forecasts
from ..forecast.panel import Panel
from ..runtime.errors import InputError
from ..targets.scores import Score
from ..wording.remarks import on_forecast
from .csv_output import csv_text
from .data.source import Data, Source
from .study import Study

_SUMMARISED = 1000  # of the last totals are in the summary, to keep it short; totals.csv has all


@dataclass(frozen=True, kw_only=True)
class ForecastStudy(Study):
    """What `forecast_study` found.

    Attributes
    ----------
    model : Forecaster
        The fitted forecaster, with its backtest.
    panel : Panel
        The series as they were read.
    """

    rows_file: ClassVar = "forecast.csv"

    name: str
    model: Forecaster
    panel: Panel
    remarks: list[str]

    def forecasts(self, series: Array) -> Forecasts:
        """Of some series, with their parts."""
        return self.model.method_.forecasts(self.panel, self.panel.lasts[series], with_parts=True)

    @cached_property
    def shipped(self) -> Score | None:
        """The MASE of what gives the forecasts."""
        test = self.model.backtest_
        return test.mase[self.model.source_] if test else None

    def summary(self) -> dict[str, object]:
        model = self.model
        arrangement = model.arrangement_
        targets = arrangement.targets
        test = model.backtest_
        mase = self.shipped
        by_step = {}
        of_methods = None
        if test:
            for name, errors in test.errors.items():
                by_step[name] = mean_of(errors, axis=0).tolist()
            of_methods = {name: score.summary() for name, score in test.mase.items()}
        return {
            "series": len(self.panel),
            "series_columns": list(arrangement.keys),
            "target": targets[0] if len(targets) == 1 else list(targets),
            "time": arrangement.time if arrangement.clock else "row order",
            "spacing": arrangement.spacing.name,
            "seasons": list(model.seasons_),
            "horizon": model.horizon_,
            "source": model.source_,
            "has_skill": bool(test and test.has_skill),
            "mase": mase.value if mase else None,
            "mase_interval": [mase.low, mase.high] if mase else None,
            "mase_of": of_methods,
            "mase_by_step": by_step,
            "measure": "scaled squared error" if test and test.is_squared else "MASE",
            "coverage": test.coverage.value if test and test.coverage else None,
            "totals": self.totals.to_dicts()[-_SUMMARISED:],
            "remarks": self.remarks,
        }

    @cached_property
    def totals(self) -> pl.DataFrame:
        return pl.DataFrame(self.model.total_columns())

    def texts(self) -> dict[str, str]:
        return {"totals.csv": csv_text([self.totals])}

    def rows(self) -> Iterator[pl.DataFrame]:
        yield pl.DataFrame(self.model.columns())


def history(source: Source, keys: Sequence[str]) -> Table:
    """All rows, without the ignored columns. The `keys`, which name the series, stay text."""
    table = Table.joined(list(source.keeping_text(*keys).blocks()))
    ignored = {table[name].name for name in source.ignore}
    if not len(table):
        raise InputError("The table has a header but no rows.")
    return replace(
        table, columns=[column for column in table.columns if column.name not in ignored]
    )


def forecast_study(
    source: Data,
    horizon: int | None = None,
    *,
    target: str | None = None,
    time: str | None = None,
    series: Sequence[str] | str = (),
    every: str | None = None,
    holidays: str | None = None,
    seed: int = 0,
) -> ForecastStudy:
    """Forecast the series in a table, as `protolearn forecast` does.

    Parameters
    ----------
    source : path, data frame or Source
        The table of series.
    horizon, target, time, series, every, holidays
        As in `Forecaster`.
    seed : int, default=0
        Of all random choices.

    Returns
    -------
    ForecastStudy
        The forecaster with its backtest, and the series as they were read.
    """
    source = Source.of(source)
    keys = [series] if isinstance(series, str) else list(series)
    if source.table is None:
        raise InputError("Give a table of series.")
    table = history(source, keys)
    model = Forecaster(
        horizon,
        time=time,
        target=target,
        series=keys or None,
        every=every,
        holidays=holidays,
        random_state=seed,
    )
    model.fit(table)
    remarks = [*model.remarks_, on_forecast(model.seasons_, model.horizon_), *table.notes]
    return ForecastStudy(name=source.name, model=model, panel=model.panel(table), remarks=remarks)
