"""The steps of a series, and the seasons that they imply."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from tests.forecast.made_series import seasonal

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "spacing, period", [("h", 24), ("B", 5), ("D", 7), ("W", 52), ("MS", 12), ("ME", 12), ("QS", 4)]
)
def test_each_spacing_has_its_season_and_its_next_dates(spacing, period):
    length = max(5 * period, 60)
    dates = pd.date_range("2001-01-01", periods=length + period, freq=spacing)
    frame = pd.DataFrame({"when": dates, "x": seasonal(len(dates), period)})
    model = pl.Forecaster().fit(frame[:length].sample(frac=1, random_state=0))
    found = model.predict()
    assert list(found) == ["when", "prediction", "low", "high"] and model.seasons_[0] == period
    assert pd.to_datetime(found["when"]).tolist() == dates[length:].tolist()
    assert np.abs(found["prediction"] - frame.x[length:].to_numpy()).mean() < 2


def test_two_seasons_at_once_across_both_changes_of_the_clocks():
    for start in ("2021-03-01", "2021-10-04"):
        hours = pd.date_range(start, periods=24 * 43, freq="h", tz="Europe/Berlin")
        noise = np.random.default_rng(0).normal(size=len(hours))
        load = (
            50 + 10 * (hours.hour.to_numpy() > 7) + 20 * (hours.day_of_week.to_numpy() > 4) + noise
        )
        frame = pd.DataFrame({"time": hours, "load": load})
        model = pl.Forecaster(168).fit(frame[:-168])
        assert model.seasons_ == (24, 168)
        assert np.abs(model.predict().prediction - load[-168:]).mean() < 2
