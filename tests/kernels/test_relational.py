import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris

from protolearn import kernels as k

pytestmark = pytest.mark.slow


def test_relational_distances_are_those_of_the_mixed_vectors():
    X, y = load_iris(return_X_y=True)
    D = cdist(X, X[::2], "sqeuclidean")
    model = k.RelationalGLVQ(kernel="precomputed").fit(D[::2], y[::2])
    expected = cdist(X, model.coefficients_ @ X[::2], "sqeuclidean")
    np.testing.assert_allclose(model.prototype_distances(D), expected, atol=1e-7)
    assert model.score(D[1::2], y[1::2]) > 0.9
