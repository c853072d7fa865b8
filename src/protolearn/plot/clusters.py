"""Clusters: how many there are, and what tells them apart."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..cluster.group_count import Choice
from ..cluster.groups.search import Findings
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.inputs import Tabular
from .spectra import curve_prototypes
from .style import (
    BLUE,
    GREY,
    axes,
    colour,
    colour_bar,
    marker,
    name_ticks,
    percentages,
    selection,
    whole_numbers,
)
from .user_data import ColumnNames, matrix_and_names

_MOST_NAMED = 25  # columns, whose names fit down the side of a figure

_MEASURES = {
    "error": "quantization error",
    "silhouette": "silhouette (higher is better)",
    "gap": "gap statistic (higher is better)",
    "bic": "BIC (lower is better)",
    "stability": "stability (higher is better)",
}


def choice(chosen: Choice, measure: str = "silhouette", ax: Axes | None = None) -> Axes:
    """A measure of the clusterings against their number of clusters.

    Parameters
    ----------
    chosen : Choice
        From `choose_k`.
    measure : {"error", "silhouette", "gap", "bic", "stability"}, default="silhouette"
        Which measure is drawn.
    """
    spread = chosen.gap_error if measure == "gap" else None
    values = getattr(chosen, measure)
    return _against_k(
        axes(ax), chosen.ks, values, chosen=chosen.k, label=_MEASURES[measure], spread=spread
    )


def merits(findings: Findings, chosen: int, ax: Axes | None = None) -> Axes:
    """The merit of the best partition into each number of groups.

    Parameters
    ----------
    findings : Findings
        The `findings_` of `AutoVQ` or of a map.
    chosen : int
        The number that is marked.
    """
    ks, values = list(findings.merits), list(findings.merits.values())
    return _against_k(axes(ax), ks, values, chosen=chosen, label="merit (higher is better)")


def _against_k(
    ax: Axes,
    ks: ArrayLike,
    values: ArrayLike,
    *,
    chosen: int,
    label: str,
    spread: Array | None = None,
) -> Axes:
    ax.errorbar(ks, values, spread, fmt="o-", ms=3, color=BLUE)
    ax.axvline(chosen, color=GREY, ls=":")
    ax.set(xlabel="number of groups", ylabel=label)
    whole_numbers(ax.xaxis, most=8)
    return ax


def profiles(
    centres: Tabular,
    X: Tabular,
    names: ColumnNames = None,
    ax: Axes | None = None,
    *,
    noun: str = "cluster",
) -> Axes:
    """The centres on the columns where they differ most, in standard deviations of `X`.

    Parameters
    ----------
    centres : array-like or data frame of shape (clusters, columns)
        In the user's units.
    noun : str, default="cluster"
        What the axis calls a centre.
    """
    ax = axes(ax)
    rows, names = matrix_and_names(X, names)
    Z = Scaler.of(Rows.of(rows)).forward(matrix_and_names(centres)[0])
    order = np.sort(np.argsort(-Z.var(axis=0))[:_MOST_NAMED])
    top = max(np.abs(Z).max(), 1)
    image = ax.imshow(
        Z[:, order].T, cmap="RdBu_r", vmin=-top, vmax=top, aspect="auto", interpolation="none"
    )
    colour_bar(ax, image, "standard deviations from the mean")
    name_ticks(ax.xaxis, range(len(Z)), most=20)
    name_ticks(ax.yaxis, [names[j] for j in order])
    ax.set(xlabel=f"{noun}\n{selection(len(order), len(names), 'most telling')}".strip())
    return ax


def curves(centres: Tabular, positions: ArrayLike, ax: Axes | None = None) -> Axes:
    """The centres of spectra or series, in the user's units.

    Parameters
    ----------
    centres : array-like or data frame of shape (clusters, columns)
        In the user's units.
    positions : array-like of shape (columns,)
    """
    rows = matrix_and_names(centres)[0]
    names = list(map(str, range(len(rows))))
    no_members = [rows[:0]] * len(rows)
    return curve_prototypes(np.asarray(positions), rows, no_members, names, ax)


def sample_shares(
    shares: Array, values: Array, names: Sequence[str] = (), ax: Axes | None = None
) -> Axes:
    """A point for each sample: its share of one group, against its label.

    Parameters
    ----------
    shares, values : ndarray of shape (samples,)
        The values are numbers, or indices among `names`.
    names : sequence of str
        The labels, if they are no numbers.
    """
    ax = axes(ax)
    percentages(ax.yaxis)
    if not len(names):
        ax.plot(values, shares, "o", color=BLUE, ms=5)
        return ax
    for c in np.unique(values).astype(int):
        of_label = shares[values == c]
        side_by_side = c + np.linspace(-0.15, 0.15, len(of_label))
        ax.plot(side_by_side, of_label, marker(c), color=colour(c), ms=5)
        ax.hlines(np.median(of_label), c - 0.3, c + 0.3, color="black")
    name_ticks(ax.xaxis, list(names))
    return ax
