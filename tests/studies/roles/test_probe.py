"""The quick model that compares ways to split a table."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from protolearn.columns.coded import Coded, Columns
from protolearn.studies.roles.probe import Probe, at_random

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::protolearn.TableWarning")]


def test_the_probes_folds_are_those_of_a_ridge_regression():
    X = (rng := np.random.default_rng(0)).normal(size=(200, 3))
    working = (np.sin(2 * X[:, 0]) + rng.normal(size=200))[:, None]
    probe = Probe.of(Coded(X, Columns.of_numbers(list("abc"))), working, np.arange(200))
    penalty = probe._sums[0][1, 1] - probe.basis[:, 1] @ probe.basis[:, 1]
    splits = at_random(np.arange(200) // 4)
    for training, held in splits:
        ridge = Ridge(penalty, fit_intercept=False).fit(
            probe.basis[training], probe.outcome[training]
        )
        errors = probe.outcome[held, 0] - ridge.predict(probe.basis[held]).ravel()
        np.testing.assert_allclose(probe.errors(splits)[held, 0], errors, atol=1e-6)
