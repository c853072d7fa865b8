"""How one column acts."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from sklearn.base import BaseEstimator

from ..engine import Array
from ..fitting.contracts import Positive, classes_of, offers
from ..fitting.inputs import Tabular
from ..insight import Effect, column_effect
from .style import axes, colour, legend, name_ticks, percentages, plain, plain_numbers

_MOST_CLASSES = 6  # those that the column moves most
_SPREAD_HEIGHT = 0.18  # of the axes, for the rows' histogram


def _curves(ax: Axes, found: Effect, shown: Array) -> None:
    values = found.values
    counts, edges = np.histogram(found.sample, 30, (values[0], values[-1]))
    ax.stairs(
        _SPREAD_HEIGHT * counts / max(counts.max(), 1),
        edges,
        fill=True,
        color="#dddddd",
        transform=ax.get_xaxis_transform(),
    )
    for c in shown.tolist():
        ax.fill_between(values, found.low[:, c], found.high[:, c], color=colour(c), alpha=0.2, lw=0)
        ax.plot(
            values,
            found.answers[:, c],
            color=colour(c),
            marker="o" if len(values) < 8 else "",
            ms=3,
        )
    drawn = np.r_[found.low, found.high, found.answers][:, shown]
    span = np.ptp(drawn) or 1
    ax.set_ylim(drawn.min() - _SPREAD_HEIGHT * 1.4 * span, drawn.max() + 0.05 * span)
    plain_numbers(ax.xaxis)


def _bars(ax: Axes, found: Effect, shown: Array) -> None:
    """A mark for each level, over a grey bar for its share of the rows."""
    order = np.argsort(-found.answers[:, shown[0]], kind="stable")
    levels, places = found.values[order].astype(int), np.arange(len(order))
    shares = np.bincount(found.sample.astype(int), minlength=levels.max() + 1)[levels] / len(
        found.sample
    )
    ax.barh(places, shares, color="#e6e6e6", transform=ax.get_yaxis_transform())
    for c in shown.tolist():
        ax.hlines(
            places, found.low[order, c], found.high[order, c], color=colour(c), lw=3, alpha=0.35
        )
        ax.plot(found.answers[order, c], places, "o", color=colour(c), ms=5)
    name_ticks(ax.yaxis, [found.feature.levels[level] for level in levels])
    ax.set(ylim=(len(order) - 0.5, -0.5))


def effect(
    model: BaseEstimator,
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
    """
    ax, found = axes(ax), column_effect(model, X, column, folds)
    classes = classes_of(model)
    shown = np.sort(np.argsort(-np.ptp(found.answers, axis=0), kind="stable")[:_MOST_CLASSES])
    if len(classes) == 2:
        own = classes.index(model.positive_) if offers(model, Positive) else 1
        shown = np.array([own if positive is None else positive])
    (_bars if found.feature.levels else _curves)(ax, found, shown)
    axis = ax.xaxis if found.feature.levels else ax.yaxis
    if classes:
        percentages(axis)
        ticks, (low, high) = axis.get_majorticklocs(), sorted(axis.get_view_interval())
        axis.set_ticks(ticks[(ticks >= max(low, 0)) & (ticks <= min(high, 1))])
        axis.set_label_text(
            f"probability of {plain(classes[shown[0]], 16)}" if len(classes) == 2 else "probability"
        )
    else:
        plain_numbers(axis)
        axis.set_label_text(plain(target))
    ax.set_title(plain(found.feature.name, 34), size="medium")
    if len(classes) > 2:
        legend(ax, [classes[c] for c in shown], shown.tolist())
    return ax
