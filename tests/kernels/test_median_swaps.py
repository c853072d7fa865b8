import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris

from protolearn import kernels as k

pytestmark = pytest.mark.slow


def test_no_swap_of_a_median_prototype_lowers_its_cost():
    X, y = load_iris(return_X_y=True)
    D = cdist(X, X, "sqeuclidean")
    model = k.MedianGLVQ(kernel="precomputed").fit(D, y)

    def cost(rows):
        is_correct = y[rows] == y[:, None]
        J, K = (np.where(s, D[:, rows], np.inf).min(axis=1) for s in (is_correct, ~is_correct))
        return np.logaddexp(0, model.steepness * (J - K) / (J + K)).mean() / model.steepness

    chosen = model.prototype_rows_
    swaps = [np.where(y[chosen] == y[row], row, chosen) for row in range(len(X))]
    assert model.history_[-1] == pytest.approx(cost(chosen))
    assert min(map(cost, swaps)) == pytest.approx(cost(chosen))
