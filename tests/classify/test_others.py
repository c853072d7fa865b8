import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn import cluster, neighbors
from sklearn.datasets import load_wine, make_moons
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import protolearn as pl

X, y = load_wine(return_X_y=True)
MOONS, SIDES = make_moons(600, noise=0.15, random_state=0)


@pytest.mark.parametrize(
    "kind, row, label, pulls",
    [
        (pl.LVQ1, 0.4, "a", [1, 0, 0]),
        (pl.LVQ1, 0.4, "b", [-1, 0, 0]),
        (pl.LVQPlus, 0.4, "b", [0, 0, 0]),
        (pl.LFM, 0.4, "a", [0, 0, 0]),
        (pl.LFM, 0.4, "b", [-1, 1, 0]),
        (pl.LVQ21, 0.4, "a", [1, -1, 0]),
        (pl.LVQ21, 0.34, "a", [0, 0, 0]),
        (pl.LVQ21, 1.6, "b", [0, 0, 0]),
        (pl.LVQ3, 1.6, "b", [0, 0.2, 0.2]),
    ],
)
def test_one_step_of_each_online_rule(kind, row, label, pulls):
    W = np.array([0.0, 1, 2])
    model = kind.from_prototypes(W[:, None], ["a", "b", "b"]).set_params(schedule="constant")
    rate = 0.05 if kind in (pl.LVQ1, pl.LVQPlus) else 0.02
    np.testing.assert_allclose(
        model.partial_fit([[row]], [label]).prototypes_[:, 0],
        W + rate * np.array(pulls) * (row - W),
    )


def test_divergence_is_named_and_never_the_default():
    rows, labels = np.random.default_rng(0).standard_normal((100, 3)), np.arange(100) < 5
    with pytest.raises(pl.DivergenceError, match="True"):
        pl.LVQ21(window=1, learning_rate=0.1).fit(rows, labels)
    assert np.abs(pl.LVQ21(window=1).fit(rows, labels).prototypes_).max() < 50


def test_optimised_rates_settle():
    assert pl.LVQ1(6, optimized=True).fit(MOONS, SIDES).score(MOONS, SIDES) > 0.96


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "cosine"])
def test_neighbours_equal_scikit_learns(distance, weights):
    ours = pl.KNeighborsClassifier(distance=distance, weights=weights).fit(X[::2], y[::2])
    theirs = neighbors.KNeighborsClassifier(metric=distance, weights=weights).fit(X[::2], y[::2])
    np.testing.assert_allclose(
        ours.predict_proba(X[1::2]), theirs.predict_proba(X[1::2]), atol=1e-6
    )


def test_condensing_keeps_every_decision_and_editing_drops_slips():
    condensed = pl.KNeighborsClassifier(reduce="condense").fit(MOONS, SIDES)
    assert condensed.score(MOONS, SIDES) == 1 and len(condensed.indices_) < 100
    slipped = np.where(np.arange(600) < 20, 1 - SIDES, SIDES)
    kept = pl.KNeighborsClassifier(reduce="edit").fit(MOONS, slipped).indices_
    assert (kept < 20).sum() <= 2 and len(kept) > 550


def test_lmnn_learns_to_ignore_noise():
    noisy = np.hstack([MOONS, np.random.default_rng(0).standard_normal((600, 10))])
    plain, learned = (
        m.fit(noisy[:400], SIDES[:400]).score(noisy[400:], SIDES[400:])
        for m in (pl.KNeighborsClassifier(3, scale=True), pl.LMNN())
    )
    assert learned > plain + 0.02


def test_discriminant_prototypes_are_lda_with_equal_priors():
    rows = np.random.default_rng(0).normal(X.mean(axis=0), X.std(axis=0), (300, 13))
    theirs = LinearDiscriminantAnalysis(priors=[1 / 3] * 3).fit(X, y)
    np.testing.assert_array_equal(
        pl.DiscriminantPrototypes(shrinkage=0).fit(X, y).predict(rows), theirs.predict(rows)
    )


@pytest.mark.parametrize(
    "clusterer",
    ["kmeans", "fuzzycmeans", "neuralgas", cluster.AgglomerativeClustering(), pl.Mixture()],
    ids=str,
)
def test_any_clusterer_places_prototypes(clusterer):
    model = pl.ClusterClassifier(5, clusterer=clusterer).fit(MOONS, SIDES)
    assert len(model.prototypes_) == 10 and model.score(MOONS, SIDES) > 0.95


def test_the_mixture_classifier_is_bayes_rule():
    rows, labels = np.vstack([MOONS, MOONS[SIDES == 0]]), np.r_[SIDES, np.zeros(300, int)]
    joint = np.column_stack(
        [
            len(members) * multivariate_normal(members.mean(axis=0), np.cov(members.T)).pdf(MOONS)
            for members in (rows[labels == c] for c in (0, 1))
        ]
    )
    found = pl.MixtureClassifier(1, regularization=0).fit(rows, labels).predict_proba(MOONS)
    np.testing.assert_allclose(found, joint / joint.sum(axis=1, keepdims=True), atol=0.01)
    assert pl.MixtureClassifier().fit(MOONS, SIDES).score(MOONS, SIDES) > 0.97


def test_rbf_networks_classify_and_regress():
    assert pl.RBFNetwork().fit(MOONS[:400], SIDES[:400]).score(MOONS[400:], SIDES[400:]) > 0.97
    heights = 1000 + np.sin(3 * MOONS[:, 0]) * MOONS[:, 1]
    assert (
        pl.RBFNetworkRegressor().fit(MOONS[:400], heights[:400]).score(MOONS[400:], heights[400:])
        > 0.99
    )
