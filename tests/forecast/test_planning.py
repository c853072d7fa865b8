"""Short series, lists of orders, calendars and totals."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn.studies import forecast_study


def monthly(values, **more):
    return pd.DataFrame(
        {"date": pd.date_range("2020", periods=len(values), freq="MS"), "y": values, **more}
    )


@pytest.mark.parametrize("months", [24, 30, 36])
def test_two_seasons_are_enough_and_no_coverage_is_claimed(months):
    season = 100 + 20 * np.sin(np.arange(months + 12) * np.pi / 6)
    study = forecast_study(monthly(season[:months] + np.random.default_rng(0).normal(0, 3, months)))
    assert np.abs(study.model.predict()["prediction"].to_numpy() - season[months:]).mean() < 4
    assert study.summary()["coverage"] is None


def test_a_shift_in_level_and_a_line_are_followed():
    noise = np.random.default_rng(0).normal(0, 2, 60)
    after = pl.Forecaster(12).fit(monthly(np.where(np.arange(60) < 52, 100, 150) + noise)).predict()
    assert abs(after.prediction.mean() - 150) < 8 and after.high.max() < 300
    line = pl.Forecaster(12).fit(monthly(100 + 3 * np.arange(60) + noise)).predict()
    np.testing.assert_allclose(line.prediction, 100 + 3 * np.arange(60, 72), atol=5)
    short = pl.Forecaster(12).fit(monthly(100 + 5 * np.arange(24) + noise[:24])).predict()
    np.testing.assert_allclose(short.prediction, 100 + 5 * np.arange(24, 36), atol=6)


def test_a_list_of_orders_is_summed_and_slow_sellers_get_their_mean(run):
    rng, rates = np.random.default_rng(0), np.r_[30, np.full(40, 0.5)]
    product = np.repeat(np.arange(41), rng.poisson(rates * 100.3))
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(702, size=len(product)), "D")
    pd.DataFrame({"day": days, "product": [f"p{k}" for k in product], "qty": 2}).to_csv(
        "t.csv", index=False
    )
    assert "--every" in run("forecast", "t.csv", code=2).err
    found = run("forecast", "t.csv", "--every=week", "--horizon=4", "--out=out", "--json")
    rows = pd.read_csv("out/forecast.csv")
    slow = rows[rows["product"] != "p0"]
    assert "not finished" in found.err and found.json["measure"] == "scaled squared error"
    assert slow.prediction.mean() == pytest.approx(1, rel=0.08) and not (slow.high % 1).any()
    assert run("predict", "out", "t.csv").rows.prediction.astype(float).tolist() == pytest.approx(
        rows.prediction.tolist()
    )


def test_totals_cover_sums_whose_errors_go_together():
    walks = 100 + np.random.default_rng(0).normal(size=(72, 200)).cumsum(axis=0)
    totals = pl.Forecaster(12).fit(pd.DataFrame(walks[:60]).add_prefix("s")).totals()
    truth = walks[60:].sum(axis=0)
    assert 0.84 < ((totals.low[:-1] < truth) & (truth < totals.high[:-1])).mean() < 0.96
    assert totals.low.iloc[-1] < truth.sum() < totals.high.iloc[-1]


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


def test_a_series_keeps_its_index_and_holidays_count():
    import holidays

    days = pd.date_range("2023-01-01", "2025-12-22")
    is_free = np.array([day in holidays.country_holidays("DE", years=day.year) for day in days])
    sales = pd.Series(100 - 60 * is_free + np.random.default_rng(0).normal(0, 3, len(days)), days)
    found = pl.Forecaster(5, holidays="DE").fit(sales).predict().set_index("date").prediction
    assert found["2025-12-25"] < 55 and found["2025-12-23"] > 90


def test_it_follows_scikit_learn():
    frame = monthly(100 + np.random.default_rng(0).normal(size=42))
    model = pl.Forecaster(6).fit(frame[["date"]][:36], frame.y[:36])
    before = model.predict()
    assert model.score(frame[36:]) == pytest.approx(
        -np.abs(before.prediction - frame.y[36:].to_numpy()).mean()
    )
    with pytest.raises(pl.InputError, match="twice"):
        model.fit(pd.concat([frame, frame]))
    pd.testing.assert_frame_equal(model.predict(), before)
