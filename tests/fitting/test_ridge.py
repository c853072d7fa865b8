import numpy as np
import pytest
from sklearn.linear_model import Ridge

from protolearn.fitting.ridge import RidgePath, ridge_slopes

PENALTY = 0.7


@pytest.fixture(params=[5, 30], ids=["tall", "wide"])
def rows(request):
    rng = np.random.default_rng(0)
    return rng.normal(size=(20, request.param)), rng.normal(size=(20, 2)), rng.uniform(1, 3, 20)


def test_slopes_error_and_freedom(rows):
    X, Y, weight = rows
    path = RidgePath(X, Y, weight)
    peer = Ridge(PENALTY, fit_intercept=False)
    slopes = peer.fit(X, Y, weight).coef_.T
    assert np.allclose(path.slopes(PENALTY), slopes)
    assert np.allclose(ridge_slopes(path.gram, path.moments, PENALTY), slopes)
    assert np.isclose(path.squared_error(PENALTY), (weight @ (Y - X @ slopes) ** 2).sum())
    hat = peer.fit(X, np.eye(len(X)), weight).predict(X)
    assert np.isclose(path.freedom(PENALTY), hat.trace())


@pytest.mark.parametrize("is_centred", [False, True])
def test_left_out_errors_are_those_of_fits_without_each_row(rows, is_centred):
    X, Y, weight = rows
    if is_centred:
        X = X - np.average(X, 0, weight)
        Y = Y - np.average(Y, 0, weight)
    errors = RidgePath(X, Y, weight).left_out_errors(PENALTY, were_centred=is_centred)
    for row, rest in enumerate(~np.eye(len(X), dtype=bool)):
        peer = Ridge(PENALTY, fit_intercept=is_centred).fit(X[rest], Y[rest], weight[rest])
        assert np.allclose(errors[row], Y[row] - peer.predict(X[[row]])[0])
