"""Trees of rows, and heat maps in their order."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import TwoSlopeNorm, to_rgb
from numpy.typing import ArrayLike

from ..cluster import trees
from ..cluster.hierarchy import Agglomerative
from ..engine import Array
from ..engine.thinning import thinned
from ..fitting.inputs import Tabular
from .style import (
    GREY,
    axes,
    colour,
    name_ticks,
    plain,
)
from .user_data import ColumnNames, matrix_and_names, numbered

_MOST_MARKED = 32  # clusters, whose names fit along a tree
_MOST_LEAVES_NAMED = 60  # their names fit along a tree, when turned
_MOST_AS_LINES = 1500  # leaves; a larger tree is drawn as pixels, so that a page stays small
_MOST_STRIPES = 1500  # rows of a heat map; more would be thinner than a pixel
_MOST_ROWS_NAMED = 50  # their names fit down the side of a heat map
_MOST_COLUMNS_NAMED = 40  # and theirs along its foot
_MOST_GROUPS_NUMBERED = 40  # a group with a smaller share of the rows has no room for its number
_COLOURED = 0.98  # of the cells lie within the colours, so that a few far ones do not pale them
_MIXED = -1  # the label of a branch whose rows have several

# The parts of a heat map: left, bottom, width and height, in shares of its axes.
_CELLS = 0.18, 0, 0.76, 0.87
_ROW_TREE = 0, 0, 0.15, 0.87
_COLUMN_TREE = 0.18, 0.88, 0.76, 0.12
_GROUP_STRIP = 0.155, 0, 0.02, 0.87
_SCALE = 0.0, 0.95, 0.14, 0.02


def _branches(linkage: Array, labels: ArrayLike | None) -> tuple[Array, list[str]]:
    """Four corners for each merge, and the colour of the label that all its rows share."""
    n = len(linkage) + 1
    height = np.r_[np.zeros(n), linkage[:, 2]]
    x = np.zeros(len(height))
    x[trees.leaves(linkage)] = np.arange(n)
    label = np.full(len(height), _MIXED)
    if labels is not None:
        label[:n] = _colour_numbers(labels)
    left, right = linkage[:, :2].astype(int).T
    for node, (i, j) in enumerate(zip(left, right), start=n):
        x[node] = (x[i] + x[j]) / 2
        if label[i] == label[j]:
            label[node] = label[i]
    corners = np.array(
        [
            [x[left], height[left]],
            [x[left], height[n:]],
            [x[right], height[n:]],
            [x[right], height[right]],
        ]
    )
    colours = [GREY if j < 0 else colour(j) for j in label[n:]]
    return corners.transpose(2, 0, 1), colours


def _mark_cut(ax: Axes, linkage: Array, labels: Array) -> None:
    """Where the `labels` are a cut of the tree: its height, and each cluster's name on it."""
    ordered = labels[trees.leaves(linkage)]
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    count = len(starts)
    if count != len(np.unique(labels)) or not 1 < count < len(labels):
        return
    heights = np.r_[0, np.sort(linkage[:, 2])]
    cut = (heights[-count] + heights[1 - count]) / 2
    ax.axhline(cut, ls="--", lw=0.8, color="black")
    box = {"facecolor": "white", "lw": 0, "pad": 1}
    last_named = -np.inf
    for start, stop in zip(starts, [*starts[1:], len(labels)]):
        middle = (start + stop - 1) / 2
        if middle - last_named > len(labels) / _MOST_MARKED:
            ax.text(middle, cut, plain(ordered[start]), ha="center", va="bottom", bbox=box)
            last_named = middle


