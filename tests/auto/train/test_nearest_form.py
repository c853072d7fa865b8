import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax

from protolearn.engine.loops import teaching

RNG = np.random.default_rng(0)


def test_the_expected_error_of_nearest_prototypes_and_its_gradient():
    rows, inputs, count = 37, 3, 4
    lower = RNG.integers(3, size=(inputs, rows)) + 4 * np.arange(inputs)[:, None]
    upper, answers = RNG.random((inputs, rows)), RNG.normal(size=(2, rows))
    weight = RNG.dirichlet(np.ones(rows))
    answers /= np.sqrt(weight @ (answers**2).sum(axis=0))
    lesson = teaching.Lesson(lower, np.array([1 - upper, upper]), answers, weight)
    start = RNG.normal(size=12 + count * inputs)

    def parts(x):
        marks, W = x[:12], x[12:].reshape(count, inputs)
        Z = ((1 - upper) * marks[lower] + upper * marks[lower + 1]).T
        served = softmax(-((Z - W[:, None]) ** 2).sum(axis=2), axis=0) * weight
        mass = served.sum(axis=1, keepdims=True)
        errors = ((answers.T - (served @ answers.T / mass)[:, None]) ** 2).sum(axis=2)
        astray = W - served @ Z / mass
        return (served * errors).sum(), teaching._TYPICAL * mass * astray / (weight @ Z**2), astray

    by_marks, by_W = np.zeros(12), np.zeros((count, inputs))
    room, W = teaching.room_for(lesson, count), start[12:].reshape(count, inputs)
    cost = teaching.expected_error(lesson, start[:12], W, room, by_marks, by_W)
    error, pull, astray = parts(start)
    assert cost == pytest.approx(error + (pull * astray).sum())
    # The pull toward a prototype's rows takes those as given.
    slopes = np.r_[by_marks, (by_W - 2 * pull).ravel()]
    np.testing.assert_allclose(slopes, approx_fprime(start, lambda x: parts(x)[0]), atol=1e-6)
