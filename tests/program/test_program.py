"""A program gives what the model that it was lowered from gives."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import protolearn as pl
from protolearn.exports.lowering import lowered_model
from protolearn.fitting.inputs import coded_rows
from protolearn.program.arrays import run


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::protolearn.TableWarning")
@pytest.mark.parametrize("form", ["nearest", "additive", "local"])
@settings(max_examples=4)
@given(seed=st.integers(0, 999), kind=st.sampled_from(["classes", "number", "event"]))
def test_every_kind_of_column_is_lowered(form, seed, kind):
    rng, n = np.random.default_rng(seed), 300
    x, k = rng.normal(size=n), rng.integers(4, size=n)
    options = np.array(["bus", "bike", "car", "tram"])
    X = pd.DataFrame(
        {
            "x": np.where(rng.random(n) < 0.1, np.nan, x),
            "level": ["lone", *options[k[1:]]],
            "when": pd.Timestamp("1969") + pd.to_timedelta(rng.integers(20000, size=n), "h"),
            "took": pd.to_timedelta(rng.integers(9000, size=n), "s"),
            "ways": [";".join(rng.permutation(options)[: 1 + j % 3]) for j in k],
            "note": [
                f"it was {'very high' if high else 'low'} on day {j}"
                for j, high in enumerate(x > 0)
            ],
        }
    )
    y = 2 * (x > 0) + k + np.sin(3 * x) + rng.normal(size=n)
    model, y = {
        "classes": (pl.AutoLVQ, np.digitize(y, [1.5, 3.5])),
        "number": (pl.AutoLVQRegressor, np.exp(y / 2)),
        "event": (pl.AutoLVQSurvival, np.column_stack([np.arange(n) % 4 > 0, np.exp(-y)])),
    }[kind]
    model = model(form=form).fit(X, y)
    coded = coded_rows(model, X)
    cells = {name: coded.columns.values_of(coded.array, j) for j, name in enumerate(X)}
    found = run(lowered_model(model).program, cells, n)
    np.testing.assert_allclose(found["prediction"][:, 0], model.predict(X), 1e-7)
    np.testing.assert_array_equal(found["prototype"][:, 0], model.nearest_prototype(X))
