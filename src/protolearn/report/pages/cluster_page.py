"""The report of `protolearn cluster`."""

from functools import partial

import numpy as np

from ... import plot
from ...cluster.auto_vq import AutoVQ
from ...cluster.hierarchy import Hierarchy
from ...distances.coordinates import coordinates
from ...plot.models import MOST_POINTS
from ...studies import ClusterStudy
from ...studies.cluster.heat_map import FEWEST_COLUMNS, cells_of
from ...studies.cluster.stability import DRAWS, STABLE
from ..html.figures import WIDE, Picture
from ..html.page import Page, Section
from ..html.tables import some_of
from ..sections import group_verdicts, groups

_HEAT_NAMES = 36  # that fit on a printed page
_DRAWN_CELLS = 2**20  # in the projection


def page(study: ClusterStudy) -> Page:
    answer, doubts = group_verdicts.first_lines(study, "--k"), []
    text = "Clusters are numbered by size from 0, as in rows.csv."
    if not isinstance(study.model.estimator, AutoVQ):
        answer.append(f"The method is {_method(study)}.")
    if (overlaps := study.stability.overlaps if study.stability else None) is not None:
        span = " to ".join(dict.fromkeys(f"{end:.2f}" for end in (overlaps.min(), overlaps.max())))
        answer.append(
            f"Their stability under resampling is {span} (1 is the same rows every time)."
        )
        text += (
            f" The method was run again on {DRAWS} draws of the rows. A cluster's stability is its "
            "mean overlap (Jaccard index) with the likest one there, and a row's certainty, in "
            "rows.csv, the share of the draws that kept it with its cluster."
        )
        if unstable := ", ".join(map(str, np.flatnonzero(overlaps < STABLE))):
            doubts.append(f"These clusters change when the rows are drawn anew: {unstable}.")
    for outcome in study.known_labels:
        is_of_samples = outcome.target.name in study.comparisons
        if (agreement := outcome.agreement(study.assigned)) is not None and not is_of_samples:
            answer.append(
                f'Agreement with "{outcome.target.name}": {agreement:z.2f} (adjusted Rand index; 1 '
                "is the same groups, 0 is chance)."
            )
    first = Page(f"Groups in {study.data.source.name}", answer, _row_by_row(study), doubts=doubts)
    return groups.page(study, first, text, overlaps)


def _method(study: ClusterStudy) -> str:
    model = study.model.estimator
    linkage = model.get_params().get("linkage")
    name = "Ward" if linkage == "ward" else linkage
    return f"{name} linkage" if linkage else type(model).__name__


def _view(study: ClusterStudy) -> Picture:
    data = study.data
    if data.is_matrix:
        draw = partial(plot.scatter, coordinates(data.coded.array)[:, :2], study.assigned)
        return Picture("The items, placed by classical scaling.", draw, has_rows=True)
    count = min(MOST_POINTS, _DRAWN_CELLS // len(data.schema.names) + 100)
    some = np.random.default_rng(0).permutation(len(data.table))[:count]
    draw = partial(plot.projection, study.model.estimator, data.coded[some], study.assigned[some])
    caption, selection = (
        "Rows, and as large marks the prototypes.",
        some_of(count, data.total, "rows"),
    )
    return Picture(caption, draw, has_rows=True, selection=selection)


def _heat_map(study: ClusterStudy) -> Picture:
    data, model = study.data, study.model.estimator
    tree = model.linkage_ if isinstance(model, Hierarchy) else None
    X, rows, columns, keeps_order, is_scaled = cells_of(study)
    caption = f"Heat map of the rows, {'group by group' if tree is None else 'as in that tree'}"
    rows_shown = some_of(len(rows), data.total, "rows")
    columns_shown = some_of(len(columns), len(data.schema.names), "columns")
    selection = " and ".join(filter(None, [rows_shown, columns_shown]))
    caption += f"{'; standardised' * is_scaled}. The strip shows the groups; gaps are grey."
    names, row_names = [data.schema.names[j] for j in columns], list(map(data.row_name, rows[:60]))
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
    caption += " Every few columns are named." * (len(names) > _HEAT_NAMES)
    return Picture(caption, draw, (8.6, 7), has_rows=True, selection=selection)


def _row_by_row(study: ClusterStudy) -> list[Section]:
    data, model, parts = study.data, study.model.estimator, [_view(study)]
    if isinstance(model, Hierarchy) and len(data.table) > 2:
        names = list(map(data.row_name, range(min(len(data.table), 61))))
        caption = f"The tree that was cut into the groups ({_method(study)}); also in tree.nwk."
        draw = partial(plot.dendrogram, model.linkage_, study.assigned, names)
        parts.append(Picture(caption, draw, WIDE, has_rows=True))
    is_flat = data.is_matrix or data.canvas or len(data.table) < 3
    if len(data.schema.names) >= FEWEST_COLUMNS and not is_flat:
        parts.append(_heat_map(study))
    return [Section("Row by row", "Rows that are alike lie side by side.", parts, True)]
