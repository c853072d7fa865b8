import numpy as np
from sklearn.linear_model import LinearRegression

from protolearn.auto.inputs.imputation import Imputer


def test_a_gap_is_filled_with_its_regression_on_the_other_columns():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(500, 3)) @ rng.normal(size=(3, 6)) + 0.1 * rng.normal(size=(500, 6))
    is_gap = np.tile([True, False, False, True, False, False], (500, 1))
    filled = np.where(is_gap, 0, z)
    Imputer.among(z).fill(filled, is_gap)
    others = z[:, ~is_gap[0]]
    expected = LinearRegression().fit(others, z).predict(others)
    np.testing.assert_allclose(filled, expected, atol=1e-9)
    assert Imputer.among(rng.normal(size=(500, 6))) is None
