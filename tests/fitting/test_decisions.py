"""Thresholds and conformal sets."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import protolearn as pl
from protolearn.fitting.decisions import HeldOut


@pytest.mark.parametrize("count", [4, 10, 12])
def test_a_conformal_floor_holds_on_average_with_few_rows(count):
    # The chance that a new uniform score reaches a floor is 1 − floor.
    draws = np.sort(np.random.default_rng(0).random((2000, count)))
    reached = np.mean([1 - HeldOut((draw,)).floor(0, 0.8) for draw in draws])
    assert 0.79 < reached < 0.8 + 1 / (count + 1)


def test_costs_give_the_same_decisions_under_class_weights():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 1))
    y = rng.logistic(size=3000) < 2 * X[:, 0] - 2
    plain, weighted = (
        pl.AutoLVQ(class_weight=weight, max_prototypes=1).fit(X, y).set_threshold(costs=(2, 1))
        for weight in (None, "balanced")
    )
    best = 2 * X[:, 0] - 2 > np.log(1 / 2)  # Bayes' rule
    assert (plain.predict(X) == best).mean() > 0.96 and (weighted.predict(X) == best).mean() > 0.96


@pytest.fixture
def fitted():
    """A model, and new rows from its source."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 2))
    y = np.where(rng.logistic(size=6000) < 2 * X[:, 0] - 1, "ill", "well")
    return pl.DiscriminantPrototypes().fit(X[:3000], y[:3000]), X[3000:], y[3000:]


def test_costs_set_bayes_threshold_for_the_rarer_class(fitted):
    model, X, _ = fitted
    model.set_threshold(costs=(4, 1))
    assert model.positive_ == "ill" and model.threshold_ == pytest.approx(0.2)
    assert_array_equal(model.predict(X) == "ill", model.predict_proba(X)[:, 0] >= 0.2)


def test_a_sensitivity_and_a_coverage_hold_on_new_rows(fitted):
    model, X, y = fitted
    named = model.set_threshold(sensitivity=0.9).predict(X)
    assert (named[y == "ill"] == "ill").mean() == pytest.approx(0.9, abs=0.03)
    for label, holds in zip(model.classes_, model.predict_set(X, 0.8).T):
        assert holds[y == label].mean() == pytest.approx(0.8, abs=0.04)


def test_a_refused_threshold_changes_nothing():
    model = pl.KNeighborsClassifier(1).fit([[0.0], [1.0]], [0, 1])
    with pytest.raises(pl.InputError, match="hold_out first"):
        model.set_threshold(sensitivity=0.9)
    with pytest.raises(pl.InputError, match="either"):
        model.set_threshold()
    assert not hasattr(model, "positive_")
