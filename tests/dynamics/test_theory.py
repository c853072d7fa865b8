import numpy as np
import pytest

from protolearn import dynamics
from protolearn.dynamics import Rule, TwoGaussians

REFERENCE = [
    (
        "lvq1",
        0.2,
        1.2,
        (1, 1),
        1.2,
        10,
        0.17374,
        [1.35900, -1.07962, -0.21665, 1.45907, 5.45189, -1.92991, 2.96855],
    ),
    (
        "lvq1",
        0.2,
        1.2,
        (1, 1),
        1.2,
        200,
        0.15198,
        [2.24670, -1.04670, -0.20388, 1.40388, 7.91292, -1.94005, 2.79374],
    ),
    (
        "lvq1",
        0.5,
        2,
        (4, 9),
        0.5,
        20,
        0.29143,
        [2.62469, -0.93551, -1.65560, 3.34478, 11.13370, -7.29371, 18.71705],
    ),
    (
        "lvq+",
        0.2,
        1.2,
        (1, 1),
        1.2,
        20,
        0.23576,
        [1.37677, -0.22881, -0.24847, 1.46140, 2.66505, -0.80482, 2.92965],
    ),
    (
        "lvq2.1",
        0.8,
        1,
        (1, 1),
        0.5,
        5,
        0.19611,
        [1.03583, -0.25896, -4.64225, 1.16056, 1.53592, -6.35910, 30.85173],
    ),
    (
        "lfm",
        0.8,
        3,
        (4, 9),
        0.5,
        20,
        0.19536,
        [0.32483, -0.22790, -0.89137, 0.53746, 0.60147, -0.86717, 1.67185],
    ),
    (
        "rslvq",
        0.7,
        1,
        (1, 1),
        0.5,
        20,
        0.22937,
        [0.32065, -0.27603, -0.89831, 0.61234, 0.30019, -0.57956, 1.38721],
    ),
]
UNEVEN = TwoGaussians(0.2, 1.2)


@pytest.mark.parametrize("rule, prior, separation, variances, rate, until, error, state", REFERENCE)
def test_theory_meets_reference_values(
    rule, prior, separation, variances, rate, until, error, state
):
    curve = dynamics.solve(rule, TwoGaussians(prior, separation, variances), rate, until)
    found = [curve.error[-1], *curve.R[-1].ravel(), *curve.Q[-1][np.triu_indices(2)]]
    np.testing.assert_allclose(found, [error, *state], atol=1e-4, rtol=0)


def test_a_users_rule_gets_its_theory_by_quadrature():
    custom = Rule.of_u(lambda u, s, sigma: (s * u > 0) * s * sigma)
    np.testing.assert_allclose(
        dynamics.solve(custom, UNEVEN, 1.2, 10).Q,
        dynamics.solve("lvq1", UNEVEN, 1.2, 10).Q,
        atol=1e-5,
    )
    ours, theirs = (dynamics.simulate(rule, UNEVEN, 1.2, 2, 30, 3) for rule in ("lvq1", custom))
    np.testing.assert_allclose(ours.Q, theirs.Q, atol=1e-9)


def test_the_small_rate_limit_is_approached():
    limit, slow = (
        dynamics.small_rate_limit("lvq1", UNEVEN, 5),
        dynamics.solve("lvq1", UNEVEN, 1e-4, 5e4),
    )
    np.testing.assert_allclose(limit.R, slow.R, atol=2e-3)
