import numpy as np
import pytest

import protolearn as pl
from protolearn.engine.chunks.rows import Chunk
from protolearn.engine.loops.landmarks import (
    BATCH,
    PADDING,
    RadialBasis,
    descend_landmarks,
    room_for,
)
from protolearn.engine.loops.losses import Loss
from protolearn.targets.tempering import log_losses


@pytest.mark.parametrize("outputs", [1, 3])
def test_the_landmarks_descend_along_the_gradient_of_their_loss(outputs):
    rng, inputs = np.random.default_rng(0), 4
    E, start = rng.normal(size=(BATCH, inputs)), rng.normal(size=(BATCH, outputs))
    y = rng.integers(outputs, size=BATCH) if outputs > 1 else rng.normal(size=BATCH)
    weight, ceilings = rng.uniform(0.5, 2, BATCH), np.array([np.inf, 0.7, np.inf, 1])
    x, points = rng.normal(0, 0.3, (inputs + outputs, PADDING)), rng.normal(size=(inputs, PADDING))

    def loss(x):
        apart = np.minimum(np.abs(E[:, :, None] - points), ceilings[:, None])
        found = start + np.exp(-(apart * np.exp(x[:inputs])).sum(axis=1)) @ x[inputs:].T
        losses = log_losses(found, y) if outputs > 1 else (found[:, 0] - y) ** 2 / 2
        return weight @ losses / BATCH

    def single(*arrays):
        return [array.astype(np.float32) for array in arrays]

    basis = RadialBasis(
        *single(x, points, ceilings, x, np.zeros(len(x)), np.ones(len(x))), Loss(), np.inf
    )
    room, chunk = room_for(basis), Chunk(*single(E, y, weight))
    descend_landmarks(chunk, *single(start), np.arange(BATCH), np.array([0.01]), basis, room)
    for step in rng.normal(0, 1e-5, (5, *x.shape)):
        expected = (loss(x + step) - loss(x - step)) / 2
        assert (room.gradient * step).sum() == pytest.approx(expected, rel=1e-3)
    assert loss(basis.x) < loss(x)


def test_skewed_errors_leave_the_mean_answer_at_that_of_the_rows():
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (2000, 3))
    y = 2 * np.sin(2 * X[:, 0]) * np.sin(2 * X[:, 1]) + X[:, 2] + 5 * (rng.random(2000) < 0.1)
    model = pl.AutoLVQRegressor(form="local").fit(X, y)
    assert model.chosen_.n_landmarks > 0
    assert model.predict(X).mean() == pytest.approx(y.mean(), abs=0.01)
