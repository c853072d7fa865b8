import numpy as np
import pytest
from sklearn.datasets import load_iris

from protolearn import kernels as k

pytestmark = pytest.mark.slow


def test_transduction():
    X, y = load_iris(return_X_y=True)
    K = k.RBF()(np.vstack([X[::2], X[1::2]]))
    np.testing.assert_allclose(k.spectral(K, np.square), K @ K, atol=1e-8)
    np.testing.assert_allclose(k.shrink_root(K, 1), K, atol=1e-8)
    assert (k.transduce(K + 50 * np.eye(150), y[::2]) == y[1::2]).mean() > 0.85
