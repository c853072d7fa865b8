"""How one column acts on the answers, and how all columns act on one answer."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from sklearn.base import BaseEstimator

from ..auto.default_model import DefaultModel
from ..columns.coded import Coded
from ..engine import Array
from ..fitting.contracts import Positive, classes_of, offers
from ..fitting.holders import Fitted, estimator_of, rows_for
from ..fitting.inputs import Tabular, coded_rows
from ..insight import Effect, column_effect
from .style import (
    BLUE,
    GREY,
    PALETTE,
    RED,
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

_MOST_CLASSES = len(PALETTE)  # so that each has a colour of its own
_MOST_ADJUSTMENTS = 10  # bars of a waterfall; the smaller ones are summed, to keep it readable
_SPREAD_HEIGHT = 0.18  # of the axes, for the rows' histogram; the curves keep the rest
_SPREAD_BINS = 30  # enough to show a shape in a small figure
_MOST_MARKED = 7  # values; a single curve through more needs no points
_LETTERS = 30  # that fit along a small figure's axis


def _draw_curves(ax: Axes, effect: Effect, shown: Array) -> None:
    """The answers along a scale, over a histogram of the rows."""
    values = effect.values
    is_stepped = len(values) > 1 and (np.diff(values) == 1).all()
    bins = np.r_[values, values[-1] + 1] - 0.5 if is_stepped else _SPREAD_BINS
    counts, edges = np.histogram(effect.sample, bins, range=(values[0], values[-1]))
    heights = _SPREAD_HEIGHT * counts / max(counts.max(), 1)
    ax.stairs(heights, edges, fill=True, color="#dddddd", transform=ax.get_xaxis_transform())

    is_marked = len(values) <= _MOST_MARKED or len(shown) > 1
    for c in shown.tolist():
        ax.fill_between(
            values, effect.low[:, c], effect.high[:, c], color=colour(c), alpha=0.2, lw=0
        )
        mark = marker(c) if is_marked else ""
        ax.plot(values, effect.answers[:, c], color=colour(c), marker=mark, ms=3)
    drawn = np.r_[effect.low, effect.high, effect.answers][:, shown]
    span = np.ptp(drawn) or 1
    ax.set_ylim(drawn.min() - _SPREAD_HEIGHT * 1.4 * span, drawn.max() + 0.05 * span)

    written = effect.aspect.written
    if written is None:
        plain_numbers(ax.xaxis)
        return
    count = max(_LETTERS // (len(written(values[-1])) + 2), 2)
    if is_stepped:
        ticks = values[:: math.ceil(len(values) / count)]
    else:
        ticks = np.linspace(edges[0], edges[-1], count)
    ax.set_xticks(ticks, list(map(written, ticks)))


def _draw_bars(ax: Axes, effect: Effect, shown: Array) -> None:
    """Differences from the average answer."""
    order = np.argsort(-effect.answers[:, shown[0]], kind="stable")
    height = 0.8 / len(shown)
    for k, c in enumerate(shown.tolist()):
        places = np.arange(len(order)) + height * (k + 0.5) - 0.4
        average = effect.average[c]
        low, high = effect.low[order, c] - average, effect.high[order, c] - average
        ax.barh(places, effect.answers[order, c] - average, height, color=colour(c))
        ax.hlines(places, low, high, color="black", lw=0.8)
    ax.axvline(0, color=GREY, lw=0.8)
    written = effect.aspect.written or str
    names = distinct_labels([written(value) for value in effect.values[order]], most=18)
    shares = (f"{share:.0%}" if share >= 0.01 else "<1%" for share in effect.sample[order])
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
    column : str or int
        Its name or position.
    folds : sequence of estimators
        Models of other rows; their range is shaded.
    target : str
        The name of a predicted number.
    positive : int, optional
        Of two classes, the index of the one to draw; by default the model's `positive_`.
    """
    X = rows_for(model, X)
    model = estimator_of(model)
    computed = column_effect(model, X, column, folds)
    return drawn_effect(computed, model, axes(ax), target=target, positive=positive)


