import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import protolearn as pl
from protolearn.cluster.gaussian import Gaussian

X, y = make_blobs(1500, 3, centers=3, cluster_std=[1, 2, 1.5], random_state=1)


@pytest.mark.parametrize("shape", ["full", "tied", "diag", "spherical"])
def test_gaussians_equal_scikit_learns(shape):
    ours, theirs = (
        pl.Mixture(3, covariance=shape, tol=1e-9).fit(X),
        GaussianMixture(3, covariance_type=shape, tol=1e-9, random_state=0).fit(X),
    )
    np.testing.assert_allclose(
        [ours.bic(X), ours.aic(X)], [theirs.bic(X), theirs.aic(X)], rtol=1e-6
    )
    assert ours.covariances_.shape == theirs.covariances_.shape


def test_gaps_are_handled_inside_em():
    rows = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 4000)
    rows[rows[:, 0] > 0, 1] = np.nan  # filling with the mean would put it near −0.7
    model = pl.Mixture(1, tol=1e-8).fit(rows)
    np.testing.assert_allclose(
        [model.means_[0, 1], model.covariances_[0, 0, 1]], [0, 0.9], atol=0.06
    )


def test_rows_with_gaps_get_the_marginal_density_and_the_conditional_moments():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(400, 10)) @ rng.normal(size=(10, 10))
    rows[rng.random(rows.shape) < 0.1] = np.nan
    model = pl.Mixture(1, family=Gaussian(prior=0), tol=1e-12, max_iter=300).fit(rows)
    (mean,), (covariance,) = model.means_, model.covariances_
    densities, offsets, unknown = [], rows - mean, np.zeros_like(covariance)
    for offset in offsets:
        gap, has = np.isnan(offset), ~np.isnan(offset)
        known = covariance[np.ix_(has, has)]
        densities.append(stats.multivariate_normal(cov=known).logpdf(offset[has]))
        slopes = covariance[np.ix_(gap, has)] @ np.linalg.inv(known)
        offset[gap] = slopes @ offset[has]
        unknown[np.ix_(gap, gap)] += (covariance[gap] - slopes @ covariance[has])[:, gap]
    np.testing.assert_allclose(model.score_samples(rows), densities)
    # A further step of EM, taken row by row, changes nothing.
    np.testing.assert_allclose(offsets.mean(axis=0), 0, atol=1e-4)
    np.testing.assert_allclose((offsets.T @ offsets + unknown) / len(rows), covariance, atol=1e-4)


def test_no_collapse_whatever_the_units():
    rows = np.vstack([X, np.tile([[30.0, 30, 30]], (200, 1))])
    metres, mixed = (pl.Mixture(4).fit(A) for A in (rows, rows * [1e-6, 1, 1e3]))
    assert adjusted_rand_score(metres.labels_, mixed.labels_) == 1
    assert np.linalg.eigvalsh(pl.Mixture(4).fit(np.float32(rows + 1e4)).covariances_).min() > 0


def test_too_large_covariances_are_refused():
    with pytest.raises(pl.InputError, match="diagonal"):
        pl.Mixture(2, family=Gaussian()).fit(np.random.default_rng(0).random((10, 8000)))
