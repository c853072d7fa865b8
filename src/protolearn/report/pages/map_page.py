"""The report of `protolearn map`."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import polars as pl

from ... import plot
from ...engine import Array
from ...insight import Profiles
from ...maps.gtm import GTM
from ...plot.maps import borders, numbered_places, outlines
from ...plot.style import region_colour, shaded
from ...runtime.privacy import hidden_lines
from ...runtime.wording import counted_as
from ...studies import MapStudy
from ..html.figures import SMALL, Picture
from ..html.page import Page, Section
from ..html.tables import number, some_of
from ..sections import group_verdicts, groups
from ..sections.group_traits import leading_features

_PLANES = 12  # a few lines of figures; each more takes time to draw
_TRAITS = 2  # of a region, as many as its line in the summary names
_COMMON = 0.25  # of the rows; a rarer level says little, and its plane counts for less
_NAMED_ROWS = 20  # of a unit; all of them would make the page heavy
_NAMED_LABELS = 4  # of a unit, to keep its line short
_DARKEST = 0.45  # toward black, of the highest ridge; a region's colour must still show
_NUMBER_SIZE = 0.045  # of the map's longer side, so that it looks the same on any map
_LEAST_NUMBER_SIZE = 0.5  # of a unit, on a small map
_MARGIN = 0.1  # of a unit, so that the outermost lines are not cut


@dataclass(frozen=True)
class Explorer:
    """The map as the page draws it, and what it shows for each unit."""

    template: ClassVar = "explorer.html"
    caption: str
    selection: str
    box: str
    outlines: list[str]
    colours: list[str]
    names: list[str]
    units: list[dict[str, object]]
    across: int  # units in a row
    borders: str  # a path between the regions
    numbers: list[tuple[int, float, float]]  # of the regions, with their places
    size: float  # of those numbers; a unit is 1 wide
    has_rows: bool = False


def page(study: MapStudy) -> Page:
    data = study.data
    model = study.model.estimator
    units = Profiles.of(data.coded, study.assigned, len(study.counts))
    text = (
        f"On the map ({type(model).__name__}), like rows lie close together. Each of its "
        f"{model.shape_[0]} x {model.shape_[1]} tiles, or units, holds the rows that are most like "
        "its typical case."
    )
    quality = (
        f"For {1 - study.topographic_error:.1%} of the rows, the two nearest units are neighbours. "
        f"A row is on average {number(study.quantization_error)} from its unit."
    )
    sections = [Section("Other views of the map", quality, _views(study))]
    if data.has_variables:
        sections.append(_planes(study, units))
    answer = [*group_verdicts.first_lines(study, "--regions"), text]
    explorer = _explorer(study, units.contrasts)
    first = Page(f"A map of {data.source.name}", answer, sections, glance=[explorer])
    return groups.page(study, first, "A region is the units of one group; 0 has the most rows.")


def _telling_planes(study: MapStudy, units: Profiles) -> list[int]:
    """The expanded columns that vary most over the map, and those that the summary names."""
    names = study.data.schema.names
    columns = units.columns
    variation = units.sizes @ units.shifts**2
    is_level = np.repeat(columns.levels > 2, np.diff(columns.edges))
    commonness = np.minimum(np.nan_to_num(units.overall) / _COMMON, 1)
    variation *= np.where(is_level, commonness, 1)
    planes = set(np.argsort(-variation, kind="stable")[:_PLANES].tolist())
    for region in range(min(len(study.sizes), _PLANES)):
        for trait in study.profiles.traits(region, _TRAITS):
            span = columns.span(columns.names.index(trait.column))
            level = f"{trait.column} = {trait.level}"
            planes.add(names.index(level) if level in names[span] else int(span.start))
    return sorted(planes)


def _planes(study: MapStudy, units: Profiles) -> Section:
    names = study.data.schema.names
    model = study.model.estimator
    planes = _telling_planes(study, units)
    selection = some_of(len(planes), len(names), "columns")
    text = "Each plane shows one column of the prototypes, in your units."
    if selection:
        text += f" These {selection} vary most over the map, or set a region apart."
    draws = {names[j]: partial(plot.component_plane, model, j, names[j]) for j in planes}
    parts = [Picture("", draw, SMALL, name=name) for name, draw in draws.items()]
    return Section("The columns over the map", text, parts, is_open=True)


def _views(study: MapStudy) -> list[Picture]:
    model = study.model.estimator
    views = [
        Picture("The U-matrix. Dark ridges part the groups.", partial(plot.u_matrix, model)),
        Picture("Hits: the rows on each unit.", partial(plot.hits, model), has_rows=True),
    ]
    if known := study.classes:
        counts = np.bincount(study.assigned[known.rows], minlength=len(study.counts))
        labels = np.asarray(study.model.unit_labels)
        shown = [label if count >= study.fewest else None for label, count in zip(labels, counts)]
        draw = partial(plot.labelled_map, model, shown, known.target.classes)
        caption = "Each unit's majority label; pale where it has too few rows, or a tie."
        views.append(Picture(caption, draw))
    if isinstance(model, GTM):
        places = study.positions * [1, -1]  # the first row of units is at the top
        if known:
            draw = partial(plot.scatter, places[known.rows], known.labels)
        else:
            draw = partial(plot.scatter, places, study.groups)
        views.append(Picture("Each row at its posterior mean.", draw, has_rows=True))
        draw = partial(plot.units, model, model.magnification_, "magnification")
        views.append(Picture("Where the sheet is stretched, groups are far apart.", draw))
    return views


def _hidden_units(study: MapStudy, counts: Array) -> Array:
    """Whether each unit's count must be hidden."""
    is_hidden = hidden_lines(study.sizes, study.fewest)[study.regions]
    for region in np.unique(study.regions[~is_hidden]):  # whose size is told
        is_inside = study.regions == region
        is_hidden[is_inside] = hidden_lines(counts[is_inside], study.fewest)
    return is_hidden


