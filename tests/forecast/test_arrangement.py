"""Long and wide tables, and their other columns."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from tests.forecast.made_series import panel, seasonal

pytestmark = pytest.mark.slow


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
