"""How far probabilities and predicted numbers can be trusted."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .arguments import alarms
from .models import MOST_POINTS
from .style import GREY, axes, colour, percentages, place_legend, plain, plain_numbers

_BINS = 10
_ROWS_IN_A_BIN = 25


def _bins(values: np.ndarray) -> list[np.ndarray]:
    """The indices of about equally many values each, from the lowest up."""
    count = int(np.clip(len(values) // _ROWS_IN_A_BIN, 1, _BINS))
    return np.array_split(np.argsort(values, kind="stable"), count)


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
    ax : Axes, optional
    weight : array-like of shape (rows,), optional
        Sampling weights.

    Returns
    -------
    Axes
    """
    ax, happened, probability = axes(ax), np.asarray(happened, float), np.asarray(probability)
    bins, z = _bins(probability), 1.96
    weight = np.ones(len(happened)) if weight is None else np.asarray(weight)
    said, seen = (
        np.array([np.average(values[rows], weights=weight[rows]) for rows in bins])
        for values in (probability, happened)
    )
    n = np.array([weight[rows].sum() ** 2 / (weight[rows] ** 2).sum() for rows in bins])
    half = z * np.sqrt(seen * (1 - seen) / n + (z / n) ** 2 / 4)
    low, high = (seen + z**2 / (2 * n) + [-half, half]) / (1 + z**2 / n)
    ends = min(said.min(), low.min()), max(said.max(), high.max())
    ax.plot(ends, ends, ":", color=GREY)
    ax.vlines(said, low, high, color=colour(0), lw=1)
    ax.plot(said, seen, "o-", color=colour(0), ms=4)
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
    ax : Axes, optional
    weight : array-like of shape (rows,), optional
        Sampling weights.

    Returns
    -------
    Axes
    """
    ax, is_positive = axes(ax), np.asarray(is_positive, bool)
    false, true = alarms(is_positive, probability, weight)
    recall = (true / (true[-1] or 1))[::-1]
    precision = np.r_[1, true[1:] / (true + false)[1:]][::-1]
    ax.step(recall, precision, where="post", color=colour(0), clip_on=False)
    ax.axhline(
        float(np.average(is_positive, weights=None if weight is None else np.asarray(weight))),
        ls=":",
        color=GREY,
    )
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
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax, top = axes(ax), max(float(np.max([net_benefit, treat_all])), 0.01)
    ax.plot(thresholds, net_benefit, color=colour(0), label="model")
    ax.plot(thresholds, treat_all, "--", color=colour(1), label="treat all")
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
    ax : Axes, optional
    rows : bool, default=True
        Whether single rows are drawn.

    Returns
    -------
    Axes
    """
    ax, y, predicted = axes(ax), np.asarray(y, float), np.asarray(predicted, float)
    if rows:
        some = np.random.default_rng(0).permutation(len(y))[:MOST_POINTS]
        ax.plot(
            predicted[some],
            y[some],
            ".",
            color=colour(4),
            ms=4,
            mew=0,
            alpha=0.5,
            rasterized=len(y) > 1000,
        )
    bins = _bins(predicted)
    middles = [predicted[members].mean() for members in bins]
    ax.vlines(
        middles,
        *np.array([np.quantile(y[members], [0.1, 0.9]) for members in bins]).T,
        color="black",
        lw=1,
    )
    ax.plot(middles, [y[members].mean() for members in bins], "o", color="black", ms=4)
    ax.axline((middles[0], middles[0]), slope=1, ls=":", color=GREY)
    ax.set(xlabel=f"predicted {plain(name)}", ylabel=f"true {plain(name)}")
    for axis in (ax.xaxis, ax.yaxis):
        plain_numbers(axis)
    return ax
