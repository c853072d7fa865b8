import numpy as np
import pytest
from scipy.special import logsumexp

from protolearn.engine.loops.mixtures import Classes, mixture_loss
from protolearn.engine.loops.scales import BLOCK

RNG = np.random.default_rng(0)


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