def _on_rows(study: MapStudy, rows: Array, labels: pl.Series | None, is_hidden: bool) -> str:
    """How many `rows` a unit has, with their commonest `labels` and their first names."""
    if is_hidden:
        said = "Its count is hidden"
    else:
        said = counted_as(len(rows), "row")
        if study.data.is_sample:
            said += " of the sample"
    if study.is_anonymous:
        return f"{said}."
    if labels is not None:
        commonest = Counter(labels[rows].drop_nulls()).most_common(_NAMED_LABELS)
        if commonest:
            counted = ", ".join(f"{label}: {count:,}" for label, count in commonest)
            said += f" ({counted})"
    named = ", ".join(map(study.data.row_name, rows[:_NAMED_ROWS]))
    if len(rows) > _NAMED_ROWS:
        named += ", …"
    return f"{said}: {named}" if named else f"{said}."


def _units(study: MapStudy, features: Array) -> list[dict[str, object]]:
    """What the page shows of each unit, with its values of these `features`."""
    data = study.data
    model = study.model.estimator
    counts = np.bincount(study.assigned, minlength=len(model.prototypes_))
    is_hidden = _hidden_units(study, counts)
    members = np.split(np.argsort(study.assigned, kind="stable"), counts.cumsum()[:-1])
    labels = data.table[study.classes.target.name].labels if study.classes else None
    units: list[dict[str, object]] = []
    for unit, (prototype, rows) in enumerate(zip(model.prototypes_, members)):
        row, column = divmod(unit, model.shape_[1])
        values = []
        if len(rows) >= study.fewest or not study.is_anonymous:
            values = [number(value) for value in data.schema.columns.readable(prototype, features)]
        units.append(
            {
                "title": f"Unit {unit}: row {row}, column {column}, region {study.regions[unit]}",
                "rows": _on_rows(study, rows, labels, is_hidden[unit]),
                "values": values,
            }
        )
    return units


def _colours(study: MapStudy) -> list[str]:
    """Each unit has its region's, darker where its neighbours differ more."""
    heights = study.model.estimator.u_matrix_.ravel()
    darkness = _DARKEST * (heights - heights.min()) / (np.ptp(heights) or 1)
    return [shaded(region_colour(region), -dark) for region, dark in zip(study.regions, darkness)]


def _explorer(study: MapStudy, weights: Array) -> Explorer:
    model = study.model.estimator
    if study.data.is_matrix:
        features = np.arange(0)
        selection = ""
    else:
        features, selection = leading_features(weights)
    corners = outlines(model.lattice_)
    low = corners.min(axis=(0, 1)) - _MARGIN
    high = corners.max(axis=(0, 1)) + _MARGIN
    sides = borders(model.lattice_, study.regions)
    return Explorer(
        caption="The regions, darker where neighbouring units differ more. Click a unit, or tap "
        "it, for its case and its rows; the arrow keys move on.",
        selection=selection,
        box=" ".join(f"{value:.2f}" for value in (*low, *(high - low))),
        outlines=[" ".join(f"{x:.2f},{y:.2f}" for x, y in outline) for outline in corners],
        colours=_colours(study),
        names=[study.data.schema.features[j].name for j in features],
        units=_units(study, features),
        across=model.shape_[1],
        borders=" ".join("M{:.2f},{:.2f}L{:.2f},{:.2f}".format(*side.ravel()) for side in sides),
        numbers=numbered_places(model.lattice_, study.regions),
        size=round(max(_NUMBER_SIZE * max(model.shape_), _LEAST_NUMBER_SIZE), 2),
    )
