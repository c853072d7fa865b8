"""What all distances share: their values, and the methods that they serve."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.datasets import load_wine

import protolearn as pl
from protolearn import distances
from protolearn.distances.space import Space
from protolearn.engine.chunks.rows import Rows

X, y = load_wine(return_X_y=True)


def cauchy_schwarz(a, b):
    return np.log(np.linalg.norm(a) * np.linalg.norm(b) / (a @ b))


@pytest.mark.parametrize(
    "ours, theirs",
    [
        ("euclidean", {"metric": "euclidean"}),
        ("manhattan", {"metric": "cityblock"}),
        (distances.Minkowski(3), {"metric": "minkowski", "p": 3}),
        ("cosine", {"metric": "cosine"}),
        ("correlation", {"metric": "correlation"}),
        ("kl", {"metric": entropy}),
        (distances.Gamma(1e-7), {"metric": entropy}),
        ("cauchy-schwarz", {"metric": cauchy_schwarz}),
        (distances.Weighted(np.arange(1.0, 14)), {"metric": "euclidean", "w": np.arange(1.0, 14)}),
        (
            distances.Mahalanobis(0),
            {"metric": "mahalanobis", "VI": np.linalg.inv(np.cov(X.T, bias=True))},
        ),
    ],
)
def test_values_agree_with_scipy(ours, theirs):
    space, rows = Space.of(
        Rows.of(X), distances.resolve(ours), scale=ours.__class__ is distances.Mahalanobis
    )
    found = space.distance.reported(space.distance.pairwise(rows.X[:20], rows.X[20:30]))
    np.testing.assert_allclose(found, cdist(X[:20], X[20:30], **theirs), rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("distance", distances.NAMED)
def test_every_distance_classifies_and_explains(distance, tmp_path):
    model = pl.GLVQ(2, distance=distance).fit(X, y)
    assert model.score(X, y) > 0.7
    why, D = model.explain(X), model.prototype_distances(X)
    near, other = D[np.arange(len(X)), why.nearest], D[np.arange(len(X)), why.runner_up]
    np.testing.assert_allclose(
        why.base + why.shares.sum(axis=1), (other - near) / (other + near), atol=1e-6
    )
    pl.save(model, tmp_path / "m.npz")
    np.testing.assert_array_equal(pl.load(tmp_path / "m.npz").predict(X), why.label)


@pytest.mark.parametrize("distance", ["kl", "gamma", "cosine", "manhattan", "mahalanobis"])
@pytest.mark.parametrize("kind", [pl.LVQ1, pl.KMeans, pl.NeuralGas, pl.FuzzyCMeans, pl.SOM])
def test_fixed_distances_serve_every_family(kind, distance):
    rng, truth = np.random.default_rng(0), np.arange(90) % 3
    counts = rng.poisson(20 + 60 * np.eye(3, 6)[truth]).astype(float)
    model = (
        kind(distance=distance, max_iter=10)
        if kind is pl.LVQ1
        else kind(3, distance=distance, max_iter=10)
    )
    assert len(set(zip(model.fit(counts, truth).predict(counts), truth))) == 3
    assert (model.prototypes_ > 0).all()


@pytest.mark.parametrize(
    "model, words",
    [
        (pl.LVQ1(distance="matrix"), "LVQ1 cannot learn"),
        (pl.Agglomerative(distance="manhattan"), "Ward linkage needs means"),
        (pl.GLVQ(distance="kl"), "needs counts"),
        (pl.GLVQ(rank_penalty=1), "needs a matrix"),
    ],
)
def test_senseless_pairings_are_refused_by_name(model, words):
    with pytest.raises(pl.InputError, match=words):
        model.fit(X - 1, y)
