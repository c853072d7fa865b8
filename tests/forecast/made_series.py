"""Series with a known course."""

import numpy as np
import pandas as pd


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


def monthly(values, **more):
    return pd.DataFrame(
        {"date": pd.date_range("2020", periods=len(values), freq="MS"), "y": values, **more}
    )