def answer(model: Fitted, X: Tabular, row: int = 0, ax: Axes | None = None) -> Axes:
    """One answer as a waterfall: that of the row's typical case, and each column's adjustment.

    Parameters
    ----------
    model : estimator, loaded model or study
        A classical model's waterfall is that of its margin, from 0.
    row : int, default=0
        The row's position in `X`.
    """
    X = rows_for(model, X)
    model = estimator_of(model)
    ax = axes(ax)
    case = coded_rows(model, X)[np.array([row])]
    if isinstance(model, DefaultModel):
        why = model.explain(case, against="prototype")
        start = f"prototype {why.nearest[0]}"
        measure = "log odds"
    else:
        why = model.explain(case)
        start = "no margin"
        measure = "margin"
    names, steps = _adjustments(case, why.shares[0])

    levels = why.base[0] + np.r_[0, steps.cumsum()]
    places = np.arange(len(levels))
    colours = [BLUE if step > 0 else RED for step in steps]
    ax.barh(places[1:], steps, left=levels[:-1], color=colours)
    ax.plot(levels[[0, -1]], [0, len(levels)], "D", color="black")
    ax.vlines(levels, places, places + 1, color=GREY, lw=0.8)
    ax.set_yticks(range(len(levels) + 1), distinct_labels([start, *names, "this row"], most=40))
    unit = f"{measure} of {why.label[0]}" if classes_of(model) else "prediction"
    ax.set(xlabel=plain(unit, most=40), ylim=(len(levels) + 0.6, -0.6))
    ax.use_sticky_edges = False
    plain_numbers(ax.xaxis)
    return ax


def _adjustments(case: Coded, shares: Array) -> tuple[list[str], Array]:
    """The largest `shares` of one row, by its cells; and then the sum of the others."""
    order = np.argsort(-np.abs(shares), kind="stable")[: np.count_nonzero(shares)]
    named, rest = order[:_MOST_ADJUSTMENTS], order[_MOST_ADJUSTMENTS:]
    names = [case.columns.shown(case.array[0], j) for j in named]
    steps = list(shares[named])
    if len(rest):
        names.append("all other columns")
        steps.append(shares[rest].sum())
    return names, np.array(steps, float)


def classes_moved(effect: Effect, model: BaseEstimator, positive: int | None) -> Array:
    """The outputs to show: those that the column moves most, or the `positive` one of two."""
    classes = classes_of(model)
    if len(classes) != 2:
        moved = np.ptp(effect.answers, axis=0)
        return np.sort(np.argsort(-moved, kind="stable")[:_MOST_CLASSES])
    if positive is None:
        positive = classes.index(model.positive_) if offers(model, Positive) else 1
    return np.array([positive])


def _answer_name(classes: Sequence[object], shown: Array, target: str) -> str:
    if not classes:
        return wrapped(target, width=24)
    if len(classes) == 2:
        return f"chance of {plain(classes[shown[0]], most=16)}"
    if len(shown) < len(classes):
        return f"chance ({len(shown)} of {len(classes)} classes)"
    return "chance"


def _drop_impossible_chances(axis: Axis) -> None:
    """The axis reaches below 0 for the histogram, but its ticks do not."""
    ticks = axis.get_majorticklocs()
    low, high = sorted(axis.get_view_interval())
    axis.set_ticks(ticks[(ticks >= max(low, 0)) & (ticks <= min(high, 1))])


def drawn_effect(
    effect: Effect, model: BaseEstimator, ax: Axes, *, target: str, positive: int | None
) -> Axes:
    """As the function `effect`, for one that is computed already."""
    ax = axes(ax)
    classes = classes_of(model)
    shown = classes_moved(effect, model, positive)
    label = _answer_name(classes, shown, target)
    write_ticks = percentages if classes else plain_numbers
    if effect.aspect.is_scale:
        _draw_curves(ax, effect, shown)
        write_ticks(ax.yaxis)
        if classes:
            _drop_impossible_chances(ax.yaxis)
        ax.yaxis.set_label_text(label)
    else:
        _draw_bars(ax, effect, shown)
        write_ticks(ax.xaxis, most=3)
        label += ",\nless its mean"
        if effect.left_out:
            label += f"\n({len(effect.values)} of {len(effect.values) + effect.left_out:,})"
        ax.xaxis.set_label_text(label)

    title = wrapped(effect.feature.name)
    if effect.aspect.name:
        title += f":\n{plain(effect.aspect.name, most=30)}"
    ax.set_title(title, size="medium")
    if len(classes) > 2:
        legend(ax, [classes[c] for c in shown], shown.tolist())
    return ax
