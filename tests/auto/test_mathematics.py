"""The default models' formulas, each against something independent."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression

import protolearn as pl
from protolearn.auto.inputs.binning import Binning
from protolearn.auto.inputs.imputation import Imputer
from protolearn.auto.train.descent import Placed, Problem, Training
from protolearn.auto.train.linear_models import linear_predictors, linear_scales
from protolearn.auto.train.prior import Prior
from protolearn.engine.chunks.rows import Chunk, Rows
from protolearn.engine.loops.descent import assemble, gather, likelihood_sums
from protolearn.engine.loops.landmarks import (
    BATCH,
    PADDING,
    RadialBasis,
    descend_landmarks,
    room_for,
)
from protolearn.engine.loops.losses import Loss
from protolearn.targets.links import Link
from protolearn.targets.objectives import Deviance, LogLoss, SquaredError
from protolearn.targets.tempering import log_losses

RNG = np.random.default_rng(0)
X = np.column_stack([RNG.normal(size=300), RNG.lognormal(size=300), RNG.integers(3, size=300)])
X[::9, 0] = np.nan
GRID = Binning.of(X, np.array([0, 0, 3]))


def objective_of(n_classes):
    return LogLoss(n_classes) if n_classes else SquaredError(Link(False, 0, 0, 1, -np.inf, np.inf))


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


def test_linear_scales_are_discriminant_analysis_and_least_squares():
    A, y = RNG.normal(size=(600, 4)), np.arange(600) % 3
    A[:, 0] += y
    grid = Binning.of(A, np.zeros(4, int))

    def outputs(n_classes, target):
        objective, rows = objective_of(n_classes), Rows.of(A, target)
        scales = linear_scales(Problem(grid, (objective,), np.zeros(4), np.arange(4)), rows)
        (predictor,) = linear_predictors(scales, rows, [1e-9], objective)
        return predictor.outputs(predictor.scales.design(A))

    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(A, y).predict_proba(A)
    np.testing.assert_allclose(softmax(outputs(3, y), axis=1), expected, atol=1e-6)
    np.testing.assert_allclose(
        outputs(0, y * 1.0)[:, 0], LinearRegression().fit(A, y).predict(A), atol=1e-6
    )


def test_a_gap_is_filled_with_its_regression_on_the_other_columns():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(500, 3)) @ rng.normal(size=(3, 6)) + 0.1 * rng.normal(size=(500, 6))
    is_gap = np.tile([True, False, False, True, False, False], (500, 1))
    filled = np.where(is_gap, 0, z)
    Imputer.among(z).fill(filled, is_gap)
    others = z[:, ~is_gap[0]]
    expected = LinearRegression().fit(others, z).predict(others)
    np.testing.assert_allclose(filled, expected, atol=1e-9)
    assert Imputer.among(rng.normal(size=(500, 6))) is None


@pytest.fixture(scope="module")
def board():
    """A chequerboard, which needs several prototypes a class, or landmarks."""
    A = np.random.default_rng(2).uniform(-1, 1, (900, 3))
    return A, np.sin(5 * A[:, 0]) * np.sin(5 * A[:, 1])


def test_the_prototypes_as_shown_give_the_models_shares(board, patients):
    for A, y in ((board[0], board[1] > 0), patients()[:2]):
        model = pl.AutoLVQ(max_landmarks=0).fit(A, y)
        shares = softmax(model.biases_ - model.prototype_distances(A), axis=1)
        scores = np.log(shares @ (model.prototype_labels_[:, None] == model.classes_))
        tempered = model.predictor_.gain * scores + model.predictor_.offset
        np.testing.assert_allclose(softmax(tempered, axis=1), model.predict_proba(A), atol=1e-6)


@pytest.mark.parametrize("landmarks", [0, 1000])
def test_explanations_sum_to_the_answer(board, landmarks):
    A, value = board
    model = pl.AutoLVQ(max_landmarks=landmarks).fit(A, value > 0)
    why, logs = model.explain(A), np.sort(np.log(model.predict_proba(A)))
    assert len(model.prototypes_) > 2 and model.score(A, value > 0) > (0.85 if landmarks else 0.65)
    np.testing.assert_allclose(
        why.base + why.shares.sum(axis=1), logs[:, 1] - logs[:, 0], atol=1e-6
    )
    model = pl.AutoLVQRegressor(max_landmarks=landmarks).fit(A, np.exp(value))
    why = model.explain(A)
    np.testing.assert_allclose(why.base + why.shares.sum(axis=1), model.predict(A), atol=1e-6)
    assert model.relevances_[2] < 0.02


def test_the_determined_parameters_are_ridge_regressions_degrees_of_freedom():
    prior = Prior.of(GRID, np.array([0, 1]), is_number=True, is_additive=False, pace_of_values=0.3)
    count, free = len(prior.kind), prior.pace > 0
    lengths = np.random.default_rng(0).lognormal(size=count)
    design = np.diag(lengths)[:, free]  # orthogonal columns, and noise of variance 1
    precision = np.diag(1 / prior.variance[prior.group][free])
    hat = design @ np.linalg.solve(design.T @ design + precision, design.T)
    np.testing.assert_allclose(prior.determined(lengths**2), np.diag(hat))


def test_values_that_differ_only_by_rounding_share_a_knot():
    hours = np.arange(19000 * 24, 19030 * 24) / 24
    columns = np.sin(2 * np.pi * hours), 1.7e9 + np.arange(720) / 720, np.geomspace(1e-12, 1, 720)
    grid = Binning.of(np.column_stack(columns), np.zeros(3, int))
    assert np.diff(grid.knots[0, : grid.segments[0] + 1]).min() > 0.03
    assert grid.segments[1:].min() >= 15
