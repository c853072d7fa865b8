"""Maps, with each unit as a hexagon or a square. Row 0 is at the top.

A `model` here is a `SOM` or a `GTM`, or its study.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..columns.coded import Columns
from ..engine import Array
from ..fitting.holders import Fitted, estimator_of
from ..fitting.inputs import column_index, columns_in
from ..maps.lattice import Lattice
from .style import (
    MOST_AS_SHAPES,
    PALETTE,
    axes,
    colour,
    colour_bar,
    legend,
    marker,
    region_colour,
    wrapped,
)
from .user_data import numbered

_NUMBERED_PATCH = 0.01  # of the units; numbers on smaller patches would crowd the map
_MOST_COUNTED = 14  # units along a side, which still have room for their counts
_COUNTS_BELOW = 1000  # three digits fit into a unit
_DARK = 0.6  # of the largest count; on a darker blue, white is easier to read
_NO_LABEL = "#eeeeee"


def outlines(lattice: Lattice) -> Array:
    """(units, corners, 2), for units that are 1 apart."""
    corners = 6 if lattice.hexagonal else 4
    radius = 3**-0.5 if lattice.hexagonal else 2**-0.5
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    return lattice.positions[:, None] + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def _draw(lattice: Lattice, ax: Axes | None, **style: Any) -> tuple[Axes, PolyCollection]:
    ax = axes(ax)
    corners = outlines(lattice)
    are_many = len(lattice) > MOST_AS_SHAPES
    edges = "face" if are_many else "white"
    cells = PolyCollection(list(corners), edgecolors=edges, lw=0.4, rasterized=are_many, **style)
    ax.add_collection(cells)
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    ax.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect="equal")
    ax.set_axis_off()
    return ax, cells


def units(
    model: Fitted, values: ArrayLike, label: str = "", cmap: str = "viridis", ax: Axes | None = None
) -> Axes:
    """Any value for each unit.

    Parameters
    ----------
    values : array-like of shape (units,)
        What is shown by colour.
    label : str, default=""
        The colour bar's title.
    cmap : str, default="viridis"
        A colour map of Matplotlib.
    """
    model = estimator_of(model)
    ax, cells = _draw(model.lattice_, ax, array=np.ravel(values), cmap=cmap)
    colour_bar(ax, cells, label)
    return ax


def u_matrix(model: Fitted, ax: Axes | None = None) -> Axes:
    """Dark ridges part the groups."""
    model = estimator_of(model)
    return units(model, model.u_matrix_, "distance to the neighbours", "cividis_r", ax)


def hits(model: Fitted, ax: Axes | None = None) -> Axes:
    """The rows on each unit."""
    model = estimator_of(model)
    ax = units(model, model.hits_, "rows", "Blues", ax)
    counts = model.hits_.ravel()
    largest = counts.max()
    if max(model.shape_) <= _MOST_COUNTED and largest < _COUNTS_BELOW:
        for (x, y), count in zip(model.lattice_.positions, counts):
            ink = "white" if count > _DARK * largest else "black"
            ax.text(x, y, f"{count:.0f}", ha="center", va="center", color=ink)
    return ax


def _expanded_index(columns: Columns, name: str) -> int:
    """A category's own name stands for its first 0/1 column."""
    if name in columns.names:
        return int(columns.edges[column_index(columns, name)])
    return column_index(Columns.of_numbers(columns.expanded_names), name)


def component_plane(
    model: Fitted, column: int | str, name: str | None = None, ax: Axes | None = None
) -> Axes:
    """One column over the map, in the user's units; by its name, such as "glu" or "sex = f".

    Parameters
    ----------
    column : int or str
        Its position or name.
    name : str, optional
        The title; by default the column's name.
    """
    model = estimator_of(model)
    columns = columns_in(model)
    if isinstance(column, str):
        column = _expanded_index(columns, column)
    ax = units(model, model.prototypes_[:, column], ax=ax)
    ax.set_title(wrapped(name or columns.expanded_names[column]), size="medium")
    return ax


def labelled_map(
    model: Fitted,
    labels: Iterable[object] | None = None,
    classes: Iterable[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each unit in the colour of its label, by default `unit_labels_`; pale where it has none.

    Parameters
    ----------
    labels : iterable, optional
        One for each unit; None where it has none.
    classes : iterable, optional
        All labels, in the order of their colours.
    """
    model = estimator_of(model)
    labels = list(model.unit_labels_ if labels is None else labels)
    if classes is None:
        classes = numbered([label for label in labels if label is not None])[0]
    classes = list(classes)
    colours = {label: colour(j) for j, label in enumerate(classes)}
    faces = [colours.get(label, _NO_LABEL) for label in labels]
    ax, _ = _draw(model.lattice_, ax, facecolors=faces)
    for j in range(len(PALETTE), len(classes)):  # their colours repeat
        places = model.lattice_.positions[[label == classes[j] for label in labels]]
        ax.plot(*places.T, marker(j), color="white", mec="black", mew=0.5, ms=4)
    legend(ax, classes)
    return ax


def borders(lattice: Lattice, regions: Array) -> Array:
    """(sides, 2 ends, 2): the sides between units of different regions."""
    a, b = lattice.edges()
    steps = lattice.positions[b] - lattice.positions[a]
    is_drawn = (a < b) & (regions[a] != regions[b]) & _are_beside(steps)
    middles = lattice.positions[a[is_drawn]] + steps[is_drawn] / 2
    side = 3**-0.5 if lattice.hexagonal else 1
    at_right_angles = steps[is_drawn, ::-1] * [1, -1]
    along = at_right_angles * side / 2
    return np.stack([middles - along, middles + along], axis=1)


def _are_beside(steps: Array) -> Array:
    """Neighbours on a torus may lie at opposite edges."""
    return np.linalg.norm(steps, axis=1) < 1.01


def numbered_places(lattice: Lattice, regions: Array) -> list[tuple[int, float, float]]:
    """For each patch of a region, its number and the place of the unit nearest its middle. A
    region's lesser patches need a few units."""
    a, b = lattice.edges()
    steps = lattice.positions[b] - lattice.positions[a]
    is_joined = (regions[a] == regions[b]) & _are_beside(steps)
    a, b = a[is_joined], b[is_joined]
    joins = sparse.csr_array((np.ones(len(a), bool), (a, b)), shape=(len(lattice), len(lattice)))
    patches = connected_components(joins)[1]
    sizes = np.bincount(patches)

    numbers: list[tuple[int, float, float]] = []
    for patch in np.argsort(-sizes, kind="stable"):
        places = lattice.positions[patches == patch]
        region = int(regions[patches == patch][0])
        is_first = all(region != earlier for earlier, _, _ in numbers)
        if is_first or sizes[patch] >= _NUMBERED_PATCH * len(lattice):
            x, y = places[((places - places.mean(axis=0)) ** 2).sum(axis=1).argmin()]
            numbers.append((region, float(x), float(y)))
    return numbers


def regions(model: Fitted, ax: Axes | None = None) -> Axes:
    """The regions, with their borders and numbers."""
    model = estimator_of(model)
    lattice = model.lattice_
    of_units = model.regions_
    ax, _ = _draw(lattice, ax, facecolors=list(map(region_colour, of_units)))
    ax.add_collection(LineCollection(list(borders(lattice, of_units)), color="black", lw=1.2))
    halo = [withStroke(linewidth=2, foreground="white")]
    for region, x, y in numbered_places(lattice, of_units):
        ax.text(x, y, str(region), ha="center", va="center", weight="bold", path_effects=halo)
    return ax
