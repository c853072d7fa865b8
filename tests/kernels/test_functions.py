import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import pairwise

from protolearn import kernels as k

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_vector_kernels_equal_scikit_learns(form):
    A, B = np.random.default_rng(0).random((2, 9, 4))
    np.testing.assert_allclose(k.Linear()(form(A), form(B)), A @ B.T)
    np.testing.assert_allclose(
        k.Polynomial(4, 2, 1)(form(A), form(B)), pairwise.polynomial_kernel(A, B, 4, 2, 1)
    )
    np.testing.assert_allclose(k.RBF(0.7)(form(A), form(B)), pairwise.rbf_kernel(A, B, 0.7))
