"""How one column acts."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from sklearn.base import BaseEstimator

from ..auto.default_model import DefaultModel
from ..engine import Array
from ..fitting.contracts import Positive, classes_of, offers
from ..fitting.inputs import Tabular, coded_rows
from ..fitting.table_model import Fitted, estimator_of, rows_for
from ..insight import Effect, column_effect
from .style import (
    GREY,
    axes,
    colour,
    distinct_labels,
    legend,
    marker,
    percentages,
    plain,
    plain_numbers,
    wrapped,
)

_MOST_CLASSES = 12  # those that the column moves most
_MOST_ADJUSTMENTS = 10
_SPREAD_HEIGHT = 0.18  # of the axes, for the rows' histogram

_LETTERS = 30  # that fit along a small figure's axis


def _curves(ax: Axes, found: Effect, shown: Array) -> None:
    values, written = found.values, found.aspect.written
    is_stepped = len(values) > 1 and (np.diff(values) == 1).all()
    edges = np.r_[values, values[-1] + 1] - 0.5 if is_stepped else 30
    counts, edges = np.histogram(found.sample, edges, (values[0], values[-1]))
    heights = _SPREAD_HEIGHT * counts / max(counts.max(), 1)
    ax.stairs(heights, edges, fill=True, color="#dddddd", transform=ax.get_xaxis_transform())
    for c in shown.tolist():
        ax.fill_between(values, found.low[:, c], found.high[:, c], color=colour(c), alpha=0.2, lw=0)
        mark = marker(c) if len(values) < 8 or len(shown) > 1 else ""
        ax.plot(values, found.answers[:, c], color=colour(c), marker=mark, ms=3)
    drawn = np.r_[found.low, found.high, found.answers][:, shown]
    span = np.ptp(drawn) or 1
    ax.set_ylim(drawn.min() - _SPREAD_HEIGHT * 1.4 * span, drawn.max() + 0.05 * span)
    if written is None:
        plain_numbers(ax.xaxis)
        return
    count = max(_LETTERS // (len(written(values[-1])) + 2), 2)
    ticks = (
        values[:: -(-len(values) // count)]
        if is_stepped
        else np.linspace(edges[0], edges[-1], count)
    )
    ax.set_xticks(ticks, list(map(written, ticks)))


def _bars(ax: Axes, found: Effect, shown: Array) -> None:
    """Differences from the average answer."""
    order = np.argsort(-found.answers[:, shown[0]], kind="stable")
    height, written = 0.8 / len(shown), found.aspect.written or str
    for k, c in enumerate(shown.tolist()):
        places = np.arange(len(order)) + height * (k + 0.5) - 0.4
        means, low, high = (
            part[order, c] - found.average[c] for part in (found.answers, found.low, found.high)
        )
        ax.barh(places, means, height, color=colour(c))
        ax.hlines(places, low, high, color="black", lw=0.8)
    ax.axvline(0, color=GREY, lw=0.8)
    names = distinct_labels([written(value) for value in found.values[order]], 18)
    shares = (f"{share:.0%}" if share >= 0.01 else "<1%" for share in found.sample[order])
    ax.set_yticks(range(len(order)), [f"{name} ({share})" for name, share in zip(names, shares)])
    ax.set(ylim=(len(order) - 0.5, -0.5))


def effect(
    model: Fitted,
    X: Tabular,
    column: str | int,
    folds: Sequence[BaseEstimator] = (),
    ax: Axes | None = None,
    *,
    target: str = "prediction",
    positive: int | None = None,
) -> Axes:
    """The mean answer against one column, in its own units, over the spread of its values.

    Parameters
    ----------
    model : estimator
        A fitted classifier or regressor.
    X : data frame or array
    column : str or int
    folds : sequence of estimators
        Models of other rows; their range is shaded.
    ax : Axes, optional
    target : str
        The name of a predicted number.
    positive : int, optional
        Of two classes, the index of the one to draw; by default the model's `positive_`.

    Returns
    -------
    Axes
    """
    model, X = estimator_of(model), rows_for(model, X)
    found = column_effect(model, X, column, folds)
    return drawn_effect(found, model, axes(ax), target=target, positive=positive)


def answer(model: Fitted, X: Tabular, row: int = 0, ax: Axes | None = None) -> Axes:
    """One answer as a waterfall: that of the row's typical case, and each column's adjustment.

    Parameters
    ----------
    model : estimator, loaded model or study
        A classical model's waterfall is that of its margin, from 0.
    X : data frame or array
    row : int, default=0
        The row's position in `X`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model, X = estimator_of(model), rows_for(model, X)
    ax, case, is_default = (
        axes(ax),
        coded_rows(model, X)[np.array([row])],
        isinstance(model, DefaultModel),
    )
    why = model.explain(case, against="prototype") if is_default else model.explain(case)
    shares, order = why.shares[0], np.argsort(-np.abs(why.shares[0]), kind="stable")
    named, rest = np.split(order[: np.count_nonzero(shares)], [_MOST_ADJUSTMENTS])
    names = [case.columns.shown(case.array[0], j) for j in named] + ["all other columns"] * bool(
        len(rest)
    )
    steps = np.r_[shares[named], [shares[rest].sum()] * bool(len(rest))]
    levels = why.base[0] + np.r_[0, steps.cumsum()]
    ax.barh(
        np.arange(len(steps)) + 1,
        steps,
        left=levels[:-1],
        color=[colour(0 if step > 0 else 5) for step in steps],
    )
    ax.plot(levels[[0, -1]], [0, len(levels)], "D", color="black")
    ax.vlines(levels, np.arange(len(levels)), np.arange(len(levels)) + 1, color=GREY, lw=0.8)
    start = f"prototype {why.nearest[0]}" if is_default else "no margin"
    ax.set_yticks(range(len(levels) + 1), distinct_labels([start, *names, "this row"], 40))
    unit = (
        f"{'log odds' if is_default else 'margin'} of {why.label[0]}"
        if classes_of(model)
        else "prediction"
    )
    ax.set(xlabel=plain(unit, 40), ylim=(len(levels) + 0.6, -0.6))
    ax.use_sticky_edges = False
    plain_numbers(ax.xaxis)
    return ax


