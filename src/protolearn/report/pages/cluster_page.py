"""The report of `protolearn cluster`."""

from functools import partial

import numpy as np

from ... import plot
from ...cluster.auto_vq import AutoVQ
from ...cluster.hierarchy import Hierarchy
from ...distances.coordinates import coordinates
from ...engine import Array
from ...plot.models import MOST_POINTS
from ...studies import ClusterStudy
from ...studies.cluster.heat_map import FEWEST_COLUMNS, cells_of
from ...studies.cluster.stability import DRAWS, STABLE
from ..html.figures import WIDE, Picture
from ..html.page import Page, Section
from ..html.tables import some_of
from ..sections import group_verdicts, groups

_HEAT_NAMES = 36  # that fit on a printed page
_DRAWN_CELLS = 2**20  # in the projection, so that a wide table takes no longer than a long one
_FEWEST_DRAWN = 100  # rows in the projection, however wide the table is
_NAMED_ROWS = 61  # `plot` names the rows of no larger tree or heat map
_HEAT_SIZE = 8.6, 7  # inches, with room for names on two sides

_ON_STABILITY = (
    f"The method was run again on {DRAWS} draws of the rows. A cluster's stability is its "
    "mean overlap (Jaccard index) with the likest one there, and a row's certainty, in "
    "rows.csv, the share of the draws that kept it with its cluster."
)


def page(study: ClusterStudy) -> Page:
    answer = group_verdicts.first_lines(study, "--k")
    doubts = []
    text = "Clusters are numbered by size from 0, as in rows.csv."
    if not isinstance(study.model.estimator, AutoVQ):
        answer.append(f"The method is {_method(study)}.")
    overlaps = study.stability.overlaps if study.stability else None
    if overlaps is not None:
        answer.append(_on_stability(overlaps))
        text += f" {_ON_STABILITY}"
        if unstable := ", ".join(map(str, np.flatnonzero(overlaps < STABLE))):
            doubts.append(f"These clusters change when the rows are drawn anew: {unstable}.")
    answer += _on_agreement(study)
    first = Page(f"Groups in {study.data.source.name}", answer, _row_by_row(study), doubts=doubts)
    return groups.page(study, first, text, overlaps)


def _on_stability(overlaps: Array) -> str:
    low, high = f"{overlaps.min():.2f}", f"{overlaps.max():.2f}"
    span = low if low == high else f"{low} to {high}"
    return f"Their stability under resampling is {span} (1 is the same rows every time)."


def _on_agreement(study: ClusterStudy) -> list[str]:
    said = []
    for label in study.known_labels:
        is_of_samples = label.target.name in study.comparisons
        agreement = label.agreement(study.assigned)
        if agreement is not None and not is_of_samples:
            said.append(
                f'Agreement with "{label.target.name}": {agreement:z.2f} (adjusted Rand index; 1 '
                "is the same groups, 0 is chance)."
            )
    return said


def _method(study: ClusterStudy) -> str:
    model = study.model.estimator
    linkage = model.get_params().get("linkage")
    if not linkage:
        return type(model).__name__
    return "Ward linkage" if linkage == "ward" else f"{linkage} linkage"


def _view(study: ClusterStudy) -> Picture:
    data = study.data
    if data.is_matrix:
        draw = partial(plot.scatter, coordinates(data.coded.array)[:, :2], study.assigned)
        return Picture("The items, placed by classical scaling.", draw, has_rows=True)
    count = min(MOST_POINTS, _DRAWN_CELLS // len(data.schema.names) + _FEWEST_DRAWN)
    rows = np.random.default_rng(0).permutation(len(data.table))[:count]
    draw = partial(plot.projection, study.model.estimator, data.coded[rows], study.assigned[rows])
    caption = "Rows, and as large marks the prototypes."
    selection = some_of(count, data.total, "rows")
    return Picture(caption, draw, has_rows=True, selection=selection)


def _heat_map(study: ClusterStudy) -> Picture:
    data = study.data
    model = study.model.estimator
    tree = model.linkage_ if isinstance(model, Hierarchy) else None
    X, rows, columns, keeps_order, is_scaled = cells_of(study)
    names = [data.schema.names[j] for j in columns]
    row_names = [data.row_name(row) for row in rows[:_NAMED_ROWS]]
    draw = partial(
        plot.heat_map,
        X,
        names,
        study.assigned[rows],
        row_names,
        linkage=tree,
        keep_order=keeps_order,
        names_all=data.positions is None and len(names) <= _HEAT_NAMES,
    )

    order = "group by group" if tree is None else "as in that tree"
    caption = f"Heat map of the rows, {order}"
    if is_scaled:
        caption += "; standardised"
    caption += ". The strip shows the groups; gaps are grey."
    if len(names) > _HEAT_NAMES:
        caption += " Every few columns are named."
    selections = [
        some_of(len(rows), data.total, "rows"),
        some_of(len(columns), len(data.schema.names), "columns"),
    ]
    selection = " and ".join(words for words in selections if words)
    return Picture(caption, draw, _HEAT_SIZE, has_rows=True, selection=selection)


def _row_by_row(study: ClusterStudy) -> list[Section]:
    data = study.data
    model = study.model.estimator
    parts = [_view(study)]
    if isinstance(model, Hierarchy) and len(data.table) > 2:
        names = [data.row_name(row) for row in range(min(len(data.table), _NAMED_ROWS))]
        caption = f"The tree that was cut into the groups ({_method(study)}); also in tree.nwk."
        draw = partial(plot.dendrogram, model.linkage_, study.assigned, names)
        parts.append(Picture(caption, draw, WIDE, has_rows=True))
    if data.has_variables and len(data.schema.names) >= FEWEST_COLUMNS and len(data.table) > 2:
        parts.append(_heat_map(study))
    return [Section("Row by row", "Rows that are alike lie side by side.", parts, is_open=True)]
