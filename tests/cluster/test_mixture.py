import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import protolearn as pl

X, y = make_blobs(1500, 3, centers=3, cluster_std=[1, 2, 1.5], random_state=1)


@pytest.mark.parametrize("family", ["gaussian", "student", "bernoulli", "poisson", "multinomial"])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_each_family_climbs_and_recovers_its_own_samples(family, gaps):
    rng = np.random.default_rng(0)
    truth = np.arange(900) % 3
    rates = np.tile(0.1 + 0.8 * np.eye(3), 6)[truth]
    if family == "bernoulli":
        rows = rng.binomial(1, rates)
    else:
        rows = rng.poisson(8 * rates)
        jitter = rng.random(rates.shape)
        if family in ("gaussian", "student"):
            rows = rows + jitter
    model = pl.Mixture(3, family=family).fit(np.where(rng.random(rows.shape) < gaps, np.nan, rows))
    assert (np.diff(model.history_) > -1e-6).all()
    assert adjusted_rand_score(truth, model.labels_) > 0.95
    new, which = model.sample(9000)
    np.testing.assert_allclose(
        [new[which == j].mean(axis=0) for j in range(3)], model.means_, atol=0.25
    )


def test_densities_agree_with_scipy():
    counts = np.random.default_rng(0).poisson(3, (50, 3)).astype(float)
    t = pl.Mixture(1, family="student").fit(X)
    np.testing.assert_allclose(
        t.score_samples(X),
        stats.multivariate_t(t.means_[0], t.covariances_[0], t.parameters_["dof"][0]).logpdf(X),
    )
    poisson, multinomial = (
        pl.Mixture(1, family=family).fit(counts) for family in ("poisson", "multinomial")
    )
    np.testing.assert_allclose(
        poisson.score_samples(counts), stats.poisson(poisson.means_[0]).logpmf(counts).sum(axis=1)
    )
    np.testing.assert_allclose(
        multinomial.score_samples(counts),
        stats.multinomial.logpmf(counts, counts.sum(axis=1), multinomial.parameters_["chances"][0]),
    )
