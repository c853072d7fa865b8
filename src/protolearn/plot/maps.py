"""Maps, with each unit as a hexagon or a square. Row 0 is at the top."""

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
from ..fitting.inputs import column_index, columns_in
from ..fitting.table_model import Fitted, estimator_of
from ..maps.lattice import Lattice
from .arguments import numbered
from .style import PALETTE, axes, colour, colour_bar, legend, marker, region_colour, wrapped

_NUMBERED_PATCH = 0.01  # of the units


def outlines(lattice: Lattice) -> Array:
    """(units, corners, 2)."""
    corners, radius = (6, 3**-0.5) if lattice.hexagonal else (4, 2**-0.5)
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    return lattice.positions[:, None] + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def _draw(lattice: Lattice, ax: Axes | None, **style: Any) -> tuple[Axes, PolyCollection]:
    ax, corners, many = axes(ax), outlines(lattice), len(lattice) > 1000
    cells = PolyCollection(
        list(corners), edgecolors="face" if many else "white", lw=0.4, rasterized=many, **style
    )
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
    model : SOM or GTM, or its study
    values : array-like of shape (units,)
        What is shown by colour.
    label : str, default=""
        The colour bar's title.
    cmap : str, default="viridis"
        A colour map of Matplotlib.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model = estimator_of(model)
    ax, cells = _draw(model.lattice_, ax, array=np.ravel(values), cmap=cmap)
    colour_bar(ax, cells, label)
    return ax


def u_matrix(model: Fitted, ax: Axes | None = None) -> Axes:
    """Dark ridges part the groups.

    Parameters
    ----------
    model : SOM or GTM, or its study
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model = estimator_of(model)
    return units(model, model.u_matrix_, "distance to the neighbours", "cividis_r", ax)


def hits(model: Fitted, ax: Axes | None = None) -> Axes:
    """The rows on each unit.

    Parameters
    ----------
    model : SOM or GTM, or its study
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model = estimator_of(model)
    ax = units(model, model.hits_, "rows", "Blues", ax)
    counts = model.hits_.ravel()
    for (x, y), count in (
        zip(model.lattice_.positions, counts)
        if max(model.shape_) <= 14 and counts.max() < 1000
        else []
    ):
        ax.text(
            x,
            y,
            f"{count:.0f}",
            ha="center",
            va="center",
            color="white" if count > 0.6 * counts.max() else "black",
        )
    return ax


def component_plane(
    model: Fitted, column: int | str, name: str | None = None, ax: Axes | None = None
) -> Axes:
    """One column over the map, in the user's units; by its name, such as "glu" or "sex = f".

    Parameters
    ----------
    model : SOM or GTM, or its study
    column : int or str
        Its position or name.
    name : str, optional
        The title; by default the column's name.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model = estimator_of(model)
    columns = columns_in(model)
    if isinstance(column, str):
        known = Columns.of_numbers(columns.expanded_names)
        is_own = column in columns.names  # a category then stands for its first 0/1 column
        column = (
            int(columns.edges[column_index(columns, column)])
            if is_own
            else column_index(known, column)
        )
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
    model : SOM or GTM, or its study
    labels : iterable, optional
        One for each unit; None where it has none.
    classes : iterable, optional
        All labels, in the order of their colours.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model = estimator_of(model)
    labels = list(model.unit_labels_ if labels is None else labels)
    classes = (
        numbered([label for label in labels if label is not None])[0]
        if classes is None
        else list(classes)
    )
    colours = {label: colour(j) for j, label in enumerate(classes)}
    ax, _ = _draw(
        model.lattice_, ax, facecolors=[colours.get(label, "#eeeeee") for label in labels]
    )
    for j, label in list(enumerate(classes))[len(PALETTE) :]:  # whose colours repeat
        places = model.lattice_.positions[[labelled == label for labelled in labels]]
        ax.plot(*places.T, marker(j), color="white", mec="black", mew=0.5, ms=4)
    legend(ax, classes)
    return ax


def borders(lattice: Lattice, regions: Array) -> Array:
    """(sides, 2 ends, 2): the sides between units of different regions."""
    a, b = lattice.edges()
    steps = lattice.positions[b] - lattice.positions[a]
    is_drawn = (a < b) & (regions[a] != regions[b]) & _are_beside(steps)
    middles = lattice.positions[a[is_drawn]] + steps[is_drawn] / 2
    along = steps[is_drawn, ::-1] * [1, -1] * (3**-0.5 if lattice.hexagonal else 1) / 2
    return np.stack([middles - along, middles + along], axis=1)


def _are_beside(steps: Array) -> Array:
    """Neighbours on a torus may lie at opposite edges."""
    return np.linalg.norm(steps, axis=1) < 1.01


def numbered_places(lattice: Lattice, regions: Array) -> list[tuple[int, float, float]]:
    """For each patch of a region, its number and the place of the unit nearest its middle. A
    region's lesser patches need a few units."""
    a, b = lattice.edges()
    is_joined = (regions[a] == regions[b]) & _are_beside(
        lattice.positions[b] - lattice.positions[a]
    )
    joins = sparse.csr_array(
        (is_joined[is_joined], (a[is_joined], b[is_joined])), (len(lattice),) * 2
    )
    patches = connected_components(joins)[1]
    sizes, found = np.bincount(patches), list[tuple[int, float, float]]()
    for patch in np.argsort(-sizes, kind="stable"):
        places, region = lattice.positions[patches == patch], int(regions[patches == patch][0])
        if sizes[patch] >= _NUMBERED_PATCH * len(lattice) or all(region != r for r, *_ in found):
            x, y = places[((places - places.mean(axis=0)) ** 2).sum(axis=1).argmin()]
            found.append((region, float(x), float(y)))
    return found


def regions(model: Fitted, ax: Axes | None = None) -> Axes:
    """The regions, with their borders and numbers.

    Parameters
    ----------
    model : SOM or GTM, or its study
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model = estimator_of(model)
    lattice, of_units = model.lattice_, model.regions_
    ax, _ = _draw(lattice, ax, facecolors=list(map(region_colour, of_units)))
    ax.add_collection(LineCollection(list(borders(lattice, of_units)), color="black", lw=1.2))
    halo = [withStroke(linewidth=2, foreground="white")]
    for region, x, y in numbered_places(lattice, of_units):
        ax.text(x, y, str(region), ha="center", va="center", weight="bold", path_effects=halo)
    return ax
