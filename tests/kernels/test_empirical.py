import numpy as np
import pytest

from protolearn import kernels as k

pytestmark = pytest.mark.slow


def test_the_empirical_map_is_centred_and_scaled_on_the_training_rows():
    A, B = np.random.default_rng(0).standard_normal((2, 30, 5))
    mapping = k.EmpiricalKernelMap("linear", exponent=0.5).fit(A)
    S, T = (np.sign(M @ A.T) * np.abs(M @ A.T) ** 0.5 for M in (A, B))
    np.testing.assert_allclose(
        mapping.transform(B), (T - S.mean(axis=0)) / np.sqrt(S.var(axis=0).sum())
    )
    assert k.EmpiricalKernelMap(n_landmarks=7).fit(A).transform(B).shape == (30, 7)
