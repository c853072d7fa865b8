"""What a model has learned. `names` are its columns'; `positions` draws them as a curve."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ..distances.linear import Projection
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.contracts import (
    Geometry,
    LabelledPrototypes,
    RelevanceMatrix,
    Relevances,
    Undilutes,
    classes_of,
    log_scaler_of,
    offers,
)
from ..fitting.inputs import Tabular, coded_rows, columns_in
from ..fitting.table_model import Fitted, estimator_of, rows_for
from ..io.frames import library_of
from ..kernels.empirical import dominance
from ..lvq.angle import AngleGMLVQ
from ..lvq.relevance import MatrixReadout
from ..lvq.sparsity import RelevancePath
from ..maps.base import principal_plane
from .arguments import ColumnNames, matrix_and_names, numbered
from .style import (
    GREY,
    axes,
    colour,
    colour_bar,
    legend,
    line,
    marker,
    name_ticks,
    percentages,
    plain,
)

MOST_NAMED = 20
MOST_POINTS = 4000
_FEW_SPOTS = 30  # values along an axis, on which rows pile up
_MOST_IN_MATRIX = 1200  # columns; about a pixel for each, in print


def _labels(model: BaseEstimator) -> Array:
    """Each prototype's class, or else its number."""
    if offers(model, LabelledPrototypes):
        return model.prototype_labels_
    return np.arange(len(model.prototypes_))


def _leading(weights: Array, model: BaseEstimator, names: ColumnNames) -> tuple[Array, list[str]]:
    """The heaviest columns, or expanded columns, and their names."""
    columns = columns_in(model)
    choices = [] if names is None else list(map(str, names)), columns.names, columns.expanded_names
    known = next(choice for choice in choices if len(choice) == len(weights))
    order = np.argsort(-weights, kind="stable")[:MOST_NAMED]
    return order, [known[j] for j in order]


def _rows(model: BaseEstimator, X: Tabular) -> Array:
    """`X` with the columns of the model's prototypes."""
    return coded_rows(model, X).expanded() if library_of(X) else matrix_and_names(X)[0]


def standardised(model: BaseEstimator, rows: Array, points: Array) -> Array:
    """The `points` in deviations of the `rows` from their mean, on any log scales of the model."""
    if offers(model, Undilutes):
        rows = model.undiluted(rows).expanded()
    if scaler := log_scaler_of(model):
        rows, points = scaler.with_logs(rows.astype(float)), scaler.with_logs(points)
    return Scaler.of(Rows.of(rows)).forward(np.ascontiguousarray(points))


