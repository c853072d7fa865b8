import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.datasets import load_iris

import protolearn as pl

X, y = load_iris(return_X_y=True)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_gtm_climbs_the_likelihood_of_its_mixture(gaps):
    data = np.where(np.random.default_rng(0).random(X.shape) < gaps, np.nan, X)
    gtm = pl.GTM((6, 8), regularization=1e-6).fit(data)
    assert (np.diff(gtm.history_) > -1e-6).all() and gtm.history_[-1] > gtm.history_[0] + 0.5
    terms = (
        np.log(gtm.precision_ / (2 * np.pi)) / 2
        - gtm.precision_ / 2 * (data[:, None] - gtm.inverse_transform(gtm.latent_)) ** 2
    )
    np.testing.assert_allclose(
        gtm.score_samples(data), logsumexp(np.nansum(terms, axis=2), axis=1) - np.log(48), atol=1e-6
    )
    np.testing.assert_allclose(gtm.transform(data), gtm.predict_proba(data) @ gtm.latent_)


def test_gtm_magnification_agrees_with_finite_differences():
    gtm = pl.GTM((5, 6)).fit(X)
    J = (
        np.stack(
            [
                gtm.inverse_transform(gtm.latent_ + h) - gtm.inverse_transform(gtm.latent_ - h)
                for h in 1e-5 * np.eye(2)
            ],
            1,
        )
        / 2e-5
    )
    np.testing.assert_allclose(
        gtm.magnification_.ravel(), np.sqrt(np.linalg.det(J @ J.transpose(0, 2, 1))), rtol=1e-5
    )
