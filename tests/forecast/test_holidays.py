import numpy as np
import pandas as pd

import protolearn as pl


def test_a_series_keeps_its_index_and_holidays_count():
    import holidays

    days = pd.date_range("2023-01-01", "2025-12-22")
    is_free = np.array([day in holidays.country_holidays("DE", years=day.year) for day in days])
    sales = pd.Series(100 - 60 * is_free + np.random.default_rng(0).normal(0, 3, len(days)), days)
    found = pl.Forecaster(5, holidays="DE").fit(sales).predict().set_index("date").prediction
    assert found["2025-12-25"] < 55 and found["2025-12-23"] > 90
