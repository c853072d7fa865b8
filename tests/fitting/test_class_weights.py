import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.utils import compute_class_weight

import protolearn as pl
from protolearn.fitting.class_weights import at_prevalence, class_factors

CLASSES = np.array(["a", "b", "c"])


@pytest.mark.parametrize("class_weight", [None, "balanced", {"b": 3.0}])
def test_factors_are_scikit_learns(class_weight):
    totals = np.array([2, 5, 13])
    theirs = compute_class_weight(class_weight, classes=CLASSES, y=CLASSES.repeat(totals))
    assert_allclose(class_factors(class_weight, CLASSES, totals), theirs)


@pytest.mark.parametrize("class_weight", ["even", {"d": 1}, {"a": 0}])
def test_other_weights_are_refused(class_weight):
    with pytest.raises(pl.InputError):
        class_factors(class_weight, CLASSES, np.ones(3))


def test_a_prevalence_shares_out_the_same_total():
    weight = at_prevalence(np.array([1.0, 3, 2, 4]), np.array([True, True, False, False]), 0.1)
    assert_allclose(weight, [0.25, 0.75, 3, 6])
