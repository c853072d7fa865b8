from dataclasses import replace

import numpy as np
import pytest

from protolearn.auto.train.descent import Training
from protolearn.auto.train.problem import Placed, Problem
from protolearn.engine.chunks.rows import Rows
from protolearn.engine.loops.descent import assemble, gather, likelihood_sums
from protolearn.targets.objectives import Deviance
from protolearn.targets.tempering import log_losses
from tests.auto.train.problems import GRID, X, objective_of


def training_of(objective, rows, rng):
    problem = Problem(GRID, (objective,), np.zeros(3, int), np.arange(3))
    return Training(Placed(problem, rows), 2, rng, objective)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_kernel_has_the_predictors_loss_and_its_gradient(n_classes):
    rng = np.random.default_rng(1)
    y = rng.integers(n_classes, size=300) if n_classes else rng.normal(size=300)
    rows, objective = Rows.of(X, y, rng.uniform(0.5, 2, 300)), objective_of(n_classes)
    training = training_of(objective, rows, rng)
    start = rng.normal(0, 0.2, len(training.x)).astype(np.float32)

    def loss(x):
        training.x = x
        predictor = training.predictor()
        outputs = predictor.outputs(predictor.scales.design(X))
        return rows.weight @ (log_losses(outputs, y) if n_classes else (outputs[:, 0] - y) ** 2 / 2)

    assemble(start, training.layout, training.network)
    value, *slopes = replace(rows, X=training.placed.places).sum(likelihood_sums, training.network)
    gradient = np.zeros_like(start)
    gather(*(s.astype(np.float32) for s in slopes), training.layout, training.network, gradient)
    assert value == pytest.approx(loss(start), rel=1e-4)
    for _ in range(6):
        step = rng.normal(0, 1e-3, len(start)).astype(np.float32)
        assert gradient @ step == pytest.approx(
            (loss(start + step) - loss(start - step)) / 2, rel=0.02, abs=2e-4
        )


def test_a_rate_near_zero_leaves_the_squared_gradient_finite():
    rng, rows = np.random.default_rng(1), Rows.of(X, X[:, 1])
    objective = Deviance.of(rows, 1.5, 1.5)
    training = training_of(objective, rows, rng)
    training.x = rng.normal(0, 50, len(training.x)).astype(np.float32)
    predictor = training.predictor()
    assert predictor.outputs(predictor.scales.design(X)).min() < -200
    assemble(training.x, training.layout, training.network)
    _, *slopes = replace(rows, X=training.placed.places).sum(likelihood_sums, training.network)
    assert all(np.abs(slope).max() < np.finfo(np.float32).max ** 0.5 for slope in slopes)
