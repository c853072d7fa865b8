"""Forecasts of series as people have them."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl

pytestmark = pytest.mark.slow


def seasonal(length, period, seed=0, noise=1.0, level=100):
    rng, steps = np.random.default_rng(seed), np.arange(length)
    return (
        level
        + 0.1 * steps
        + 10 * np.sin(2 * np.pi * steps / period)
        + noise * rng.normal(size=length)
    )


def panel(count, length=60):
    dates = pd.date_range("2015-01-01", periods=length, freq="MS")
    parts = (
        pd.DataFrame({"shop": f"s{k}", "month": dates, "sold": seasonal(length, 12, k) * (k + 1)})
        for k in range(count)
    )
    return pd.concat(parts, ignore_index=True)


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


def test_long_and_wide_tables_agree_and_a_saved_model_takes_newer_history(tmp_path):
    frame = panel(4)
    past, wide = (
        frame[frame.month < "2019"],
        frame.pivot(index="month", columns="shop", values="sold"),
    )
    model = pl.Forecaster().fit(past)
    np.testing.assert_allclose(
        pl.Forecaster().fit(wide[:48]).predict().prediction, model.predict().prediction
    )
    pl.save(model, tmp_path / "model.npz")
    loaded = pl.load(tmp_path / "model.npz")
    assert loaded.predict().equals(model.predict()) and loaded.predict(past).equals(model.predict())
    assert str(loaded.predict(frame).month.min())[:10] == "2020-01-01"


def test_awkward_series_get_sane_answers_and_a_short_one_borrows_its_season():
    frame, rng = panel(8), np.random.default_rng(0)
    for shop, values in {
        "s0": 7.0,
        "s1": (rng.random(60) < 0.15) * 5.0,
        "s2": seasonal(60, 12, level=-3),
    }.items():
        frame.loc[frame.shop == shop, "sold"] = values
    frame.loc[frame.shop == "s3", "sold"] = np.linspace(60, 1, 60)
    frame = frame[(frame.shop != "s7") | (frame.month >= "2019-04")].drop(index=[250, 251, 290])
    frame.loc[300, "sold"] = np.nan
    found = pl.Forecaster().fit(frame).predict().set_index("shop")
    assert np.isfinite(found.iloc[:, 1:]).all(axis=None) and (found.drop("s2").low >= 0).all()
    np.testing.assert_allclose(found.loc["s0"].iloc[:, 1:], 7, rtol=1e-6)
    assert found.loc["s2"].prediction.min() < 0
    assert np.corrcoef(found.loc["s7"].prediction, seasonal(72, 12, noise=0)[60:])[0, 1] > 0.9


def test_a_repeated_date_is_named():
    for count in (1, 3):
        with pytest.raises(pl.InputError, match=r"2015-03-01.*twice"):
            pl.Forecaster().fit(pd.concat([panel(count), panel(count)[2:3]]))


def test_columns_that_are_known_ahead_are_used():
    rng = np.random.default_rng(0)
    price, holiday = rng.uniform(1, 2, 207), rng.choice(["no", "yes"], 207, p=[0.8, 0.2])
    sold = seasonal(207, 7) - 30 * price + 25 * (holiday == "yes")
    frame = pd.DataFrame(
        {
            "day": pd.date_range("2020", periods=207),
            "sold": sold,
            "price": price,
            "holiday": holiday,
        }
    )
    found = pl.Forecaster().fit(frame.assign(sold=frame.sold[:200])).predict()
    assert np.abs(found.prediction - sold[200:]).mean() < 2.5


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


@pytest.mark.parametrize("walks", [False, True])
@pytest.mark.parametrize("count", [1, 30])
def test_noise_and_random_walks_show_no_skill(walks, count):
    for seed in range(3):
        noise = np.random.default_rng(seed).normal(size=(80, count))
        frame = pd.DataFrame(noise.cumsum(axis=0) if walks else noise).add_prefix("s")
        assert not pl.Forecaster(6).fit(frame).backtest_.has_skill


def test_the_command_writes_forecasts_and_predict_continues_them(run):
    panel(3).to_csv("sales.csv", index=False)
    found = run("forecast", "sales.csv", "--out=out", "--json").json
    assert found["has_skill"] and found["mase"] < 1 and 0.75 < found["coverage"] <= 1
    written = pd.read_csv("out/forecast.csv")
    assert list(written) == ["shop", "month", "prediction", "low", "high", "prototype"]
    assert len(written) == 36
    np.testing.assert_allclose(
        run("predict", "out", "sales.csv").rows.prediction.astype(float), written.prediction
    )


def test_one_short_series_claims_no_interval_for_its_error():
    rng = np.random.default_rng(0)
    values = 20 + 5 * np.sin(np.arange(40) * np.pi / 6) + rng.normal(size=40)
    months = pd.date_range("2020", periods=40, freq="MS")
    model = pl.Forecaster().fit(pd.DataFrame({"shop": "a", "month": months, "value": values}))
    assert "too few values for an interval" in str(model.backtest_.mase["prototypes"])
    assert not any("shop" in remark for remark in model.remarks_)
