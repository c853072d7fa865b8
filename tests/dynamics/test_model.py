import pytest

from protolearn import dynamics
from protolearn.dynamics import Gaussians, TwoGaussians

UNEVEN = TwoGaussians(0.2, 1.2)


def test_yardsticks():
    assert UNEVEN.bayes_error == pytest.approx(0.13581, abs=1e-5)
    assert TwoGaussians(0.5, 1).bayes_error == pytest.approx(0.23975, abs=1e-5)
    assert Gaussians([0.2, 0.8 - 1e-9, 1e-9], 1.2).bayes_error == pytest.approx(0.13581, abs=5e-4)
    unequal = TwoGaussians(0.5, 2, (4, 9))
    assert (
        unequal.bayes_error
        == 0
        < unequal.best_linear_error
        < dynamics.stationary("lvq1", unequal, 0).error
    )
