"""The part of a classifier's report that says what the model has learned."""

from functools import partial
from typing import Any

import numpy as np

from .. import plot
from ..engine import Array
from ..studies import FitStudy
from .page import Grid, Picture, Section
from .profiles import differences, leading_features, side_by_side

_ROWS = 5000
_LISTED = 30  # prototypes
_NEAREST = 2


def sections(study: FitStudy) -> list[Section]:
    some = np.sort(np.random.default_rng(0).permutation(len(study.y))[:_ROWS])
    rows, y, model = study.labelled[some], study.y[some], study.model.estimator
    if hasattr(model, "anchors_"):
        return [_kernel(study, model, rows, y)]
    X, names = study.data.X[rows], study.data.schema.names
    drawn = (
        f" A random {plot.models.MOST_POINTS:,} rows are drawn."
        if len(study.y) > plot.models.MOST_POINTS
        else ""
    )
    view = Picture(
        f"Rows, and as large marks the prototypes.{drawn}",
        partial(plot.projection, model, X, y, names),
    )
    return [_prototypes(study, model, rows, y, view), *_relevances(study, model)]


def _prototypes(study: FitStudy, model: Any, rows: Array, y: Array, view: Picture) -> Section:
    data, W, labels = study.data, model.prototypes_, model.prototype_labels_
    X, schema = data.X[rows], data.schema
    served = np.bincount(model.nearest_prototype(X), minlength=len(W))
    busiest = np.argsort(-served, kind="stable")
    turn = np.empty(len(W), int)  # each class's busiest first
    for label in model.classes_:
        turn[busiest[labels[busiest] == label]] = np.arange((labels == label).sum())
    listed = np.sort(np.lexsort((-served, turn))[:_LISTED])
    D = np.vstack(
        [
            model.prototype_distances(part)[:, listed]
            for part in np.array_split(X, len(X) * len(W) // 2**22 + 1)
        ]
    )
    features, which = leading_features(schema, getattr(model, "relevances_", differences(W, X)))

    parts: list[Any] = [
        Picture(
            "The prototypes, column by column.",
            partial(plot.prototypes, model, X, schema.names, data.positions),
            (4.6, 3.8),
        ),
        view,
    ]
    for start in range(0, len(listed), 3):
        head: list[str] = []
        vectors, strong = [], []
        for j, distances in zip(listed[start : start + 3], D.T[start : start + 3]):
            own = np.flatnonzero(y == labels[j])
            nearest = own[np.argsort(distances[own])[:_NEAREST]]
            strong.append(len(head) + 1)
            head += [f"{labels[j]} (prototype {j})", *(data.row_name(rows[i]) for i in nearest)]
            vectors += [W[j], *X[nearest]]
        caption = (
            ""
            if start
            else f"Each prototype in your units, beside the nearest real rows of its class.{which}"
        )
        parts.append(side_by_side(caption, schema, features, head, vectors, strong))
    text = (
        "A prototype is an example that the model made up to stand for a class. It leans away "
        "from other classes, so it can be more extreme than any real row."
    )
    if len(listed) < len(W):
        text += (
            f" Of the {len(W):,}, the {len(listed)} that serve most rows in their classes are "
            "listed."
        )
    return Section("The prototypes", text, parts)


def _relevances(study: FitStudy, model: Any) -> list[Section]:
    if not hasattr(model, "relevances_"):
        return []
    names, positions = study.data.schema.names, study.data.positions
    text = (
        "A column's relevance is its weight in the model's decisions, whatever its unit. "
        "Columns that say the same thing share their relevance."
    )
    draw = partial(plot.relevances, model, names, study.validation.relevances, positions)
    parts = [Picture("Relevances, with their range over the folds.", draw, (4.6, 3.8))]
    if hasattr(model, "local_relevances_"):
        text += (
            " Here each class measures distance in its own way; the other figures show the mean."
        )
        parts.append(
            Picture(
                "What counts in the distance to each class.",
                partial(plot.local_relevances, model, names),
                (4.6, 3.8),
            )
        )
    if model.codebook_.space.factors().ndim > 1:
        draw = partial(plot.relevance_matrix, model, names, positions)
        parts.append(
            Picture(
                "The relevance matrix. Red pairs count by their sum, and blue pairs by their "
                "difference.",
                draw,
                (4.6, 4.2),
            )
        )
        parts.append(
            Picture(
                "Its eigenvalues: how many directions the model uses.",
                partial(plot.eigenvalues, model),
            )
        )
    return [Section("What the model looks at", text, parts)]


def _kernel(study: FitStudy, model: Any, rows: Array, y: Array) -> Section:
    parts: list[Picture | Grid] = []
    data, kernel = study.data, model.anchors_.kernel
    text = f"Rows are compared by {kernel!r}."
    if not kernel.is_dissimilarity:
        some = np.random.default_rng(0).permutation(len(y))[:200]
        K = model.gram(data.X[rows[some[np.argsort(y[some], kind="stable")]]])
        parts.append(
            Picture("Kernel values among some rows, sorted by class.", partial(plot.gram_matrix, K))
        )
        text += (
            " Where the diagonal is over ten times the rest, each row resembles only itself, "
            "and a plain SVM memorises."
        )
    if hasattr(model, "candidates_"):

        def form(value: Any) -> str:
            return value if isinstance(value, str) else f"exponent {value:g}"

        text += (
            f" Inner folds chose the form: {form(model.chosen_.form)}, with C = "
            f"{model.chosen_.C:g}."
        )
        Cs, errors = (
            sorted({c.C for c in model.candidates_}),
            {(form(c.form), c.C): c.error for c in model.candidates_},
        )
        lines = [
            [name, *(f"{errors[name, C]:.1%}" for C in Cs)]
            for name in dict.fromkeys(name for name, _ in errors)
        ]
        parts.append(
            Grid(
                "The error of each candidate on the inner folds.",
                ["form", *(f"C = {C:g}" for C in Cs)],
                lines,
            )
        )
        return Section("The kernel", text, parts)
    real = study.labelled[model.prototype_rows_[:_LISTED]]
    shown = [data.X[i][:300] if data.schema.is_sequence else "" for i in real]
    lines = [
        [str(j), model.prototype_labels_[j], data.row_name(i), shown[j]] for j, i in enumerate(real)
    ]
    parts.append(
        Grid(
            "The real row that each prototype is, or is nearest to.",
            ["prototype", "class", "row", ""],
            lines,
        )
    )
    if data.is_dense:
        features, which = leading_features(data.schema, differences(data.X[real], data.X))
        parts.append(
            side_by_side(
                f"Those rows.{which}",
                data.schema,
                features,
                [data.row_name(i) for i in real],
                list(data.X[real]),
            )
        )
    return Section("The kernel and the prototypes", text, parts)
