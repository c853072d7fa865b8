"""What a model has learned. `names` are its columns'; `positions` draws them as a curve."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.contracts import (
    LabelledPrototypes,
    Relevances,
    Undilutes,
    classes_of,
    log_scaler_of,
    offers,
)
from ..fitting.holders import Fitted, estimator_of, rows_for
from ..fitting.inputs import Tabular, coded_rows, columns_in
from ..io.frames import library_of
from ..kernels.empirical import dominance
from ..lvq.relevance import MatrixReadout
from ..lvq.sparsity import RelevancePath
from .style import (
    BLUE,
    GREY,
    LIGHT_BLUE,
    axes,
    colour,
    colour_bar,
    legend,
    line,
    marker,
    name_ticks,
    percentages,
    selection,
)
from .user_data import ColumnNames, matrix_and_names, numbered

MOST_NAMED = 20  # columns, whose names fit along a figure
MOST_POINTS = 4000  # rows; more would only cover each other

_MOST_PROTOTYPES = 150  # lines; more would only cover each other
_MOST_OPAQUE = 30  # lines; more are drawn pale, so that their crowd shows
_MOST_IN_GRAM = 80  # rows, so that the cells of the diagonal can be seen
_COLOURED = 0.999  # of a large matrix's entries lie within the colours; a few peaks would pale all
_MOST_IN_MATRIX = 1200  # columns; about a pixel for each, in print


def labels_of(model: BaseEstimator) -> Array:
    """Each prototype's class, or else its number."""
    if offers(model, LabelledPrototypes):
        return model.prototype_labels_
    return np.arange(len(model.prototypes_))


def leading_columns(
    weights: Array, model: BaseEstimator, names: ColumnNames
) -> tuple[Array, list[str]]:
    """The heaviest columns, or expanded columns, and their names."""
    columns = columns_in(model)
    given = [] if names is None else list(map(str, names))
    choices = given, columns.names, columns.expanded_names
    known = next(choice for choice in choices if len(choice) == len(weights))
    order = np.argsort(-weights, kind="stable")[:MOST_NAMED]
    return order, [known[j] for j in order]


def rows_of(model: BaseEstimator, X: Tabular) -> Array:
    """`X` with the columns of the model's prototypes."""
    return coded_rows(model, X).expanded() if library_of(X) else matrix_and_names(X)[0]


