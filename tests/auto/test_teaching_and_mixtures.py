import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import logsumexp, softmax

from protolearn.engine.loops import teaching
from protolearn.engine.loops.mixtures import Classes, mixture_loss
from protolearn.engine.loops.scales import BLOCK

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


@pytest.mark.parametrize("owners", [[0, 0, 0, 0, 0], [0, 0, 1, 2, 2]])
def test_the_loss_of_a_mixture_and_its_gradient(owners):
    labels, rows, rank = np.array([0, 0, 1, 2, 2]), 2 * BLOCK, 3
    y, weight = RNG.integers(3, size=rows), RNG.random(rows)
    shapes = (max(owners) + 1, rank, rows), (5, rank), (5,)
    start = [RNG.normal(size=shape).astype(np.float32) for shape in shapes]

    def loss(projected, centres, bias):
        seen = projected[owners]
        scores = bias[:, None] + (seen * (centres[:, :, None] - seen / 2)).sum(axis=1)
        return weight @ (logsumexp(scores, axis=0) - logsumexp(scores, 0, labels[:, None] == y))

    edges = np.searchsorted(owners, np.arange(max(owners) + 2))
    classes = Classes(np.float32(labels), edges, np.float32(y), np.float32(weight))
    slopes = [start[0].copy(), *map(np.zeros_like, start[1:])]
    room = np.empty((5, BLOCK), np.float32)
    found = mixture_loss(slopes[0], *start[1:], classes, room, *slopes[1:])
    assert found == pytest.approx(loss(*start), rel=1e-5)
    for moved, slope in enumerate(slopes):
        step = 1e-5 * RNG.normal(size=slope.shape)
        up, down = (
            loss(*(part + sign * step if j == moved else part for j, part in enumerate(start)))
            for sign in (1, -1)
        )
        assert (slope * step).sum() == pytest.approx((up - down) / 2, rel=1e-3)
