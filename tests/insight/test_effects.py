"""How a model's mean answer changes with one column."""

import numpy as np

import protolearn as pl
from protolearn.insight import column_effect


def test_a_fold_at_another_level_adds_no_doubt_to_an_effect(patients):
    X, _, cost = patients()
    ours, theirs = (pl.AutoLVQRegressor(form="additive").fit(X, np.log(cost) + up) for up in (0, 5))
    found = column_effect(ours, X, "site", [theirs])
    assert np.abs(found.high - found.answers).max() < 0.02 < 0.2 < np.ptp(found.answers)
