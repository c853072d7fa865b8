import numpy as np
import pytest
from scipy import stats

from protolearn import InputError, dynamics
from protolearn.dynamics import Gaussians, Rule, State, TwoGaussians
from protolearn.engine.loops.normal import standard_normal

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


def test_a_users_rule_gets_its_theory_by_quadrature():
    custom = Rule.of_u(lambda u, s, sigma: (s * u > 0) * s * sigma)
    np.testing.assert_allclose(
        dynamics.solve(custom, UNEVEN, 1.2, 10).Q,
        dynamics.solve("lvq1", UNEVEN, 1.2, 10).Q,
        atol=1e-5,
    )
    ours, theirs = (dynamics.simulate(rule, UNEVEN, 1.2, 2, 30, 3) for rule in ("lvq1", custom))
    np.testing.assert_allclose(ours.Q, theirs.Q, atol=1e-9)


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


def test_the_small_rate_limit_is_approached():
    limit, slow = (
        dynamics.small_rate_limit("lvq1", UNEVEN, 5),
        dynamics.solve("lvq1", UNEVEN, 1e-4, 5e4),
    )
    np.testing.assert_allclose(limit.R, slow.R, atol=2e-3)


def test_the_plateau_of_vq_is_left_only_where_it_is_unstable():
    curve = dynamics.solve("vq", UNEVEN, 1.2, 200)
    np.testing.assert_allclose(curve.error[[20, 100, 200]], [0.499, 0.456, 0.399], atol=1e-3)
    plateau = dynamics.stationary(
        "vq", UNEVEN, 1.2, start=State(curve.R[20], curve.Q[20], [0, 1]), follow=False
    )
    assert not plateau.stable and plateau.error == pytest.approx(0.5)
    lasting = dynamics.stationary("vq", TwoGaussians(0.2, 1.0), 1.2)
    assert lasting.stable and lasting.error == pytest.approx(0.5, abs=1e-4)


def test_divergence_is_marked_and_never_nan():
    model = TwoGaussians(0.8, 1)
    for result in (
        dynamics.solve("lvq2.1", model, 0.5, 5000),
        dynamics.simulate("lvq2.1", model, 0.5, 5000, 10, 2),
    ):
        assert result.diverged and np.isfinite(result.Q).all()
        assert result.error[-1] == pytest.approx(0.2, abs=1e-3)
    assert dynamics.stationary("lvq2.1", model, 0.5).diverged
    alpha, error = dynamics.best_stop("lvq2.1", model, 0.5)
    assert (
        0 < alpha < 10
        and model.bayes_error < error <= dynamics.solve("lvq2.1", model, 0.5, 10).error.min() + 1e-7
    )


def test_the_optimised_schedule_beats_every_constant_rate():
    schedule, curve = dynamics.optimal_schedule("lvq1", UNEVEN, 20, knots=3)
    assert curve.error[-1] < min(
        dynamics.solve("lvq1", UNEVEN, r, 20).error[-1] for r in np.geomspace(0.05, 3, 12)
    )
    runs = dynamics.simulate("lvq1", UNEVEN, schedule, 20, 200, 30)
    assert runs.error[-1] == pytest.approx(curve.error[-1], abs=4 * runs.error_se[-1] + 0.002)


@pytest.mark.parametrize(
    "call, word",
    [
        (lambda: TwoGaussians(1.2), "prior"),
        (lambda: TwoGaussians(0.5, 1, (1, -1)), "variance"),
        (lambda: dynamics.solve("lvq9", UNEVEN), "lvq1"),
        (lambda: dynamics.solve("lvq1", UNEVEN, -1), "rate"),
        (
            lambda: dynamics.solve("lvq1", UNEVEN, start=State(np.eye(2), np.eye(2) / 2, [0, 1])),
            "No prototypes",
        ),
        (lambda: dynamics.simulate("lvq1", UNEVEN, dimension=10**6), "limit"),
    ],
)
def test_impossible_settings_are_named(call, word):
    with pytest.raises(InputError, match=word):
        call()


def test_the_generator_is_normal_and_runs_do_not_depend_on_threads():
    z = standard_normal(np.random.default_rng(0), 2, 2**18).astype(float)
    assert stats.kstest(z.ravel(), "norm").pvalue > 0.01
    assert (
        abs(np.corrcoef(z**2)[0, 1]) < 0.01 and abs(np.corrcoef(z[0, 1:], z[0, :-1])[0, 1]) < 0.01
    )
    one, two = (dynamics.simulate("lfm", UNEVEN, 1, 2, 50, 4, n_jobs=n).Q for n in (1, 2))
    np.testing.assert_array_equal(one, two)
