"""Prototypes that are curves or pictures, drawn as such."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from ..engine import Array
from .style import (
    DASHES,
    axes,
    colour,
    colour_bar,
    distinct_labels,
    place_legend,
)

_BAND = 0.1, 0.9  # quantiles, so that a few odd curves do not widen it
_ACROSS = 4  # pictures in a row; more would leave no room for their names
_CELL_WIDTH = 1.15  # of a picture's side, with a gap beside it
_CELL_HEIGHT = 1.4  # and with its name above it


def curve_prototypes(
    positions: Array,
    prototypes: Array,
    rows: Sequence[Array],
    names: Sequence[str],
    ax: Axes | None = None,
    *,
    unit: str = "",
    colours: Sequence[int] = (),
) -> Axes:
    """Each prototype as a curve, over the band of the middle 80% of its rows.

    Parameters
    ----------
    positions : ndarray of shape (channels,)
    prototypes : ndarray of shape (prototypes, channels)
    rows : sequence of ndarray
        The curves that each prototype stands for.
    names : sequence of str
        Of the prototypes.
    unit : str
        Of the positions.
    colours : sequence of int
        Each one's place in the palette, such as that of its class.
    """
    ax = axes(ax)
    places = list(colours or range(len(names)))
    labels = distinct_labels(names)
    for k, (curve, members, place) in enumerate(zip(prototypes, rows, places)):
        if len(members):
            low, high = np.nanquantile(members, _BAND, axis=0)
            ax.fill_between(positions, low, high, color=colour(place), alpha=0.15, lw=0)
        earlier_alike = places[:k].count(place)
        dashes = DASHES[earlier_alike % len(DASHES)]
        label = f" {labels[k]}"  # a legend would skip one that begins with an underscore
        ax.plot(positions, curve, color=colour(place), ls=dashes, label=label)
    ax.set(xlabel=unit or "position", ylabel="as measured")
    place_legend(ax)
    return ax


def picture_grid(
    pictures: Array, names: Sequence[str], ax: Axes | None = None, *, is_signed: bool = False
) -> Axes:
    """Some pictures side by side, on one scale.

    Parameters
    ----------
    pictures : ndarray of shape (count, height, width), or (count, height, width, 3)
    names : sequence of str
        Of the pictures.
    is_signed : bool
        Whether to draw values above 0 in red, and those below in blue.
    """
    ax = axes(ax)
    if is_signed:
        high = np.abs(pictures).max()
        low = -high
        reach = high or 1
        colour_bar(ax, ScalarMappable(Normalize(-reach, reach), "RdBu_r"))
    else:
        low, high = pictures.min(), pictures.max()
    across = min(len(pictures), _ACROSS)
    for k, (picture, name) in enumerate(zip(pictures, distinct_labels(names, most=11))):
        row, column = divmod(k, across)
        left, top = _CELL_WIDTH * column, _CELL_HEIGHT * row
        ax.imshow(
            (picture - low) / (high - low or 1),
            cmap="RdBu_r" if is_signed else "gray",
            vmin=0,
            vmax=1,
            extent=(left, left + 1, top + 1, top),
            interpolation="none",
        )
        ax.text(left + 0.5, top - 0.05, name, ha="center")
    down = math.ceil(len(pictures) / across)
    ax.set(xlim=(0, _CELL_WIDTH * across), ylim=(_CELL_HEIGHT * down - 0.35, -0.3))
    ax.set_axis_off()
    return ax
