"""Forecasts of series as people have them."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from tests.forecast.made_series import monthly, panel, seasonal


@pytest.mark.slow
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


@pytest.mark.slow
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


def test_a_shift_in_level_and_a_line_are_followed():
    noise = np.random.default_rng(0).normal(0, 2, 60)
    after = pl.Forecaster(12).fit(monthly(np.where(np.arange(60) < 52, 100, 150) + noise)).predict()
    assert abs(after.prediction.mean() - 150) < 8 and after.high.max() < 300
    line = pl.Forecaster(12).fit(monthly(100 + 3 * np.arange(60) + noise)).predict()
    np.testing.assert_allclose(line.prediction, 100 + 3 * np.arange(60, 72), atol=5)
    short = pl.Forecaster(12).fit(monthly(100 + 5 * np.arange(24) + noise[:24])).predict()
    np.testing.assert_allclose(short.prediction, 100 + 5 * np.arange(24, 36), atol=6)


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
