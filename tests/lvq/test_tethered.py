"""The GLVQ family by default: possible prototypes, offsets, and relevances that tell."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import load_iris, load_wine, make_circles

import protolearn as pl
from protolearn.distances import NAMED
from protolearn.lvq import gradient

FAMILY = pl.GLVQ, pl.GRLVQ, pl.GMLVQ, pl.LocalGMLVQ, pl.AngleGMLVQ, pl.SupervisedNeuralGas, pl.RSLVQ
LEARNING = [
    *(kind(count) for kind in (pl.GRLVQ, pl.GMLVQ, pl.LocalGMLVQ) for count in (1, 3)),
    pl.SupervisedNeuralGas(),
    pl.RSLVQ(distance="matrix"),
]
WINE = load_wine(return_X_y=True)


def clinic(n=500, seed=0):
    """A rare illness that overlaps health, with bounded, skewed and categorical columns."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": 18 + rng.gamma(2, 8, n),
            "births": rng.poisson(1.5, n),
            "sugar": rng.lognormal(4.6, 0.25, n),
            "ward": rng.choice(["east", "west", "north"], n, p=[0.6, 0.37, 0.03]),
        }
    )
    risk = 0.04 * (table.age - 34) + 3 * np.log(table.sugar / 100) + (table.ward == "west") - 2.4
    ill = rng.random(n) < 1 / (1 + np.exp(-risk))
    table.loc[ill & (table.ward == "north"), "ward"] = "east"
    return table, np.where(ill, "ill", "well")


def with_idle(X, count=50):
    return np.column_stack([X, np.random.default_rng(0).standard_normal((len(X), count))])


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("kind", FAMILY)
def test_prototypes_are_possible_cases(kind, count):
    X, y = clinic()
    X = X.mask(np.random.default_rng(1).random(X.shape) < 0.1)
    table = kind(count).fit(X, y).prototype_table()
    for name in ("age", "births", "sugar"):
        assert table[name].between(X[name].min(), X[name].max()).all()
    shares = table.filter(like="ward = ")
    assert shares.shape[1] == 3 and ((shares >= 0) & (shares <= 1)).all(axis=None)
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_the_published_prototypes_are_not_and_ours_stay_near_their_rows():
    X, y = clinic()
    numbers = X.drop(columns="ward")
    means, deviations = numbers.groupby(y).mean(), numbers.groupby(y).std()
    ours, published = (pl.GMLVQ(cost=cost).fit(numbers, y) for cost in ("likelihood", "softplus"))
    assert (abs(ours.prototypes_ - means) < 0.75 * deviations).all(axis=None)
    assert (abs(published.prototypes_ - means) > 2 * deviations).any(axis=None)
    assert ours.offsets_[0] > 1 and ours.offsets_[1] == 0 and not published.offsets_.any()
    assert ours.predict_proba(numbers)[:, 0].mean() == pytest.approx((y == "ill").mean(), abs=0.01)


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("model", [pl.GLVQ(2), *LEARNING], ids=str)
def test_what_is_shown_is_what_decides(model, scale):
    X, y = clinic()
    X = X.drop(columns="ward").to_numpy()
    model = model.set_params(scale=scale).fit(X, y)
    apart = (X[:, None] - model.prototypes_) / X.std(axis=0)
    if isinstance(model, pl.LocalGMLVQ):
        owners = np.searchsorted(model.classes_, model.prototype_labels_)
        matrices = model.local_relevance_matrices_[owners]
    else:
        matrices = np.repeat([model.relevance_matrix_], len(model.prototypes_), axis=0)
    D = model.sharpness_ * np.einsum("nki,kij,nkj->nk", apart, matrices, apart) + model.offsets_
    np.testing.assert_allclose(model.prototype_distances(X), D, rtol=1e-6, atol=1e-9)
    np.testing.assert_array_equal(model.predict(X), model.prototype_labels_[D.argmin(axis=1)])
    np.testing.assert_array_equal(
        model.predict(X), model.classes_[model.predict_proba(X).argmax(1)]
    )
    np.testing.assert_array_equal(model.prototype_table()["offset"], model.offsets_)


@pytest.mark.parametrize("model", LEARNING, ids=str)
def test_idle_columns_get_next_to_no_relevance(model):
    X, y = load_iris(return_X_y=True)
    model.set_params(scale=True).fit(with_idle(X)[::2], y[::2])
    assert model.relevances_[4:].sum() < 0.1 and model.score(with_idle(X)[1::2], y[1::2]) > 0.88


def test_a_few_columns_are_found_among_more_than_there_are_rows():
    X, y = with_idle(np.empty((80, 0)), 1000), np.arange(80) % 2
    X[:, :4] += 2 * y[:, None]
    assert pl.GMLVQ().fit(X, y).relevances_[:4].sum() > 0.9


