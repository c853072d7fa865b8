import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import protolearn as pl
from protolearn import plot
from protolearn.plot.style import colour


def drawn(ax, class_number):
    """The sorted rows, and the prototypes, in the colour of that class."""
    rows, prototypes = (line for line in ax.lines if line.get_color() == colour(class_number))
    return np.unique(rows.get_xydata(), axis=0), prototypes.get_xydata()


def test_points_and_centres_have_the_colour_of_their_class(ax, texts):
    points, centres = [[0, 1], [2, 3], [4, 5]], [[7, 7], [8, 8]]
    plot.scatter(points, ["b", "a", "b"], centres, ["a", "b"], ax, classes=["b", "a"])
    assert [part.tolist() for part in drawn(ax, 0)] == [[[0, 1], [4, 5]], [[8, 8]]]
    assert [part.tolist() for part in drawn(ax, 1)] == [[[2, 3]], [[7, 7]]]
    assert texts(ax.get_legend().texts) == ["b", "a"]


def test_a_matrix_model_is_drawn_on_its_leading_eigenvectors(ax, wine, gmlvq):
    X, y = wine
    plot.projection(gmlvq, X, y, ax=ax)
    for c in range(3):
        rows, prototypes = drawn(ax, c)
        np.testing.assert_allclose(rows, np.unique(gmlvq.project(X[y == c])[:, :2], axis=0))
        np.testing.assert_allclose(prototypes, gmlvq.project(gmlvq.prototypes_)[[c], :2])
    assert ax.get_xlabel() == f"eigenvector 1 ({gmlvq.eigenvalues_[0]:.0%})"


@pytest.mark.parametrize("model", [pl.KMeans(3, scale=True), pl.GLVQ(max_iter=3)])
def test_a_model_without_relevances_is_drawn_on_principal_axes(ax, wine, model):
    X, y = wine
    plot.projection(model.fit(X, y), X, y, ax=ax)
    expected = PCA(2).fit_transform(scale(X))[y == 1]
    np.testing.assert_allclose(np.cov(drawn(ax, 1)[0].T) ** 2, np.cov(expected.T) ** 2, rtol=1e-5)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("principal axis 1", "principal axis 2")


def test_two_columns_are_drawn_as_they_are(ax, wine):
    X, y = wine[0][["hue", "proline"]], wine[1]
    model = pl.KMeans(3).fit(X)
    rows, prototypes = drawn(plot.projection(model, X, y, ax=ax), 2)
    np.testing.assert_array_equal(rows, np.unique(X[y == 2], axis=0))
    np.testing.assert_array_equal(prototypes, model.prototypes_[2:])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("hue", "proline")


def test_rows_on_few_spots_are_jittered_and_the_rarer_class_lies_on_top(ax):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(600, 2)).astype(float)
    y = np.where(X.sum(axis=1) + rng.normal(size=600) > 3.5, "a few", "most")
    plot.projection(pl.GLVQ().fit(X, y), X, y, ax=ax)
    most, few = (line.get_xydata() for line in ax.lines if len(line.get_xdata()) > 1)
    assert len(most) > len(few) and len(np.unique(most, axis=0)) == len(most)
    assert "jittered" in ax.get_xlabel()
