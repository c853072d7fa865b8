import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import protolearn as pl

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
    for seed in range(10):
        labels = pl.KMeans(49, random_state=seed).fit_predict(rows)
        assert adjusted_rand_score(truth, labels) > 0.97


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


def test_k_means_without_a_tolerance_stops_once_nothing_changes():
    rows = make_blobs(3000, 5, centers=4, random_state=0)[0]
    assert pl.KMeans(4, tol=0).fit(rows).n_iter_ < 5