def test_a_column_that_helps_only_beside_another_keeps_its_relevance():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    common = 3 * rng.standard_normal(400)
    X = with_idle(np.column_stack([common + y, common]) + 0.2 * rng.standard_normal((400, 2)), 5)
    model = pl.GMLVQ().fit(X[:300], y[:300])
    assert model.relevances_[:2].min() > 0.4 and model.score(X[300:], y[300:]) > 0.9


@pytest.mark.parametrize(
    "model", [pl.LocalGMLVQ(), pl.GMLVQ(4), pl.SupervisedNeuralGas(6)], ids=str
)
def test_rings_are_found_among_idle_columns(model):
    X, y = make_circles(800, noise=0.1, factor=0.4, random_state=0)
    X = with_idle(X, 10)
    assert model.fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.95


@pytest.mark.parametrize("shift, spread", [(3, 1), (0, 0.15)])
def test_local_relevances_differ_where_the_classes_do(shift, spread):
    X, y = with_idle(np.empty((450, 0)), 15), np.arange(450) % 3
    X[np.arange(450), y] = shift + spread * X[np.arange(450), y]
    local = pl.LocalGMLVQ().fit(X, y).local_relevances_
    assert local.argmax(axis=1).tolist() == [0, 1, 2] and local[:, 3:].sum(axis=1).max() < 0.1


def test_noise_gets_the_shares_of_the_classes():
    X, y = with_idle(np.empty((400, 0)), 6), np.arange(400) % 5 == 0
    given = pl.GMLVQ().fit(X[:200], y[:200]).predict_proba(X[200:])[:, 1]
    assert abs(given - 0.2).max() < 0.12


GRADIENTS = [
    *(kind(count) for kind in FAMILY for count in (1, 2)),
    *(pl.GLVQ(2, distance=name) for name in NAMED),
    pl.GMLVQ(2, steepness=3.0, rank_penalty=0.1),
    pl.GMLVQ(cost="softplus", tether=1),
    pl.LocalGMLVQ(2, per="prototype"),
    pl.GRLVQ(relevances=[1, 2, 3, 1], learn_relevances=False),
]


@pytest.mark.parametrize("model", GRADIENTS, ids=str)
def test_the_gradient_agrees_with_finite_differences(model, monkeypatch):
    seen, lbfgs = [], gradient.lbfgs
    monkeypatch.setattr(gradient, "lbfgs", lambda *given: seen.append(given) or lbfgs(*given))
    X, y = clinic(60)
    model.set_params(max_iter=2).fit(X, np.where(X.births > 2, "other", y))
    objective, x = seen[0]
    x = x + 0.05 * np.random.default_rng(0).standard_normal(len(x))
    numeric = approx_fprime(x, lambda x: objective(x)[0], 1e-7)
    np.testing.assert_allclose(objective(x)[1], numeric, atol=2e-5 * max(abs(numeric).max(), 1))


@pytest.mark.parametrize("kind", FAMILY)
def test_a_stream_keeps_its_prototypes_possible_also_after_saving(kind, tmp_path):
    X, y = clinic(2000)
    model = kind().fit(X[:600], y[:600])
    pl.save(model, tmp_path / "m.npz")
    loaded = pl.load(tmp_path / "m.npz")
    for start in range(600, 2000, 200):
        for one in (model, loaded):
            one.partial_fit(X[start : start + 200], y[start : start + 200])
    np.testing.assert_array_equal(model.predict_proba(X), loaded.predict_proba(X))
    table = model.prototype_table()
    ages = (table.age * table.share).groupby(table["class"]).sum() / model.class_shares_
    assert (abs(ages - X.groupby(y).age.mean()) < 0.4 * X.age.std()).all()
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx((y == "ill").mean(), abs=0.03)


@pytest.mark.parametrize("kind", [pl.GLVQ, pl.GRLVQ, pl.GMLVQ])
def test_the_manuals_formula_holds_with_copies_logs_gaps_and_weights(kind):
    X, y = clinic()
    X = X.assign(again=X.age, skewed=np.exp(X.sugar / 20)).mask(np.eye(500, 6, dtype=bool))
    X["again"] = X.age
    model = kind(scale="even", class_weight="balanced").fit(X, y)
    apart = model.standardise(X)[:, None] - model.standardise(model.prototypes_)
    D = np.einsum("nki,ij,nkj->nk", apart, model.relevance_matrix_, apart)
    np.testing.assert_allclose(model.prototype_distances(X), model.sharpness_ * D + model.offsets_)


def test_given_relevances_of_copies_are_kept():
    X, y = np.c_[WINE[0][:, :6], WINE[0][:, 0]], WINE[1]
    given = pl.GRLVQ().fit(X, y).relevances_
    kept = pl.GRLVQ(relevances=given, learn_relevances=False).fit(X, y)
    np.testing.assert_allclose(kept.relevances_, given)
