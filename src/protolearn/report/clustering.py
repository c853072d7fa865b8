"""The report of `protolearn cluster`."""

from functools import partial
from typing import Any

import numpy as np

from .. import plot
from ..cluster.hierarchy import Agglomerative
from ..distances import resolve
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.rows import Rows
from ..studies import ClusterStudy
from .page import Grid, Page, Picture, Section, number
from .profiles import leading_features, side_by_side

_TREE_ROWS = 1000
_HEAT_COLUMNS = 200
_LISTED = 100  # clusters


def page(study: ClusterStudy) -> Page:
    data, k = study.data, study.k
    method = type(study.model.estimator).__name__
    answer = [
        f"{method} splits the {data.total:,} rows into {k} groups."
        if k > 1
        else f"There are no clear groups in these {data.total:,} rows."
    ]
    if k == 1 and not study.choice:
        answer = [f"All {data.total:,} rows are in one group."]
    answer.append(
        study.choice.reason
        if study.choice
        else "That number was given, not tested; leave out --k to test it."
    )
    if study.agreement is not None and study.labels is not None:
        answer.append(
            f'Agreement with "{study.labels.name}": {study.agreement:.2f} (adjusted Rand index; '
            "1 is the same groups, 0 is chance)."
        )
    scaler = Scaler.of(Rows.of(data.X))
    sections = [*_why(study), _groups(study, scaler), *_labels(study), *_trees(study, scaler)]
    return Page(f"Groups in {data.source.name}", answer, data.remarks, sections)


def _why(study: ClusterStudy) -> list[Section]:
    if study.choice is None:
        return []
    text = (
        "k-means was tried with each number of groups, on up to 5,000 rows. The gap statistic "
        "says whether "
        "there are groups at all, and the silhouette picks among the numbers that pass. The "
        "other measures are second opinions."
    )
    parts = [
        Picture("", partial(plot.choice, study.choice, measure), (3.2, 2.6))
        for measure in plot.clusters.MEASURES
    ]
    return [Section("Why this number", text, parts)]


def _groups(study: ClusterStudy, scaler: Scaler) -> Section:
    data, model, names = study.data, study.model.estimator, study.data.schema.names
    W, sizes = (
        np.ascontiguousarray(model.prototypes_, float),
        np.bincount(study.assigned, minlength=study.k),
    )
    Z, lines = scaler.forward(W), []
    for j in range(min(study.k, _LISTED)):
        telling = [f for f in np.argsort(-np.abs(Z[j]))[:3] if abs(Z[j, f]) > 0.3]
        words = [
            f"{names[f]} is {'high' if Z[j, f] > 0 else 'low'} ({number(W[j, f])}; overall "
            f"{number(scaler.mean[f])})"
            for f in telling
        ]
        lines.append(
            [
                j,
                f"{sizes[j]:,}",
                f"{sizes[j] / sizes.sum():.1%}",
                ", ".join(words) or "near the mean in every column",
            ]
        )
    features, which = leading_features(data.schema, sizes @ Z**2)
    some = np.random.default_rng(0).permutation(len(data.X))[: plot.models.MOST_POINTS]
    drawn = f" A random {len(some):,} rows are drawn." if len(some) < len(data.X) else ""
    curves = partial(plot.prototypes, model, data.X, names, data.positions)
    parts: list[Any] = [
        Picture(
            f"Rows, and as large marks the centres.{drawn}",
            partial(plot.projection, model, data.X[some], study.assigned[some], names),
        ),
        Picture(
            "The centres, column by column.",
            partial(plot.profiles, W, data.X, names) if data.positions is None else curves,
            (4.6, 3.8),
        ),
        Grid(
            "What sets each cluster apart.", ["cluster", "rows", "share", "telling columns"], lines
        ),
    ]
    for start in range(0, len(lines), 10):
        shown = range(start, min(start + 10, len(lines)))
        head, vectors = ["all rows", *(f"cluster {j}" for j in shown)], [scaler.mean, *W[shown]]
        parts.append(
            side_by_side(
                "" if start else f"The centres in your units.{which}",
                data.schema,
                features,
                head,
                vectors,
                [1],
            )
        )
    return Section("The groups", "Clusters are numbered from 0, as in rows.csv.", parts)


def _labels(study: ClusterStudy) -> list[Section]:
    rows, labels = study.known
    if not rows.size:
        return []
    classes, index = np.unique(labels, return_inverse=True)
    counts = np.zeros((study.k, len(classes)), int)
    np.add.at(counts, (study.assigned[rows], index), 1)
    lines = [
        [j, ", ".join(f"{classes[c]}: {own[c]:,}" for c in np.argsort(-own)[:6] if own[c])]
        for j, own in enumerate(counts[:_LISTED])
    ]
    return [
        Section(
            "Beside the known labels",
            "The labels played no part in finding the groups.",
            [Grid("", ["cluster", "commonest labels"], lines)],
        )
    ]


def _trees(study: ClusterStudy, scaler: Scaler) -> list[Section]:
    data, model = study.data, study.model.estimator
    if len(data.X) < 3:
        return []
    some: Array = np.sort(np.random.default_rng(0).permutation(len(data.X))[:_TREE_ROWS])
    sample = f"a random {len(some):,} rows" if len(some) < len(data.X) else "the rows"
    X, labels, names = data.X[some], study.assigned[some], [data.row_name(i) for i in some]
    if hasattr(model, "linkage_"):
        caption, draw = (
            "The tree that was cut into the groups.",
            partial(plot.dendrogram, model.linkage_, study.assigned, names),
        )
    else:
        linkage = "ward" if resolve(study.distance).on_tiles else "average"
        tree = Agglomerative(linkage=linkage, distance=study.distance, scale=study.scaled).fit(X)
        caption = (
            f"A second opinion: {linkage} linkage of {sample}, coloured where a branch lies in "
            "one group."
        )
        draw = partial(plot.dendrogram, tree.linkage_, labels, names)
    parts = [Picture(caption, draw, (8, 3))]
    if X.shape[1] >= 3:
        values = scaler.forward(X, keep_gaps=True) if study.scaled else X
        columns = np.sort(
            np.argsort(-np.nan_to_num(np.nanvar(X, axis=0)), kind="stable")[:_HEAT_COLUMNS]
        )
        which = (
            f"the {len(columns)} most varied columns"
            if len(columns) < X.shape[1]
            else "the columns"
        )
        caption = (
            f"Heat map of {sample} and {which}{', standardised' if study.scaled else ''}, each "
            "ordered by "
            "average linkage under the correlation distance. The strip shows the groups; gaps "
            "are grey."
        )
        parts.append(
            Picture(
                caption,
                partial(
                    plot.heat_map,
                    values[:, columns],
                    [data.schema.names[j] for j in columns],
                    labels,
                    names,
                ),
                (8, 7),
            )
        )
    return [Section("Trees", "Rows that join low in a tree are alike.", parts)]
