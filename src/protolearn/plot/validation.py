"""How well a classifier does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter, StrMethodFormatter
from sklearn import metrics

from ..engine import Array
from .style import GREY, axes, colour, legend, name_ticks, plain


def confusion_matrix(y: Any, predicted: Any, ax: Axes | None = None) -> Axes:
    """Counts, shaded by their share of the true class."""
    ax, (classes, index) = axes(ax), np.unique(np.r_[y, predicted], return_inverse=True)
    counts = np.zeros((len(classes),) * 2, int)
    np.add.at(counts, (index[: len(y)], index[len(y) :]), 1)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    ax.imshow(shares**0.5, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    for i, j in np.argwhere(counts) if len(classes) <= 15 else []:
        shade = "white" if shares[i, j] > 0.4 else "black"
        ax.text(
            j,
            i,
            f"{counts[i, j]:,}",
            ha="center",
            va="center",
            color=shade,
            size="x-small" if len(classes) > 7 else None,
        )
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, classes.tolist())
    ax.set(xlabel="predicted", ylabel="true")
    return ax


def roc_curves(y: Any, probabilities: Array, classes: Any, ax: Axes | None = None) -> Axes:
    """Each of `classes` against the rest, with the area under its curve."""
    ax, names = axes(ax), []
    shown = [j for j in range(len(classes) == 2, len(classes)) if np.any(y == classes[j])]
    for j in shown:
        false, true, _ = metrics.roc_curve(y == classes[j], probabilities[:, j])
        ax.plot(false, true, color=colour(j), clip_on=False)
        names.append(f"{classes[j]}: {metrics.auc(false, true):.3f}")
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    ax.set(
        xlim=(0, 1),
        ylim=(0, 1),
        xlabel="share of other rows taken for the class",
        ylabel="share of the class found",
    )
    if len(shown) <= 15:
        legend(ax, names, shown)
    return ax


def rejection_curve(right: Any, confidence: Array, ax: Axes | None = None) -> Axes:
    """The accuracy on the rows that are left when the least confident are set aside."""
    ax, kept = axes(ax), np.arange(1, len(right) + 1)
    accuracy = np.asarray(right)[np.argsort(-confidence, kind="stable")].cumsum() / kept
    some = slice(len(kept) // 5, None)
    ax.plot(1 - kept[some] / len(kept), accuracy[some], color=colour(0))
    ax.set(xlabel="rows set aside as unsure", ylabel="accuracy on the rest")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return ax


def training_curves(history: Array, folds: Sequence[Array] = (), ax: Axes | None = None) -> Axes:
    """A model's `history_`, over those of its folds."""
    ax = axes(ax)
    for other in folds:
        ax.plot(other, color=GREY, lw=0.8)
    ax.plot(history, color=colour(0), lw=2)
    ax.set(xlabel="iteration", ylabel="cost")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return ax


def model_sizes(model: Any, ax: Axes | None = None) -> Axes:
    """Inner accuracy against the number of prototypes, for what an `AutoLVQ` tried."""
    ax, ladders = axes(ax), {}  # type: ignore[var-annotated]
    for trial in model.trials_:
        name = f"{trial.matrices} matrix" if trial.shrinkage < 1 else "not whitened"
        ladders.setdefault(name, []).append((trial.n_prototypes, trial.accuracy, trial.error))
    for j, (name, points) in enumerate(ladders.items()):
        sizes, accuracy, error = zip(*sorted(points))
        ax.errorbar(sizes, accuracy, error, fmt="o-", color=colour(j), ms=4, capsize=2, label=name)
    chosen = model.chosen_
    ax.plot(
        chosen.n_prototypes, chosen.accuracy, "o", ms=13, mfc="none", color="black", label="chosen"
    )
    ax.set(xscale="log", xlabel="prototypes", ylabel="accuracy on inner folds")
    ax.set_xticks(sorted({trial.n_prototypes for trial in model.trials_}))
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_locator=NullLocator())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return ax


def comparison(scores: Mapping[str, tuple[float, float, float]], ax: Axes | None = None) -> Axes:
    """Each model's accuracy, with the two ends of its interval."""
    ax, (value, low, high) = axes(ax), np.array(list(scores.values())).T
    ax.hlines(range(len(value)), low, high, color=GREY)
    ax.plot(value, range(len(value)), "o", color=colour(0))
    ax.set_yticks(range(len(value)), map(plain, scores))
    ax.set(xlabel="accuracy", ylim=(len(value) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax
