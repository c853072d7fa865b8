import numpy as np

from protolearn.auto.explain.listed_values import corners, round_values


def test_round_values_reach_over_the_range():
    assert round_values(0.13, 0.92, count=5).tolist() == [0, 0.2, 0.4, 0.6, 0.8, 1]


def test_only_the_ends_and_the_bend_of_a_broken_line_are_listed():
    x = np.arange(101.0)
    y = np.maximum(x - 40, 0)[:, None]
    assert x[corners(x, y, tolerance=0.1)].tolist() == [0, 40, 100]
