"""How far probabilities and predicted numbers can be trusted."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..engine import Array
from .models import MOST_POINTS
from .style import (
    BLUE,
    GREY,
    LIGHT_BLUE,
    MOST_AS_SHAPES,
    ORANGE,
    axes,
    percentages,
    place_legend,
    plain,
    plain_numbers,
)
from .user_data import alarms

Z_95 = 1.96  # the deviations to each side that hold 95% of a normal law

_BINS = 10  # tenths, as is the custom for calibration
_ROWS_IN_A_BIN = 25  # the mean of fewer is mostly chance
_MIDDLE = 0.1, 0.9  # quantiles; a bin's extremes would tell little of its usual rows


def equal_bins(values: Array, most: int = _BINS, fewest_rows: int = _ROWS_IN_A_BIN) -> list[Array]:
    """The indices of about equally many values each, from the lowest up."""
    count = int(np.clip(len(values) // fewest_rows, 1, most))
    return np.array_split(np.argsort(values, kind="stable"), count)


def _wilson(share: Array, n: Array) -> Array:
    """(2, shares): the ends of the 95% interval of each `share` of `n` rows."""
    z = Z_95
    half = z * np.sqrt(share * (1 - share) / n + (z / n) ** 2 / 4)
    return (share + z**2 / (2 * n) + [-half, half]) / (1 + z**2 / n)


def calibration(
    happened: ArrayLike,
    probability: ArrayLike,
    ax: Axes | None = None,
    *,
    weight: ArrayLike | None = None,
) -> Axes:
    """How often something `happened`, against the `probability` that it was given.

    Each point is a tenth of the rows, with Wilson's 95% interval.

    Parameters
    ----------
    happened : array-like of bool
        Whether it happened to each row.
    probability : array-like of shape (rows,)
        The probability that each row was given.
    weight : array-like of shape (rows,), optional
        Sampling weights.
    """
    ax = axes(ax)
    happened = np.asarray(happened, float)
    probability = np.asarray(probability)
    weight = np.ones(len(happened)) if weight is None else np.asarray(weight)
    bins = equal_bins(probability)
    said = np.array([np.average(probability[rows], weights=weight[rows]) for rows in bins])
    seen = np.array([np.average(happened[rows], weights=weight[rows]) for rows in bins])
    effective_rows = np.array(
        [weight[rows].sum() ** 2 / (weight[rows] ** 2).sum() for rows in bins]
    )
    low, high = _wilson(seen, effective_rows)

    ends = min(said.min(), low.min()), max(said.max(), high.max())
    ax.plot(ends, ends, ":", color=GREY)
    ax.vlines(said, low, high, color=BLUE, lw=1)
    ax.plot(said, seen, "o-", color=BLUE, ms=4)
    ax.set(xlabel="probability given", ylabel="how often it was so")
    for axis in (ax.xaxis, ax.yaxis):
        percentages(axis)
    return ax


def precision_recall(
    is_positive: ArrayLike,
    probability: ArrayLike,
    ax: Axes | None = None,
    *,
    weight: ArrayLike | None = None,
) -> Axes:
    """The positive predictive value against the sensitivity, over all thresholds.

    Parameters
    ----------
    is_positive : array-like of bool
        Whether each row has the positive class.
    probability : array-like of shape (rows,)
        The probability that each row was given.
    weight : array-like of shape (rows,), optional
        Sampling weights.
    """
    ax = axes(ax)
    is_positive = np.asarray(is_positive, bool)
    false, true = alarms(is_positive, probability, weight)
    recall = (true / (true[-1] or 1))[::-1]
    precision = np.r_[1, true[1:] / (true + false)[1:]][::-1]
    ax.step(recall, precision, where="post", color=BLUE, clip_on=False)
    prevalence = np.average(is_positive, weights=None if weight is None else np.asarray(weight))
    ax.axhline(float(prevalence), ls=":", color=GREY)
    ax.set(
        xlim=(0, 1),
        ylim=(0, 1),
        xlabel="sensitivity (recall)",
        ylabel="right when named (precision)",
    )
    return ax


def decision_curve(
    thresholds: ArrayLike, net_benefit: ArrayLike, treat_all: ArrayLike, ax: Axes | None = None
) -> Axes:
    """The net benefit of acting on a model, beside that of treating all rows and of treating none.

    Parameters
    ----------
    thresholds : array-like
        The probabilities from which a row is treated.
    net_benefit, treat_all : array-like
        At each of those.
    """
    ax = axes(ax)
    top = max(float(np.max([net_benefit, treat_all])), 0.01)
    ax.plot(thresholds, net_benefit, color=BLUE, label="model")
    ax.plot(thresholds, treat_all, "--", color=ORANGE, label="treat all")
    ax.axhline(0, ls=":", color=GREY, label="treat none")
    ax.set(xlabel="threshold probability", ylabel="net benefit", ylim=(-0.15 * top, 1.08 * top))
    percentages(ax.xaxis, most=6)
    place_legend(ax, above=True, columns=3)
    return ax


def predicted_against_true(
    y: ArrayLike,
    predicted: ArrayLike,
    name: str = "value",
    ax: Axes | None = None,
    *,
    rows: bool = True,
) -> Axes:
    """Each row, unless `rows` is false; and for each tenth of the predictions, the true values'
    mean and middle 80%.

    Parameters
    ----------
    y : array-like of shape (rows,)
        The true values.
    predicted : array-like of shape (rows,)
        The predictions.
    name : str, default="value"
        The target's name.
    rows : bool, default=True
        Whether single rows are drawn.
    """
    ax = axes(ax)
    y = np.asarray(y, float)
    predicted = np.asarray(predicted, float)
    if rows:
        shown = np.random.default_rng(0).permutation(len(y))[:MOST_POINTS]
        ax.plot(
            predicted[shown],
            y[shown],
            ".",
            color=LIGHT_BLUE,
            ms=4,
            mew=0,
            alpha=0.5,
            rasterized=len(y) > MOST_AS_SHAPES,
        )
    bins = equal_bins(predicted)
    middles = [predicted[members].mean() for members in bins]
    low, high = np.array([np.quantile(y[members], _MIDDLE) for members in bins]).T
    ax.vlines(middles, low, high, color="black", lw=1)
    ax.plot(middles, [y[members].mean() for members in bins], "o", color="black", ms=4)
    ax.axline((middles[0], middles[0]), slope=1, ls=":", color=GREY)
    ax.set(xlabel=f"predicted {plain(name)}", ylabel=f"true {plain(name)}")
    for axis in (ax.xaxis, ax.yaxis):
        plain_numbers(axis)
    return ax
