import numpy as np
import pytest
from scipy import stats

from protolearn import dynamics
from protolearn.dynamics import Gaussians, State, TwoGaussians
from protolearn.engine.loops.normal import standard_normal

UNEVEN = TwoGaussians(0.2, 1.2)


def agree(curve, runs, dimension):
    assert (np.abs(curve.error - runs.error) <= 4 * runs.error_se + 0.6 / dimension + 5e-4).all()
    for theory, mean, se in ((curve.R, runs.R, runs.R_se), (curve.Q, runs.Q, runs.Q_se)):
        assert (np.abs(theory - mean) <= 4 * se + 4 * (1 + np.abs(theory)) / dimension).all()


@pytest.mark.parametrize("variances", [(1, 1), (0.5, 2)])
@pytest.mark.parametrize("rule", [*dynamics.RULES, dynamics.lvq21(window=1.0)])
def test_simulation_follows_theory(rule, variances):
    start = State([[0.3, 0], [0, 0.2]], np.eye(2) / 2, [0, 1])
    settings = rule, TwoGaussians(0.3, 1.5, variances), 0.6, 8
    curve = dynamics.solve(*settings, start=start, points=5)
    agree(curve, dynamics.simulate(*settings, 300, 60, start=start, points=5), 300)


@pytest.mark.parametrize("rule", ["lvq1", "rslvq", "vq"])
def test_three_prototypes_on_three_clusters(rule):
    model = Gaussians([0.3, 0.3, 0.4], 2.0, (1, 1.5, 1), labels=[0, 0, 1])
    start = State(0.3 * np.eye(3), np.eye(3) / 2, [0, 0, 1])
    settings = rule, model, 0.8, 8
    curve = dynamics.solve(*settings, start=start, points=3)
    agree(curve, dynamics.simulate(*settings, 300, 40, start=start, points=3), 300)


def test_the_generator_is_normal_and_runs_do_not_depend_on_threads():
    z = standard_normal(np.random.default_rng(0), 2, 2**18).astype(float)
    assert stats.kstest(z.ravel(), "norm").pvalue > 0.01
    assert (
        abs(np.corrcoef(z**2)[0, 1]) < 0.01 and abs(np.corrcoef(z[0, 1:], z[0, :-1])[0, 1]) < 0.01
    )
    one, two = (dynamics.simulate("lfm", UNEVEN, 1, 2, 50, 4, n_jobs=n).Q for n in (1, 2))
    np.testing.assert_array_equal(one, two)
