"""Figures of series and their forecasts."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from ..engine import Array
from .style import (
    BLUE,
    GREY,
    axes,
    colour,
    place_legend,
    whole_numbers,
)

_MOST_MARKED = 14  # steps; the points of more would run together


def errors_by_step(errors: Mapping[str, Array], ax: Axes | None = None) -> Axes:
    """The error of some forecasts at each step ahead.

    Parameters
    ----------
    errors : mapping of str to ndarray of shape (horizon,)
        By the forecast's name. The first is drawn bold.
    """
    ax = axes(ax)
    for k, (name, by_step) in enumerate(errors.items()):
        steps = np.arange(1, len(by_step) + 1)
        style = "o-" if len(by_step) <= _MOST_MARKED else "-"
        width = 2.4 if k == 0 else 1.2
        ax.plot(steps, by_step, style, label=name, color=colour(k), lw=width, ms=3)
    ax.set(xlabel="steps ahead", ylabel="scaled error (MASE)", ylim=(0, None))
    whole_numbers(ax.xaxis)
    place_legend(ax, above=True, columns=2)
    return ax


def situation(course: Array, horizon: int, ax: Axes | None = None) -> Axes:
    """A typical past, and what followed it.

    Parameters
    ----------
    course : ndarray
        Its last `horizon` values are those that followed.
    horizon : int
        The number of steps ahead.
    """
    ax = axes(ax)
    now = len(course) - horizon - 1
    steps = np.arange(len(course)) - now
    ax.plot(steps[steps <= 0], course[steps <= 0], color="black")
    ax.plot(steps[steps >= 0], course[steps >= 0], color=BLUE, lw=2.4)
    ax.axvline(0, color=GREY, ls=":")
    ax.axhline(0, color=GREY, lw=0.8)
    ax.set(xlabel="steps from now", ylabel="usual errors off the level")
    whole_numbers(ax.xaxis, most=5)
    return ax
