import numpy as np

from protolearn.auto.train.prior import Prior
from tests.auto.train.problems import GRID


def test_the_determined_parameters_are_ridge_regressions_degrees_of_freedom():
    prior = Prior.of(GRID, np.array([0, 1]), is_number=True, is_additive=False, pace_of_values=0.3)
    count, free = len(prior.kind), prior.pace > 0
    lengths = np.random.default_rng(0).lognormal(size=count)
    design = np.diag(lengths)[:, free]  # orthogonal columns, and noise of variance 1
    precision = np.diag(1 / prior.variance[prior.group][free])
    hat = design @ np.linalg.solve(design.T @ design + precision, design.T)
    np.testing.assert_allclose(prior.determined(lengths**2), np.diag(hat))
