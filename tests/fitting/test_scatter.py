import numpy as np
import pytest
from numpy.testing import assert_allclose

from protolearn.fitting.scatter import Scatter


def test_scatter_gives_the_conditional_gaussian():
    rng = np.random.default_rng(0)
    scatter = Scatter.of(rng.normal(size=(400, 5)) @ rng.normal(size=(5, 5)), np.ones(400), 0)
    C = (np.eye(5) + scatter.axes @ scatter.axes.T) * np.outer(scatter.units, scatter.units)
    x = np.array([1, np.nan, -2, np.nan, 0.5])
    gap = np.isnan(x)
    solved = np.linalg.solve(C[np.ix_(~gap, ~gap)], x[~gap])
    found = scatter.matched(x[None, None], gap[None])
    assert found.squares[0, 0] == pytest.approx(x[~gap] @ solved)
    assert scatter.along(found.factors[0])[0, gap] == pytest.approx(C[np.ix_(gap, ~gap)] @ solved)


def test_a_few_strong_axes_give_the_covariance_despite_gaps():
    rng = np.random.default_rng(0)
    departures = rng.normal(size=(3000, 1)) * [1, 2, -1, 0] + rng.normal(size=(3000, 4))
    gappy = np.where(rng.random(departures.shape) < 0.05, np.nan, departures)
    scatter = Scatter.of(gappy, np.ones(3000), 0)
    C = (np.eye(4) + scatter.axes @ scatter.axes.T) * np.outer(scatter.units, scatter.units)
    assert_allclose(C, np.cov(departures.T), atol=0.15)
