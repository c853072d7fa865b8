from dataclasses import replace

import numpy as np
import pytest

from protolearn import dynamics, plot
from protolearn.plot.style import colour

MODEL = dynamics.TwoGaussians()


@pytest.fixture(scope="module")
def curve():
    return dynamics.solve("lvq1", MODEL, until=2, points=5)


@pytest.fixture(scope="module")
def runs():
    return dynamics.simulate("lvq1", MODEL, until=2, dimension=10, runs=3, points=3)


def test_theory_is_a_line_and_its_simulation_points_of_that_colour(ax, texts, curve, runs):
    plot.learning_curves({"LVQ1": curve}, {"LVQ1": runs}, MODEL, ax)
    theory, simulation, best = ax.lines
    np.testing.assert_array_equal(theory.get_data(), [curve.alpha, curve.error])
    np.testing.assert_array_equal(simulation.get_data(), [runs.alpha, runs.error])
    assert theory.get_color() == simulation.get_color()
    assert set(best.get_ydata()) == {MODEL.best_linear_error}
    assert texts(ax.get_legend().texts) == ["LVQ1", "best linear"]


def test_a_curve_that_diverges_says_so(ax, curve):
    plot.learning_curves({"wild": replace(curve, diverged=True)}, ax=ax)
    assert ax.lines[0].get_label() == "wild (diverges)"


@pytest.mark.parametrize(
    "which, entries",
    [
        ("R", {"R++": (0, 0), "R+−": (0, 1), "R−+": (1, 0), "R−−": (1, 1)}),
        ("Q", {"Q++": (0, 0), "Q+−": (0, 1), "Q−−": (1, 1)}),
    ],
)
def test_each_order_parameter_is_drawn_once(ax, texts, curve, runs, which, entries):
    plot.order_parameters(curve, which, runs, ax)
    assert texts(ax.get_legend().texts) == list(entries)
    for (s, t), theory, simulation in zip(entries.values(), ax.lines[::2], ax.lines[1::2]):
        np.testing.assert_array_equal(theory.get_ydata(), getattr(curve, which)[:, s, t])
        np.testing.assert_array_equal(simulation.get_ydata(), getattr(runs, which)[:, s, t])


def test_paths_are_the_overlaps_with_the_centres(ax, curve):
    lines = plot.paths(curve, MODEL, ax).lines
    for s, (path, centre) in enumerate(zip(lines[:2], lines[2:])):
        np.testing.assert_array_equal(path.get_xydata(), curve.R[:, s])
        np.testing.assert_array_equal(centre.get_xydata()[0], np.eye(2)[s] * MODEL.clusters[1])
        assert path.get_color() == centre.get_color() == colour(s)
