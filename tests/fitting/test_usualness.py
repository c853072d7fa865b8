import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2

from protolearn.engine.chunks.rows import Rows
from protolearn.fitting.surroundings import Own, Sites, Standard
from protolearn.fitting.usualness import Usualness


@pytest.mark.parametrize("present", [10, 4])
def test_a_score_is_the_log_of_the_share_of_normal_rows_that_lie_farther(present):
    X = np.random.default_rng(0).normal(size=(1000, 10))
    sites = Sites(np.array([1000.0]), X.mean(axis=0)[None])
    own = Own(np.zeros(1000, int), np.full(1000, 0.001))
    standard = Standard.of(X, sites.points, None)
    usualness = Usualness.of(sites, Rows.of(X), own, standard, np.ones(10, int))
    shares = np.array([0.9, 0.5, 0.1])
    new = np.full((3, 10), np.nan)
    new[:, :present] = np.sqrt(chi2.isf(shares, present) / present)[:, None]
    assert_allclose(usualness.scores(sites, new), np.log(shares), atol=0.4)
