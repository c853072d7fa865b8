"""A small table with a gap and a category, and objectives for it."""

import numpy as np

from protolearn.auto.inputs.binning import Binning
from protolearn.targets.links import Link
from protolearn.targets.objectives import LogLoss, SquaredError

RNG = np.random.default_rng(0)
X = np.column_stack([RNG.normal(size=300), RNG.lognormal(size=300), RNG.integers(3, size=300)])
X[::9, 0] = np.nan
GRID = Binning.of(X, np.array([0, 0, 3]))


def objective_of(n_classes):
    return LogLoss(n_classes) if n_classes else SquaredError(Link(False, 0, 0, 1, -np.inf, np.inf))
