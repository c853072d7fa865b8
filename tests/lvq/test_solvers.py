import pytest
from sklearn.datasets import load_wine

import protolearn as pl

X, y = load_wine(return_X_y=True)


@pytest.mark.parametrize("solver", ["lbfgs", "waypoint", "sgd"])
@pytest.mark.parametrize("cost", ["likelihood", "linear", "sigmoid", "softplus"])
def test_every_solver_lowers_every_cost(solver, cost):
    model = pl.GMLVQ(solver=solver, cost=cost, max_iter=30).fit(X[::2], y[::2])
    assert model.history_.min() < model.history_[0] and model.score(X[1::2], y[1::2]) > 0.92
