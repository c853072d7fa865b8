"""What rolling origins may claim."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn.studies import forecast_study
from tests.forecast.made_series import monthly, panel


@pytest.mark.slow
def test_values_after_an_origin_change_nothing_that_was_forecast_from_it():
    frame = panel(5)
    first = pl.Forecaster(6).fit(frame).backtest_
    cut = first.origins.min()
    later = np.arange(len(frame)) % 60 > cut
    second = pl.Forecaster(6).fit(frame.assign(sold=frame.sold * np.where(later, 3, 1))).backtest_
    is_at_cut = first.origins % 60 == cut
    ours, theirs = (model.forecasts.prediction for model in (first, second))
    np.testing.assert_array_equal(ours[is_at_cut], theirs[is_at_cut])
    assert not np.allclose(ours[~is_at_cut], theirs[~is_at_cut])


@pytest.mark.slow
@pytest.mark.parametrize("walks", [False, True])
@pytest.mark.parametrize("count", [1, 30])
def test_noise_and_random_walks_show_no_skill(walks, count):
    for seed in range(3):
        noise = np.random.default_rng(seed).normal(size=(80, count))
        frame = pd.DataFrame(noise.cumsum(axis=0) if walks else noise).add_prefix("s")
        assert not pl.Forecaster(6).fit(frame).backtest_.has_skill


@pytest.mark.slow
def test_one_short_series_claims_no_interval_for_its_error():
    rng = np.random.default_rng(0)
    values = 20 + 5 * np.sin(np.arange(40) * np.pi / 6) + rng.normal(size=40)
    months = pd.date_range("2020", periods=40, freq="MS")
    model = pl.Forecaster().fit(pd.DataFrame({"shop": "a", "month": months, "value": values}))
    assert "too few values for an interval" in str(model.backtest_.mase["prototypes"])
    assert not any("shop" in remark for remark in model.remarks_)


@pytest.mark.parametrize("months", [24, 30, 36])
def test_two_seasons_are_enough_and_no_coverage_is_claimed(months):
    season = 100 + 20 * np.sin(np.arange(months + 12) * np.pi / 6)
    study = forecast_study(monthly(season[:months] + np.random.default_rng(0).normal(0, 3, months)))
    assert np.abs(study.model.predict()["prediction"].to_numpy() - season[months:]).mean() < 4
    assert study.summary()["coverage"] is None
