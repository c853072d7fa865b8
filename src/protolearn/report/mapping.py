"""The report of `protolearn map`."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from .. import plot
from ..engine import Array
from ..plot.maps import outlines
from ..studies import MapStudy
from .page import Page, Picture, Section, number
from .profiles import differences, leading_features

_PLANES = 12
_NAMED_ROWS = 20


@dataclass(frozen=True)
class Explorer:
    """The map as the page draws it, and what it shows for each unit."""

    caption: str
    box: str
    outlines: list[str]
    colours: list[str]
    names: list[str]
    units: list[dict[str, Any]]


def page(study: MapStudy) -> Page:
    data, model, regions = study.data, study.model.estimator, study.regions.max() + 1
    answer = [
        f"A {type(model).__name__} of {model.shape_[0]} x {model.shape_[1]} units maps the "
        f"{data.total:,} rows, so that like rows lie close together.",
        f"For {1 - study.topographic_error:.1%} of the rows, the two nearest units are "
        "neighbours. A row is "
        f"on average {number(study.quantization_error)} from its unit.",
        f"The map falls into {regions} regions."
        if regions > 1
        else "The rows show no clear groups, so the map is one region.",
    ]
    weights = differences(model.prototypes_, data.X)
    planes, names = np.sort(np.argsort(-weights, kind="stable")[:_PLANES]), data.schema.names
    which = (
        f" These {_PLANES} of {len(names):,} columns vary most over the map."
        if len(names) > _PLANES
        else ""
    )
    sections = [
        Section(
            "The map",
            "Each unit has a prototype, and each row sits on the unit whose prototype it is "
            "most like.",
            [_explorer(study, weights)],
        ),
        Section(
            "Groups on the map", "Regions are Ward clusters of units that touch.", _views(study)
        ),
        Section(
            "The columns over the map",
            f"Each plane shows one column of the prototypes, in your units.{which}",
            [
                Picture("", partial(plot.component_plane, model, j, names[j]), (3.2, 2.6))
                for j in planes
            ],
        ),
    ]
    return Page(f"A map of {data.source.name}", answer, data.remarks, sections)


def _views(study: MapStudy) -> list[Picture]:
    model, labels = study.model.estimator, study.model.unit_labels
    views = [
        Picture("The U-matrix. Dark ridges part the groups.", partial(plot.u_matrix, model)),
        Picture("Hits: the rows on each unit.", partial(plot.hits, model)),
        Picture("Regions.", partial(plot.labelled_map, model, study.regions.tolist())),
    ]
    if labels is not None:
        draw = partial(plot.labelled_map, model, labels, np.unique(study.known[1]))
        views.append(
            Picture("Each unit's majority label; pale where it has no rows, or a tie.", draw)
        )
    if hasattr(model, "magnification_"):
        rows, known = (
            study.known
            if labels is not None
            else (np.arange(len(study.assigned)), study.regions[study.assigned])
        )
        views.append(
            Picture(
                "Each row at its posterior mean.",
                partial(plot.scatter, model.transform(study.data.X[rows]) * [1, -1], known),
            )
        )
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
    features, which = leading_features(data.schema, weights)
    order = np.argsort(study.assigned, kind="stable")
    members = np.split(order, np.searchsorted(study.assigned[order], np.arange(1, len(heights))))
    units = []
    for j, (prototype, rows) in enumerate(zip(model.prototypes_, members)):
        text = f"{len(rows):,} rows{' of the sample' * data.is_sample}"
        if study.labels is not None and (counts := Counter(study.labels[rows].drop_nulls())):
            text += (
                f" ({', '.join(f'{label}: {count:,}' for label, count in counts.most_common(4))})"
            )
        named = ", ".join(map(data.row_name, rows[:_NAMED_ROWS])) + ", …" * (
            len(rows) > _NAMED_ROWS
        )
        row, column = divmod(j, model.shape_[1])
        values = data.schema.readable(prototype)
        units.append(
            {
                "title": f"Unit {j}: row {row}, column {column}, region {study.regions[j]}",
                "rows": f"{text}: {named}" if named else "No rows.",
                "values": [number(values[f][1]) for f in features],
            }
        )
    low, high = corners.min(axis=(0, 1)) - 0.1, corners.max(axis=(0, 1)) + 0.1
    return Explorer(
        "Coloured by the U-matrix. Point at a unit, or tap it, for its prototype and its "
        f"rows.{which}",
        " ".join(f"{value:.2f}" for value in (*low, *(high - low))),
        [" ".join(f"{x:.2f},{y:.2f}" for x, y in outline) for outline in corners],
        [
            to_hex(shade)
            for shade in colormaps["cividis_r"]((heights - heights.min()) / (np.ptp(heights) or 1))
        ],
        [data.schema.features[f].name for f in features],
        units,
    )
