"""What a model has learned. `names` are its columns'; `positions` draws them as a curve."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.rows import Rows
from ..inputs import columns_in
from ..kernels.empirical import dominance
from ..maps.base import principal_plane
from .style import GREY, axes, colour, colour_bar, legend, marker, name_ticks, plain

MOST_NAMED = 20
MOST_POINTS = 4000
Names = Sequence[str] | None


def _leading(weights: Array, model: Any, names: Names) -> tuple[Array, list[str]]:
    names, order = (
        names or columns_in(model).names,
        np.argsort(-weights, kind="stable")[:MOST_NAMED],
    )
    return order, [names[j] for j in order]


def prototypes(
    model: Any, X: Any, names: Names = None, positions: Any = None, ax: Axes | None = None
) -> Axes:
    """Curves in the user's units; or else the most telling columns, in standard deviations of
    `X`."""
    ax, W = axes(ax), model.prototypes_
    classes, index = np.unique(
        getattr(model, "prototype_labels_", range(len(W))), return_inverse=True
    )
    some = np.linspace(0, len(W) - 1, min(len(W), 150)).astype(int)
    style: dict[str, Any] = {"lw": 1.4, "alpha": 1 if len(W) <= 30 else 0.4}
    if positions is None:
        Z = Scaler.of(Rows.of(np.asarray(X, float))).forward(np.ascontiguousarray(W))
        order, shown = _leading(getattr(model, "relevances_", Z.var(axis=0)), model, names)
        for j in some.tolist():
            ax.plot(
                Z[j, order],
                range(len(order)),
                color=colour(int(index[j])),
                marker=marker(int(index[j])),
                ms=3,
                **style,
            )
        ax.axvline(0, color=GREY, lw=0.8)
        name_ticks(ax.yaxis, shown)
        ax.set(xlabel="standard deviations from the mean", ylim=(len(order) - 0.5, -0.5))
    else:
        for j in some.tolist():
            ax.plot(positions, W[j], color=colour(int(index[j])), **style)
        ax.set(xlabel="column", ylabel="value")
    legend(ax, classes.tolist())
    return ax


def relevances(
    model: Any,
    names: Names = None,
    folds: Sequence[Array] = (),
    positions: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The largest relevances, with the range that they have in the `folds`."""
    ax, values = axes(ax), model.relevances_
    low, high = (f(folds if len(folds) else [values], axis=0) for f in (np.min, np.max))
    if positions is not None:
        ax.fill_between(positions, low, high, color=GREY, alpha=0.4, lw=0)
        ax.plot(positions, values, color=colour(0))
        ax.set(xlabel="column", ylabel="relevance")
        return ax
    order, shown = _leading(values, model, names)
    ax.barh(range(len(order)), values[order], color=colour(4))
    ax.hlines(range(len(order)), low[order], high[order], color="black", lw=1)
    name_ticks(ax.yaxis, shown)
    rest = (
        f" ({len(order)} of {len(values):,} columns, {values[order].sum():.0%} of it)"
        if len(order) < len(values)
        else ""
    )
    ax.set(xlabel=f"relevance{rest}", ylim=(len(order) - 0.5, -0.5))
    ax.xaxis.set_major_locator(MaxNLocator(5))
    return ax


def local_relevances(model: Any, names: Names = None, ax: Axes | None = None) -> Axes:
    """The relevances of each class's or prototype's own matrix."""
    ax, local = axes(ax), model.local_relevances_
    order, shown = _leading(local.max(axis=0), model, names)
    owners = model.classes_ if len(local) == len(model.classes_) else model.prototype_labels_
    colour_bar(
        ax,
        ax.imshow(local[:, order].T, cmap="Blues", vmin=0, aspect="auto", interpolation="none"),
        "relevance",
    )
    name_ticks(ax.xaxis, owners.tolist())
    name_ticks(ax.yaxis, shown)
    return ax


def relevance_matrix(
    model: Any, names: Names = None, positions: Any = None, ax: Axes | None = None
) -> Axes:
    """Λ among the most relevant columns, or along a curve."""
    ax, (order, shown) = axes(ax), _leading(model.relevances_, model, names)
    if positions is not None:
        order = np.arange(0, len(positions), len(positions) // 300 + 1)
        shown = [f"{position:g}" for position in positions[order]]
    block = model.relevance_block(order)
    top = np.abs(block).max() if positions is None else np.quantile(np.abs(block), 0.99)
    colour_bar(ax, ax.imshow(block, cmap="RdBu_r", vmin=-top, vmax=top, interpolation="none"))
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, shown, MOST_NAMED if positions is None else 6)
    return ax


