import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine, make_circles
from sklearn.metrics import log_loss

import protolearn as pl
from protolearn.distances import Weighted
from tests.lvq.tables import planted

X, y = load_wine(return_X_y=True)


def test_the_cost_and_the_distance_are_the_papers():
    model = pl.GMLVQ(5, cost="linear", regularization=0, max_iter=5).fit(X, y)
    Z, W = X / X.std(axis=0), model.prototypes_ / X.std(axis=0)
    D = cdist(Z, W, "mahalanobis", VI=model.relevance_matrix_) ** 2
    J, K = (
        np.where((model.prototype_labels_ == y[:, None]) == side, D, np.inf).min(axis=1)
        for side in (True, False)
    )
    assert model.history_[-1] == pytest.approx(((J - K) / (J + K)).mean())
    assert model.relevance_matrix_.trace() == pytest.approx(1)
    np.testing.assert_allclose(
        cdist(model.transform(X), model.transform(model.prototypes_)) ** 2, D, atol=1e-9
    )
    default = pl.GMLVQ(cost="softplus").fit(X, y)
    read = cdist(default.transform(X), default.transform(default.prototypes_)) ** 2
    ratios = np.diff(read) / np.diff(default.prototype_distances(X))
    np.testing.assert_allclose(ratios, ratios[0, 0])


@pytest.mark.parametrize("kind", [pl.GRLVQ, pl.GMLVQ, pl.LocalGMLVQ, pl.AutoLVQ])
def test_relevances_are_not_misled(kind):
    rows, labels = planted()
    plain = kind().fit(rows, labels).relevances_
    assert plain[0] > 10 * plain[1:].max()
    more = (
        kind()
        .fit(np.column_stack([rows, 5 - 3 * rows[:, 0], np.full(600, 0.1)]), labels)
        .relevances_
    )
    assert (
        more[-1] == 0
        and more[0] == pytest.approx(more[-2])
        and 2 * more[0] == pytest.approx(plain[0], abs=0.02)
    )
    twin = rows[:, 1] + 0.01 * np.random.default_rng(1).standard_normal(600)
    close = kind().fit(np.column_stack([rows, twin]), labels).relevances_
    assert close[0] > 2 * close[1:].max()


def test_wide_data_builds_no_square_matrix():
    rows, labels = planted(40, 20_000)
    pl.GMLVQ().fit(rows[:, :50], labels)
    tracemalloc.start()
    model = pl.GMLVQ().fit(rows, labels)
    assert model.transform(rows).shape[0] == 40 and model.relevances_.shape == (20_000,)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert most < 20 * rows.nbytes


def test_float32_far_from_the_origin():
    rows, labels = planted()
    rows = np.round(rows * 8) / 8
    near, far = (
        pl.GMLVQ().fit(A, labels).predict(A) for A in (np.float32(rows), np.float32(rows + 1e6))
    )
    np.testing.assert_array_equal(near, far)


def test_rank_and_the_penalty_against_collapse():
    assert pl.GMLVQ(rank=2).fit(X, y).transform(X).shape == (len(X), 2)
    free, held = (
        pl.GMLVQ(cost="linear", regularization=0, rank_penalty=p).fit(X, y).eigenvalues_
        for p in (0, 1)
    )
    assert free[2:].sum() < 0.05 and held[2:].sum() > 0.3


@pytest.mark.parametrize(
    "model",
    [
        pl.LocalGMLVQ(regularization=0.1),
        pl.LocalGMLVQ(2, per="prototype", regularization=0.1),
        pl.SupervisedNeuralGas(6),
        pl.RSLVQ(distance="local"),
        pl.AutoLVQ(),
    ],
    ids=str,
)
def test_curved_borders_are_learned(model):
    rows, labels = make_circles(600, noise=0.1, factor=0.4, random_state=0)
    assert model.fit(rows[:400], labels[:400]).score(rows[400:], labels[400:]) > 0.95


def test_auto_stays_simple_where_that_is_enough():
    model = pl.AutoLVQ().fit(*planted())
    assert (
        len(model.prototypes_)
        == model.chosen_.n_prototypes
        == 2
        < max(t.n_prototypes for t in model.trials_)
    )


def test_probabilities_are_calibrated():
    (rows, labels), (new, truth) = planted(3000), planted(5000, seed=1)
    best = log_loss(truth, 1 / (1 + np.exp(2 - 2 * new[:, 0])))
    assert log_loss(truth, pl.GMLVQ().fit(rows, labels).predict_proba(new)) < 1.05 * best
    noise = np.random.default_rng(0).standard_normal((160, 2000))
    assert (
        pl.GMLVQ().fit(noise[:60], labels[:60]).predict_proba(noise[60:]).max(axis=1).mean() < 0.7
    )


def test_class_weights_move_the_border():
    rows, labels = planted(1000)
    keep = (labels == 0) | (np.arange(1000) < 100)
    plain, fair = (
        pl.GMLVQ(class_weight=w).fit(rows[keep], labels[keep]).predict(rows)[labels == 1].mean()
        for w in (None, "balanced")
    )
    assert fair > 0.75 > plain


def test_rows_on_a_border_or_far_away_are_unsure():
    rows, labels = planted(d=2)
    assert pl.GMLVQ().fit(rows, labels).predict(
        [[-1.5, 0], [1, 0], [-40, 0]], unsure=0.8
    ).tolist() == [0, "unsure", "unsure"]


@pytest.mark.parametrize("kind, name", [(pl.GRLVQ, "relevances_"), (pl.GMLVQ, "relevance_matrix_")])
def test_given_relevances_are_a_start_or_are_kept(kind, name, tmp_path):
    given = getattr(kind().fit(X, y), name)
    kept = kind(relevances=given, learn_relevances=False).fit(X, y)
    pl.save(kept, tmp_path / "m.npz")
    np.testing.assert_allclose(getattr(pl.load(tmp_path / "m.npz"), name), given, atol=1e-9)
    np.testing.assert_allclose(
        getattr(kind(relevances=given, max_iter=0).fit(X, y), name), given, atol=0.02
    )
    assert kept.score(X, y) > 0.97
    with pytest.raises(pl.InputError, match="learn_relevances=False"):
        pl.GLVQ(distance=Weighted(given)).fit(X, y)
