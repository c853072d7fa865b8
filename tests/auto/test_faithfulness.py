"""What the default models show is true of them, and shows no single row."""

from itertools import permutations

import numpy as np
import pytest

import protolearn as pl

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (900, 3))
WAVE = np.sin(3 * X[:, 0]) * np.sin(3 * X[:, 1]) + 0.3 * X[:, 2] + 0.05 * RNG.normal(size=900)


@pytest.fixture(scope="module")
def regressor():
    return pl.AutoLVQRegressor().fit(X, WAVE)


def test_a_prototype_is_within_the_quartiles_of_its_rows_and_is_served_by_itself(regressor):
    classifier = pl.AutoLVQ().fit(X, WAVE > 0)
    for model in (regressor, classifier):
        count = len(model.prototypes_)
        members = [X[model.nearest_prototype(X) == k] for k in range(count)]
        assert count > 2 and min(map(len, members)) >= 5
        low, high = np.stack([np.quantile(rows, [0.25, 0.75], axis=0) for rows in members], axis=1)
        assert ((low <= model.prototypes_) & (model.prototypes_ <= high)).all()
        assert model.nearest_prototype(model.prototypes_).tolist() == list(range(count))
    np.testing.assert_allclose(
        regressor.predict(regressor.prototypes_), regressor.prototype_values_
    )


def test_reasons_are_near_the_exact_shapley_values(regressor):
    rows, exact = X[:30], np.zeros((30, 3))
    for order in permutations(range(3)):
        tried = np.tile(X[::3], (30, 1, 1))
        before = regressor.predict(X[::3]).mean()
        for j in order:
            tried[:, :, j] = rows[:, [j]]
            after = regressor.predict(tried.reshape(-1, 3)).reshape(30, -1).mean(axis=1)
            exact[:, j], before = exact[:, j] + (after - before) / 6, after
    shares = regressor.explain(rows).shares
    cosines = (
        (shares * exact).sum(1) / np.linalg.norm(shares, axis=1) / np.linalg.norm(exact, axis=1)
    )
    assert np.median(cosines) > 0.97 and np.quantile(cosines, 0.1) > 0.9


def test_one_rows_oddity_cannot_be_read_back(regressor):
    assert 0 < regressor.chosen_.n_landmarks + len(regressor.prototypes_) <= 300
    odd, shift = np.arange(0, 900, 150), 2 * WAVE.std()
    shifted = pl.AutoLVQRegressor().fit(X, WAVE + shift * np.isin(np.arange(900), odd))
    assert np.mean(shifted.predict(X[odd]) - regressor.predict(X[odd])) < shift / 4


def test_an_effect_curve_is_near_that_over_all_rows():
    model = pl.AutoLVQ(max_landmarks=0).fit(X, WAVE > 0)
    effect = pl.insight.column_effect(model, X, 0)
    whole = [
        model.predict_proba(np.column_stack([np.full(900, v), X[:, 1:]])).mean(0)
        for v in effect.values
    ]
    np.testing.assert_allclose(effect.answers, whole, atol=0.02)


def test_a_product_among_250_idle_columns_is_found():
    A = np.random.default_rng(1).normal(size=(1750, 252))
    y = A[:, 40] * A[:, 170] > 0
    model = pl.AutoLVQ().fit(A[:750], y[:750])
    assert model.score(A[750:], y[750:]) > 0.9 and model.relevances_[[40, 170]].sum() > 0.9


def test_a_matrix_wins_where_classes_differ_in_how_columns_go_together():
    rng, y = np.random.default_rng(0), np.arange(1200) % 5
    A = np.einsum("nr,nrd->nd", rng.normal(size=(1200, 3)), rng.normal(size=(5, 3, 10))[y])
    A += 0.4 * rng.normal(size=A.shape)
    model = pl.AutoLVQ().fit(A[:800], y[:800])
    assert model.chosen_.matrices and model.score(A[800:], y[800:]) > 0.85
    assert np.trace(model.relevance_matrix_) == pytest.approx(1)
    assert np.triu(model.relevance_matrix_, 1).any()
