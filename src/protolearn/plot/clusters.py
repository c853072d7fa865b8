"""Groups and trees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from ..cluster import trees
from ..cluster.hierarchy import Agglomerative
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.rows import Rows
from .style import GREY, axes, colour, colour_bar, name_ticks

MEASURES = {
    "error": "quantization error",
    "silhouette": "silhouette (higher is better)",
    "gap": "gap statistic (higher is better)",
    "bic": "BIC (lower is better)",
    "stability": "stability (higher is better)",
}


def choice(chosen: Any, measure: str = "silhouette", ax: Axes | None = None) -> Axes:
    """One of `MEASURES` against K, from `choose_k`."""
    ax, spread = axes(ax), chosen.gap_error if measure == "gap" else None
    ax.errorbar(chosen.ks, getattr(chosen, measure), spread, fmt="o-", ms=3, color=colour(0))
    ax.axvline(chosen.k, color=GREY, ls=":")
    ax.set(xlabel="number of groups", ylabel=MEASURES[measure])
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    return ax


def profiles(centres: Array, X: Array, names: Sequence[str], ax: Axes | None = None) -> Axes:
    """The centres on the columns where they differ most, in standard deviations of `X`."""
    ax, Z = axes(ax), Scaler.of(Rows.of(X)).forward(np.ascontiguousarray(centres, float))
    order, top = np.sort(np.argsort(-Z.var(axis=0))[:25]), max(np.abs(Z).max(), 1)
    image = ax.imshow(
        Z[:, order].T, cmap="RdBu_r", vmin=-top, vmax=top, aspect="auto", interpolation="none"
    )
    colour_bar(ax, image, "standard deviations from the mean")
    name_ticks(ax.xaxis, range(len(Z)), 20)
    name_ticks(ax.yaxis, [names[j] for j in order])
    ax.set(xlabel="cluster")
    return ax


def _branches(linkage: Array, labels: Any) -> tuple[Array, list[str]]:
    """Four corners for each merge, and the colour of the label that all its rows share."""
    n = len(linkage) + 1
    x, height, label = (
        np.zeros(2 * n - 1),
        np.r_[np.zeros(n), linkage[:, 2]],
        np.full(2 * n - 1, -1),
    )
    x[trees.leaves(linkage)], label[:n] = np.arange(n), 0 if labels is None else labels
    a, b = linkage[:, :2].astype(int).T
    for node, i, j in zip(range(n, 2 * n - 1), a, b):
        x[node], label[node] = (x[i] + x[j]) / 2, label[i] if label[i] == label[j] else -1
    corners = np.array(
        [[x[a], height[a]], [x[a], height[n:]], [x[b], height[n:]], [x[b], height[b]]]
    )
    return corners.transpose(2, 0, 1), [
        GREY if j < 0 or labels is None else colour(j) for j in label[n:]
    ]


def dendrogram(
    linkage: Array,
    labels: Any = None,
    names: Sequence[Any] | None = None,
    sideways: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """A tree of any depth, coloured by the cluster numbers `labels`. Up to 60 leaves are named."""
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
    if names is not None and n <= 60:
        name_ticks(
            ax.yaxis if sideways else ax.xaxis, [names[i] for i in trees.leaves(linkage)], 60
        )
    return ax


def heat_map(
    X: Array,
    names: Sequence[str],
    labels: Any = None,
    row_names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Rows and columns, each ordered by average linkage under the correlation distance.

    Gaps are grey; the strip at the side shows the cluster numbers `labels`.
    """
    ax = axes(ax)
    down, across = (
        Agglomerative(1, linkage="average", distance="correlation").fit(A) for A in (X, X.T)
    )
    ax.set_axis_off()
    main, left, above = (
        ax.inset_axes(box)
        for box in ((0.18, 0, 0.76, 0.87), (0, 0, 0.15, 0.87), (0.18, 0.88, 0.76, 0.12))
    )
    middle = 0 if np.nanmin(X) < 0 else np.nanmedian(X)
    reach = np.nanquantile(np.abs(X - middle), 0.98) or 1
    main.set_facecolor(GREY)
    cells = X[np.ix_(down.leaves_, across.leaves_)]
    image = main.imshow(
        cells,
        cmap="RdBu_r",
        vmin=middle - reach,
        vmax=middle + reach,
        aspect="auto",
        interpolation="none",
    )
    name_ticks(main.xaxis, [names[j] for j in across.leaves_], 40)
    main.set_yticks([])
    if row_names is not None and len(X) <= 50:
        main.yaxis.tick_right()
        name_ticks(main.yaxis, [row_names[i] for i in down.leaves_], 50)
    dendrogram(down.linkage_, sideways=True, ax=left).set_axis_off()
    dendrogram(across.linkage_, ax=above).set_axis_off()
    ax.figure.colorbar(
        image, cax=ax.inset_axes((0.0, 0.95, 0.14, 0.02)), orientation="horizontal"
    ).ax.tick_params(labelsize="x-small")
    if labels is not None:
        strip = ax.inset_axes((0.155, 0, 0.02, 0.87))
        strip.imshow(
            [[to_rgb(colour(j))] for j in np.asarray(labels)[down.leaves_]],
            aspect="auto",
            interpolation="none",
        )
        strip.set_axis_off()
    return ax
