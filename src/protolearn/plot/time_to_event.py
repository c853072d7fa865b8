"""Figures of the time to an event."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from ..engine import Array
from ..runtime.privacy import band_ends
from ..targets.censored_scores import Cohort
from .style import GREY, axes, colour, legend, percentages, plain, plain_numbers

_Z = 1.96
_BANDS = 5  # of the predicted survival, for its calibration
_ROWS_IN_A_BAND = 20


def survival_curves(
    times: Array,
    events: Array,
    groups: Array,
    names: Sequence[str],
    predicted: tuple[Array, Array] | None = None,
    ax: Axes | None = None,
    *,
    at: Sequence[float] = (),
    unit: str = "time",
    fewest: int = 1,
    entries: Array | None = None,
    weight: Array | None = None,
    event: str = "the event",
) -> Axes:
    """The Kaplan–Meier curve of each group of rows, with its 95% band and the numbers at risk.

    Parameters
    ----------
    times, events : ndarray
        Each row's follow-up time, and whether it ended with the event. With competing causes,
        numbered from 2, the curves are Aalen and Johansen's cumulative incidences.
    groups : ndarray of int
        Each row's index among `names`.
    names : sequence of str
    predicted : tuple of ndarray, optional
        Some times, and a model's survival or incidence at them for each group. It is drawn dashed.
    ax : Axes, optional
    at : sequence of float
        The times at which the numbers at risk are given.
    unit : str
        The name of the time axis.
    fewest : int
        A curve ends where fewer rows are at risk. Above 1, it runs straight between points
        that many events apart, and the numbers at risk are not given.
    entries, weight : ndarray, optional
        When each row came to be at risk, and its sampling weight.
    event : str
        Its name, on the axis.

    Returns
    -------
    Axes
    """
    cohort, competes = Cohort.of(times, events, weight, entries), bool((events > 1).any())
    start = 0.0 if entries is None else float(entries.min())
    ax, marks = axes(ax), np.unique(np.r_[0 if entries is None else at[:1], at])
    under = partial(
        ax.annotate, xycoords=("data", "axes fraction"), textcoords="offset points", ha="center"
    )
    for k in range(len(names)):
        members = groups == k
        if members.sum() >= fewest:
            grid, index = np.unique(times[members], return_inverse=True)
            ends = band_ends(np.bincount(index[events[members] == 1], None, len(grid)), fewest)
            grid = np.union1d(start, grid[np.array(ends) - 1])
            grid = grid[grid <= np.sort(times[members])[-fewest]]
            share, error = (steps.at(grid) for steps in cohort.take(members).incidence())
            survival = share if competes else 1 - share
            low, high = (np.clip(survival + side * _Z * error, 0, 1) for side in (-1, 1))
            step: Literal["post"] | None = "post" if fewest == 1 else None
            ax.fill_between(grid, low, high, step=step, color=colour(k), alpha=0.12, lw=0)
            ax.plot(grid, survival, color=colour(k), drawstyle="steps-post" if step else "default")
        if predicted is not None:
            ax.plot(predicted[0], predicted[1][k], "--", color=colour(k), lw=1.2)
        for time in marks if fewest == 1 else ():
            count = int(cohort.take(members).is_at_risk(time).sum())
            under(f"{count:,}", (time, 0), (0, -58 - 13 * k), annotation_clip=False)
        if fewest == 1:
            under("■", (start, 0), (-28, -58 - 13 * k), color=colour(k))
    under("at risk" if fewest == 1 else "", (start, 0), (-10, -44))
    ax.set(
        xlabel=plain(unit),
        ylabel=plain(f"{'with' if competes else 'without'} {event}", 40),
        ylim=(0, None if competes else 1.02),
        xlim=(start, None),
    )
    plain_numbers(ax.xaxis, 8)
    ax.grid(color="#eeeeee")
    percentages(ax.yaxis, most=6)
    legend(ax, names)
    return ax


def survival_calibration(
    times: Array,
    events: Array,
    survival: Array,
    at: Sequence[float],
    ax: Axes | None = None,
    *,
    entries: Array | None = None,
    weight: Array | None = None,
    event: str = "the event",
) -> Axes:
    """The predicted survival of bands of rows against their Kaplan–Meier estimate.

    Parameters
    ----------
    times, events : ndarray
        Each row's follow-up time, and whether it ended with the event.
    survival : ndarray of shape (rows, len(at))
        As predicted for rows that the model had not seen.
    at : sequence of float
    ax : Axes, optional
    entries, weight, event : optional
        As in `survival_curves`.

    Returns
    -------
    Axes
    """
    ax, count = axes(ax), int(np.clip(len(times) // _ROWS_IN_A_BAND, 1, _BANDS))
    for k, (time, given) in enumerate(zip(at, survival.T)):
        bands = np.array_split(np.argsort(given, kind="stable"), count)
        points = [
            (
                given[band].mean(),
                *(
                    s.at(np.array(time))
                    for s in Cohort.of(times, events, weight, entries).take(band).incidence()
                ),
            )
            for band in bands
            if times[band].max() >= time
        ]
        said, happened, error = np.array(points).reshape(-1, 3).T
        seen = 1 - happened
        ax.vlines(said, *(np.clip(seen + s * _Z * error, 0, 1) for s in (-1, 1)), color=colour(k))
        ax.plot(said, seen, "o-", color=colour(k), ms=4)
    ax.axline((1, 1), slope=1, ls=":", color=GREY)
    ax.set(xlabel=plain(f"predicted without {event}", 44), ylabel="observed")
    for axis in (ax.xaxis, ax.yaxis):
        percentages(axis)
    legend(ax, [f"at {time:g}" for time in at])
    return ax