def prototypes(
    model: Fitted,
    X: Tabular,
    names: ColumnNames = None,
    positions: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Curves in the user's units; or else the most telling columns, in standard deviations of
    `X`.

    Parameters
    ----------
    model : estimator, study or loaded model
    X : array-like or data frame of shape (rows, columns)
    names : sequence of str, optional
    positions : array-like of shape (columns,), optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model, X = estimator_of(model), rows_for(model, X)
    ax, W = axes(ax), model.prototypes_
    classes, index = numbered(_labels(model), classes_of(model))
    some = np.linspace(0, len(W) - 1, min(len(W), 150)).astype(int)
    style: dict[str, Any] = {"lw": 1.4, "alpha": 1 if len(W) <= 30 else 0.4}
    if positions is None:
        Z = standardised(model, _rows(model, X), W)
        weights, columns = Z.var(axis=0), columns_in(model)
        if offers(model, Relevances):  # a category's is shared among its levels
            per_variance = model.relevances_ / (columns.summed(weights) + 1e-300)
            weights = per_variance.repeat(np.diff(columns.edges)) * weights
        order, shown = _leading(weights, model, names)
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
        note = selection(len(order), len(weights), "most telling")
        ax.set(
            xlabel=f"standard deviations from the mean\n{note}".strip(),
            ylim=(len(order) - 0.5, -0.5),
        )
    else:
        for j in some.tolist():
            ax.plot(positions, W[j], color=colour(int(index[j])), ls=line(int(index[j])), **style)
        ax.set(xlabel="column", ylabel="value")
    legend(ax, classes)
    return ax


def relevances(
    model: Fitted,
    names: ColumnNames = None,
    folds: Sequence[Array] = (),
    positions: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The largest relevances, with the range that they have in the `folds`.

    Parameters
    ----------
    model : estimator, study or loaded model
    names : sequence of str, optional
    folds : sequence of ndarray, optional
        The relevances of each fold's model.
    positions : array-like of shape (columns,), optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model = estimator_of(model)
    ax, values = axes(ax), model.relevances_
    low, high = (f(folds if len(folds) else [values], axis=0) for f in (np.min, np.max))
    if positions is not None:
        ax.fill_between(positions, low, high, color=GREY, alpha=0.4, lw=0)
        ax.plot(positions, values, color=colour(0))
        ax.set(xlabel="position", ylabel="relevance")
        return ax
    order, shown = _leading(values, model, names)
    ax.barh(range(len(order)), values[order], color=colour(4))
    ax.hlines(range(len(order)), low[order], high[order], color="black", lw=1)
    name_ticks(ax.yaxis, shown)
    rest = (
        f"\n({len(order)} of {len(values):,} columns, {values[order].sum():.0%} of it)"
        if len(order) < len(values)
        else ""
    )
    ax.set(xlabel=f"relevance{rest}", ylim=(len(order) - 0.5, -0.5))
    percentages(ax.xaxis)
    return ax


def local_relevances(model: Fitted, names: ColumnNames = None, ax: Axes | None = None) -> Axes:
    """The relevances of each class's or prototype's own matrix.

    Parameters
    ----------
    model : estimator, study or loaded model
    names : sequence of str, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model = estimator_of(model)
    ax, local = axes(ax), model.local_relevances_
    order, shown = _leading(local.max(axis=0), model, names)
    owners = model.prototype_labels_
    if getattr(model, "per", "class") == "class" and len(local) == len(model.classes_):
        owners = model.numbered_classes_
        local = local[np.searchsorted(model.classes_, owners)]
    colour_bar(
        ax,
        ax.imshow(local[:, order].T, cmap="Blues", vmin=0, aspect="auto", interpolation="none"),
        "relevance",
    )
    name_ticks(ax.xaxis, owners.tolist())
    name_ticks(ax.yaxis, shown)
    ax.set(xlabel=selection(len(order), local.shape[1], "most relevant"))
    return ax


def relevance_matrix(
    model: Fitted,
    names: ColumnNames = None,
    positions: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Λ among the most relevant columns, or along a curve.

    Parameters
    ----------
    model : estimator, study or loaded model
    names : sequence of str, optional
    positions : array-like of shape (columns,), optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model = estimator_of(model)
    block: Callable[[Array], Array]
    if isinstance(model, MatrixReadout):  # then it has a row for each level
        diagonal, block = model.relevance_diagonal(), model.relevance_block
    else:
        matrix = model.relevance_matrix_
        diagonal, block = model.relevances_, lambda some: matrix[np.ix_(some, some)]
    return draw_matrix(block, len(diagonal), *_leading(diagonal, model, names), positions, ax)


def draw_matrix(
    block: Callable[[Array], Array],
    count: int,
    leading: Array,
    names: Sequence[str],
    positions: ArrayLike | None,
    ax: Axes | None,
) -> Axes:
    """A matrix of `count` columns, whose `block` among any of them is given: the `leading` ones
    under their `names`; or all of them, along a curve."""
    ax = axes(ax)
    if positions is None:
        matrix = block(leading)
        top, note = np.abs(matrix).max(), selection(len(leading), count, "most relevant")
    else:
        step = -(-count // _MOST_IN_MATRIX)
        matrix = block(np.arange(0, count, step))
        names = [f"{position:g}" for position in np.asarray(positions)[::step]]
        top, note = np.quantile(np.abs(matrix), 0.999), f"one in {step} columns" if step > 1 else ""
    colour_bar(ax, ax.imshow(matrix, cmap="RdBu_r", vmin=-top, vmax=top, interpolation="none"))
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, names, MOST_NAMED if positions is None else 6)
    ax.set(xlabel=note)
    return ax


def selection(shown: int, count: int, which: str) -> str:
    """Words for a figure that has only some of the columns."""
    return f"the {shown} {which} of {count:,} columns" if shown < count else ""


def eigenvalues(model: Fitted, ax: Axes | None = None) -> Axes:
    """The leading eigenvalues of Λ.

    Parameters
    ----------
    model : estimator, study or loaded model
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    return draw_eigenvalues(estimator_of(model).eigenvalues_, None, ax)


def draw_eigenvalues(values: Array, spread: Array | None, ax: Axes | None) -> Axes:
    ax, count = axes(ax), min(len(values), MOST_NAMED)
    errors = None if spread is None else spread[:count]
    ax.bar(np.arange(count) + 1, values[:count], yerr=errors, color=colour(4))
    rest = f" ({count} of {len(values):,})" if count < len(values) else ""
    ax.set(xlabel=f"eigenvector{rest}", ylabel="share of the distance", xlim=(0.4, count + 0.6))
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    percentages(ax.yaxis)
    return ax


def scatter(
    points: ArrayLike,
    y: ArrayLike,
    centres: ArrayLike | None = None,
    labels: ArrayLike = (),
    ax: Axes | None = None,
    *,
    classes: Sequence[object] | Array | None = None,
) -> Axes:
    """Points in a plane by class, under the `centres` of the classes `labels`.

    Parameters
    ----------
    points : array-like of shape (rows, 2)
    y : array-like of shape (rows,)
        Each row's class.
    centres : array-like of shape (prototypes, 2), optional
        The prototypes.
    labels : array-like of shape (prototypes,), optional
        Their classes.
    ax : Axes, optional
    classes : sequence, optional
        All classes, in the order of their colours.

    Returns
    -------
    Axes
    """
    ax, points, n = axes(ax), np.asarray(points, float), len(np.asarray(y))
    known, index = numbered(np.r_[y, labels] if np.size(labels) else y, classes)
    shown = np.random.default_rng(0).permutation(n)[:MOST_POINTS]
    dots: dict[str, Any] = {"ms": 4 if n < 500 else 2.5, "mew": 0, "alpha": 0.6}
    # The largest class is drawn first, so that it hides no other.
    for j in np.argsort(-np.bincount(index, minlength=len(known)), kind="stable").tolist():
        style: dict[str, Any] = {"color": colour(j), "marker": marker(j), "ls": ""}
        ax.plot(*points[shown[index[shown] == j]].T, rasterized=n > 1000, **dots, **style)
        if centres is not None:
            size, marks = 10 if len(index) - n <= 40 else 5, np.asarray(centres)[index[n:] == j]
            ax.plot(*marks.T, ms=size, mec="black", mew=size / 10, zorder=3, **style)
    legend(ax, known)
    return ax


def projection(
    model: Fitted,
    X: Tabular,
    y: ArrayLike,
    names: ColumnNames = None,
    ax: Axes | None = None,
) -> Axes:
    """Rows and prototypes on the two directions that the model weighs most; for a model without
    relevances, on principal axes.

    Parameters
    ----------
    model : estimator, study or loaded model
    X : array-like or data frame of shape (rows, columns)
    y : array-like of shape (rows,)
        Each row's class.
    names : sequence of str, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model, X = estimator_of(model), rows_for(model, X)
    columns = columns_in(model)
    X, W = _rows(model, X), model.prototypes_
    labels, both = _labels(model), np.vstack([X, W])
    estimator = model
    if offers(model, RelevanceMatrix) and len(values := model.eigenvalues_) > 1:
        plane, titles = model.project(both)[:, :2], ["eigenvector 1", "eigenvector 2"]
        is_turned = offers(model, Geometry) or np.triu(estimator.relevance_matrix_, 1).any()
        if not is_turned and offers(model, Relevances):
            leading = _leading(model.relevances_, model, names)[1]
            titles = [f"{plain(name)}, on its scale" for name in leading]
        titles = [f"{title} ({value:.0%})" for title, value in zip(titles, values)]
        if isinstance(model, AngleGMLVQ):  # its axes are those along which the prototypes differ
            titles = ["direction 1", "direction 2"]
    elif X.shape[1] == 2:
        plane, titles = (
            both,
            [plain(name) for name in (columns.expanded_names if names is None else names)],
        )
    else:
        if not offers(model, Geometry):
            Z = Scaler.of(Rows.of(X)).forward(both)
        elif isinstance(model.codebook_.space.distance, Projection):
            Z = np.vstack([model.codebook_.space.forward(X), model.codebook_.W])
        else:
            Z = model.codebook_.space.scaler.forward(both)
        plane = (Z - Z.mean(axis=0)) @ principal_plane(Z[: len(X) : len(X) // MOST_POINTS + 1])[1].T
        titles = ["principal axis 1", "principal axis 2"]
    centres = plane[len(X) :] if len(W) <= 300 else None
    rows, rng = plane[: len(X)].astype(float), np.random.default_rng(0)
    for side, places in enumerate(rows.T):  # rows on one spot would show only the last one's class
        if 1 < len(spots := np.unique(places)) <= min(_FEW_SPOTS, len(places) / 10):
            places += np.ptp(spots) / len(spots) * rng.uniform(-0.3, 0.3, len(places))
            titles[side] += "\n(jittered)"
    ax = scatter(rows, y, centres, labels, ax, classes=classes_of(model))
    ax.set(xlabel=titles[0], ylabel=titles[1])
    return ax


def relevance_path(path: RelevancePath, ax: Axes | None = None) -> Axes:
    """Accuracy against the columns kept, from `protolearn.relevance_path`.

    Parameters
    ----------
    path : RelevancePath
        What that function gave.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = axes(ax)
    ax.errorbar(path.n_features, path.accuracy, path.error, fmt="o-", color=colour(0), capsize=2)
    ax.set(xlabel="columns kept", ylabel="accuracy")
    percentages(ax.yaxis)
    return ax


def gram_matrix(K: Array, ax: Axes | None = None) -> Axes:
    """The sizes of a Gram matrix's entries, with its dominance.

    Parameters
    ----------
    K : ndarray of shape (rows, rows)
        A Gram matrix.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax, some = axes(ax), np.linspace(0, len(K) - 1, min(len(K), 80)).astype(int)
    sizes = np.abs(K[np.ix_(some, some)]) / (np.abs(K.diagonal()).mean() or 1)
    colour_bar(
        ax,
        ax.imshow(sizes, cmap="Blues", norm=PowerNorm(0.5, 0, 1), interpolation="none"),
        "share of the mean diagonal",
    )
    ax.set(xticks=[], yticks=[], xlabel=f"the diagonal is {dominance(K):,.1f} times the rest")
    return ax