def classes_moved(found: Effect, model: BaseEstimator, positive: int | None) -> Array:
    """The outputs to show: those that the column moves most, or the `positive` one of two."""
    if len(classes := classes_of(model)) != 2:
        return np.sort(np.argsort(-np.ptp(found.answers, axis=0), kind="stable")[:_MOST_CLASSES])
    own = classes.index(model.positive_) if offers(model, Positive) else 1
    return np.array([own if positive is None else positive])


def drawn_effect(
    found: Effect, model: BaseEstimator, ax: Axes, *, target: str, positive: int | None
) -> Axes:
    """As `effect`, for one that is computed already."""
    ax, classes, aspect = axes(ax), classes_of(model), found.aspect
    shown, label = (
        classes_moved(found, model, positive),
        "chance" if classes else wrapped(target, 24),
    )
    if len(classes) == 2:
        label += f" of {plain(classes[shown[0]], 16)}"
    elif len(shown) < len(classes):
        label += f" ({len(shown)} of {len(classes)} classes)"
    (_curves if aspect.is_scale else _bars)(ax, found, shown)
    axis = ax.yaxis if aspect.is_scale else ax.xaxis
    (percentages if classes else plain_numbers)(axis, 5 if aspect.is_scale else 3)
    if not aspect.is_scale:
        total = len(found.values) + found.left_out
        label += ",\nless its mean" + (
            f"\n({len(found.values)} of {total:,})" if found.left_out else ""
        )
    elif classes:
        ticks, (low, high) = axis.get_majorticklocs(), sorted(axis.get_view_interval())
        axis.set_ticks(ticks[(ticks >= max(low, 0)) & (ticks <= min(high, 1))])
    axis.set_label_text(label)
    title = wrapped(found.feature.name) + (f":\n{plain(aspect.name, 30)}" if aspect.name else "")
    ax.set_title(title, size="medium")
    if len(classes) > 2:
        legend(ax, [classes[c] for c in shown], shown.tolist())
    return ax
