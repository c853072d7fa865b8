"""The report of `protolearn map`."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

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

_PLANES = 12
_NAMED_ROWS = 20
_DARKEST = 0.45  # toward black, of the highest ridge
_NUMBER_SIZE = 0.045  # of the map's longer side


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
    data, model = study.data, study.model.estimator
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
    if not (data.is_matrix or data.canvas):
        sections.append(_planes(study, units))
    answer = [*group_verdicts.first_lines(study, "--regions"), text]
    first = Page(f"A map of {data.source.name}", answer, sections)
    first = replace(first, glance=[_explorer(study, units.contrasts)])
    return groups.page(study, first, "A region is the units of one group; 0 has the most rows.")


def _planes(study: MapStudy, units: Profiles) -> Section:
    names, columns = study.data.schema.names, units.columns
    weights = units.sizes @ units.shifts**2
    is_level = np.repeat(columns.levels > 2, np.diff(columns.edges))
    weights *= np.where(
        is_level, np.minimum(4 * np.nan_to_num(units.overall), 1), 1
    )  # rare levels say little
    planes = set(np.argsort(-weights, kind="stable")[:_PLANES].tolist())
    for region in range(min(len(study.sizes), _PLANES)):  # all that the summary names
        for trait in study.profiles.traits(region, 2):
            span = columns.span(columns.names.index(trait.column))
            level = f"{trait.column} = {trait.level}"
            planes.add(names.index(level) if level in names[span] else int(span.start))
    model, selection = study.model.estimator, some_of(len(planes), len(names), "columns")
    text = "Each plane shows one column of the prototypes, in your units."
    if selection:
        text += f" These {selection} vary most over the map, or set a region apart."
    draws = {names[j]: partial(plot.component_plane, model, j, names[j]) for j in sorted(planes)}
    parts = [Picture("", draw, SMALL, name) for name, draw in draws.items()]
    return Section("The columns over the map", text, parts, True)


def _views(study: MapStudy) -> list[Picture]:
    model, labels = study.model.estimator, study.model.unit_labels
    views = [
        Picture("The U-matrix. Dark ridges part the groups.", partial(plot.u_matrix, model)),
        Picture("Hits: the rows on each unit.", partial(plot.hits, model), has_rows=True),
    ]
    if known := study.classes:
        counts = np.bincount(study.assigned[known.rows], minlength=len(study.counts))
        shown = [
            label if n >= study.fewest else None for label, n in zip(np.asarray(labels), counts)
        ]
        draw = partial(plot.labelled_map, model, shown, known.target.classes)
        views.append(
            Picture("Each unit's majority label; pale where it has too few rows, or a tie.", draw)
        )
    if isinstance(model, GTM):
        rows, colours = (known.rows, known.labels) if known else (slice(None), study.groups)
        draw = partial(plot.scatter, study.positions[rows] * [1, -1], colours)
        views.append(Picture("Each row at its posterior mean.", draw, has_rows=True))
        views.append(
            Picture(
                "Where the sheet is stretched, groups are far apart.",
                partial(plot.units, model, model.magnification_, "magnification"),
            )
        )
    return views


def _explorer(study: MapStudy, weights: Array) -> Explorer:
    data, model = study.data, study.model.estimator
    corners, heights = outlines(model.lattice_), model.u_matrix_.ravel()
    features, which = (np.arange(0), "") if data.is_matrix else leading_features(weights)
    anonymous, counts = study.is_anonymous, np.bincount(study.assigned, minlength=len(heights))
    is_hidden = hidden_lines(study.sizes, study.fewest)[study.regions]
    for region in np.unique(study.regions[~is_hidden]):  # whose size is told
        is_inside = study.regions == region
        is_hidden[is_inside] = hidden_lines(counts[is_inside], study.fewest)
    order = np.argsort(study.assigned, kind="stable")
    members = np.split(order, np.searchsorted(study.assigned[order], np.arange(1, len(heights))))
    units: list[dict[str, object]] = []
    labels = data.table[study.classes.target.name].labels if study.classes else None
    for j, (prototype, rows) in enumerate(zip(model.prototypes_, members)):
        text = counted_as(len(rows), "row") + " of the sample" * data.is_sample
        text = "Its count is hidden" if is_hidden[j] else text
        if labels is not None and not anonymous and (found := Counter(labels[rows].drop_nulls())):
            text += (
                f" ({', '.join(f'{label}: {count:,}' for label, count in found.most_common(4))})"
            )
        named = ", ".join(map(data.row_name, rows[:_NAMED_ROWS])) + ", …" * (
            len(rows) > _NAMED_ROWS
        )
        row, column = divmod(j, model.shape_[1])
        values = data.schema.columns.readable(prototype, features)
        units.append(
            {
                "title": f"Unit {j}: row {row}, column {column}, region {study.regions[j]}",
                "rows": f"{text}: {named}" if named and not anonymous else f"{text}.",
                "values": list(map(number, values))
                if len(rows) >= study.fewest or not anonymous
                else [],
            }
        )
    darkness = _DARKEST * (heights - heights.min()) / (np.ptp(heights) or 1)
    sides = borders(model.lattice_, study.regions)
    low, high = corners.min(axis=(0, 1)) - 0.1, corners.max(axis=(0, 1)) + 0.1
    return Explorer(
        "The regions, darker where neighbouring units differ more. Click a unit, or tap it, for "
        "its case and its rows; the arrow keys move on.",
        which,
        " ".join(f"{value:.2f}" for value in (*low, *(high - low))),
        [" ".join(f"{x:.2f},{y:.2f}" for x, y in outline) for outline in corners],
        [shaded(region_colour(region), -dark) for region, dark in zip(study.regions, darkness)],
        [data.schema.features[f].name for f in features],
        units,
        model.shape_[1],
        " ".join("M{:.2f},{:.2f}L{:.2f},{:.2f}".format(*side.ravel()) for side in sides),
        numbered_places(model.lattice_, study.regions),
        round(max(_NUMBER_SIZE * max(model.shape_), 0.5), 2),
    )