def dendrogram(
    linkage: Array,
    labels: ArrayLike | None = None,
    names: ColumnNames = None,
    sideways: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """A tree of any depth, coloured by `labels`. Up to 60 leaves are named.

    Parameters
    ----------
    linkage : ndarray of shape (leaves − 1, 4)
        The tree, in SciPy's layout.
    labels : array-like of shape (leaves,), optional
        Each leaf's cluster.
    names : sequence of str, optional
        The leaves' names.
    sideways : bool, default=False
        Whether the leaves run down the side.
    """
    ax = axes(ax)
    n = len(linkage) + 1
    corners, colours = _branches(linkage, labels)
    if sideways:
        corners = corners[..., ::-1]
    lines = LineCollection(list(corners), colors=colours, lw=0.8, rasterized=n > _MOST_AS_LINES)
    ax.add_collection(lines)
    top = 1.03 * linkage[:, 2].max(initial=0) or 1
    if sideways:
        ax.set(ylim=(n - 0.5, -0.5), xlim=(top, 0), yticks=[], xlabel="height")
    else:
        ax.set(xlim=(-0.5, n - 0.5), ylim=(0, top), xticks=[], ylabel="height")
    if labels is not None and not sideways:
        _mark_cut(ax, linkage, np.asarray(labels))
    if names is not None and n <= _MOST_LEAVES_NAMED:
        leaves = np.array(list(names), object)[trees.leaves(linkage)]
        name_ticks(ax.yaxis if sideways else ax.xaxis, leaves.tolist(), _MOST_LEAVES_NAMED)
    return ax


def _colour_numbers(labels: ArrayLike) -> Array:
    """Cluster numbers as they are, and any other labels numbered."""
    values = np.asarray(labels)
    return values if values.dtype.kind in "iu" else numbered(labels)[1]


def _correlation_tree(X: Array) -> Array:
    return Agglomerative(1, linkage="average", distance="correlation").fit(X).linkage_


def heat_map(
    X: Tabular,
    names: ColumnNames = None,
    labels: ArrayLike | None = None,
    row_names: ColumnNames = None,
    ax: Axes | None = None,
    *,
    linkage: Array | None = None,
    keep_order: bool = False,
    names_all: bool = False,
) -> Axes:
    """All cells as colours, with like rows and like columns side by side. Gaps are grey.

    Parameters
    ----------
    row_names : sequence, optional
        Shown for up to 50 rows.
    labels : array-like, optional
        Each row's group, shown in a strip at the side. The rows of a group stay together.
    linkage : ndarray, optional
        A tree of the rows, such as the `linkage_` that was cut into `labels`; the rows are in its
        order. By default, rows and columns are ordered by average linkage under the correlation
        distance.
    keep_order : bool, default=False
        Whether the columns stay in their order, as time points should.
    names_all : bool, default=False
        Whether each column is named, even of more than 40.
    """
    ax = axes(ax)
    ax.set_axis_off()
    X, names = matrix_and_names(X, names)
    groups = None if labels is None else _colour_numbers(labels)
    row_tree = _correlation_tree(X) if linkage is None else linkage
    down = trees.leaves(row_tree)
    if linkage is None and groups is not None:
        down = down[np.argsort(groups[down], kind="stable")]
    else:
        dendrogram(row_tree, groups, sideways=True, ax=ax.inset_axes(_ROW_TREE)).set_axis_off()
    down = thinned(down, _MOST_STRIPES)
    if keep_order:
        across = np.arange(X.shape[1])
    else:
        column_tree = _correlation_tree(X.T)
        across = trees.leaves(column_tree)
        dendrogram(column_tree, ax=ax.inset_axes(_COLUMN_TREE)).set_axis_off()

    cells = X[np.ix_(down, across)]
    main = ax.inset_axes(_CELLS, facecolor=GREY)
    image = main.imshow(cells, "RdBu_r", norm=_scale_of(cells), aspect="auto", interpolation="none")
    most_named = len(across) if names_all else _MOST_COLUMNS_NAMED
    name_ticks(main.xaxis, [names[j] for j in across], most_named)
    main.set_yticks([])
    if row_names is not None and len(X) <= _MOST_ROWS_NAMED:
        main.yaxis.tick_right()
        name_ticks(main.yaxis, np.array(list(row_names), object)[down].tolist(), _MOST_ROWS_NAMED)
    ax.figure.colorbar(image, cax=ax.inset_axes(_SCALE), orientation="horizontal")
    if groups is not None:
        _group_strip(ax.inset_axes(_GROUP_STRIP), groups[down], with_numbers=linkage is None)
    return ax


def _scale_of(cells: Array) -> TwoSlopeNorm:
    """White is 0 where there are negative cells, and else the median."""
    middle = 0 if np.nanmin(cells) < 0 else np.nanmedian(cells)
    reach = np.nanquantile(np.abs(cells - middle), _COLOURED) or 1
    below = reach if middle == 0 else min(reach, middle)  # no scale of amounts goes below 0
    return TwoSlopeNorm(middle, middle - below, middle + reach)


def _group_strip(strip: Axes, groups: Array, *, with_numbers: bool) -> None:
    """The colour of each row's group, from the top down."""
    strip.imshow([[to_rgb(colour(j))] for j in groups], aspect="auto", interpolation="none")
    strip.set_axis_off()
    if not with_numbers:
        return
    for j in np.unique(groups):
        members = np.flatnonzero(groups == j)
        if len(members) > len(groups) / _MOST_GROUPS_NUMBERED:
            strip.text(-0.8, members.mean(), str(j), ha="right", va="center")
