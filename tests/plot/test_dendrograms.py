import numpy as np
from matplotlib.colors import to_rgb
from scipy.cluster import hierarchy

from protolearn import plot
from protolearn.plot.style import GREY, colour

X = np.random.default_rng(0).normal(size=(8, 5))
TREE = hierarchy.linkage(X, "average")
LEAVES = hierarchy.leaves_list(TREE)
LABELS = hierarchy.fcluster(TREE, 2, "maxclust") - 1
NAMES = np.array(list("abcdefgh"))


def test_a_tree_has_the_branches_that_scipy_draws(ax, texts):
    plot.dendrogram(TREE, names=NAMES, ax=ax)
    theirs = hierarchy.dendrogram(TREE, no_plot=True)
    branches = np.dstack([(np.array(theirs["icoord"]) - 5) / 10, theirs["dcoord"]])
    by_height = branches[branches[:, 1, 1].argsort()]
    np.testing.assert_allclose(ax.collections[0].get_segments(), by_height)
    assert texts(ax.xaxis) == NAMES[LEAVES].tolist()


def test_a_cut_is_marked_and_each_cluster_has_its_colour(ax, texts):
    plot.dendrogram(TREE, LABELS, ax=ax)
    nodes = hierarchy.to_tree(TREE, rd=True)[1][len(X) : -1]
    expected = [*(colour(LABELS[node.pre_order()[0]]) for node in nodes), GREY]
    np.testing.assert_allclose(ax.collections[0].get_colors()[:, :3], list(map(to_rgb, expected)))
    assert TREE[-2, 2] < ax.lines[0].get_ydata()[0] < TREE[-1, 2]
    assert texts(ax.texts) == [str(label) for label in LABELS[LEAVES[[0, -1]]]]


def test_labels_that_are_no_cut_get_no_line(ax):
    assert not plot.dendrogram(TREE, LEAVES.argsort() % 2, ax=ax).lines


def test_a_tree_on_its_side_has_its_heights_across(ax, texts):
    plot.dendrogram(TREE, names=NAMES, sideways=True, ax=ax)
    np.testing.assert_allclose(np.array(ax.collections[0].get_segments())[:, 1, 0], TREE[:, 2])
    assert texts(ax.yaxis) == NAMES[LEAVES].tolist()


def test_a_heat_map_has_its_rows_in_the_order_of_their_tree(ax, texts):
    plot.heat_map(X, "vwxyz", LABELS, NAMES, ax, linkage=TREE, keep_order=True)
    cells, strip = (inset for inset in ax.child_axes if inset.images)
    np.testing.assert_array_equal(cells.images[0].get_array(), X[LEAVES])
    assert cells.images[0].norm.vcenter == 0
    assert texts(cells.xaxis) == list("vwxyz")
    assert texts(cells.yaxis) == NAMES[LEAVES].tolist()
    colours = [to_rgb(colour(label)) for label in LABELS[LEAVES]]
    np.testing.assert_allclose(strip.images[0].get_array()[:, 0], colours)


def test_without_a_tree_groups_stay_together_and_like_columns_meet(ax, texts):
    amounts = 10 + np.column_stack([X[:, 0], X[:, 1], 2 * X[:, 0], 2 * X[:, 1]])
    plot.heat_map(amounts, labels=np.arange(8) % 2, row_names=range(8), ax=ax)
    cells, strip = (inset for inset in ax.child_axes if inset.images)
    down, across = (np.array(texts(axis), int) for axis in (cells.yaxis, cells.xaxis))
    np.testing.assert_array_equal(cells.images[0].get_array(), amounts[np.ix_(down, across)])
    assert (down % 2).tolist() == [0, 0, 0, 0, 1, 1, 1, 1]
    assert across[0] % 2 == across[1] % 2
    assert cells.images[0].norm.vcenter == np.median(amounts)
    assert texts(strip.texts) == ["0", "1"]
