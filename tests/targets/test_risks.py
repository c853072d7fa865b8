"""Calibration and net benefit, against their definitions and a simulation."""

import numpy as np
from scipy.special import expit

from protolearn.targets.risks import Risks


def test_the_intervals_of_a_calibration_cover_the_truth():
    rng, covered = np.random.default_rng(0), []
    for _ in range(300):
        chance = expit(rng.normal(-1, 1, 500))
        found = Risks(rng.random(500) < chance, chance, np.ones(500)).calibration(np.arange(500))
        covered.append([score.low < true < score.high for score, true in zip(found, (0, 1, 1))])
    assert (np.abs(np.mean(covered, axis=0) - 0.95) <= 0.03).all()


def test_net_benefit_is_as_defined():
    happened, chance = np.array([True, False, True, False]), np.array([0.9, 0.6, 0.3, 0.1])
    ours, of_all = Risks(happened, chance, np.ones(4)).net_benefit(np.array([0.2, 0.5]))
    np.testing.assert_allclose([ours, of_all], [[2 / 4 - 1 / 16, 0], [2 / 4 - 2 / 16, 0]])


def test_outcomes_that_are_separated_fully_have_no_calibration_slope():
    probability, ones, groups = np.linspace(0.1, 0.9, 40), np.ones(40), np.arange(40)
    assert Risks(probability > 0.5, probability, ones).calibration(groups).slope is None
    assert (
        Risks(groups % 4 < 4 * probability, probability, ones).calibration(groups).slope.value > 0
    )
