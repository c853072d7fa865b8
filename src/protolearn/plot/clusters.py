"""Groups and trees."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import TwoSlopeNorm, to_rgb
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ..cluster import trees
from ..cluster.group_count import Choice
from ..cluster.groups.search import Findings
from ..cluster.hierarchy import Agglomerative
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.thinning import thinned
from ..fitting.inputs import Tabular
from .arguments import ColumnNames, matrix_and_names, numbered
from .models import selection
from .spectra import curve_prototypes
from .style import (
    GREY,
    axes,
    colour,
    colour_bar,
    marker,
    name_ticks,
    percentages,
    plain,
)

_MOST_MARKED = 32  # clusters, whose names fit along a tree
_MOST_STRIPES = 1500  # rows of a heat map; of more, every few are drawn

MEASURES = {
    "error": "quantization error",
    "silhouette": "silhouette (higher is better)",
    "gap": "gap statistic (higher is better)",
    "bic": "BIC (lower is better)",
    "stability": "stability (higher is better)",
}


def choice(chosen: Choice, measure: str = "silhouette", ax: Axes | None = None) -> Axes:
    """One of `MEASURES` against K, from `choose_k`.

    Parameters
    ----------
    chosen : Choice
        From `choose_k`.
    measure : str, default="silhouette"
        Which measure is drawn.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    spread = chosen.gap_error if measure == "gap" else None
    return _against_k(chosen.ks, getattr(chosen, measure), spread, chosen.k, MEASURES[measure], ax)


def merits(findings: Findings, chosen: int, ax: Axes | None = None) -> Axes:
    """The merit of the best partition into each number of groups.

    Parameters
    ----------
    findings : Findings
        The `findings_` of `AutoVQ` or of a map.
    chosen : int
        The number that is marked.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ks, values = list(findings.merits), list(findings.merits.values())
    return _against_k(ks, values, None, chosen, "merit (higher is better)", ax)


def _against_k(
    ks: ArrayLike, values: ArrayLike, spread: Array | None, chosen: int, label: str, ax: Axes | None
) -> Axes:
    ax = axes(ax)
    ax.errorbar(ks, values, spread, fmt="o-", ms=3, color=colour(0))
    ax.axvline(chosen, color=GREY, ls=":")
    ax.set(xlabel="number of groups", ylabel=label)
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    return ax


def profiles(
    centres: Tabular,
    X: Tabular,
    names: ColumnNames = None,
    ax: Axes | None = None,
    *,
    noun: str = "cluster",
) -> Axes:
    """The centres on the columns where they differ most, in standard deviations of `X`.

    Parameters
    ----------
    centres : array-like or data frame of shape (clusters, columns)
        In the user's units.
    X : array-like or data frame of shape (rows, columns)
    names : sequence of str, optional
    ax : Axes, optional
    noun : str, default="cluster"
        What the legend calls a centre.

    Returns
    -------
    Axes
    """
    ax, (rows, names) = axes(ax), matrix_and_names(X, names)
    Z = Scaler.of(Rows.of(rows)).forward(matrix_and_names(centres)[0])
    order, top = np.sort(np.argsort(-Z.var(axis=0))[:25]), max(np.abs(Z).max(), 1)
    image = ax.imshow(
        Z[:, order].T, cmap="RdBu_r", vmin=-top, vmax=top, aspect="auto", interpolation="none"
    )
    colour_bar(ax, image, "standard deviations from the mean")
    name_ticks(ax.xaxis, range(len(Z)), 20)
    name_ticks(ax.yaxis, [names[j] for j in order])
    ax.set(xlabel=f"{noun}\n{selection(len(order), len(names), 'most telling')}".strip())
    return ax


def curves(centres: Tabular, positions: ArrayLike, ax: Axes | None = None) -> Axes:
    """The centres of spectra or series, in the user's units.

    Parameters
    ----------
    centres : array-like or data frame of shape (clusters, columns)
        In the user's units.
    positions : array-like of shape (columns,)
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    rows = matrix_and_names(centres)[0]
    names = list(map(str, range(len(rows))))
    return curve_prototypes(np.asarray(positions), rows, [rows[:0]] * len(rows), names, ax)


def _branches(linkage: Array, labels: ArrayLike | None) -> tuple[Array, list[str]]:
    """Four corners for each merge, and the colour of the label that all its rows share."""
    n = len(linkage) + 1
    x, height, label = (
        np.zeros(2 * n - 1),
        np.r_[np.zeros(n), linkage[:, 2]],
        np.full(2 * n - 1, -1),
    )
    x[trees.leaves(linkage)], label[:n] = (
        np.arange(n),
        0 if labels is None else _colour_numbers(labels),
    )
    a, b = linkage[:, :2].astype(int).T
    for node, i, j in zip(range(n, 2 * n - 1), a, b):
        x[node], label[node] = (x[i] + x[j]) / 2, label[i] if label[i] == label[j] else -1
    corners = np.array(
        [[x[a], height[a]], [x[a], height[n:]], [x[b], height[n:]], [x[b], height[b]]]
    )
    return corners.transpose(2, 0, 1), [
        GREY if j < 0 or labels is None else colour(j) for j in label[n:]
    ]


