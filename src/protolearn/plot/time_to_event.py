"""Figures of the time to an event."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from ..engine import Array
from ..runtime.privacy import band_ends
from ..targets.censored_scores import Cohort
from .reliability import Z_95, equal_bins
from .style import (
    GREY,
    axes,
    colour,
    legend,
    percentages,
    plain,
    plain_numbers,
)

_BANDS = 5  # of the predicted survival; each needs enough events for an estimate of its own
_ROWS_IN_A_BAND = 20  # an estimate from fewer is mostly chance

# The table of the numbers at risk, in points under the axis; its labels come first.
_TITLE_PLACE = -10, -44
_FIRST_LINE = -58
_LINE_HEIGHT = 13
_SWATCH_LEFT = -28


def _interval(share: Array, error: Array) -> tuple[Array, Array]:
    return np.clip(share - Z_95 * error, 0, 1), np.clip(share + Z_95 * error, 0, 1)


def _drawn_times(times: Array, events: Array, start: float, fewest: int) -> Array:
    """Those of one group's curve: `fewest` events apart, as long as so many rows are left."""
    distinct, index = np.unique(times, return_inverse=True)
    counts = np.bincount(index[events == 1], minlength=len(distinct))
    ends = np.array(band_ends(counts, fewest))
    drawn = np.union1d(start, distinct[ends - 1])
    return drawn[drawn <= np.sort(times)[-fewest]]


def _write_numbers_at_risk(ax: Axes, cohorts: list[Cohort], times: Array, start: float) -> None:
    """A line for each group, under the axis."""
    write = partial(
        ax.annotate, xycoords=("data", "axes fraction"), textcoords="offset points", ha="center"
    )
    for k, cohort in enumerate(cohorts):
        height = _FIRST_LINE - _LINE_HEIGHT * k
        for time in times:
            count = int(cohort.is_at_risk(time).sum())
            write(f"{count:,}", xy=(time, 0), xytext=(0, height), annotation_clip=False)
        write("■", xy=(start, 0), xytext=(_SWATCH_LEFT, height), color=colour(k))
    write("at risk", xy=(start, 0), xytext=_TITLE_PLACE)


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
        Of the groups.
    predicted : tuple of ndarray, optional
        Some times, and a model's survival or incidence at them for each group. It is drawn dashed.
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
    """
    ax = axes(ax)
    everyone = Cohort.of(times, events, weight, entries)
    cohorts = [everyone.take(groups == k) for k in range(len(names))]
    competes = bool((events > 1).any())
    start = 0.0 if entries is None else float(entries.min())
    shows_each_row = fewest == 1
    step: Literal["post"] | None = "post" if shows_each_row else None
    drawstyle = "steps-post" if shows_each_row else "default"

    for k, cohort in enumerate(cohorts):
        members = groups == k
        if members.sum() >= fewest:
            grid = _drawn_times(times[members], events[members], start, fewest)
            incidence, error = cohort.incidence()
            share = incidence.at(grid) if competes else 1 - incidence.at(grid)
            low, high = _interval(share, error.at(grid))
            ax.fill_between(grid, low, high, step=step, color=colour(k), alpha=0.12, lw=0)
            ax.plot(grid, share, color=colour(k), drawstyle=drawstyle)
        if predicted is not None:
            predicted_times, by_group = predicted
            ax.plot(predicted_times, by_group[k], "--", color=colour(k), lw=1.2)
    if shows_each_row:
        counted_at = np.unique(np.r_[0, at] if entries is None else at)
        _write_numbers_at_risk(ax, cohorts, counted_at, start)

    ax.set(
        xlabel=plain(unit),
        ylabel=plain(f"{'with' if competes else 'without'} {event}", most=40),
        ylim=(0, None if competes else 1.02),
        xlim=(start, None),
    )
    plain_numbers(ax.xaxis, most=8)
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
        The times of those predictions.
    entries, weight, event : optional
        As in `survival_curves`.
    """
    ax = axes(ax)
    everyone = Cohort.of(times, events, weight, entries)
    for k, (time, given) in enumerate(zip(at, survival.T)):
        points = []
        for band in equal_bins(given, most=_BANDS, fewest_rows=_ROWS_IN_A_BAND):
            if times[band].max() >= time:
                incidence, error = everyone.take(band).incidence()
                then = np.array(time)
                points.append((given[band].mean(), 1 - incidence.at(then), error.at(then)))
        said, seen, errors = np.array(points).reshape(-1, 3).T
        ax.vlines(said, *_interval(seen, errors), color=colour(k))
        ax.plot(said, seen, "o-", color=colour(k), ms=4)
    ax.axline((1, 1), slope=1, ls=":", color=GREY)
    ax.set(xlabel=plain(f"predicted without {event}", most=44), ylabel="observed")
    for axis in (ax.xaxis, ax.yaxis):
        percentages(axis)
    legend(ax, [f"at {time:g}" for time in at])
    return ax
