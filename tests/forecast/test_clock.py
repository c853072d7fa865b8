"""The ways in which tables write their times."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from tests.forecast.made_series import seasonal


@pytest.mark.slow
@pytest.mark.parametrize(
    "times, following",
    [
        ({"year": np.arange(1980, 2020)}, "2020"),
        ({"period": [f"{2010 + k // 4} Q{k % 4 + 1}" for k in range(40)]}, "2020-01-01"),
        ({"date": [f"{2010 + k // 12}-{k % 12 + 1:02}" for k in range(40)]}, "2013-05-01"),
        ({"Year": 2010 + np.arange(40) // 12, "Month": np.arange(40) % 12 + 1}, "2013-05-01"),
        ({}, "41"),
    ],
)
def test_other_ways_to_write_the_time(times, following):
    found = pl.Forecaster(3).fit(pd.DataFrame(times | {"x": seasonal(40, 4)})).predict()
    assert str(found.iloc[0, 0])[:10] == following and found.prediction.between(85, 120).all()


WEEKS = pd.date_range(end="2026-12-21", periods=30, freq="W-MON").isocalendar()


@pytest.mark.parametrize(
    "times, following",
    [
        (
            {
                "month": pd.period_range(end="2025-12", periods=30, freq="M")
                .strftime("%Y%m")
                .astype(int)
            },
            ["202601", "202602"],
        ),
        ({"week": [f"2026-W{week}" for week in WEEKS.week]}, ["2026-W53", "2027-W01"]),
        (
            {"year": WEEKS.year.to_numpy(int), "week": WEEKS.week.to_numpy(int)},
            ["2026-W53", "2027-W01"],
        ),
        (
            {"date": pd.date_range(end="2025-12-31", periods=30, freq="BME")},
            ["2026-01-30", "2026-02-27"],
        ),
    ],
)
def test_a_calendar_goes_on_as_it_is_written(times, following):
    found = (
        pl.Forecaster(2).fit(pd.DataFrame({**times, "sales": np.arange(30) % 7 + 0.5})).predict()
    )
    assert found.iloc[:, 0].astype(str).tolist() == following
