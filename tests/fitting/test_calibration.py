import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from protolearn.fitting.calibration import Adjustment, Calibration, level_and_slope, softmax_gain


def drawn(probabilities):
    """A class for each row, with these chances."""
    uniform = np.random.default_rng(1).random((len(probabilities), 1))
    return (uniform > probabilities.cumsum(axis=1)).sum(axis=1)


def test_the_law_that_made_the_classes_is_found_again():
    D = np.random.default_rng(0).lognormal(size=(8000, 3))
    truth = softmax(-2 * np.log(D) - 0.5 * D, axis=1)
    calibration = Calibration.of(D, drawn(truth), np.ones(8000))
    assert calibration.exponent == pytest.approx(2, rel=0.15)
    assert np.abs(calibration.probabilities(D) - truth).mean() < 0.01
    assert calibration.reach == pytest.approx(2 * np.quantile(D.min(axis=1), 0.99))


def test_rows_that_are_all_right_give_platts_probability():
    D = np.tile([1.0, 9.0], (18, 1))
    calibration = Calibration.of(D, np.zeros(18, int), np.ones(18))
    assert calibration.probabilities(D)[0, 0] == pytest.approx(19 / 20, abs=0.005)


def test_a_class_without_a_prototype_has_no_chance():
    calibration = Calibration(exponent=1.0, decay=0.0, typical=1.0, reach=9.0, floor=1.0)
    assert_allclose(
        calibration.probabilities(np.array([[0, 2, np.inf]])), [[0.75, 0.25, 0]], atol=1e-9
    )


def test_level_and_slope_are_a_logistic_regression():
    odds = np.random.default_rng(0).normal(size=4000)
    scores = np.column_stack([np.zeros(4000), odds])
    y = drawn(softmax(2 * scores + [0, -1], axis=1))
    gain, shifts = level_and_slope(scores, y, np.ones(4000))
    theirs = LogisticRegression(C=1e9).fit(odds[:, None], y)
    assert gain == pytest.approx(theirs.coef_[0, 0], abs=0.01)
    assert shifts[1] - shifts[0] == pytest.approx(theirs.intercept_[0], abs=0.01)


def test_the_gain_that_made_the_classes_is_found_again():
    scores = np.random.default_rng(0).normal(size=(4000, 3))
    gain = softmax_gain(scores, drawn(softmax(3 * scores, axis=1)), np.ones(4000))
    assert gain == pytest.approx(3, rel=0.07)


def test_two_adjustments_are_one():
    first, second = Adjustment(2.0, np.array([1.0, -1])), Adjustment(0.5, np.array([0.0, 3]))
    scores = np.array([[0.2, 0.7]])
    assert_allclose(first.then(second.gain, second.shifts)(scores), second(first(scores)))
