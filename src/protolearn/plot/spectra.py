"""Prototypes that are curves or pictures, drawn as such."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from ..engine import Array
from .style import axes, colour, colour_bar, distinct_labels, place_legend

_BAND = 0.1, 0.9  # quantiles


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
    ax : Axes, optional
    unit : str
        Of the positions.
    colours : sequence of int
        Each one's place in the palette, such as that of its class.

    Returns
    -------
    Axes
    """
    ax, tints = axes(ax), list(colours or range(len(names)))
    labels, dashes = [f" {label}" for label in distinct_labels(names)], ("-", "--", ":", "-.")
    for at, (curve, members, k) in enumerate(zip(prototypes, rows, tints)):
        if len(members):
            low, high = np.nanquantile(members, _BAND, axis=0)
            ax.fill_between(positions, low, high, color=colour(k), alpha=0.15, lw=0)
        ax.plot(
            positions, curve, color=colour(k), ls=dashes[tints[:at].count(k) % 4], label=labels[at]
        )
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
    ax : Axes, optional
    is_signed : bool
        Whether to draw values above 0 in red, and those below in blue.

    Returns
    -------
    Axes
    """
    ax, across = axes(ax), min(len(pictures), 4)
    if is_signed:
        top = np.abs(pictures).max() or 1
        colour_bar(ax, ScalarMappable(Normalize(-top, top), "RdBu_r"))
    low, high = (
        (np.abs(pictures).max() * np.array([-1, 1]))
        if is_signed
        else (pictures.min(), pictures.max())
    )
    for k, (picture, name) in enumerate(zip(pictures, distinct_labels(names, 11))):
        left, top = 1.15 * (k % across), 1.4 * (k // across)
        ax.imshow(
            (picture - low) / (high - low or 1),
            cmap="RdBu_r" if is_signed else "gray",
            vmin=0,
            vmax=1,
            extent=(left, left + 1, top + 1, top),
            interpolation="none",
        )
        ax.text(left + 0.5, top - 0.05, name, ha="center")
    ax.set(xlim=(0, 1.15 * across), ylim=(1.4 * -(-len(pictures) // across) - 0.35, -0.3))
    ax.set_axis_off()
    return ax
