import numpy as np
import pytest
from sklearn.datasets import make_blobs

import protolearn as pl
from protolearn import plot
from protolearn.plot.style import colour

X = make_blobs(60, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)[0]


@pytest.fixture(scope="module")
def chosen():
    return pl.choose_k(X, max_k=4)


@pytest.mark.parametrize("measure", ["error", "silhouette", "gap", "bic", "stability"])
def test_each_measure_is_drawn_against_k_with_the_choice_marked(ax, chosen, measure):
    curve, mark = plot.choice(chosen, measure, ax).lines
    np.testing.assert_array_equal(curve.get_xydata().T, [chosen.ks, getattr(chosen, measure)])
    assert list(mark.get_xdata()) == [3, 3]
    assert measure in ax.get_ylabel().lower()
    assert ax.containers[0].has_yerr == (measure == "gap")


def test_merits_are_drawn_against_the_number_of_groups(ax):
    findings = pl.AutoVQ().fit(X).findings_
    curve, mark = plot.merits(findings, 3, ax).lines
    assert dict(curve.get_xydata().tolist()) == findings.merits
    assert list(mark.get_xdata()) == [3, 3]


def test_profiles_are_the_centres_in_deviations_on_the_columns_where_they_differ(ax, texts):
    rows = np.random.default_rng(0).normal(5, 2, (50, 30))
    centres = rows[:3].copy()
    centres[:, :5] = 5
    plot.profiles(centres, rows, [f"c{j}" for j in range(30)], ax, noun="group")
    expected = ((centres - rows.mean(axis=0)) / rows.std(axis=0))[:, 5:]
    np.testing.assert_allclose(ax.images[0].get_array(), expected.T)
    assert texts(ax.yaxis) == [f"c{j}" for j in range(5, 30)]
    assert ax.get_xlabel() == "group\nthe 25 most telling of 30 columns"


def test_curves_keep_their_units_and_their_cluster_s_colour(ax):
    plot.curves([[1, 2], [30, 40]], [400, 410], ax)
    drawn = [line.get_xydata().tolist() for line in ax.lines]
    assert drawn == [[[400, 1], [410, 2]], [[400, 30], [410, 40]]]
    assert [line.get_color() for line in ax.lines] == [colour(0), colour(1)]


def test_shares_stand_by_their_label_with_their_median(ax, texts):
    shares, labels = np.array([0.1, 0.7, 0.2, 0.6, 0.9]), np.array([0, 1, 0, 0, 1])
    plot.sample_shares(shares, labels, ["well", "ill"], ax)
    assert [line.get_ydata().tolist() for line in ax.lines] == [[0.1, 0.2, 0.6], [0.7, 0.9]]
    assert [set(line.get_xdata().round()) for line in ax.lines] == [{0}, {1}]
    assert [bar.get_segments()[0][0, 1] for bar in ax.collections] == pytest.approx([0.2, 0.8])
    assert texts(ax.xaxis) == ["well", "ill"]


def test_shares_against_a_number_are_plain_points(ax):
    plot.sample_shares(np.array([0.1, 0.7]), np.array([35, 61]), ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[35, 0.1], [61, 0.7]]
