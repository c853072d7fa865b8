"""Trying a case in the page: a default model, as the page's script takes it."""

import base64
import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np

from ..auto.base import DefaultModel
from ..auto.regressor import AutoLVQRegressor
from ..engine import Array
from ..fitting.contracts import Threshold, classes_of, offers, threshold_of
from .cases import Served
from .page import Section

_FIELDS = 24  # the most relevant columns can be typed
_ROWS = 200
_CELLS = 30_000  # of those rows
_MOST_NUMBERS = 170_000  # of the model, at 11 bytes each


@dataclass(frozen=True)
class CaseForm:
    template: ClassVar = "case.html"
    model: dict[str, object]
    form: dict[str, object]
    has_rows: bool


def _packed(values: Array) -> dict[str, object]:
    doubles = np.ascontiguousarray(values, "<f8")
    return {"shape": doubles.shape, "doubles": base64.b64encode(doubles.tobytes()).decode()}


def _arrays(part: object, more: Iterable[str] = ()) -> dict[str, object] | None:
    if part is None:
        return None
    names = [*(field.name for field in fields(part)), *more]  # type: ignore[arg-type]
    return {name: _packed(getattr(part, name)) for name in names}


def stored(model: DefaultModel) -> dict[str, object]:
    """What `Model` in model.js is made from."""
    predictor, base = model.predictor_, model.predictor_.base
    positive = None
    if offers(model, Threshold):
        positive = classes_of(model).index(model.positive_)
    return {
        "grid": _arrays(predictor.scales.grid, ["segments", "edges"]),
        "scales": _packed(predictor.scales.values),
        "imputer": _arrays(predictor.scales.imputer),
        "nearness": _arrays(predictor.nearness),
        "values": _arrays(predictor.values),
        "landmarks": _arrays(predictor.landmarks),
        "labels": predictor.labels.tolist(),
        "gain": predictor.gain,
        "offset": _packed(np.broadcast_to(predictor.offset, base.shape)),
        "base": _packed(base),
        "link": vars(model.link_) if isinstance(model, AutoLVQRegressor) else None,
        "threshold": threshold_of(model),
        "positive": positive,
    }


def _starts(served: Served, anonymous: bool) -> list[dict[str, object]]:
    """Cases to start from: real rows, and then the prototypes."""
    data, columns = served.study.data, served.X.columns
    count = 0 if anonymous else min(_ROWS, _CELLS // len(columns) + 1, len(served.rows))
    rows = served.rows[np.linspace(0, len(served.rows) - 1, count).astype(int)]
    typical = columns.contract(served.model.prototypes_[served.listed])
    rounded = np.array([[float(f"{cell:.4g}") for cell in row] for row in typical])
    names = [*map(data.row_name, rows), *map(served.name, served.listed)]
    cells = np.vstack(
        [data.coded[rows].array, np.where(served.model.is_whole_, typical.round(), rounded)]
    )
    return [
        {"name": name, "cells": [None if math.isnan(cell) else cell for cell in row]}
        for name, row in zip(names, cells.tolist())
    ]


def trying(served: Served, anonymous: bool) -> list[Section]:
    model, study = served.model, served.study
    if not isinstance(model, DefaultModel):
        return []
    title, predictor = "Try a case", model.predictor_
    marks, terms = predictor.landmarks, predictor.nearness
    size = 2 * terms.linear.size + terms.table.size + 40 * len(predictor.scales.values)
    size += 2 * marks.points.size + marks.values.size if marks else 0
    size += predictor.scales.imputer.axes.size if predictor.scales.imputer else 0
    if size > _MOST_NUMBERS or (marks and anonymous):
        why = "holds training rows" if marks and anonymous else "is too large for a page"
        return [
            Section(
                title,
                f'This model {why}. "protolearn predict --explain" gives the reasons for any case.',
            )
        ]
    used = np.unique(predictor.scales.grid.sources)
    shown = used[np.argsort(-model.relevances_[used], kind="stable")][:_FIELDS]
    features = [
        {
            "name": f.name,
            "categories": f.levels,
            "far": usual.far if j in shown and not f.levels else None,
        }
        for j, (f, usual) in enumerate(zip(study.data.schema.features, study.data.schema.usual))
    ]
    form: dict[str, object] = {
        "target": study.roles.target.name,
        "classes": study.roles.target.classes.tolist(),
        "prototypes": [served.name(k) for k in range(len(model.prototypes_))],
        "features": features,
        "shown": shown.tolist(),
        "rows": _starts(served, anonymous),
    }
    text = (
        "Pick a case, and change its values. The answer is the final model's, computed in this "
        "page."
    )
    if len(shown) < len(used):
        text += (
            f" The {len(shown)} most relevant columns are shown; the others keep the case's values."
        )
    return [Section(title, text, [CaseForm(stored(model), form, not anonymous)])]
