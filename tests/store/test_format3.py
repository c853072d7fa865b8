from pathlib import Path

import numpy as np
import pandas as pd

import protolearn as pl

THIRD = Path(__file__).with_name("format3")


def test_a_forecaster_of_format_3_gives_its_forecast():
    found = pl.load(THIRD / "Forecaster.npz").predict()
    expected = pd.read_csv(THIRD / "forecast.csv")
    for name in ("prediction", "low", "high"):
        np.testing.assert_allclose(found[name], expected[name])
