import numpy as np
import pytest
from scipy.stats import rankdata

from protolearn.engine.ranks import ranks_of


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(("ties", "method"), [("mean", "average"), ("min", "min"), ("max", "max")])
def test_ranks_are_those_of_scipy(ties, method, axis):
    values = np.random.default_rng(0).choice([-np.inf, 0, 1, 2.5, np.nan], size=(20, 12))
    expected = rankdata(values, method, axis=axis, nan_policy="omit")
    np.testing.assert_array_equal(ranks_of(values, ties, axis), expected)