def _mark_cut(ax: Axes, linkage: Array, labels: Array) -> None:
    """Where the `labels` are a cut of the tree: its height, and each cluster's name on it."""
    ordered, heights = labels[trees.leaves(linkage)], np.r_[0, np.sort(linkage[:, 2])]
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    if len(starts) != len(np.unique(labels)) or not 1 < len(starts) < len(heights):
        return
    cut, last = heights[[-len(starts), 1 - len(starts)]].mean(), -np.inf
    ax.axhline(cut, ls="--", lw=0.8, color="black")
    for start, stop in zip(starts, [*starts[1:], len(labels)]):
        if (middle := (start + stop - 1) / 2) - last > len(labels) / _MOST_MARKED:
            box = {"facecolor": "white", "lw": 0, "pad": 1}
            ax.text(middle, cut, plain(ordered[start]), ha="center", va="bottom", bbox=box)
            last = middle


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
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax, (corners, colours), n = axes(ax), _branches(linkage, labels), len(linkage) + 1
    lines = LineCollection(
        list(corners[..., ::-1] if sideways else corners),
        colors=colours,
        lw=0.8,
        rasterized=n > 1500,
    )
    ax.add_collection(lines)
    top = 1.03 * linkage[:, 2].max(initial=0) or 1
    if sideways:
        ax.set(ylim=(n - 0.5, -0.5), xlim=(top, 0), yticks=[], xlabel="height")
    else:
        ax.set(xlim=(-0.5, n - 0.5), ylim=(0, top), xticks=[], ylabel="height")
    if labels is not None and not sideways:
        _mark_cut(ax, linkage, np.asarray(labels))
    if names is not None and n <= 60:
        leaves = np.array(list(names), object)[trees.leaves(linkage)]
        name_ticks(ax.yaxis if sideways else ax.xaxis, leaves.tolist(), 60)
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
    X : data frame or array
    names, row_names : sequence, optional
    labels : array-like, optional
        Each row's group, shown in a strip at the side. The rows of a group stay together.
    ax : Axes, optional
    linkage : ndarray, optional
        A tree of the rows, such as the `linkage_` that was cut into `labels`; the rows are in its
        order. By default, rows and columns are ordered by average linkage under the correlation
        distance.
    keep_order : bool, default=False
        Whether the columns stay in their order, as time points should.

    Returns
    -------
    Axes
    """
    ax, (X, names) = axes(ax), matrix_and_names(X, names)
    groups = None if labels is None else _colour_numbers(labels)
    tree = _correlation_tree(X) if linkage is None else linkage
    down, across = trees.leaves(tree), np.arange(X.shape[1])
    ax.set_axis_off()
    if linkage is None and groups is not None:
        down = down[np.argsort(groups[down], kind="stable")]
    else:
        dendrogram(tree, groups, sideways=True, ax=ax.inset_axes((0, 0, 0.15, 0.87))).set_axis_off()
    if not keep_order:
        across = trees.leaves(columns := _correlation_tree(X.T))
        dendrogram(columns, ax=ax.inset_axes((0.18, 0.88, 0.76, 0.12))).set_axis_off()
    down = thinned(down, _MOST_STRIPES)
    main, cells = ax.inset_axes((0.18, 0, 0.76, 0.87), facecolor=GREY), X[np.ix_(down, across)]
    middle = 0 if np.nanmin(cells) < 0 else np.nanmedian(cells)
    reach = np.nanquantile(np.abs(cells - middle), 0.98) or 1
    below = reach if middle == 0 else min(reach, middle)  # no scale of amounts goes below 0
    image = main.imshow(
        cells,
        "RdBu_r",
        norm=TwoSlopeNorm(middle, middle - below, middle + reach),
        aspect="auto",
        interpolation="none",
    )
    name_ticks(main.xaxis, [names[j] for j in across], len(across) if names_all else 40)
    main.set_yticks([])
    if row_names is not None and len(X) <= 50:
        main.yaxis.tick_right()
        name_ticks(main.yaxis, np.array(list(row_names), object)[down].tolist(), 50)
    ax.figure.colorbar(image, cax=ax.inset_axes((0.0, 0.95, 0.14, 0.02)), orientation="horizontal")
    if groups is not None:
        strip = ax.inset_axes((0.155, 0, 0.02, 0.87))
        strip.imshow(
            [[to_rgb(colour(j))] for j in groups[down]], aspect="auto", interpolation="none"
        )
        strip.set_axis_off()
        for j in np.unique(groups) if linkage is None else ():
            if (members := np.flatnonzero(groups[down] == j)).size > len(down) / 40:
                strip.text(-0.8, members.mean(), str(j), ha="right", va="center")
    return ax


def sample_shares(
    shares: Array, values: Array, names: Sequence[str] = (), ax: Axes | None = None
) -> Axes:
    """A point for each sample: its share of one group, against its label.

    Parameters
    ----------
    shares, values : ndarray of shape (samples,)
        The values are numbers, or indices among `names`.
    names : sequence of str
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = axes(ax)
    percentages(ax.yaxis)
    if not len(names):
        ax.plot(values, shares, "o", color=colour(0), ms=5)
        return ax
    for c in np.unique(values).astype(int):
        of_label = shares[values == c]
        ax.plot(
            c + np.linspace(-0.15, 0.15, len(of_label)), of_label, marker(c), color=colour(c), ms=5
        )
        ax.hlines(np.median(of_label), c - 0.3, c + 0.3, color="black")
    name_ticks(ax.xaxis, list(names))
    return ax
