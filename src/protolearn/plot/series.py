"""Figures of series and their forecasts."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..engine import Array
from .style import GREY, axes, colour, place_legend


def errors_by_step(errors: Mapping[str, Array], ax: Axes | None = None) -> Axes:
    """The error of some forecasts at each step ahead.

    Parameters
    ----------
    errors : mapping of str to ndarray of shape (horizon,)
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = axes(ax)
    for k, (name, by_step) in enumerate(errors.items()):
        ax.plot(
            np.arange(1, len(by_step) + 1),
            by_step,
            "o-" if len(by_step) < 15 else "-",
            label=name,
            color=colour(k),
            lw=1.2 if k else 2.4,
            ms=3,
        )
    ax.set(xlabel="steps ahead", ylabel="scaled error (MASE)", ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    place_legend(ax, above=True, columns=2)
    return ax


def situation(course: Array, horizon: int, ax: Axes | None = None) -> Axes:
    """A typical past, and what followed it.

    Parameters
    ----------
    course : ndarray
        Its last `horizon` values are those that followed.
    horizon : int
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax, steps = axes(ax), np.arange(len(course)) - (len(course) - horizon - 1)
    ax.plot(steps[steps <= 0], course[steps <= 0], color="black")
    ax.plot(steps[steps >= 0], course[steps >= 0], color=colour(0), lw=2.4)
    ax.axvline(0, color=GREY, ls=":")
    ax.axhline(0, color=GREY, lw=0.8)
    ax.set(xlabel="steps from now", ylabel="usual errors off the level")
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return ax
