"""The three forms, and answers that start from a typical case."""

from itertools import permutations

import numpy as np
import pytest

import protolearn as pl


@pytest.fixture(scope="module")
def interacting():
    X = np.random.default_rng(0).random((1500, 4))
    return X, X[:, 0] * X[:, 1] + 2 * (X[:, 2] > 0.5) * X[:, 3]


@pytest.fixture(scope="module")
def chosen(interacting):
    return pl.AutoLVQRegressor().fit(*interacting)


@pytest.mark.parametrize("form", ["nearest", "additive", "local"])
def test_adjustments_add_up_and_are_zero_for_the_case_itself(interacting, form):
    X, y = interacting
    model = pl.AutoLVQRegressor(form=form).fit(X, y)
    why = model.explain(X[:50], against="prototype")
    assert model.form_ == form and why.to_frame().columns[:3] == ["prediction", "prototype", "base"]
    np.testing.assert_allclose(why.base + why.shares.sum(axis=1), model.predict(X[:50]), atol=1e-9)
    np.testing.assert_allclose(why.base, model.prototype_values_[why.nearest], atol=1e-9)
    assert not model.explain(model.prototypes_, against="prototype").shares.any()
    assert form != "nearest" or len(np.unique(model.predict(X))) <= len(model.prototypes_) <= 12


@pytest.mark.parametrize("against", ["average", "prototype"])
def test_shares_are_the_shapley_values_under_interactions(interacting, chosen, against):
    X, _ = interacting
    model, rows = chosen, X[:60]
    why, exact = model.explain(rows, against=against), np.zeros((60, 4))
    starts = (
        model.prototypes_[why.nearest, None]
        if against == "prototype"
        else np.tile(X[::10], (60, 1, 1))
    )
    known = {}

    def answer_with(columns):
        """The mean answer with each row's own cells in these columns."""
        if (key := frozenset(columns)) not in known:
            tried = np.where(np.isin(range(4), columns), rows[:, None], starts)
            known[key] = model.predict(tried.reshape(-1, 4)).reshape(60, -1).mean(axis=1)
        return known[key]

    for order in permutations(range(4)):
        for place, j in enumerate(order):
            exact[:, j] += (answer_with(order[: place + 1]) - answer_with(order[:place])) / 24
    cosines = (exact * why.shares).sum(axis=1) / np.linalg.norm([exact, why.shares], axis=2).prod(0)
    assert np.quantile(cosines, 0.1) > 0.9


def test_the_nearest_form_learns_groups_with_one_value_each():
    scores = []
    for rng in map(np.random.default_rng, range(4)):
        group = rng.integers(4, size=600)
        X = 6 * np.column_stack([group % 2, group // 2]) + rng.normal(size=(600, 2))
        values = np.array([0, 5, 5, 1])[group]
        model = pl.AutoLVQRegressor(form="nearest").fit(X, values + rng.normal(size=600))
        scores.append(model.score(X, values))
    assert np.mean(scores) > 0.97


def test_a_cards_value_lies_between_the_quartiles_of_its_rows(patients):
    X, _, cost = patients(800)
    model = pl.AutoLVQRegressor().fit(X, cost)
    for k, value in enumerate(model.prototype_values_):
        low, high = np.quantile(cost[model.nearest_prototype(X) == k], [0.25, 0.75])
        assert low <= value <= high


def test_a_local_model_that_drops_prototypes_keeps_the_shares_of_its_classes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 3))
    y = np.digitize(X[:, 0] + X[:, 1] ** 2 / 3 + rng.normal(size=1200), np.linspace(-2, 2.5, 8))
    given = pl.AutoLVQ(form="local").fit(X, y).predict_proba(X).mean(axis=0)
    np.testing.assert_allclose(given, np.bincount(y) / len(y), atol=0.005)
