import numpy as np
import pytest

import protolearn as pl
from protolearn import plot
from protolearn.lvq.sparsity import RelevancePath
from protolearn.plot.style import colour

POSITIONS = 400 + 10 * np.arange(13)


def test_prototypes_are_in_deviations_on_the_most_relevant_columns_first(ax, texts, wine, gmlvq):
    X, _ = wine
    plot.prototypes(gmlvq, X, ax=ax)
    order = np.argsort(-gmlvq.relevances_)
    Z = (gmlvq.prototypes_ - X.mean().to_numpy()) / X.std(ddof=0).to_numpy()
    np.testing.assert_allclose([line.get_xdata() for line in ax.lines[:3]], Z[:, order])
    assert [line.get_color() for line in ax.lines[:3]] == [colour(c) for c in range(3)]
    assert texts(ax.yaxis)[:3] == X.columns[order[:3]].tolist()
    assert texts(ax.get_legend().texts) == ["0", "1", "2"]


def test_prototypes_along_a_curve_keep_their_units(ax, wine, gmlvq):
    plot.prototypes(gmlvq, wine[0], positions=POSITIONS, ax=ax)
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines], gmlvq.prototypes_)
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), POSITIONS)


def test_relevances_are_sorted_bars_with_the_range_of_the_folds(ax, texts, gmlvq):
    values, names = gmlvq.relevances_, np.array(list("abcdefghijklm"))
    plot.relevances(gmlvq, names, folds=[2 * values, values / 2], ax=ax)
    order = np.argsort(-values)
    np.testing.assert_allclose([bar.get_width() for bar in ax.patches], values[order])
    ranges = np.array(ax.collections[0].get_segments())[:, :, 0]
    np.testing.assert_allclose(ranges, np.outer(values[order], [0.5, 2]))
    assert texts(ax.yaxis) == names[order].tolist()
    assert ax.get_xlabel() == "relevance"


def test_relevances_along_a_curve_keep_their_order(ax, gmlvq):
    (line,) = plot.relevances(gmlvq, positions=POSITIONS, ax=ax).lines
    np.testing.assert_array_equal(line.get_data(), [POSITIONS, gmlvq.relevances_])


def test_of_many_relevances_the_label_says_what_is_shown(ax):
    X = np.random.default_rng(0).normal(size=(40, 25))
    model = pl.GRLVQ(max_iter=3).fit(X, X[:, 0] > 0)
    share = np.sort(model.relevances_)[-20:].sum()
    assert len(plot.relevances(model, ax=ax).patches) == 20
    assert ax.get_xlabel() == f"relevance\n(20 of 25 columns, {share:.0%} of it)"


def test_local_relevances_have_a_column_for_each_class(ax, texts, wine):
    model = pl.LocalGMLVQ(max_iter=3).fit(*wine)
    plot.local_relevances(model, ax=ax)
    order = np.argsort(-model.local_relevances_.max(axis=0))
    np.testing.assert_array_equal(ax.images[0].get_array(), model.local_relevances_[:, order].T)
    assert texts(ax.xaxis) == ["0", "1", "2"]


def test_the_matrix_is_sorted_by_relevance_and_white_at_zero(ax, texts, wine, gmlvq):
    (image,) = plot.relevance_matrix(gmlvq, ax=ax).images
    order = np.argsort(-gmlvq.relevances_)
    np.testing.assert_allclose(image.get_array(), gmlvq.relevance_matrix_[np.ix_(order, order)])
    assert image.norm(0) == 0.5
    assert texts(ax.xaxis) == texts(ax.yaxis)
    assert texts(ax.xaxis)[0] == wine[0].columns[order[0]]


def test_the_matrix_of_a_curve_is_whole_and_named_by_positions(ax, texts, gmlvq):
    (image,) = plot.relevance_matrix(gmlvq, positions=POSITIONS, ax=ax).images
    np.testing.assert_allclose(image.get_array(), gmlvq.relevance_matrix_)
    assert texts(ax.xaxis) == ["400", "430", "460", "490", "520"]


def test_the_bars_are_the_eigenvalues_of_the_matrix(ax, gmlvq):
    heights = [bar.get_height() for bar in plot.eigenvalues(gmlvq, ax).patches]
    expected = np.linalg.eigvalsh(gmlvq.relevance_matrix_)[::-1]
    np.testing.assert_allclose(heights, expected[: len(heights)], atol=1e-12)
    assert sum(heights) == pytest.approx(1)


def test_a_path_has_the_accuracy_against_the_columns_kept(ax):
    path = RelevancePath(
        sparsity=np.array([0, 0.1]),
        accuracy=np.array([0.75, 0.5]),
        error=np.array([0.125, 0.25]),
        n_features=np.array([9, 2]),
        kept=np.ones((2, 9)),
    )
    plot.relevance_path(path, ax)
    assert ax.lines[0].get_xydata().tolist() == [[9, 0.75], [2, 0.5]]
    bars = np.array(ax.collections[0].get_segments())[:, :, 1]
    assert bars.tolist() == [[0.625, 0.875], [0.25, 0.75]]


def test_a_gram_matrix_is_in_shares_of_its_mean_diagonal(ax):
    plot.gram_matrix(np.array([[10.0, -2], [-2, 30]]), ax)
    assert ax.images[0].get_array().tolist() == [[0.5, 0.1], [0.1, 1.5]]
    assert ax.get_xlabel() == "the diagonal is 10.0 times the rest"
