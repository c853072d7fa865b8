import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.datasets import load_wine
from sklearn.neighbors import NeighborhoodComponentsAnalysis

import protolearn as pl
from protolearn import distances
from protolearn.classify.lmnn import Triplets
from protolearn.distances.irregular import Partial
from protolearn.distances.learnable import ready_for, weights_of
from protolearn.distances.space import Space
from protolearn.engine.chunks.rows import Rows
from protolearn.engine.loops.margins import Activation
from protolearn.lvq.mean_cost import Objective
from protolearn.lvq.rules import COSTS, Likelihood, Margin, NearestLikelihood
from protolearn.lvq.sparsity import Gated

X, y = load_wine(return_X_y=True)
RULES = [
    *(Margin(Activation(kind, 3.0)) for kind in COSTS.values()),
    Margin(Activation(2, 3.0), 1.0),
    Likelihood(0.7),
    NearestLikelihood(8.0, 2.0),
    NearestLikelihood(2.5, 2.0, 1.0),
]
DISTANCES = [
    *distances.NAMED,
    distances.MatrixRelevance(2),
    distances.LocalRelevance(2, per="prototype"),
    distances.Functional(5, 1),
    distances.Combined([([0, 1, 2], "kl"), (slice(3, None), "manhattan")]),
]


def check_gradient(function, x, rng):
    direction = rng.standard_normal(len(x))
    slope = (function(x + 1e-7 * direction)[0] - function(x - 1e-7 * direction)[0]) / 2e-7
    assert function(x)[1] @ direction == pytest.approx(slope, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("distance", DISTANCES, ids=str)
@settings(max_examples=4)
@given(seed=st.integers(0, 1000))
def test_every_gradient_agrees_with_finite_differences(distance, seed):
    rng, labels = np.random.default_rng(seed), np.repeat([0, 1, 2], 2)
    rows = Rows(rng.uniform(0.5, 3, (42, 8)), np.arange(42) % 3, rng.uniform(0.5, 2, 42))
    space, rows = Space.of(rows, distances.resolve(distance))
    ready = ready_for(space.distance, labels)
    for rule in RULES:
        objective = Objective(rows, ready, labels, rule, 0.1, 0.05 * (weights_of(ready).ndim > 1))
        x = objective.join((rows.X[:6] + rows.X[6:12]) / 2)
        x += 0.02 * rng.standard_normal(len(x))
        check_gradient(objective, x, rng)
        if distance in ("relevance", "matrix"):
            check_gradient(Gated(objective, 0.1), np.r_[x, rng.uniform(0.5, 1, 8)], rng)
    others = rng.integers(42, size=(42, 7))
    check_gradient(
        Triplets(rows, others[:, :2], others[:, 2:], 0.4),
        rng.standard_normal(2 * rows.n_features),
        rng,
    )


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


def test_the_functional_distance_integrates_the_derivative():
    t = np.linspace(0, 1, 80)
    space, rows = Space.of(
        Rows.of(np.array([t**2, 5 + 0 * t, t])), distances.Functional(derivative=1)
    )
    np.testing.assert_allclose(
        space.distance.pairwise(rows.X, rows.X)[0], [0, 4 / 3, 1 / 3], atol=1e-4
    )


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


def test_a_learned_combination_prefers_the_telling_group():
    noisy = np.hstack([X, np.random.default_rng(0).standard_normal((len(X), 5))])
    model = pl.GLVQ(
        distance=distances.Combined([(slice(13), "euclidean"), (slice(13, None), "manhattan")]),
        regularization=0.1,
    )
    assert model.fit(noisy, y).codebook_.space.distance.group_relevances_[0] > 0.9


def test_nca_serves_as_a_distance(tmp_path):
    Z = X / X.std(axis=0)
    nca = NeighborhoodComponentsAnalysis(2, random_state=0).fit(Z, y)
    model = pl.KNeighborsClassifier(distance=nca).fit(Z, y)
    pl.save(model, tmp_path / "m.npz")
    expected = np.sort(cdist(nca.transform(Z), nca.transform(Z)))[:, :5]
    np.testing.assert_allclose(pl.load(tmp_path / "m.npz").kneighbors(Z)[0], expected, atol=1e-6)


def test_a_constant_row_has_a_defined_correlation_distance():
    rows = np.vstack([X, np.full(13, 7.0)])
    assert np.isfinite(pl.KMeans(3, distance="correlation").fit(rows).transform(rows)).all()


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


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("count", [3, 60])
def test_whole_rows_and_rows_with_gaps_find_their_nearest(count, dtype):
    rng = np.random.default_rng(0)
    rows, W = rng.normal(size=(300, 5)).astype(dtype), rng.normal(size=(count, 5))
    rows[:, 1:][rng.random((300, 4)) < 0.1] = np.nan
    winners = Partial(np.zeros(5)).search.finder(W, rows.dtype)(rows)
    expected = np.nansum((rows[:, None] - W) ** 2, axis=2).argmin(axis=1)
    np.testing.assert_array_equal(winners, expected)
