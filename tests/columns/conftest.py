import numpy as np
import pandas as pd
import pytest

import protolearn as pl


@pytest.fixture
def read(tmp_path):
    """Some columns, saved as a CSV file and read again under these `options`."""

    def table(sep=",", options=None, **columns):
        pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False, sep=sep)
        return pl.read_table(tmp_path / "t.csv", **options or {})

    return table


@pytest.fixture
def read_column(read):
    """A table with these cells, after a column of noise."""

    def table(cells, name="c"):
        return read(x=np.random.default_rng(0).normal(size=len(cells)), **{name: cells})

    return table


@pytest.fixture(scope="session")
def scored():
    """A default regressor of the first 800 rows, and its score on the others."""

    def model_and_score(X, y):
        model = pl.AutoLVQRegressor().fit(X[:800], y[:800])
        return model, model.score(X[800:], y[800:])

    return model_and_score
