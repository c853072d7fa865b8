import numpy as np
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression

from protolearn.auto.inputs.binning import Binning
from protolearn.auto.train.linear_models import linear_predictors, linear_scales
from protolearn.auto.train.problem import Problem
from protolearn.engine.chunks.rows import Rows
from tests.auto.train.problems import objective_of

RNG = np.random.default_rng(0)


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
