import copy

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import protolearn as pl
from protolearn.distances.euclidean import TiledSearch

X, y = make_blobs(1500, 4, centers=5, cluster_std=1.2, random_state=3)


@pytest.mark.parametrize("m", [1.1, 2, 3.5])
def test_fuzzy_c_means_ends_at_its_fixed_point(m):
    model = pl.FuzzyCMeans(5, fuzzifier=m, tol=1e-14).fit(X)
    u = cdist(X, model.prototypes_) ** (-2 / (m - 1))
    u /= u.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_proba(X), u, atol=1e-8)
    np.testing.assert_allclose(
        model.prototypes_, (u**m).T @ X / (u**m).sum(axis=0)[:, None], atol=1e-5
    )
    np.testing.assert_allclose(model.predict_proba(model.prototypes_), np.eye(5), atol=1e-12)


@pytest.mark.parametrize("distance", ["euclidean", "mahalanobis", "cosine", "correlation"])
@pytest.mark.parametrize("dtype, m", [(np.float64, 2), (np.float32, 1.4)])
def test_the_one_pass_fuzzy_step_is_the_general_one(monkeypatch, distance, dtype, m):
    rng = np.random.default_rng(0)
    rows, weights = rng.gamma(2, [1, 2, 5, 9], (333, 4)).astype(dtype), rng.random(333)
    model = pl.FuzzyCMeans(7, fuzzifier=m, distance=distance, init=rows[:7], max_iter=3)
    fast = copy.deepcopy(model.fit(rows, sample_weight=weights))
    monkeypatch.setattr(TiledSearch, "on_tiles", False)
    model.fit(rows, sample_weight=weights)
    np.testing.assert_allclose(fast.prototypes_, model.prototypes_, rtol=1e-3)
    np.testing.assert_allclose(fast.history_, model.history_, rtol=1e-3)


@pytest.mark.parametrize("groups, columns, spread", [(25, 8, 1), (4, 2000, 12)])
def test_fuzzy_centres_do_not_collapse(groups, columns, spread):
    rows, truth = make_blobs(
        30 * groups, columns, centers=groups, cluster_std=spread, random_state=0
    )
    model = pl.FuzzyCMeans(groups).fit(rows)
    assert adjusted_rand_score(truth, model.labels_) > 0.95
    assert (
        pdist(model.prototypes_).min()
        > 0.45 * pdist([rows[truth == j].mean(axis=0) for j in range(groups)]).min()
    )
