"""Folds that look forward in time."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn.studies import fit_study

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_a_class_may_first_come_late(classes):
    X = np.random.default_rng(0).normal(size=(600, 3))
    y = np.digitize(X[:, 0] * X[:, 1], np.linspace(-1, 1, classes + 1)[1:-1])
    y[:200] = np.minimum(y[:200], classes - 2)
    model = pl.AutoLVQ().fit(X, y, time=np.arange(600))
    assert model.predict_proba(X).shape == (600, classes)
    frame = (
        pd.DataFrame(X).add_prefix("x").assign(day=range(600), kind=[f"k{label}" for label in y])
    )
    assert fit_study(frame, "kind", time="day", folds=3).scores.auc.value > 0.55