def _spread_over(count: int, most: int) -> Array:
    """No more than `most` of `count` places, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).astype(int)


def _telling(model: BaseEstimator, Z: Array) -> Array:
    """How much each expanded column tells the standardised prototypes `Z` apart: by their variance,
    or by the relevances. That of a category is shared among its levels by their variance."""
    variances = Z.var(axis=0)
    if not offers(model, Relevances):
        return variances
    columns = columns_in(model)
    per_variance = model.relevances_ / (columns.summed(variances) + 1e-300)
    return per_variance.repeat(np.diff(columns.edges)) * variances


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
    `X`."""
    X = rows_for(model, X)
    model = estimator_of(model)
    ax = axes(ax)
    W = model.prototypes_
    classes, index = numbered(labels_of(model), classes_of(model))
    drawn = _spread_over(len(W), _MOST_PROTOTYPES)
    drawn_classes = index[drawn].tolist()
    style: dict[str, Any] = {"lw": 1.4, "alpha": 1 if len(W) <= _MOST_OPAQUE else 0.4}
    if positions is None:
        Z = standardised(model, rows_of(model, X), W)
        weights = _telling(model, Z)
        order, shown = leading_columns(weights, model, names)
        for z, c in zip(Z[drawn], drawn_classes):
            ax.plot(z[order], range(len(order)), color=colour(c), marker=marker(c), ms=3, **style)
        ax.axvline(0, color=GREY, lw=0.8)
        name_ticks(ax.yaxis, shown)
        note = selection(len(order), len(weights), "most telling")
        ax.set(
            xlabel=f"standard deviations from the mean\n{note}".strip(),
            ylim=(len(order) - 0.5, -0.5),
        )
    else:
        for curve, c in zip(W[drawn], drawn_classes):
            ax.plot(positions, curve, color=colour(c), ls=line(c), **style)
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
    folds : sequence of ndarray, optional
        The relevances of each fold's model.
    """
    model = estimator_of(model)
    ax = axes(ax)
    values = model.relevances_
    of_folds = np.array(folds if len(folds) else [values])
    low, high = of_folds.min(axis=0), of_folds.max(axis=0)
    if positions is not None:
        ax.fill_between(positions, low, high, color=GREY, alpha=0.4, lw=0)
        ax.plot(positions, values, color=BLUE)
        ax.set(xlabel="position", ylabel="relevance")
        return ax
    order, shown = leading_columns(values, model, names)
    ax.barh(range(len(order)), values[order], color=LIGHT_BLUE)
    ax.hlines(range(len(order)), low[order], high[order], color="black", lw=1)
    name_ticks(ax.yaxis, shown)
    label = "relevance"
    if len(order) < len(values):
        label += f"\n({len(order)} of {len(values):,} columns, {values[order].sum():.0%} of it)"
    ax.set(xlabel=label, ylim=(len(order) - 0.5, -0.5))
    percentages(ax.xaxis)
    return ax


def local_relevances(model: Fitted, names: ColumnNames = None, ax: Axes | None = None) -> Axes:
    """The relevances of each class's or prototype's own matrix."""
    model = estimator_of(model)
    ax = axes(ax)
    local = model.local_relevances_
    order, shown = leading_columns(local.max(axis=0), model, names)
    owners = model.prototype_labels_
    if getattr(model, "per", "class") == "class" and len(local) == len(model.classes_):
        owners = model.numbered_classes_
        local = local[np.searchsorted(model.classes_, owners)]
    image = ax.imshow(local[:, order].T, cmap="Blues", vmin=0, aspect="auto", interpolation="none")
    colour_bar(ax, image, "relevance")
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
    """Λ among the most relevant columns, or along a curve."""
    model = estimator_of(model)
    if isinstance(model, MatrixReadout):  # then it has a row for each level
        diagonal = model.relevance_diagonal()
        block: Callable[[Array], Array] = model.relevance_block
    else:
        diagonal = model.relevances_
        block = partial(_among, model.relevance_matrix_)
    leading, shown = leading_columns(diagonal, model, names)
    return draw_matrix(
        axes(ax), block, len(diagonal), leading=leading, names=shown, positions=positions
    )


def _among(matrix: Array, columns: Array) -> Array:
    return matrix[np.ix_(columns, columns)]


def draw_matrix(
    ax: Axes,
    block: Callable[[Array], Array],
    count: int,
    *,
    leading: Array,
    names: Sequence[str],
    positions: ArrayLike | None,
) -> Axes:
    """A matrix of `count` columns, whose `block` among any of them is given: the `leading` ones
    under their `names`; or all of them, along a curve."""
    if positions is None:
        matrix = block(leading)
        top = np.abs(matrix).max()
        note = selection(len(leading), count, "most relevant")
        most_named = MOST_NAMED
    else:
        step = math.ceil(count / _MOST_IN_MATRIX)
        matrix = block(np.arange(0, count, step))
        names = [f"{position:g}" for position in np.asarray(positions)[::step]]
        top = np.quantile(np.abs(matrix), _COLOURED)
        note = f"one in {step} columns" if step > 1 else ""
        most_named = 6
    colour_bar(ax, ax.imshow(matrix, cmap="RdBu_r", vmin=-top, vmax=top, interpolation="none"))
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, names, most_named)
    ax.set(xlabel=note)
    return ax


def eigenvalues(model: Fitted, ax: Axes | None = None) -> Axes:
    """The leading eigenvalues of Λ."""
    return draw_eigenvalues(axes(ax), estimator_of(model).eigenvalues_)


def draw_eigenvalues(ax: Axes, values: Array, spread: Array | None = None) -> Axes:
    """The leading ones as bars, with any `spread` as error bars."""
    count = min(len(values), MOST_NAMED)
    errors = None if spread is None else spread[:count]
    ax.bar(np.arange(count) + 1, values[:count], yerr=errors, color=LIGHT_BLUE)
    rest = f" ({count} of {len(values):,})" if count < len(values) else ""
    ax.set(xlabel=f"eigenvector{rest}", ylabel="share of the distance", xlim=(0.4, count + 0.6))
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    percentages(ax.yaxis)
    return ax


def relevance_path(path: RelevancePath, ax: Axes | None = None) -> Axes:
    """Accuracy against the columns kept, from `protolearn.relevance_path`.

    Parameters
    ----------
    path : RelevancePath
        What that function gave.
    """
    ax = axes(ax)
    ax.errorbar(path.n_features, path.accuracy, path.error, fmt="o-", color=BLUE, capsize=2)
    ax.set(xlabel="columns kept", ylabel="accuracy")
    percentages(ax.yaxis)
    return ax


def gram_matrix(K: Array, ax: Axes | None = None) -> Axes:
    """The sizes of a Gram matrix's entries, with its dominance.

    Parameters
    ----------
    K : ndarray of shape (rows, rows)
        A Gram matrix.
    """
    ax = axes(ax)
    shown = _among(K, _spread_over(len(K), _MOST_IN_GRAM))
    sizes = np.abs(shown) / (np.abs(K.diagonal()).mean() or 1)
    roots = PowerNorm(gamma=0.5, vmin=0, vmax=1)  # so that small entries show too
    image = ax.imshow(sizes, cmap="Blues", norm=roots, interpolation="none")
    colour_bar(ax, image, "share of the mean diagonal")
    ax.set(xticks=[], yticks=[], xlabel=f"the diagonal is {dominance(K):,.1f} times the rest")
    return ax
