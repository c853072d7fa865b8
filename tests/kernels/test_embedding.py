import numpy as np
import pytest

from protolearn.kernels.embedding import embedded

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("values", [[1e-6, 1, 9], [-0.01, 1, 9], range(1, 30), range(1, 40)])
def test_an_embedding_keeps_the_euclidean_part_whatever_the_rank(values):
    rng, values = np.random.default_rng(0), np.array(values)
    axes = rng.normal(size=(40, len(values)))
    axes = np.linalg.qr(axes - axes.mean(axis=0))[0]
    rows = np.r_[axes, rng.normal(size=(5, len(values)))]
    coordinates, mixtures = embedded(rows * values @ axes.T, np.arange(40))
    np.testing.assert_allclose(coordinates @ coordinates.T, rows * values.clip(0) @ rows.T, 0, 1e-7)
    shortest = coordinates @ np.linalg.pinv(coordinates[:40], 1e-7)
    np.testing.assert_allclose(mixtures(coordinates), shortest, atol=1e-6)
