"""The validation runs of a study of a classical model, as Biehl's GMLVQ toolbox draws them."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes

from ..columns.coded import Coded
from ..engine import Array
from ..engine.thinning import thinned
from ..fitting.contracts import classes_of
from ..fitting.holders import HoldsModel, estimator_of
from ..fitting.inputs import columns_in
from ..runtime.errors import InputError
from .models import MOST_NAMED, MOST_POINTS, draw_eigenvalues, draw_matrix, standardised
from .style import (
    BLUE,
    GREY,
    ORANGE,
    axes,
    colour,
    legend,
    line,
    marker,
    name_ticks,
    place_legend,
    selection,
    whole_numbers,
)
from .user_data import ColumnNames, numbered
from .validation import roc_axes

_THRESHOLDS = 200  # of a mean ROC curve; enough for it to look smooth
_SIDE_BY_SIDE = 0.6  # of a column's width, over which its prototypes are spread


class Averages(Protocol):
    """The means of the runs' models, and their deviations."""

    @property
    def prototypes_(self) -> Array: ...
    @property
    def prototypes_std_(self) -> Array: ...
    @property
    def has_relevances(self) -> bool: ...
    @property
    def relevance_diagonal(self) -> Array: ...
    def relevance_block(self, columns: Array) -> Array: ...
    @property
    def eigenvalues_(self) -> Array | None: ...
    @property
    def eigenvalues_std_(self) -> Array | None: ...


class Steps(Protocol):
    """Each measure at each step of training, as (steps, training and held-out rows)."""

    @property
    def measures(self) -> Mapping[str, Array]: ...


class Data(Protocol):
    """The rows of a study."""

    @property
    def positions(self) -> Array | None: ...
    @property
    def public(self) -> Coded: ...


class Runs(HoldsModel, Protocol):
    """What `fit_study` gives."""

    @property
    def data(self) -> Data: ...
    @property
    def average(self) -> Averages: ...
    @property
    def course(self) -> Steps | None: ...
    @property
    def roc_runs(self) -> list[tuple[Array, Array]]: ...


def _names(study: Runs, names: ColumnNames) -> list[str]:
    if names is None:
        return columns_in(estimator_of(study)).expanded_names
    return list(map(str, names))


def _heaviest(weights: Array) -> Array:
    """As many of the columns as can be named, in their own order."""
    return np.sort(np.argsort(-weights, kind="stable")[:MOST_NAMED])


def average_prototypes(study: Runs, names: ColumnNames = None, ax: Axes | None = None) -> Axes:
    """The mean prototypes with their deviation over the runs: as curves if the columns are one,
    and else on the most telling columns, standardised."""
    ax = axes(ax)
    model = estimator_of(study)
    average = study.average
    classes, index = numbered(model.prototype_labels_, classes_of(model))
    W, deviations = average.prototypes_, average.prototypes_std_
    legend(ax, classes)
    if (positions := study.data.positions) is not None:
        for curve, deviation, label in zip(W, deviations, index.tolist()):
            band = curve - deviation, curve + deviation
            ax.fill_between(positions, *band, color=colour(label), alpha=0.3, lw=0)
            ax.plot(positions, curve, color=colour(label), ls=line(label), lw=1.2)
        ax.set(xlabel="position", ylabel="value")
        return ax

    rows = thinned(study.data.public, MOST_POINTS).expanded()
    Z = standardised(model, rows, W)
    spread = np.abs(standardised(model, rows, W + deviations) - Z)
    telling = Z.var(axis=0)
    if average.has_relevances:
        telling = average.relevance_diagonal * telling
    shown = _heaviest(telling)
    for k, label in enumerate(index.tolist()):
        places = np.arange(len(shown)) + _SIDE_BY_SIDE * ((k + 0.5) / len(Z) - 0.5)
        ax.errorbar(
            places, Z[k, shown], spread[k, shown], fmt=marker(label), ms=4, color=colour(label)
        )
    ax.axhline(0, color=GREY, lw=0.8)
    known = _names(study, names)
    name_ticks(ax.xaxis, [known[j] for j in shown])
    ax.set(xlabel=selection(len(shown), len(telling), "most telling"), ylabel="standard deviations")
    return ax


def average_eigenvalues(study: Runs, ax: Axes | None = None) -> Axes:
    """The mean eigenvalues of the relevance matrix, with their deviation over the runs."""
    values, spread = study.average.eigenvalues_, study.average.eigenvalues_std_
    if values is None or spread is None:
        raise InputError("This model learns no relevances.")
    return draw_eigenvalues(axes(ax), values[: np.count_nonzero(values)], spread)


def average_roc(study: Runs, ax: Axes | None = None) -> Axes:
    """The mean of the runs' ROC curves at each threshold (Fawcett, 2006)."""
    ax = axes(ax)
    runs = study.roc_runs
    pooled = np.concatenate([probability for _, probability in runs])
    thresholds = np.r_[np.inf, np.quantile(pooled, np.linspace(1, 0, _THRESHOLDS))]
    rates = []
    for is_positive, probability in runs:
        is_alarm = probability[:, None] >= thresholds
        rates.append([is_alarm[~is_positive].mean(axis=0), is_alarm[is_positive].mean(axis=0)])
    false, true = np.mean(rates, axis=0)
    label = f"AUC {np.trapezoid(true, false):.3f}"
    ax.plot(false, true, color=BLUE, clip_on=False, label=label)
    roc_axes(ax)
    place_legend(ax, above=True)
    return ax


def course(study: Runs, measure: str = "error", ax: Axes | None = None) -> Axes:
    """A learning curve: a measure at each step, for the training rows and for held-out ones.

    Parameters
    ----------
    measure : {"cost", "error", "AUC"}, default="error"
    """
    if not study.course or measure not in study.course.measures:
        raise InputError('The GLVQ family has a course of its "cost", "error" and "AUC".')
    ax = axes(ax)
    training, held = study.course.measures[measure].T
    ax.plot(training, color=BLUE, label="training")
    ax.plot(held, "--", color=ORANGE, label="validation")
    ax.set(xlabel="step", ylabel=measure)
    whole_numbers(ax.xaxis)
    place_legend(ax, above=True, columns=2)
    return ax


def average_relevance_matrix(
    study: Runs, names: ColumnNames = None, ax: Axes | None = None
) -> Axes:
    """The mean relevance matrix: whole for a curve, and else among the most relevant columns."""
    average = study.average
    if not average.has_relevances:
        raise InputError("This model learns no relevances.")
    diagonal = average.relevance_diagonal
    shown = _heaviest(diagonal)
    known = _names(study, names)
    return draw_matrix(
        axes(ax),
        average.relevance_block,
        len(diagonal),
        leading=shown,
        names=[known[j] for j in shown],
        positions=study.data.positions,
    )