def eigenvalues(model: Any, ax: Axes | None = None) -> Axes:
    """The leading eigenvalues of Λ."""
    ax, values = axes(ax), model.eigenvalues_[:MOST_NAMED]
    ax.bar(np.arange(len(values)) + 1, values, color=colour(4))
    ax.set(xlabel="eigenvector", ylabel="share of the distance", xlim=(0.4, len(values) + 0.6))
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def scatter(
    points: Array, y: Any, centres: Array | None = None, labels: Any = (), ax: Axes | None = None
) -> Axes:
    """Points in a plane by class, under the `centres` of the classes `labels`."""
    ax, y, labels = axes(ax), np.asarray(y), np.asarray(labels)
    classes = np.unique(np.r_[y, labels] if labels.size else y)
    shown = np.random.default_rng(0).permutation(len(y))[:MOST_POINTS]
    for j, label in enumerate(classes):
        style: dict[str, Any] = {"color": colour(j), "marker": marker(j), "ls": ""}
        own = points[shown[y[shown] == label]]
        ax.plot(
            *own.T,
            ms=4 if len(y) < 500 else 2.5,
            mew=0,
            alpha=0.6,
            rasterized=len(y) > 1000,
            **style,
        )
        if centres is not None:
            size = 10 if len(centres) <= 40 else 5
            ax.plot(
                *centres[labels == label].T, ms=size, mec="black", mew=size / 10, zorder=3, **style
            )
    legend(ax, classes.tolist())
    return ax


def projection(model: Any, X: Any, y: Any, names: Names = None, ax: Axes | None = None) -> Axes:
    """Rows and prototypes on Λ's two leading eigenvectors; for other models, on principal axes."""
    X, W = np.asarray(X, float), model.prototypes_
    labels, both = getattr(model, "prototype_labels_", np.arange(len(W))), np.vstack([X, W])
    if hasattr(model, "eigenvalues_") and len(values := model.eigenvalues_) > 1:
        plane, titles = (
            model.project(both)[:, :2],
            [f"eigenvector {j + 1} ({values[j]:.0%})" for j in (0, 1)],
        )
    elif X.shape[1] == 2:
        plane, titles = both, [plain(name) for name in names or columns_in(model).names]
    else:
        scaler = (
            model.codebook_.space.scaler if hasattr(model, "codebook_") else Scaler.of(Rows.of(X))
        )
        Z = scaler.forward(both)
        plane = (Z - Z.mean(axis=0)) @ principal_plane(Z[: len(X) : len(X) // MOST_POINTS + 1])[1].T
        titles = ["principal axis 1", "principal axis 2"]
    few = len(W) <= 300
    ax = scatter(plane[: len(X)], y, plane[len(X) :] if few else None, labels, ax)
    ax.set(xlabel=titles[0], ylabel=titles[1])
    return ax


def relevance_path(path: Any, ax: Axes | None = None) -> Axes:
    """Accuracy against the columns kept, from `protolearn.relevance_path`."""
    ax = axes(ax)
    ax.errorbar(path.n_features, path.accuracy, path.error, fmt="o-", color=colour(0), capsize=2)
    ax.set(xlabel="columns kept", ylabel="accuracy")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def gram_matrix(K: Array, ax: Axes | None = None) -> Axes:
    """The sizes of a Gram matrix's entries, with its dominance."""
    ax, some = axes(ax), np.linspace(0, len(K) - 1, min(len(K), 80)).astype(int)
    sizes = np.abs(K[np.ix_(some, some)]) / (np.abs(K.diagonal()).mean() or 1)
    colour_bar(
        ax,
        ax.imshow(sizes, cmap="Blues", norm=PowerNorm(0.5, 0, 1), interpolation="none"),
        "share of the mean diagonal",
    )
    ax.set(xticks=[], yticks=[], xlabel=f"the diagonal is {dominance(K):,.1f} times the rest")
    return ax
