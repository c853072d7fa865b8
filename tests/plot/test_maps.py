import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_blobs

import protolearn as pl
from protolearn import plot
from protolearn.plot.maps import borders, numbered_places, outlines
from protolearn.plot.style import colour, region_colour


@pytest.fixture(scope="module")
def som():
    X = make_blobs(120, centers=[[0, 0], [20, 5]], random_state=0)[0]
    return pl.SOM((4, 5)).fit(pd.DataFrame(X, columns=["mass", "height"]))


def faces(ax):
    return ax.collections[0].get_facecolor()[:, :3]


def test_each_unit_is_a_cell_at_its_place_with_its_value(ax, som):
    cells = plot.units(som, np.arange(20), "age", ax=ax).collections[0]
    middles = [path.vertices[:-1].mean(axis=0) for path in cells.get_paths()]
    np.testing.assert_allclose(middles, som.lattice_.positions, atol=1e-12)
    np.testing.assert_array_equal(cells.get_array(), np.arange(20))
    assert cells.colorbar.ax.get_ylabel() == "age"
    assert ax.yaxis_inverted()


def test_the_u_matrix_is_the_model_s(ax, som):
    cells = plot.u_matrix(som, ax).collections[0]
    np.testing.assert_array_equal(cells.get_array(), som.u_matrix_.ravel())


def test_hits_are_shaded_and_counted(ax, texts, som):
    counts = plot.hits(som, ax).collections[0].get_array()
    np.testing.assert_array_equal(counts, som.hits_.ravel())
    assert texts(ax.texts) == [str(int(count)) for count in counts]
    assert ax.texts[counts.argmax()].get_color() == "white"
    assert ax.texts[counts.argmin()].get_color() == "black"


@pytest.mark.parametrize("column", ["height", 1])
def test_a_component_plane_is_a_column_of_the_prototypes(ax, som, column):
    cells = plot.component_plane(som, column, ax=ax).collections[0]
    np.testing.assert_array_equal(cells.get_array(), som.prototypes_[:, 1])
    assert ax.get_title() == "height"


def test_units_have_the_colour_of_their_label_or_are_pale(ax, texts, som):
    plot.labelled_map(som, ["oak", "elm", None, "oak"] * 5, ax=ax)
    expected = [colour(1), colour(0), "#eeeeee", colour(1)] * 5
    np.testing.assert_allclose(faces(ax), list(map(to_rgb, expected)))
    assert texts(ax.get_legend().texts) == ["elm", "oak"]


def test_labels_beyond_the_palette_are_marked(ax, som):
    plot.labelled_map(som, range(20), ax=ax)
    marks = [line.get_xydata()[0] for line in ax.lines]
    np.testing.assert_array_equal(marks, som.lattice_.positions[12:])


def test_regions_are_coloured_and_numbered_within(ax, som):
    plot.regions(som, ax)
    np.testing.assert_allclose(faces(ax), [to_rgb(region_colour(r)) for r in som.regions_])
    assert {int(text.get_text()) for text in ax.texts} == set(som.regions_) == {0, 1}
    for text in ax.texts:
        is_there = (som.lattice_.positions == text.get_position()).all(axis=1)
        assert som.regions_[is_there] == int(text.get_text())


def test_borders_are_the_sides_between_neighbours_of_different_regions(som):
    lattice, regions = som.lattice_, np.arange(20) // 7
    are_neighbours = np.isclose(squareform(pdist(lattice.positions)), 1)
    sides = borders(lattice, regions)
    assert len(sides) == (are_neighbours & (regions[:, None] < regions)).sum()
    to_corners = sides.reshape(-1, 1, 2) - outlines(lattice).reshape(-1, 2)
    assert np.linalg.norm(to_corners, axis=2).min(axis=1).max() < 1e-9


def test_a_region_in_two_patches_is_numbered_twice(som):
    regions = np.repeat([0, 1, 1, 0], 5)
    assert sorted(region for region, _, _ in numbered_places(som.lattice_, regions)) == [0, 0, 1]
