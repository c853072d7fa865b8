import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.svm import SVC

from protolearn import kernels as k

pytestmark = pytest.mark.slow


def almost_orthogonal(n, seed):
    rng = np.random.default_rng(seed)
    y = (np.arange(n) % 4 == 0) * 1
    signal = 0.12 * (rng.standard_normal((n, 20)) + 1.5 * y[:, None])
    return sparse.hstack([signal, sparse.random(n, 20_000, 0.01, rng=rng)]).tocsr(), y


def test_the_svm_cures_a_large_diagonal_by_itself():
    (X, y), (T, truth) = almost_orthogonal(60, 0), almost_orthogonal(200, 1)
    plain, chosen = k.SubpolynomialSVC(forms="plain").fit(X, y), k.SubpolynomialSVC().fit(X, y)
    assert chosen.dominance_ > 30 and chosen.chosen_.form < 1
    assert chosen.score(T, truth) > plain.score(T, truth) + 0.05


def test_the_plain_form_is_the_usual_svm():
    X, y = load_iris(return_X_y=True)
    X, y = X[50:], y[50:]
    ours = k.SubpolynomialSVC(k.RBF(0.5), forms="plain", C=3).fit(X, y).decision_function(X)
    np.testing.assert_allclose(ours, SVC(C=3, gamma=0.5).fit(X, y).decision_function(X), atol=5e-3)
