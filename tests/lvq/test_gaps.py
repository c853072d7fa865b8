"""What gaps cost the GLVQ family."""

import numpy as np
import pytest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline

import protolearn as pl
from tests.lvq.tables import related


@pytest.mark.parametrize("goes_with_class", [False, True])
def test_gaps_cost_no_more_than_behind_an_imputer(goes_with_class):
    X, y = related()
    chance = np.where(y % 2, 0.5, 0.1)[:, None] if goes_with_class else 0.3
    X[np.random.default_rng(1).random(X.shape) < chance] = np.nan
    ours, neighbours, means = (
        make_pipeline(*before, pl.GMLVQ()).fit(X[:700], y[:700]).score(X[700:], y[700:])
        for before in ([], [KNNImputer()], [SimpleImputer()])
    )
    # Where gaps go with the class, a column's mean in a cell tells a little of that class.
    assert ours > neighbours - 0.015 and ours > means + (-0.015 if goes_with_class else 0.02)


@pytest.mark.parametrize("is_streamed", [False, True])
def test_gaps_do_not_draw_a_prototype_toward_another_class(is_streamed):
    rng, y = np.random.default_rng(0), np.arange(3000) % 2
    X = rng.standard_normal((3000, 3)) + [0, 6, 0] * y[:, None]
    X[rng.random(3000) < np.where(y, 0.8, 0.3), 1] = np.nan
    model = pl.GMLVQ().fit(X[:600], y[:600])
    for start in range(600, 3000, 300) if is_streamed else ():
        model.partial_fit(X[start : start + 300], y[start : start + 300])
    np.testing.assert_allclose(model.prototypes_[:, 1], [0, 6], atol=0.5)


def test_a_model_that_saw_no_gap_fills_them_too():
    X, y = related()
    model = pl.GMLVQ().fit(X[:700], y[:700])
    new = np.where(np.random.default_rng(1).random((800, 12)) < 0.3, np.nan, X[700:])
    by_means = np.where(np.isnan(new), X.mean(axis=0), new)
    assert model.score(new, y[700:]) > model.score(by_means, y[700:]) + 0.05
