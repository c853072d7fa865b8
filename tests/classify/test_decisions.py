"""Thresholds and conformal sets."""

import numpy as np
import pytest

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
