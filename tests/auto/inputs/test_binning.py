import numpy as np

from protolearn.auto.inputs.binning import Binning


def test_values_that_differ_only_by_rounding_share_a_knot():
    hours = np.arange(19000 * 24, 19030 * 24) / 24
    columns = np.sin(2 * np.pi * hours), 1.7e9 + np.arange(720) / 720, np.geomspace(1e-12, 1, 720)
    grid = Binning.of(np.column_stack(columns), np.zeros(3, int))
    assert np.diff(grid.knots[0, : grid.segments[0] + 1]).min() > 0.03
    assert grid.segments[1:].min() >= 15
