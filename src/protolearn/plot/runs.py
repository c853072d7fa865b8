"""The validation runs of a study of a classical model, as Biehl's GMLVQ toolbox draws them."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..columns.coded import Coded
from ..engine import Array
from ..engine.thinning import thinned
from ..fitting.contracts import classes_of
from ..fitting.inputs import columns_in
from ..fitting.table_model import HoldsModel, estimator_of
from ..runtime.errors import InputError
from .arguments import ColumnNames, numbered
from .models import MOST_NAMED, MOST_POINTS, draw_eigenvalues, draw_matrix, selection, standardised
from .style import (
    GREY,
    axes,
    colour,
    legend,
    line,
    marker,
    name_ticks,
    place_legend,
)
from .validation import roc_axes


class Averages(Protocol):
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
    @property
    def measures(self) -> Mapping[str, Array]: ...


class Data(Protocol):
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
    return (
        columns_in(estimator_of(study)).expanded_names if names is None else list(map(str, names))
    )


def average_prototypes(study: Runs, names: ColumnNames = None, ax: Axes | None = None) -> Axes:
    """The mean prototypes with their deviation over the runs: as curves if the columns are one,
    and else on the most telling columns, standardised.

    Parameters
    ----------
    study : FitStudy
    names : sequence of str, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax, model, average = axes(ax), estimator_of(study), study.average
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
    coded = study.data.public
    rows = thinned(coded, MOST_POINTS).expanded()
    Z, above = (standardised(model, rows, points) for points in (W, W + deviations))
    telling = (
        average.relevance_diagonal * Z.var(axis=0) if average.has_relevances else Z.var(axis=0)
    )
    shown = np.sort(np.argsort(-telling, kind="stable")[:MOST_NAMED])
    for k, label in enumerate(index.tolist()):
        places = np.arange(len(shown)) + 0.6 * ((k + 0.5) / len(Z) - 0.5)
        spread = np.abs(above - Z)[k, shown]
        ax.errorbar(places, Z[k, shown], spread, fmt=marker(label), ms=4, color=colour(label))
    ax.axhline(0, color=GREY, lw=0.8)
    name_ticks(ax.xaxis, [_names(study, names)[j] for j in shown])
    ax.set(xlabel=selection(len(shown), len(telling), "most telling"), ylabel="standard deviations")
    return ax


def average_eigenvalues(study: Runs, ax: Axes | None = None) -> Axes:
    """The mean eigenvalues of the relevance matrix, with their deviation over the runs.

    Parameters
    ----------
    study : FitStudy
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    values, spread = study.average.eigenvalues_, study.average.eigenvalues_std_
    if values is None or spread is None:
        raise InputError("This model learns no relevances.")
    return draw_eigenvalues(values[: np.count_nonzero(values)], spread, ax)


def average_roc(study: Runs, ax: Axes | None = None) -> Axes:
    """The mean of the runs' ROC curves at each threshold (Fawcett, 2006).

    Parameters
    ----------
    study : FitStudy
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax, runs = axes(ax), study.roc_runs
    cuts = np.r_[np.inf, np.quantile(np.concatenate([p for _, p in runs]), np.linspace(1, 0, 200))]
    rates = [
        [(p[rows, None] >= cuts).mean(axis=0) for rows in (~is_so, is_so)] for is_so, p in runs
    ]
    alarms, found = np.mean(rates, axis=0)
    label = f"AUC {np.trapezoid(found, alarms):.3f}"
    ax.plot(alarms, found, color=colour(0), clip_on=False, label=label)
    roc_axes(ax)
    place_legend(ax, above=True)
    return ax


def course(study: Runs, measure: str = "error", ax: Axes | None = None) -> Axes:
    """A learning curve: a measure at each step, for the training rows and for held-out ones.

    Parameters
    ----------
    study : FitStudy
    measure : {"cost", "error", "AUC"}, default="error"
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not study.course or measure not in study.course.measures:
        raise InputError('The GLVQ family has a course of its "cost", "error" and "AUC".')
    ax, (training, held) = axes(ax), study.course.measures[measure].T
    ax.plot(training, color=colour(0), label="training")
    ax.plot(held, "--", color=colour(1), label="validation")
    ax.set(xlabel="step", ylabel=measure)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    place_legend(ax, above=True, columns=2)
    return ax


def average_relevance_matrix(
    study: Runs, names: ColumnNames = None, ax: Axes | None = None
) -> Axes:
    """The mean relevance matrix: whole for a curve, and else among the most relevant columns.

    Parameters
    ----------
    study : FitStudy
    names : sequence of str, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not (average := study.average).has_relevances:
        raise InputError("This model learns no relevances.")
    diagonal, known = average.relevance_diagonal, _names(study, names)
    shown = np.sort(np.argsort(-diagonal, kind="stable")[:MOST_NAMED])
    leading = [known[j] for j in shown]
    return draw_matrix(
        average.relevance_block, len(diagonal), shown, leading, study.data.positions, ax
    )
