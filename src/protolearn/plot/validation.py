"""How well a model does."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from ..engine import Array
from ..fitting.contracts import classes_of
from ..fitting.holders import Fitted, estimator_of
from ..runtime.privacy import HIDDEN, hidden_lines
from .style import (
    BLUE,
    GREY,
    axes,
    colour,
    distinct_labels,
    legend,
    line,
    name_ticks,
    percentages,
    place_legend,
    plain_numbers,
    whole_numbers,
)
from .user_data import alarms, numbered

_MOST_CURVES = 30  # classes; more curves could not be told apart
_MOST_IN_LEGEND = 15  # of those, whose names and areas fit into one column
_MOST_COUNTED = 15  # classes, whose confusion matrix has room for its counts
_DARK = 0.4  # of the true class; on a darker blue, white is easier to read


def confusion_matrix(
    y: ArrayLike,
    predicted: ArrayLike,
    ax: Axes | None = None,
    *,
    classes: Array | None = None,
    fewest: int = 1,
) -> Axes:
    """Counts, shaded by their share of the true class.

    Parameters
    ----------
    y, predicted : array-like
        Each row's true class, and the one that it was given.
    classes : array-like, optional
        In the order in which they are drawn.
    fewest : int
        A smaller count is not told, and neither are those that would give it back.
    """
    ax = axes(ax)
    known, true = numbered(y, classes)
    known, named = numbered(predicted, np.array(known, object))
    counts = np.zeros((len(known), len(known)), int)
    np.add.at(counts, (true, named), 1)
    hidden = hidden_lines(counts, fewest)
    counts[hidden] = 0
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    ax.imshow(shares**0.5, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    if len(known) <= _MOST_COUNTED:
        for i, j in np.argwhere(counts):
            ink = "white" if shares[i, j] > _DARK else "black"
            ax.text(j, i, f"{counts[i, j]:,}", ha="center", va="center", color=ink)
    for i in np.flatnonzero(hidden).tolist():
        ax.text((len(known) - 1) / 2, i, HIDDEN, ha="center", va="center")
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, known)
    ax.set(xlabel="predicted", ylabel="true")
    return ax


def roc_axes(ax: Axes) -> None:
    """Their names and limits, and the diagonal of chance."""
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    ax.set(xlabel="false alarms (1 − specificity)", ylabel="found (sensitivity)")
    ax.set(xlim=(0, 1), ylim=(0, 1))


def roc_curves(
    y: ArrayLike,
    probabilities: ArrayLike,
    classes: ArrayLike,
    ax: Axes | None = None,
    *,
    positive: int = 1,
    weight: ArrayLike | None = None,
) -> Axes:
    """Each of `classes` against the rest, with the area under its curve; of two, the one at the
    index `positive`.

    Parameters
    ----------
    y : array-like of shape (rows,)
        Each row's class.
    probabilities : array-like of shape (rows, classes)
        As `predict_proba` gives them.
    classes : array-like
        In the order of those columns.
    positive : int, default=1
        Of two classes, the one that is looked for.
    weight : array-like of shape (rows,), optional
        Sampling weights.
    """
    ax = axes(ax)
    y, probabilities, classes = map(np.asarray, (y, probabilities, classes))
    drawn = [positive] if len(classes) == 2 else range(min(len(classes), _MOST_CURVES))
    shown = [j for j in drawn if 0 < np.mean(y == classes[j]) < 1]
    names = []
    for j in shown:
        false, true = alarms(y == classes[j], probabilities[:, j], weight)
        false, true = false / false[-1], true / true[-1]
        ax.plot(false, true, color=colour(j), ls=line(j), clip_on=False)
        names.append(f"{classes[j]}: {np.trapezoid(true, false):.3f}")
    roc_axes(ax)
    if len(shown) <= _MOST_IN_LEGEND:
        legend(ax, names, shown)
    return ax


def rejection_curve(right: ArrayLike, confidence: ArrayLike, ax: Axes | None = None) -> Axes:
    """The accuracy on the rows that are left when the least confident are set aside.

    Parameters
    ----------
    right : array-like of bool
        Whether each row was predicted rightly.
    confidence : array-like of shape (rows,)
        How sure the model was.
    """
    ax = axes(ax)
    surest_first = np.asarray(right)[np.argsort(-np.asarray(confidence), kind="stable")]
    kept = np.arange(1, len(surest_first) + 1)
    accuracy = surest_first.cumsum() / kept
    enough = slice(len(kept) // 5, None)  # the accuracy on less than a fifth is mostly chance
    ax.plot(1 - kept[enough] / len(kept), accuracy[enough], color=BLUE)
    ax.set(xlabel="rows set aside as unsure", ylabel="accuracy on the rest")
    for axis in (ax.xaxis, ax.yaxis):
        percentages(axis)
    return ax


def training_curves(history: Array, folds: Sequence[Array] = (), ax: Axes | None = None) -> Axes:
    """A model's `history_`, over those of its folds.

    Parameters
    ----------
    history : ndarray
        The cost at each iteration.
    folds : sequence of ndarray, optional
        The same of each fold's model.
    """
    ax = axes(ax)
    for other in folds:
        ax.plot(other, color=GREY, lw=0.8)
    ax.plot(history, color=BLUE, lw=2)
    ax.set(xlabel="iteration", ylabel="cost")
    whole_numbers(ax.xaxis)
    return ax


def model_sizes(model: Fitted, ax: Axes | None = None) -> Axes:
    """The score on inner folds against the size, for the models that a default model tried."""
    model = estimator_of(model)
    ax = axes(ax)
    by_kind: dict[str, dict[int, tuple[float, float]]] = {}
    for trial in sorted(model.trials_, key=lambda trial: -trial.loss):  # the best comes last
        kind = f"{trial.scales}, with landmarks" if trial.n_landmarks else f"{trial.scales}"
        by_kind.setdefault(kind, {})[trial.n_prototypes] = trial.loss, trial.loss_error
    # The final model may have kept fewer prototypes than its trial had.
    final = model.chosen_
    chosen = min(
        model.trials_, key=lambda trial: (trial.loss != final.loss, trial.kind != final.kind)
    )

    ax.plot(chosen.n_prototypes, chosen.loss, "o", ms=4, color="black")
    for j, (kind, by_size) in enumerate(sorted(by_kind.items())):
        sizes = sorted(by_size)
        losses, errors = zip(*(by_size[size] for size in sizes))
        ax.errorbar(sizes, losses, errors, fmt="o-", color=colour(j), ms=4, capsize=2, label=kind)
    kept = f"chosen; it ends with {len(model.prototypes_):,}"
    ax.plot(chosen.n_prototypes, chosen.loss, "o", ms=13, mfc="none", color="black", label=kept)
    measure = "log loss" if classes_of(model) else "RMSE"
    ax.set(xscale="log", xlabel="prototypes at the start", ylabel=f"{measure} on inner folds")
    ax.set_xticks(sorted({trial.n_prototypes for trial in model.trials_}))
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_locator=NullLocator())
    place_legend(ax, above=True, columns=2)
    return ax


def comparison(
    scores: Mapping[str, tuple[float, float, float]],
    ax: Axes | None = None,
    *,
    measure: str = "accuracy",
) -> Axes:
    """Each model's, or subgroup's, score with the two ends of its interval.

    Parameters
    ----------
    scores : mapping of str to tuple
        For each name: the score, and its lower and upper end.
    measure : str, default="accuracy"
        The score's name.
    """
    ax = axes(ax)
    value, low, high = np.array(list(scores.values())).T
    ax.hlines(range(len(value)), low, high, color=GREY)
    ax.plot(value, range(len(value)), "o", color=BLUE)
    ax.set_yticks(range(len(value)), distinct_labels(list(scores)))
    ax.set(xlabel=measure, ylim=(len(value) - 0.5, -0.5))
    ax.xaxis.set_major_locator(MaxNLocator(5))
    if "accuracy" in measure:
        percentages(ax.xaxis)
    return ax


def learning_curve(
    scores: Mapping[int, tuple[float, float, float]], ax: Axes | None = None, *, measure: str = ""
) -> Axes:
    """A score against the number of training rows.

    Parameters
    ----------
    scores : mapping
        For each number of rows: the score, and the ends of its interval.
    measure : str
        The score's name.
    """
    ax = axes(ax)
    value, low, high = np.array(list(scores.values())).T
    ax.fill_between(list(scores), low, high, color=BLUE, alpha=0.2, lw=0)
    ax.plot(list(scores), value, "o-", color=BLUE)
    ax.set(xlabel="training rows", ylabel=measure, xlim=(0, None))
    plain_numbers(ax.xaxis)
    return ax
