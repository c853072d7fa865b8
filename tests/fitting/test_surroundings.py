import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from protolearn.engine.chunks.rows import Rows
from protolearn.fitting.surroundings import Own, Sites, Standard, Surroundings


def test_a_stretch_gives_the_departure_from_the_mean_of_the_other_rows():
    x = np.array([1.0, 2, 4, 9])
    own = Own(np.zeros(4, int), np.full(4, 0.25))
    stretch = own.stretch(np.tile([0, 1], (4, 1)))
    assert_allclose(
        (x - x.mean()) * stretch[:, 0], [x[i] - np.delete(x, i).mean() for i in range(4)]
    )
    assert_array_equal(stretch[:, 1], 1)


def test_a_prototype_with_a_stray_row_is_not_occupied_unless_all_are_small():
    assert Sites(np.array([500.0, 1, 0, 5]), None).occupied.tolist() == [0, 3]
    assert Sites(np.array([2.0, 1, 0]), None).occupied.tolist() == [0, 1]


def test_about_one_prototype_a_gap_gets_its_regression_within_the_inner_range():
    X = np.random.default_rng(0).multivariate_normal([5, -2], [[1, 1.6], [1.6, 4]], 1000)
    sites = Sites(np.array([1000.0]), X.mean(axis=0)[None])
    own = Own(np.zeros(1000, int), np.full(1000, 0.001))
    surroundings = Surroundings.of(sites, Rows.of(X), own, Standard.of(X, sites.points, None))
    filled = surroundings.filled(sites, np.array([[4, np.nan], [6, np.nan], [99, np.nan]]))
    line = np.polyfit(X[:, 0], X[:, 1], 1)
    assert_allclose(filled[:2, 1], np.polyval(line, [4, 6]), atol=0.05)
    assert filled[2, 1] == pytest.approx(np.sort(X[:, 1])[-5])
