import numpy as np
import pytest

from protolearn import plot
from protolearn.plot.style import colour


def test_curves_lie_over_the_middle_of_their_rows_in_the_colour_of_their_class(ax, texts):
    positions, curves = np.array([400, 410]), np.array([[5.0, 15], [1, 2], [3, 4]])
    rows = [np.arange(11.0)[:, None] + [0, 10], curves[:0], curves[:0]]
    plot.curve_prototypes(
        positions, curves, rows, ["a", "_b", "c"], ax, unit="nm", colours=[2, 2, 0]
    )
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines], curves)
    assert [line.get_color() for line in ax.lines] == [colour(2), colour(2), colour(0)]
    assert [line.get_linestyle() for line in ax.lines] == ["-", "--", "-"]
    (band,) = ax.collections
    corners = np.unique(band.get_paths()[0].vertices, axis=0)
    assert corners.tolist() == [[400, 1], [400, 9], [410, 11], [410, 19]]
    assert [text.strip() for text in texts(ax.get_legend().texts)] == ["a", "_b", "c"]
    assert ax.get_xlabel() == "nm"


@pytest.mark.parametrize("is_signed, low, high", [(False, -4, 15), (True, -15, 15)])
def test_pictures_share_one_scale_four_in_a_row(ax, texts, is_signed, low, high):
    pictures = np.arange(-4.0, 16).reshape(5, 2, 2)
    plot.picture_grid(pictures, list("abcde"), ax, is_signed=is_signed)
    drawn = [image.get_array() for image in ax.images]
    np.testing.assert_allclose(drawn, (pictures - low) / (high - low))
    lefts = [image.get_extent()[0] for image in ax.images]
    assert lefts[4] == lefts[0] < lefts[1] < lefts[2] < lefts[3]
    assert texts(ax.texts) == list("abcde")
