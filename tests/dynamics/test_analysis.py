import numpy as np
import pytest

from protolearn import dynamics
from protolearn.dynamics import State, TwoGaussians

UNEVEN = TwoGaussians(0.2, 1.2)


def test_stationary_errors():
    states = [dynamics.stationary("lvq1", UNEVEN, rate) for rate in (0.05, 0.2, 0.4, 1.2, 2)]
    np.testing.assert_allclose(
        [s.error for s in states], [0.14530, 0.14618, 0.14737, 0.15198, 0.15617], atol=1e-5
    )
    assert all(state.stable for state in states)
    np.testing.assert_allclose(
        dynamics.error_against_prior("lvq+", [0.2, 0.5], 1.2, rate=0.2), 0.20373, atol=1e-5
    )
    assert dynamics.stationary("lvq1", UNEVEN, 0).error == pytest.approx(
        2 * states[0].error - dynamics.stationary("lvq1", UNEVEN, 0.1).error, abs=2e-5
    )


def test_the_plateau_of_vq_is_left_only_where_it_is_unstable():
    curve = dynamics.solve("vq", UNEVEN, 1.2, 200)
    np.testing.assert_allclose(curve.error[[20, 100, 200]], [0.499, 0.456, 0.399], atol=1e-3)
    plateau = dynamics.stationary(
        "vq", UNEVEN, 1.2, start=State(curve.R[20], curve.Q[20], [0, 1]), follow=False
    )
    assert not plateau.stable and plateau.error == pytest.approx(0.5)
    lasting = dynamics.stationary("vq", TwoGaussians(0.2, 1.0), 1.2)
    assert lasting.stable and lasting.error == pytest.approx(0.5, abs=1e-4)


def test_the_optimised_schedule_beats_every_constant_rate():
    schedule, curve = dynamics.optimal_schedule("lvq1", UNEVEN, 20, knots=3)
    assert curve.error[-1] < min(
        dynamics.solve("lvq1", UNEVEN, r, 20).error[-1] for r in np.geomspace(0.05, 3, 12)
    )
    runs = dynamics.simulate("lvq1", UNEVEN, schedule, 20, 200, 30)
    assert runs.error[-1] == pytest.approx(curve.error[-1], abs=4 * runs.error_se[-1] + 0.002)
