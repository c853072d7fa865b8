import copy

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import protolearn as pl
from protolearn.distances.euclidean import TiledSearch

X, y = make_blobs(1500, 4, centers=5, cluster_std=1.2, random_state=3)


def test_lloyd_equals_scikit_learns_from_the_same_start():
    weight = np.random.default_rng(0).uniform(0.1, 3, len(X))
    ours, theirs = (
        kind(12, init=X[:12], tol=0).fit(X, sample_weight=weight)
        for kind in (pl.KMeans, cluster.KMeans)
    )
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-9)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    np.testing.assert_allclose(
        pl.KMeans(12, init=X[:12], tol=0)
        .fit(sparse.csr_array(X), sample_weight=weight)
        .prototypes_,
        ours.prototypes_,
        atol=1e-9,
    )


def test_the_default_finds_every_cluster_of_a_grid():
    rows, truth = make_blobs(4900, centers=6.0 * np.argwhere(np.ones((7, 7))), random_state=0)
    assert (
        min(
            adjusted_rand_score(truth, pl.KMeans(49, random_state=seed).fit_predict(rows))
            for seed in range(10)
        )
        > 0.97
    )


def test_dead_centres_are_revived():
    assert pl.KMeans(5, init=np.vstack([X[:3], np.full((2, 4), 1e3)])).fit(X).counts_.min() > 0


def test_each_distance_gets_its_own_centre():
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)
    for rows, distance, centre in ((gappy, "euclidean", np.nanmean), (X, "manhattan", np.median)):
        model = pl.KMeans(5, distance=distance, tol=0).fit(rows)
        np.testing.assert_allclose(
            model.prototypes_,
            [centre(rows[model.labels_ == j], axis=0) for j in range(5)],
            atol=0.02,
        )
    D = cdist(X[:200], X[:200])
    model = pl.KMeans(5, distance="precomputed").fit(D)
    assert list(model.medoid_indices_) == [
        D[model.labels_ == j].sum(axis=0).argmin() for j in range(5)
    ]


def test_fewer_distinct_rows_than_clusters():
    with pytest.warns(ConvergenceWarning, match="only 3 distinct"):
        assert len(set(pl.KMeans(5).fit_predict(np.tile(X[:3], (500, 1))))) == 3


@pytest.mark.parametrize(
    "model",
    [pl.KMeans(5), pl.VectorQuantizer(5), pl.NeuralGas(5), pl.NeuralGas(5, solver="online")],
    ids=str,
)
def test_batches_reach_the_error_of_kmeans(model):
    for batch in np.array_split(X, 10):
        model.partial_fit(batch)
    assert -model.score(X) < 1.03 * cluster.KMeans(5, n_init=5, random_state=0).fit(X).inertia_


def test_relational_neural_gas_equals_the_vector_one():
    rows, D = X[:150], cdist(X[:150], X[:150], "sqeuclidean")
    relational = pl.NeuralGas(5, distance="precomputed", init=np.arange(5)).fit(D)
    np.testing.assert_allclose(
        relational.prototypes_ @ rows,
        pl.NeuralGas(5, init=rows[:5]).fit(rows).prototypes_,
        atol=1e-7,
    )
    assert (
        adjusted_rand_score(
            y[:150], pl.NeuralGas(5, distance="precomputed", median=True).fit_predict(D)
        )
        > 0.9
    )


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


def test_k_means_without_a_tolerance_stops_once_nothing_changes():
    rows = make_blobs(3000, 5, centers=4, random_state=0)[0]
    assert pl.KMeans(4, tol=0).fit(rows).n_iter_ < 5


def test_choosing_k():
    rng = np.random.default_rng(0)
    choice = pl.choose_k(make_blobs(800, centers=9 * np.eye(5), random_state=0)[0], 8)
    assert choice.k == choice.ks[choice.bic.argmin()] == 5 and choice.stability[4] > 0.99
    assert (
        pl.choose_k(rng.standard_normal((600, 3)) * [5, 1, 1], 8).k
        == pl.choose_k(rng.random((600, 2)), 8).k
        == 1
    )
